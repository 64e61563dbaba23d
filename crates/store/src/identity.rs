//! The table of humans and agents.

use crate::db::{Db, Row, params};
use crate::secret::{self, Purpose};
use crate::{Result, key};
use forkdesk_rules::Timestamp;
use forkdesk_rules::digest::{self, canonical};
use forkdesk_rules::identity::{Capabilities, Capability, Identity, Member, Tenure, fold};
use forkdesk_rules::ledger::{Entry, Event, Topic};

const SELECT: &str =
    "SELECT name, human, tenure, epoch, capabilities, campaigns, always_passkey, added_at, revoked_at FROM identities";

fn read(mut row: Row) -> Result<Identity> {
    Ok(Identity {
        name: row.take()?,
        human: row.take()?,
        tenure: row.take_named()?,
        epoch: row.take()?,
        capabilities: row.take_json()?,
        campaigns: row.take_json()?,
        always_passkey: row.take()?,
        added_at: row.take()?,
        revoked_at: row.take()?,
    })
}

pub fn get(db: &dyn Db, name: &str) -> Result<Option<Identity>> {
    db.one(&format!("{SELECT} WHERE folded = $1"), params![fold(name)], read)
}

pub fn agents(db: &dyn Db) -> Result<Vec<Identity>> {
    db.all(&format!("{SELECT} WHERE human = 0 ORDER BY folded"), params![], read)
}

/// A human who is limited to some campaigns knows only the agents that have asked in them.
pub fn agents_known_to(db: &dyn Db, reader: &Identity) -> Result<Vec<Identity>> {
    let mut agents = agents(db)?;
    if let Some(campaigns) = &reader.campaigns {
        let askers = crate::fork::askers_in(db, campaigns)?;
        agents.retain(|agent| askers.contains(&agent.name));
    }
    Ok(agents)
}

pub fn humans(db: &dyn Db) -> Result<Vec<Identity>> {
    db.all(&format!("{SELECT} WHERE human = 1 ORDER BY added_at, folded"), params![], read)
}

/// The ephemeral agents that are not retired, and have done nothing after `idle_since`.
pub fn visitors(db: &dyn Db, idle_since: Timestamp) -> Result<Vec<Identity>> {
    db.all(&format!("{SELECT} WHERE active_at <= $1 ORDER BY active_at"), params![idle_since], read)
}

/// Deletes what the desk keeps for a human beside the ledger: sign-ins, notices, drafts and snoozes.
pub fn forget_human(db: &dyn Db, name: &str) -> Result<()> {
    for key in key::all(db)?.iter().filter(|key| key.human == name) {
        secret::forget(db, Purpose::SignIn, &key.id)?;
    }
    db.run("DELETE FROM outbox WHERE destination IN (SELECT id FROM destinations WHERE human = $1)", params![name])?;
    for table in ["destinations", "notice_settings", "drafts", "snoozes"] {
        db.run(&format!("DELETE FROM {table} WHERE human = $1"), params![name])?;
    }
    Ok(())
}

pub fn count_visitors(db: &dyn Db) -> Result<i64> {
    db.count("SELECT count(*) FROM identities WHERE active_at IS NOT NULL", params![])
}

fn add(db: &dyn Db, name: &str, capabilities: &Capabilities, tenure: Tenure, entry: &Entry) -> Result<()> {
    let active_at = (tenure == Tenure::Ephemeral).then(|| entry.at());
    db.run(
        "INSERT INTO identities VALUES ($1, $2, 0, $3, 'null', 0, $4, NULL, $5, 1, $6)",
        params![fold(name), name, canonical(capabilities), entry.at(), digest::name(&tenure), active_at],
    )
}

/// A human who had lost every key, or was removed, comes back under the same name.
fn admit(db: &dyn Db, Member { name, capabilities, campaigns }: &Member, entry: &Entry) -> Result<()> {
    db.run(
        "INSERT INTO identities VALUES ($1, $2, 1, $3, $4, 0, $5, NULL, 'persistent', 1, NULL)
         ON CONFLICT (folded) DO UPDATE SET capabilities = $3, campaigns = $4, always_passkey = 0, revoked_at = NULL",
        params![fold(name), name, canonical(capabilities), canonical(campaigns), entry.at()],
    )
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let actor = entry.body.actor.name();
    match &entry.body.event {
        Event::KeyJoined { voucher: None, .. } => admit(
            db,
            &Member { name: actor.into(), capabilities: Capability::OF_HUMANS.into(), campaigns: None },
            entry,
        ),
        Event::KeyJoined { voucher: Some(voucher), .. } => key::invite(db, &voucher.invite)?
            .and_then(|invite| invite.guest)
            .map_or(Ok(()), |guest| admit(db, &guest, entry)),
        Event::HumanUpdated { member: Member { name, capabilities, campaigns } } => db.run(
            "UPDATE identities SET capabilities = $2, campaigns = $3 WHERE folded = $1 AND human = 1",
            params![fold(name), canonical(capabilities), canonical(campaigns)],
        ),
        Event::HumanRemoved { name } => {
            db.run("UPDATE identities SET revoked_at = $2 WHERE folded = $1 AND human = 1", params![fold(name), entry.at()])
        }
        Event::PasskeyRequired { always } => {
            db.run("UPDATE identities SET always_passkey = $2 WHERE folded = $1", params![fold(actor), always])
        }
                Event::AgentAdded { name, capabilities, tenure, .. } => add(db, name, capabilities, tenure.unwrap_or_default(), entry),
        Event::Arrived { name } => add(db, name, &[Capability::Commons].into(), Tenure::Ephemeral, entry),
        Event::AgentRevived { name } => db.run(
            "UPDATE identities SET revoked_at = NULL, epoch = epoch + 1, active_at = CASE WHEN tenure = 'ephemeral' THEN $2 END
             WHERE folded = $1 AND human = 0",
            params![fold(name), entry.at()],
        ),
Event::AgentUpdated { name, capabilities } => db.run(
            "UPDATE identities SET capabilities = $2 WHERE folded = $1 AND human = 0",
            params![fold(name), canonical(capabilities)],
        ),
                Event::AgentRevoked { name } | Event::Retired { name } => {
            db.run("UPDATE identities SET revoked_at = $2, active_at = NULL WHERE folded = $1", params![fold(name), entry.at()])
        }
        event if matches!(event.subject(), Some((Topic::Page | Topic::Ticket, _))) => {
            db.run("UPDATE identities SET active_at = $2 WHERE folded = $1 AND active_at IS NOT NULL", params![fold(actor), entry.at()])
        }
        _ => Ok(()),
    }
}
