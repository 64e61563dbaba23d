//! The table of humans and agents.

use crate::engine::prelude::*;
use crate::key;
use crate::secret::{self, Purpose};
use forkdesk_rules::identity::{Identity, ReadScope, fold};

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
pub fn agents_known_to(db: &dyn Db, reader: &ReadScope) -> Result<Vec<Identity>> {
    let mut agents = agents(db)?;
    if reader.campaigns.is_some() {
        let askers = crate::fork::askers_in(db, reader)?;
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
