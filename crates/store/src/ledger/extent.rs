//! Measures a fork or another subject without reading its text.

use crate::engine::Value;
use crate::engine::prelude::*;
use forkdesk_rules::ledger::Topic;

/// An append moves the last entry, and an erasure takes parts away, so any change gives another extent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    last_seq: Option<i64>,
    parts: i64,
}

pub fn of_fork(db: &dyn Db, id: &ForkId) -> Result<Option<Extent>> {
    measure(db, "fork_entries", "fork = $1", params![id])
}

pub fn of_subject(db: &dyn Db, topic: Topic, name: &str) -> Result<Option<Extent>> {
    measure(db, "subject_entries", "topic = $1 AND subject_entries.name = $2", params![digest::name(&topic), name])
}

/// The size of the largest wording that a fork had by entry `seq`.
pub fn largest_wording(db: &dyn Db, id: &ForkId, seq: i64) -> Result<usize> {
    let sql = "SELECT CAST(coalesce(max(octet_length(text)), 0) AS BIGINT) FROM fork_entries JOIN parts USING (seq)
               WHERE fork = $1 AND seq <= $2 AND name = 'content'";
    Ok(db.count(sql, params![id, seq])?.try_into().unwrap_or_default())
}

fn measure(db: &dyn Db, table: &str, condition: &str, params: &[Value]) -> Result<Option<Extent>> {
    let sql = format!("SELECT max(seq), count(parts.name) FROM {table} LEFT JOIN parts USING (seq) WHERE {condition}");
    db.one(&sql, params, |mut row| Ok(Extent { last_seq: row.take()?, parts: row.take()? }))
}
