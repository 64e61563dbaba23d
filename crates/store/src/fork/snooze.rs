//! Forks that a human has put aside, until a time or until something happens on them.

use crate::engine::prelude::*;
use std::collections::HashMap;

pub fn set(db: &dyn Db, fork: &ForkId, human: &str, until: Option<Timestamp>) -> Result<()> {
    let sql = "INSERT INTO snoozes (fork, human, until) VALUES ($1, $2, $3)
               ON CONFLICT (fork, human) DO UPDATE SET until = $3";
    db.run(sql, params![fork, human, until])
}

pub fn wake(db: &dyn Db, fork: &ForkId, human: &str) -> Result<()> {
    db.run("DELETE FROM snoozes WHERE fork = $1 AND human = $2", params![fork, human])
}

pub fn wake_for_all(db: &dyn Db, fork: &ForkId) -> Result<()> {
    db.run("DELETE FROM snoozes WHERE fork = $1", params![fork])
}

/// Returns each fork that a human has snoozed, with the time that it wakes if it has one.
pub fn of(db: &dyn Db, human: &str) -> Result<HashMap<ForkId, Option<Timestamp>>> {
    db.pairs("SELECT fork, until FROM snoozes WHERE human = $1", params![human]).map(HashMap::from_iter)
}

/// The snoozes whose time is up, each with its human.
pub fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<(ForkId, String)>> {
    db.pairs("SELECT fork, human FROM snoozes WHERE until <= $1", params![now])
}
