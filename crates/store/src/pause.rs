//! Who is paused.

use crate::Result;
use crate::db::{Db, params};
use forkdesk_rules::digest::canonical;
use forkdesk_rules::ledger::{Entry, Event};
use forkdesk_rules::pause::Pause;

pub fn all(db: &dyn Db) -> Result<Vec<Pause>> {
    db.all("SELECT target FROM pauses ORDER BY target", params![], |mut row| row.take_json())
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::PauseSet { agent, session, paused } = &entry.body.event else { return Ok(()) };
    let sql = if *paused {
        "INSERT INTO pauses VALUES ($1) ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM pauses WHERE target = $1"
    };
    db.run(sql, params![canonical(&Pause { agent: agent.clone(), session: session.clone() })])
}
