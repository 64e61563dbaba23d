//! Keeps the table of pauses in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::pause::Pause;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::PauseSet { agent, session, paused } = &entry.body.event else { return Ok(()) };
    let sql = if *paused {
        "INSERT INTO pauses (target) VALUES ($1) ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM pauses WHERE target = $1"
    };
    db.run(sql, params![canonical(&Pause { agent: agent.clone(), session: session.clone() })])
}
