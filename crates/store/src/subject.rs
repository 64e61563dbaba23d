//! Finds the entries of a subject that is folded from them.
//!
//! The tables of these subjects are made from entries' bodies alone, so a redaction leaves them as they are.

use crate::db::{Db, params};
use crate::{Result, ledger};
use forkdesk_rules::digest;
use forkdesk_rules::ledger::{Entry, Topic};

pub fn entries(db: &dyn Db, topic: Topic, name: &str) -> Result<Vec<Entry>> {
    let condition = "seq IN (SELECT seq FROM subject_entries WHERE topic = $1 AND name = $2)";
    ledger::select(db, condition, params![digest::name(&topic), name])
}

pub fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Some((topic, name)) = entry.body.event.subject() else { return Ok(()) };
    db.run("INSERT INTO subject_entries VALUES ($1, $2, $3)", params![entry.body.seq, digest::name(&topic), name])
}
