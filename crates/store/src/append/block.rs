//! Keeps the table of blocks in step with the ledger.

use crate::engine::prelude::*;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::BlockSet { block, .. } = &entry.body.event else { return Ok(()) };
    db.run(
        "INSERT INTO blocks (name, seq) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET seq = $2",
        params![block, entry.body.seq],
    )
}
