//! Standing rules. The table says which are in force; what a rule says is read from its ledger entry.

use crate::engine::Value;
use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::standing::Standing;

/// A rule whose time ran out before the clock went back.
const LAPSED_EARLIER: &str =
    "EXISTS (SELECT 1 FROM setbacks WHERE setbacks.seq >= standing_rules.seq AND reached >= expires_at)";

fn select(db: &dyn Db, condition: &str, params: &[Value]) -> Result<Vec<Standing>> {
    let sql = format!("SELECT seq, revoked_at FROM standing_rules WHERE {condition}");
    let mut rules = Vec::new();
    for (seq, revoked_at) in db.pairs(&sql, params)? {
        if let Some(entry) = ledger::entry(db, seq)? {
            rules.extend(Standing::read(&entry, revoked_at)?);
        }
    }
    rules.sort_by_key(|rule| rule.seq);
    Ok(rules)
}

pub fn get(db: &dyn Db, id: &StandingId) -> Result<Option<Standing>> {
    Ok(select(db, "id = $1", params![id])?.pop())
}

/// Lists the rules that are in force or have ended, apart from those that were erased.
pub(crate) fn all(db: &dyn Db) -> Result<Vec<Standing>> {
    select(db, "1 = 1", params![])
}

/// Lists the rules in force, oldest first.
pub fn in_force(db: &dyn Db, now: Timestamp) -> Result<Vec<Standing>> {
    select(db, &format!("revoked_at IS NULL AND expires_at > $1 AND NOT {LAPSED_EARLIER}"), params![now])
}

/// Lists the last few rules that were revoked or have expired.
pub fn ended(db: &dyn Db, now: Timestamp) -> Result<Vec<Standing>> {
    let condition =
        format!("revoked_at IS NOT NULL OR expires_at <= $1 OR {LAPSED_EARLIER} ORDER BY seq DESC LIMIT 20");
    select(db, &condition, params![now])
}

pub fn any_expired_between(db: &dyn Db, after: Timestamp, until: Timestamp) -> Result<bool> {
    let sql = "SELECT count(*) FROM standing_rules WHERE revoked_at IS NULL AND expires_at > $1 AND expires_at <= $2";
    Ok(db.count(sql, params![after, until])? > 0)
}
