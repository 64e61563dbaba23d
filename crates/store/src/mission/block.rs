//! Blocks. A block's version is read from its ledger entry.

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::mission::block::Block;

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

pub fn note_sync(db: &dyn Db, name: &str, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO block_syncs (name, at) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET at = $2";
    db.run(sql, params![name, now])
}
