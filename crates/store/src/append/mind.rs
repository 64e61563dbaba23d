//! Keeps the tables of minds' forks and claims in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::ledger::Actor;

pub fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    let Some(link) = &fork.mind else { return Ok(()) };
    if fork.owner().is_none() {
        return db.run("DELETE FROM mind_forks WHERE raised_seq = $1", params![fork.raised_seq]);
    }
    db.run(
        "INSERT INTO mind_forks (raised_seq, fork, instance, question, owed) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (raised_seq) DO UPDATE SET owed = $5",
        params![fork.raised_seq, fork.id, link.instance, link.question, fork.owed().map(|(seq, _)| seq)],
    )
}

/// A record that was imported from a file claims nothing.
pub fn note_claim(db: &dyn Db, entry: &Entry, record: &RulingId, unverified: bool) -> Result<()> {
    let Actor::Mind(instance) = &entry.body.actor else { return Ok(()) };
    let sql = "INSERT INTO claims (id, instance, unverified) VALUES ($1, $2, $3)
               ON CONFLICT (id) DO UPDATE SET unverified = $3";
    db.run(sql, params![record, instance, unverified])
}

pub fn vouch(db: &dyn Db, entry: &Entry, record: &RulingId, stands: bool) -> Result<()> {
    let sql = "UPDATE claims SET vouched = $2, stands = $3 WHERE id = $1 AND vouched IS NULL";
    if db.execute(sql, params![record, entry.body.seq, stands])? == 0 {
        return Err(entry.bad("vouches for a ruling that is not from a mind, or was vouched for already").into());
    }
    Ok(())
}
