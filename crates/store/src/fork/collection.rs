//! Which answers have reached their askers, and how long the askers waited.

use crate::engine::prelude::*;
use forkdesk_rules::session;

/// How far the asker has read a fork, and when it last did.
#[derive(Debug, Clone, Copy, Default)]
pub struct Collected {
    pub seq: i64,
    pub at: Timestamp,
}

pub fn get(db: &dyn Db, id: &ForkId) -> Result<Collected> {
    let found = db.one("SELECT seq, at FROM collections WHERE fork = $1", params![id], |mut row| {
        Ok(Collected { seq: row.take()?, at: row.take()? })
    })?;
    Ok(found.unwrap_or_default())
}

pub fn collect(db: &dyn Db, id: &ForkId, collected: Collected) -> Result<()> {
    let sql = "INSERT INTO collections (fork, seq, at) VALUES ($1, $2, $3)
               ON CONFLICT (fork) DO UPDATE SET seq = $2, at = $3 WHERE collections.seq < $2";
    db.run(sql, params![id, collected.seq, collected.at])
}

pub(crate) fn owe(db: &dyn Db, id: &ForkId, seq: i64) -> Result<()> {
    let asked_by = "SELECT asker, session FROM forks WHERE id = $1 AND session IS NOT NULL";
    let handle =
        db.pairs::<String, String>(asked_by, params![id])?.pop().map(|(agent, id)| session::handle(&agent, &id));
    let sql = "INSERT INTO collections (fork, owed, handle) VALUES ($1, $2, $3)
               ON CONFLICT (fork) DO UPDATE SET owed = $2, handle = $3";
    db.run(sql, params![id, seq, handle])
}

/// The latest entry that a session has yet to collect from its forks, or 0.
pub fn owed_to(db: &dyn Db, handle: &str) -> Result<i64> {
    db.count("SELECT coalesce(max(owed), 0) FROM collections WHERE owed > seq AND handle = $1", params![handle])
}

/// For a store from before sessions were kept.
pub(crate) fn note_sessions(db: &dyn Db) -> Result<()> {
    let uncollected = db.pairs("SELECT fork, owed FROM collections WHERE owed > seq", params![])?;
    uncollected.iter().try_for_each(|(id, seq)| owe(db, id, *seq))
}

/// A rebuild can restore what is owed, which follows from the ledger. What has been collected does not.
pub(crate) fn copy_owed(replay: &dyn Db, to: &dyn Db) -> Result<()> {
    replay.scan("SELECT fork, owed FROM collections", params![], &mut |mut row| owe(to, &row.take()?, row.take()?))
}

pub fn add_blocked_time(db: &dyn Db, id: &ForkId, millis: i64) -> Result<()> {
    let sql = "INSERT INTO collections (fork, blocked_millis) VALUES ($1, $2)
               ON CONFLICT (fork) DO UPDATE SET blocked_millis = collections.blocked_millis + $2";
    db.run(sql, params![id, millis])
}
