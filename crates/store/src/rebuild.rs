//! Makes the derived tables and the search index again from the ledger. What lives beside the ledger is not touched.

use crate::db::{Db, params};
use crate::sqlite::{self, Sqlite};
use crate::verify::{Report, audit_stored};
use crate::{Error, Result, fork, precedent, schema, search};
use forkdesk_rules::ledger::Head;
use std::path::Path;

/// Does it all in one transaction, and only from a ledger that passes the audit. Returns the ledger's head.
pub fn rebuild(folder: &Path, accept_lost_entries: bool) -> Result<Head> {
    sqlite::check_exists(folder)?;
    let _lock = sqlite::lock(folder)?;
    let stored = Sqlite::open_for_writing(folder)?;
    stored.script("BEGIN IMMEDIATE")?;
    schema::migrate(&stored)?;
    // Projecting in place would wake snoozed forks, so the rows come from a replay made elsewhere.
    let (Report { head, .. }, replay) = audit_stored(&stored)?;
    if !accept_lost_entries {
        check_none_lost(&stored, &head)?;
    }
    for (table, _) in schema::DERIVED {
        create_again(&stored, replay.db(), table)?;
        copy_rows(replay.db(), &stored, table)?;
    }
    create_again(&stored, replay.db(), "search")?;
    index_for_search(&stored)?;
    stored.script("COMMIT")?;
    Ok(head)
}

/// A ledger cut short is still a sound chain. The tables are then the only sign of it, and a rebuild would erase that.
fn check_none_lost(stored: &dyn Db, head: &Head) -> Result<()> {
    for table in ["statements", "fork_entries", "key_entries"] {
        // A table too damaged to read is no evidence either way.
        let last: Option<i64> = stored.value(&format!("SELECT max(seq) FROM {table}"), params![]).unwrap_or(None);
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
fn create_again(stored: &Sqlite, replay: &dyn Db, table: &str) -> Result<()> {
    stored.script(&format!("DROP TABLE IF EXISTS {table}"))?;
    let definitions = "SELECT sql FROM sqlite_schema WHERE tbl_name = $1 AND sql IS NOT NULL ORDER BY rowid";
    replay.column::<String>(definitions, params![table])?.iter().try_for_each(|sql| stored.script(sql))
}

fn copy_rows(from: &dyn Db, to: &dyn Db, table: &str) -> Result<()> {
    from.each(&format!("SELECT * FROM {table}"), params![], &mut |row| {
        let places: Vec<String> = (1..=row.0.len()).map(|place| format!("${place}")).collect();
        to.run(&format!("INSERT INTO {table} VALUES ({})", places.join(", ")), row.0.as_slice())
    })
}

fn index_for_search(db: &dyn Db) -> Result<()> {
    db.each("SELECT id FROM forks WHERE status <> 'open'", params![], &mut |mut row| {
        search::index_fork(db, &fork::known(db, &row.take()?)?)
    })?;
    db.each("SELECT doc FROM documents WHERE entry IS NOT NULL", params![], &mut |mut row| {
        let doc = row.take()?;
        search::index(db, doc, &precedent::text_of(db, doc)?)
    })
}
