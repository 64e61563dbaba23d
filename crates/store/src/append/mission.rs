//! Keeps the tables of missions and blocks in step with the ledger.

use crate::engine::prelude::*;
use crate::mission::{self, Shelf};
use forkdesk_rules::mission::{Mission, Phase};

pub fn project(db: &dyn Db, entry: &Entry, name: &str) -> Result<()> {
    let mission = mission::ends(db, name)?.ok_or_else(|| entry.bad("is about a mission that has no letter"))?;
    let Mission { agent, campaign, phase, fork, acknowledged_by, .. } = mission;
    let shelf = match phase {
        Phase::Failed if acknowledged_by.is_none() => Shelf::Pinned,
        Phase::MergeWait => Shelf::Waiting,
        _ if phase.is_final() => Shelf::Ended,
        _ => Shelf::UnderWay,
    };
    db.run(
        "INSERT INTO missions (name, agent, campaign, phase, shelf, fork, opened_seq, seq)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $7)
         ON CONFLICT (name) DO UPDATE SET phase = $4, shelf = $5, fork = $6, seq = $7",
        params![name, agent, campaign, phase.name(), digest::name(&shelf), fork, entry.body.seq],
    )
}

pub fn set_block(db: &dyn Db, entry: &Entry, name: &str) -> Result<()> {
    let sql = "INSERT INTO blocks (name, seq) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET seq = $2";
    db.run(sql, params![name, entry.body.seq])
}
