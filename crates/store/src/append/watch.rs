//! Keeps the table of watches in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::commons::Watched;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::WatchSet { agent, watched, on } = &entry.body.event else { return Ok(()) };
    let (topic, name) = match watched {
        Watched::Page(name) => ("page", name.as_str()),
        Watched::Ticket(id) => ("ticket", &**id),
        Watched::Proposals => ("proposals", ""),
    };
    let id = format!("{agent} {topic} {name}");
    match on {
        true => db.run(
            "INSERT INTO watches (id, agent, topic, name, seq) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            params![id, agent, topic, name, entry.body.seq],
        ),
        false => db.run("DELETE FROM watches WHERE id = $1", params![id]),
    }
}
