//! Moves a desk from one store to another, of either engine.

use super::verify::{Report, verify_stored};
use crate::engine::prelude::*;
use crate::engine::sqlite::Sqlite;
use crate::fork::collection;
use crate::precedent::follower;
use crate::{Location, ledger, schema, search, setting};

/// These tables belong to one store and not to the desk in it, so they are not copied.
const STAYING: [&str; 5] = ["migrations", "understood", "pulse", "presence", "leases"];

/// Neither store may be serving. The old store keeps its data, and refuses to serve from then on.
pub fn migrate(from: &Location, to: &Location) -> Result<Report> {
    let source = from.take()?;
    source.check_writable()?;
    let target = to.take_even_if_empty()?;
    let report = copy(&*source.db, &*target.db)?;
    target.commit(|_| Ok(()))?;
    source.commit(|tx| setting::set(tx.db, setting::MOVED, Some(&to.to_string()))).map_err(|error| {
        Error::Failed(format!(
            "{to} has the whole desk, but {from} could not be marked as moved, so never serve that again: {error}"
        ))
    })?;
    Ok(report)
}

/// Fills a store that holds nothing which would be lost, and verifies it. The caller commits.
pub(crate) fn copy(source: &dyn Db, target: &dyn Db) -> Result<Report> {
    schema::migrate(target)?;
    let held = ledger::head(target)?;
    let was_left_behind =
        setting::get(target, setting::MOVED)?.is_some() && ledger::hash_at(source, held.seq)? == Some(held.hash);
    // A ledger with one entry is a desk that was started and never claimed, which can be overwritten.
    if held.seq > 1 && !was_left_behind {
        return Err(Error::Failed("the target holds a desk already; name an empty folder or database".into()));
    }
    for table in tables()? {
        target.script(&format!("DELETE FROM {table}"))?;
        if schema::has_table(source, &table)? {
            source.copy_rows(&table, target)?;
        }
    }
    setting::set(target, setting::MOVED, None)?;
    // What the target held before may have been redacted since.
    setting::set(target, setting::SCRUB_OWED, was_left_behind.then_some(setting::MOVED))?;
    collection::note_sessions(target)?;
    follower::note_all(target)?;
    search::rebuild(target)?;
    let (report, _) = verify_stored(target)?;
    if report.head != ledger::head(source)? {
        return Err(Error::Damaged("the copy has another head than its source".into()));
    }
    Ok(report)
}

/// The tables that hold a desk, which leaves out the search index.
pub(crate) fn tables() -> Result<Vec<String>> {
    let fresh: &dyn Db = &Sqlite::open_scratch()?;
    schema::migrate(fresh)?;
    let mut tables: Vec<String> = fresh.column("SELECT name FROM sqlite_schema WHERE type = 'table'", params![])?;
    tables.retain(|table| !STAYING.contains(&table.as_str()));
    Ok(tables)
}
