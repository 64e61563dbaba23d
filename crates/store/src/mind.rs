//! Finds what belongs to a Huginn mind: its forks, what it is owed, and the rulings in it that await a human.

use crate::db::{Db, params};
use crate::precedent::Scope;
use crate::{Result, fork, ledger};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::{ForkId, RulingId};
use forkdesk_rules::ledger::{Actor, Entry, Event};

/// The forks with something to deliver, oldest first.
pub fn owing(db: &dyn Db, instance: &str, limit: usize) -> Result<Vec<ForkId>> {
    let sql =
        format!("SELECT fork FROM mind_forks WHERE instance = $1 AND owed IS NOT NULL ORDER BY owed LIMIT {limit}");
    db.column(&sql, params![instance])
}

/// The latest fork of a question. Each time that it is reopened, it gets another.
pub fn fork_of(db: &dyn Db, instance: &str, question: &str) -> Result<Option<Fork>> {
    let sql = "SELECT fork FROM mind_forks WHERE instance = $1 AND question = $2 ORDER BY raised_seq DESC LIMIT 1";
    db.value(sql, params![instance, question])?.map(|id| fork::known(db, &id)).transpose()
}

pub fn open_questions(db: &dyn Db, instance: &str) -> Result<Vec<String>> {
    let sql = "SELECT question FROM mind_forks JOIN forks USING (raised_seq) WHERE instance = $1 AND status = 'open'";
    db.column(sql, params![instance])
}

/// The documents that claim a human's authority and await her word, oldest first.
pub fn unverified(db: &dyn Db, scope: &Scope) -> Result<Vec<i64>> {
    let conditions = scope.conditions();
    let sql = format!(
        "SELECT doc FROM documents WHERE id IN (SELECT id FROM claims WHERE unverified = 1 AND vouched IS NULL)
         AND replaced_by IS NULL AND {} ORDER BY doc",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// The documents that were disowned here, and are still in force in the mind.
pub fn disowned(db: &dyn Db, instance: &str) -> Result<Vec<i64>> {
    let sql = "SELECT doc FROM claims JOIN documents USING (id) WHERE instance = $1 AND unverified = 1 AND stands = 0";
    db.column(sql, params![instance])
}

pub(crate) fn vouched(db: &dyn Db, id: &str) -> Result<Option<Entry>> {
    Ok(ledger::select(db, "seq = (SELECT vouched FROM claims WHERE id = $1)", params![id])?.pop())
}

pub(crate) fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    let Some(link) = &fork.mind else { return Ok(()) };
    if fork.owner().is_none() {
        return db.run("DELETE FROM mind_forks WHERE raised_seq = $1", params![fork.raised_seq]);
    }
    db.run(
        "INSERT INTO mind_forks VALUES ($1, $2, $3, $4, $5) ON CONFLICT (raised_seq) DO UPDATE SET owed = $5",
        params![fork.raised_seq, fork.id, link.instance, link.question, fork.owed().map(|(seq, _)| seq)],
    )
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    match (&entry.body.event, &entry.body.actor) {
        (Event::RecordImported { record, unverified, .. }, Actor::Mind(instance)) => db.run(
            "INSERT INTO claims VALUES ($1, $2, $3, NULL, NULL) ON CONFLICT (id) DO UPDATE SET unverified = $3",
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
