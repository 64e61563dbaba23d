//! Keeps the table of subjects' entries in step with the ledger.

use crate::engine::prelude::*;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Some((topic, name)) = entry.body.event.subject() else { return Ok(()) };
    db.run(
        "INSERT INTO subject_entries (seq, topic, name, what, actor, key) VALUES ($1, $2, $3, $4, $5, $6)",
        params![
            entry.body.seq,
            digest::name(&topic),
            name,
            entry.body.event.what(),
            entry.body.actor.name(),
            entry.body.event.retry_key()
        ],
    )
}
