//! How much of the desk an agent is using: the bytes that it has had stored today, and what it has pinned.

use crate::engine::prelude::*;
use crate::mission::{self, Shelf};
use crate::persona::proposal;
use forkdesk_rules::time::DAY;

/// Adds to the agent's bytes for this UTC day, and returns their total.
pub fn charge(db: &dyn Db, agent: &str, bytes: i64, now: Timestamp) -> Result<i64> {
    db.count(
        "INSERT INTO usage (agent, day, bytes) VALUES ($1, $2, $3)
         ON CONFLICT (agent) DO UPDATE SET bytes = CASE WHEN usage.day = $2 THEN usage.bytes + $3 ELSE $3 END, day = $2
         RETURNING bytes",
        params![agent, now.seconds().div_euclid(DAY), bytes],
    )
}

/// What stays in a human's sight until it is dismissed: failures, cards, drafts, and answers to countersign.
pub fn pinned(db: &dyn Db, agent: &str) -> Result<i64> {
    let missions = mission::Filter { shelf: Some(Shelf::Pinned), agent: Some(agent), ..mission::Filter::default() };
    let proposals = proposal::Filter { pinned: true, ..proposal::Filter::of(agent) };
    let answers = "SELECT count(*) FROM forks
                   WHERE awaits_countersignature = 1 AND asker = $1 AND id NOT IN (SELECT fork FROM snoozes)";
    Ok(mission::count(db, &missions)? + proposal::count(db, &proposals)? + db.count(answers, params![agent])?)
}
