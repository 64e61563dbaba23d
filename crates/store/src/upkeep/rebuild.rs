//! Makes the derived tables and the search index again from the ledger. What lives beside the ledger is not touched.

use super::staging::Staged;
use super::verify::{Report, audit_stored, check_pages};
use super::{backup, salvage};
use crate::append::reindex;
use crate::engine::prelude::*;
use crate::engine::sqlite::{self, Sqlite};
use crate::engine::{self};
use crate::fork::collection;
use crate::{Location, schema};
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
pub fn rebuild(place: &Location, accept_lost_entries: bool) -> Result<Rebuilt> {
    if let Location::Folder(folder) = place {
        sqlite::check_exists(folder)?;
        let _lock = sqlite::lock(folder)?;
        let stored = Sqlite::open_to_look(folder)?;
        if check_pages(&stored).is_err() {
            let staged = Staged::new(folder, folder)?;
            let sound = Location::Folder(staged.path().into());
            let lost = salvage::salvage(&stored, &sound)?;
            drop(stored);
            let head = in_place(&sound, accept_lost_entries)?;
            let kept = if lost.is_empty() { None } else { Some(backup::keep_aside(folder)?) };
            backup::put_in_place(&staged, folder)?;
            return Ok(Rebuilt { head, lost, kept });
        }
    }
    Ok(Rebuilt { head: in_place(place, accept_lost_entries)?, lost: Vec::new(), kept: None })
}

/// Does it all in one transaction.
fn in_place(place: &Location, accept_lost_entries: bool) -> Result<Head> {
    let alone = place.take()?;
    let stored: &dyn Db = &*alone.db;
    // Projecting in place would wake snoozed forks, so the rows come from a replay made elsewhere.
    let (Report { head, .. }, replay) = audit_stored(stored)?;
    if !accept_lost_entries {
        check_none_lost(stored, &head)?;
    }
    for (table, _) in schema::DERIVED {
        create_again(stored, replay.db(), table)?;
        replay.db().copy_rows(table, stored)?;
    }
    collection::copy_owed(replay.db(), stored)?;
    alone.commit(|tx| reindex::rebuild(tx.db))?;
    Ok(head)
}

/// A ledger cut short is still a sound chain. The tables are then the only sign of it, and a rebuild would erase that.
fn check_none_lost(stored: &dyn Db, head: &Head) -> Result<()> {
    for table in ["statements", "fork_entries", "key_entries", "subject_entries"] {
        // A table too damaged to read is no evidence either way.
        stored.script("SAVEPOINT look")?;
        let last: Option<i64> = stored.value(&format!("SELECT max(seq) FROM {table}"), params![]).unwrap_or(None);
        stored.script("ROLLBACK TO look; RELEASE look")?;
        if let Some(last) = last.filter(|last| *last > head.seq) {
            return Err(Error::Damaged(format!(
                "the ledger ends at entry {}, but table `{table}` knows of entry {last}, so entries may have been \
                 removed; restore a backup, or pass --accept-lost-entries",
                head.seq
            )));
        }
    }
    Ok(())
}

/// From the replay's definition, so that a table or index that was dropped or altered is mended too.
fn create_again(stored: &dyn Db, replay: &dyn Db, table: &str) -> Result<()> {
    stored.script(&format!("DROP TABLE IF EXISTS {table}"))?;
    let definitions = "SELECT sql FROM sqlite_schema WHERE tbl_name = $1 AND sql IS NOT NULL ORDER BY rowid";
    replay.column::<String>(definitions, params![table])?.iter().try_for_each(|sql| engine::define(stored, sql))
}
