//! Makes the search index again from the tables and the ledger.

use crate::engine::Engine;
use crate::engine::prelude::*;
use crate::persona::proposal;
use crate::search::{self, Among, index, index_fork};
use crate::{fork, precedent};

pub(crate) fn rebuild(db: &dyn Db) -> Result<()> {
    if db.engine() == Engine::Scratch {
        return Ok(());
    }
    search::create_again(db)?;
    db.scan("SELECT id FROM forks WHERE status <> 'open' ORDER BY raised_seq", params![], &mut |mut row| {
        index_fork(db, &fork::known(db, &row.take()?)?)
    })?;
    db.scan("SELECT id FROM proposals WHERE effect = 'remember'", params![], &mut |mut row| {
        super::proposal::index(db, &proposal::known(db, &row.take::<String>()?)?)
    })?;
    db.scan("SELECT doc FROM documents WHERE entry IS NOT NULL", params![], &mut |mut row| {
        let doc = row.take()?;
        index(db, doc, &precedent::text_of(db, doc)?, Among::Decisions)
    })
}
