//! Keeps the table of missions in step with the ledger.

use crate::engine::prelude::*;
use crate::ledger::subject;
use crate::mission::Shelf;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::mission::{Mission, Phase};

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Some((Topic::Mission, name)) = entry.body.event.subject() else { return Ok(()) };
    let Some(mission) = Mission::fold(&subject::entries(db, Topic::Mission, name)?)? else { return Ok(()) };
    let shelf = match mission.phase {
        Phase::Failed if mission.acknowledged_by.is_none() => Shelf::Pinned,
        Phase::MergeWait => Shelf::Waiting,
        phase if phase.is_final() => Shelf::Ended,
        _ => Shelf::UnderWay,
    };
    db.run(
        "INSERT INTO missions (name, agent, campaign, phase, shelf, fork, opened_seq, seq)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $7)
         ON CONFLICT (name) DO UPDATE SET phase = $4, shelf = $5, fork = $6, seq = $7",
        params![
            name,
            mission.agent,
            mission.campaign,
            mission.phase.name(),
            digest::name(&shelf),
            mission.fork,
            entry.body.seq
        ],
    )
}
