//! Who is paused.

use crate::db::{Db, params};
use crate::{Result, identity};
use forkdesk_rules::digest::canonical;
use forkdesk_rules::identity::Identity;
use forkdesk_rules::ledger::{Entry, Event};
use forkdesk_rules::pause::Pause;

pub fn all(db: &dyn Db) -> Result<Vec<Pause>> {
    db.all("SELECT target FROM pauses ORDER BY target", params![], |mut row| row.take_json())
}

/// The pause of everyone, and those of the agents that `reader` knows.
pub fn known_to(db: &dyn Db, reader: &Identity) -> Result<Vec<Pause>> {
    let mut pauses = all(db)?;
    if reader.campaigns.is_some() && !pauses.is_empty() {
        let known = identity::agents_known_to(db, reader)?;
        pauses.retain(|pause| pause.agent.as_ref().is_none_or(|name| known.iter().any(|agent| agent.name == *name)));
    }
    Ok(pauses)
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
