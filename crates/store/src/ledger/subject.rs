//! Finds the entries of a subject that is folded from them.
//!
//! The tables of these subjects are made from entries' bodies alone, so a redaction leaves them as they are.

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::ledger::Topic;

pub fn entries(db: &dyn Db, topic: Topic, name: &str) -> Result<Vec<Entry>> {
    let condition = "seq IN (SELECT seq FROM subject_entries WHERE topic = $1 AND name = $2)";
    ledger::select(db, condition, params![digest::name(&topic), name])
}

/// The last entries in which `what` happened, to any subject unless one is named. The latest comes first.
pub fn latest(db: &dyn Db, what: &str, name: Option<&str>, limit: usize) -> Result<Vec<Entry>> {
    latest_seqs(db, what, name, limit)?.into_iter().filter_map(|seq| ledger::entry(db, seq).transpose()).collect()
}

pub fn latest_seqs(db: &dyn Db, what: &str, name: Option<&str>, limit: usize) -> Result<Vec<i64>> {
    let mut conditions = Conditions::default();
    conditions.and("what = $", Some(what)).and("name = $", name);
    let sql = format!("SELECT seq FROM subject_entries WHERE {conditions} ORDER BY seq DESC LIMIT {limit}");
    db.column(&sql, &conditions.params)
}

pub fn by_retry_key(db: &dyn Db, actor: &str, retry_key: &str) -> Result<Option<Entry>> {
    let condition = "seq IN (SELECT seq FROM subject_entries WHERE actor = $1 AND key = $2)";
    Ok(ledger::select(db, condition, params![actor, retry_key])?.pop())
}

pub fn count_by(db: &dyn Db, actor: &str) -> Result<i64> {
    db.count("SELECT count(*) FROM subject_entries WHERE actor = $1", params![actor])
}
