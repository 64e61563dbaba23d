//! The queue of residents' runs, and the tokens spent at each provider.

pub mod bell;

use crate::engine::prelude::*;
use crate::random;
use forkdesk_rules::commons::run::{Goal, Run};

const SELECT: &str = "SELECT id, resident, goal, queued_at, started_at, tokens, outcome FROM runs";

fn read(mut row: Row) -> Result<Run> {
    Ok(Run {
        id: row.take()?,
        resident: row.take()?,
        goal: row.take_json()?,
        queued_at: row.take()?,
        started_at: row.take()?,
        tokens: row.take()?,
        outcome: row.take()?,
    })
}

pub fn enqueue(db: &dyn Db, residents: &[String], goal: &Goal, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO runs (id, resident, goal, place, queued_at, tokens) VALUES ($1, $2, $3, $4, $5, 0)";
    for (position, resident) in (0_i64..).zip(residents) {
        let id = format!("r-{}", digest::legible(&random::<12>()));
        db.run(sql, params![id, resident, canonical(goal), position, now])?;
    }
    Ok(())
}

/// Lists the runs that have not ended, in the order that they are to run.
pub fn unfinished(db: &dyn Db) -> Result<Vec<Run>> {
    db.all(&format!("{SELECT} WHERE outcome IS NULL ORDER BY queued_at, goal, place"), params![], read)
}

pub fn latest(db: &dyn Db, limit: usize) -> Result<Vec<Run>> {
    db.all(&format!("{SELECT} ORDER BY queued_at DESC, place DESC, resident LIMIT {limit}"), params![], read)
}

pub fn start(db: &dyn Db, id: &str, now: Timestamp) -> Result<()> {
    db.run("UPDATE runs SET started_at = $2 WHERE id = $1", params![id, now])
}

pub fn finish(db: &dyn Db, id: &str, outcome: &str) -> Result<()> {
    db.run("UPDATE runs SET outcome = $2 WHERE id = $1", params![id, outcome])
}

pub fn spent(db: &dyn Db, provider: &str, day: &str) -> Result<i64> {
    db.count("SELECT tokens FROM spend WHERE provider = $1 AND day = $2", params![provider, day])
}

/// Adds to a provider's day and to the run. A reservation is settled by adding the difference.
pub fn spend(db: &dyn Db, run: &str, provider: &str, day: &str, tokens: i64) -> Result<()> {
    db.run("UPDATE runs SET tokens = tokens + $2 WHERE id = $1", params![run, tokens])?;
    let sql = "INSERT INTO spend (provider, day, tokens) VALUES ($1, $2, $3)
               ON CONFLICT (provider, day) DO UPDATE SET tokens = spend.tokens + $3";
    db.run(sql, params![provider, day, tokens])
}

pub fn spent_in_run(db: &dyn Db, id: &str) -> Result<i64> {
    db.count("SELECT tokens FROM runs WHERE id = $1", params![id])
}
