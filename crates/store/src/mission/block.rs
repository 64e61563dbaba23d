//! Blocks, and the names of their repositories. A block's version is read from its ledger entry.

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::mission::block::{Block, Tip};

pub fn get(db: &dyn Db, name: &str) -> Result<Option<Block>> {
    let entry = ledger::select(db, "seq = (SELECT seq FROM blocks WHERE name = $1)", params![name])?.pop();
    let Some((changed_at, Event::BlockSet { block, boundary_hash, version })) =
        entry.map(|entry| (entry.at(), entry.body.event))
    else {
        return Ok(None);
    };
    let synced_at = db.value("SELECT at FROM block_syncs WHERE name = $1", params![name])?.unwrap_or(changed_at);
    Ok(Some(Block { name: block, version, boundary_hash, changed_at, synced_at }))
}

/// Where the block's fingerprint was last taken, if its reporter said.
pub fn tip(db: &dyn Db, name: &str) -> Result<Option<Tip>> {
    let stored: Option<Option<String>> = db.value("SELECT tip FROM block_syncs WHERE name = $1", params![name])?;
    Ok(stored.flatten().and_then(|tip| serde_json::from_str(&tip).ok()))
}

pub fn note_sync(db: &dyn Db, name: &str, tip: Option<&Tip>, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO block_syncs (name, at, tip) VALUES ($1, $2, $3)
               ON CONFLICT (name) DO UPDATE SET at = $2, tip = $3";
    db.run(sql, params![name, now, tip.map(digest::canonical)])
}

/// The id of the repository that has this name.
pub fn repository_named(db: &dyn Db, name: &str) -> Result<Option<String>> {
    db.value("SELECT id FROM repositories WHERE name = $1", params![name])
}

pub fn name_repository(db: &dyn Db, name: &str, id: &str) -> Result<()> {
    db.run("INSERT INTO repositories (name, id) VALUES ($1, $2)", params![name, id])
}
