//! Standing rules. The table says which are in force; what a rule says is read from its ledger entry.

use crate::db::{Db, Value, params};
use crate::{Result, ledger};
use forkdesk_rules::Timestamp;
use forkdesk_rules::ledger::{Entry, Event};
use forkdesk_rules::standing::{Effect, Standing};

/// A rule whose time ran out before the clock went back.
const LAPSED_EARLIER: &str =
    "EXISTS (SELECT 1 FROM setbacks WHERE setbacks.seq >= standing_rules.seq AND reached >= expires_at)";

fn select(db: &dyn Db, condition: &str, params: &[Value]) -> Result<Vec<Standing>> {
    let sql = format!("SELECT seq, revoked_at FROM standing_rules WHERE {condition}");
    let mut rules = Vec::new();
    for (seq, revoked_at) in db.all(&sql, params, |mut row| Ok((row.take()?, row.take()?)))? {
        for entry in ledger::range(db, seq, seq)? {
            rules.extend(Standing::read(&entry, revoked_at)?);
        }
    }
    rules.sort_by_key(|rule| rule.seq);
    Ok(rules)
}

pub fn get(db: &dyn Db, id: &str) -> Result<Option<Standing>> {
    Ok(select(db, "id = $1", params![id])?.pop())
}

/// Whether in force or ended, less those that were erased.
pub(crate) fn all(db: &dyn Db) -> Result<Vec<Standing>> {
    select(db, "1 = 1", params![])
}

/// Oldest first.
pub fn in_force(db: &dyn Db, now: Timestamp) -> Result<Vec<Standing>> {
    select(db, &format!("revoked_at IS NULL AND expires_at > $1 AND NOT {LAPSED_EARLIER}"), params![now])
}

/// The last few that were revoked or have expired.
pub fn ended(db: &dyn Db, now: Timestamp) -> Result<Vec<Standing>> {
    select(
        db,
        &format!("revoked_at IS NOT NULL OR expires_at <= $1 OR {LAPSED_EARLIER} ORDER BY seq DESC LIMIT 20"),
        params![now],
    )
}

pub fn any_expired_between(db: &dyn Db, after: Timestamp, until: Timestamp) -> Result<bool> {
    let sql = "SELECT count(*) FROM standing_rules WHERE revoked_at IS NULL AND expires_at > $1 AND expires_at <= $2";
    Ok(db.count(sql, params![after, until])? > 0)
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    match &entry.body.event {
        Event::StandingAdded { rule, effect, expires_in } => {
            let signer = entry.body.signer.as_ref().map(|signer| &signer.key).filter(|_| *effect != Effect::Deny);
            db.run(
                "INSERT INTO standing_rules VALUES ($1, $2, $3, NULL, $4)",
                params![rule, entry.body.seq, entry.at().plus(*expires_in), signer],
            )
        }
        // A stolen key must not go on answering through the rules that it signed.
        Event::KeyRevoked { .. }
        | Event::DeviceRemoved { .. }
        | Event::HumanRemoved { .. }
        | Event::DeskRecovered {} => db.run(
            "UPDATE standing_rules SET revoked_at = $1
             WHERE revoked_at IS NULL AND ends_with_key IN (SELECT id FROM keys WHERE revoked_at IS NOT NULL)",
            params![entry.at()],
        ),
        Event::StandingRevoked { rule } => {
            db.run("UPDATE standing_rules SET revoked_at = $2 WHERE id = $1", params![rule, entry.at()])
        }
        _ => Ok(()),
    }
}
