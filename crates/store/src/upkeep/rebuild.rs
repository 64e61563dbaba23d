//! Makes the derived tables and the search index again from the ledger. What lives beside the ledger is not touched.

use super::staging::Staged;
use super::verify::{Report, audit_stored, check_none_lost, check_pages};
use super::{backup, migrate};
use crate::engine;
use crate::engine::prelude::*;
use crate::engine::sqlite::{self, Sqlite};
use crate::fork::collection;
use crate::precedent::vector;
use crate::{Location, schema, search};
use forkdesk_rules::ledger::Head;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Rebuilt {
    pub head: Head,
    /// The tables beside the ledger that were too damaged to read whole.
    pub lost: Vec<String>,
    /// Where the damaged store is kept, if something was lost.
    pub kept: Option<PathBuf>,
}

/// Changes nothing unless the ledger passes the audit. A file with damaged pages is replaced by a sound one.
pub fn rebuild(location: &Location, accept_lost_entries: bool) -> Result<Rebuilt> {
    if let Location::Folder(folder) = location {
        sqlite::check_exists(folder)?;
        let _lock = sqlite::lock(folder)?;
        let stored = Sqlite::open_to_look(folder)?;
        if check_pages(&stored).is_err() {
            let staged = Staged::new(folder, folder)?;
            let lost = salvage(&stored, &staged.location())?;
            drop(stored);
            let head = rebuild_tables(&staged.location(), accept_lost_entries)?;
            let kept = if lost.is_empty() { None } else { Some(backup::keep_aside(folder)?) };
            backup::put_in_place(&staged, folder)?;
            return Ok(Rebuilt { head, lost, kept });
        }
    }
    Ok(Rebuilt { head: rebuild_tables(location, accept_lost_entries)?, lost: Vec::new(), kept: None })
}

/// Works in one transaction, so a failure changes nothing.
fn rebuild_tables(location: &Location, accept_lost_entries: bool) -> Result<Head> {
    let alone = location.take()?;
    let stored: &dyn Db = &*alone.db;
    // Projecting in place would wake snoozed forks, so the rows come from a replay made elsewhere.
    let (Report { head, .. }, replay) = audit_stored(stored)?;
    if !accept_lost_entries {
        check_none_lost(stored, &head)?;
    }
    for (table, _) in schema::derived(stored)? {
        create_again(stored, replay.db(), table)?;
        replay.db().copy_rows(table, stored)?;
    }
    collection::copy_owed(replay.db(), stored)?;
    vector::forget_all(stored)?;
    alone.commit(|tx| search::rebuild(tx.db))?;
    Ok(head)
}

/// Creates a table from the replay's definition, so that a table or index that was dropped or altered is mended too.
fn create_again(stored: &dyn Db, replay: &dyn Db, table: &str) -> Result<()> {
    stored.script(&format!("DROP TABLE IF EXISTS {table}"))?;
    let definitions = "SELECT sql FROM sqlite_schema WHERE tbl_name = $1 AND sql IS NOT NULL ORDER BY rowid";
    replay.column::<String>(definitions, params![table])?.iter().try_for_each(|sql| engine::define(stored, sql))
}

/// Copies what can still be read of a damaged SQLite file into a sound one, since SQLite cannot even drop a damaged
/// table. Returns the tables that lost rows which no rebuild can make again.
fn salvage(damaged: &dyn Db, empty: &Location) -> Result<Vec<String>> {
    // The table that names the format may be the damaged one.
    if let Err(refusal @ Error::Failed(_)) = schema::check_writable(damaged) {
        return Err(refusal);
    }
    let target = empty.take_even_if_empty()?;
    schema::migrate(&*target.db)?;
    let mut lost = Vec::new();
    for table in migrate::tables()? {
        if !schema::has_table(damaged, &table)? {
            continue;
        }
        let can_be_made_again = table == "embeddings" || schema::DERIVED.iter().any(|(derived, _)| *derived == table);
        match damaged.copy_rows(&table, &*target.db) {
            Ok(()) => {}
            Err(Error::Full) => return Err(Error::Full),
            Err(error) if ["entries", "parts"].contains(&table.as_str()) => {
                return Err(Error::Damaged(format!("the ledger itself is damaged ({error}); restore a backup")));
            }
            Err(_) if can_be_made_again => {}
            Err(_) => lost.push(table),
        }
    }
    target.commit(|_| Ok(()))?;
    Ok(lost)
}
