//! Who is paused.

use crate::engine::prelude::*;
use crate::identity;
use forkdesk_rules::identity::ReadScope;
use forkdesk_rules::pause::Pause;

pub fn all(db: &dyn Db) -> Result<Vec<Pause>> {
    db.all("SELECT target FROM pauses ORDER BY target", params![], |mut row| row.take_json())
}

/// The pause of everyone, and those of the agents that `reader` knows.
pub fn known_to(db: &dyn Db, reader: &ReadScope) -> Result<Vec<Pause>> {
    let mut pauses = all(db)?;
    if reader.campaigns.is_some() && !pauses.is_empty() {
        let known = identity::agents_known_to(db, reader)?;
        pauses.retain(|pause| pause.agent.as_ref().is_none_or(|name| known.iter().any(|agent| agent.name == *name)));
    }
    Ok(pauses)
}
