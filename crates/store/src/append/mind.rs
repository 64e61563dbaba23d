//! Keeps the tables of minds' forks and claims in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::ledger::Actor;

pub(crate) fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    let Some(link) = &fork.mind else { return Ok(()) };
    if fork.owner().is_none() {
        return db.run("DELETE FROM mind_forks WHERE raised_seq = $1", params![fork.raised_seq]);
    }
    db.run(
        "INSERT INTO mind_forks (raised_seq, fork, instance, question, owed)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT (raised_seq) DO UPDATE SET owed = $5",
        params![fork.raised_seq, fork.id, link.instance, link.question, fork.owed().map(|(seq, _)| seq)],
    )
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    match (&entry.body.event, &entry.body.actor) {
        (Event::RecordImported { record, unverified, .. }, Actor::Mind(instance)) => db.run(
            "INSERT INTO claims (id, instance, unverified, vouched, stands)
             VALUES ($1, $2, $3, NULL, NULL) ON CONFLICT (id) DO UPDATE SET unverified = $3",
            params![record, instance, *unverified],
        ),
        (Event::RecordVouched { record, stands, .. }, _) => vouch(db, entry, record, *stands),
        _ => Ok(()),
    }
}

fn vouch(db: &dyn Db, entry: &Entry, record: &RulingId, stands: bool) -> Result<()> {
    let sql = "UPDATE claims SET vouched = $2, stands = $3 WHERE id = $1 AND vouched IS NULL";
    match db.execute(sql, params![record, entry.body.seq, stands])? {
        0 => Err(entry.bad("vouches for a ruling that awaited nobody's word").into()),
        _ => Ok(()),
    }
}
