//! The store's format, and its migrations. A released migration is never edited: add another.

use crate::db::{Db, params};
use crate::sqlite::Sqlite;
use crate::{Error, Result, ledger};
use std::sync::LazyLock;

const MIGRATIONS: &[&str] = &[include_str!("migrations/001_desk.sql")];

/// The tables that a replay of the ledger must reproduce, each with its primary key.
pub const DERIVED: &[(&str, &str)] = &[
    ("statements", "once"),
    ("identities", "folded"),
    ("keys", "id"),
    ("invites", "id"),
    ("key_entries", "seq"),
    ("forks", "raised_seq"),
    ("fork_entries", "seq"),
    ("standing_rules", "id"),
    ("documents", "doc"),
    ("claims", "id"),
    ("mind_forks", "raised_seq"),
    ("pauses", "target"),
];

/// Brings the store up to date. The caller holds a transaction, so a failure leaves it as it was.
pub fn migrate(sqlite: &Sqlite) -> Result<()> {
    let db: &dyn Db = sqlite;
    db.run("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)", params![])?;
    db.run("CREATE TABLE IF NOT EXISTS understood (one BIGINT PRIMARY KEY, build TEXT, head TEXT)", params![])?;
    for (version, sql) in (1_i64..).zip(MIGRATIONS).skip(applied(db)?) {
        sqlite.script(sql)?;
        db.run("INSERT INTO migrations VALUES ($1)", params![version])?;
    }
    Ok(())
}

pub fn check_current(db: &dyn Db) -> Result<()> {
    if applied(db)? < MIGRATIONS.len() {
        return Err(Error::Failed("this store is from an older forkdesk; serve it once to bring it up to date".into()));
    }
    Ok(())
}

/// Tells this binary from any other, even of the same version. Only a needless scan comes of a false difference.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok();
    let stamp = program.map(|program| (program.len(), program.modified().ok()));
    format!("{} {stamp:?}", env!("CARGO_PKG_VERSION"))
});

/// Refuses a store with a table, event or field that this binary does not know. Writes nothing.
///
/// The whole ledger is read unless this very build wrote its last entry, so no number has to rise with the events.
pub fn check_understood(db: &dyn Db) -> Result<()> {
    if !is_store(db)? || applied(db)? == 0 {
        return Ok(());
    }
    let noted = "SELECT one FROM understood WHERE build = $1 AND head = $2";
    if has_table(db, "understood")? && db.value::<i64>(noted, params![*BUILD, ledger::head(db)?.hash])?.is_some() {
        return Ok(());
    }
    ledger::each(db, "1 = 1", params![], &mut |_| Ok(())).map_err(|error| match error {
        Error::Damaged(problem) => Error::Damaged(format!(
            "{problem}. If a newer version has used this store, upgrade forkdesk; if not, restore a backup"
        )),
        other => other,
    })
}

/// Notes that this build can read the ledger up to `head`. For a writer, which has passed [`check_understood`].
pub fn note_understood(db: &dyn Db, head: &str) -> Result<()> {
    let sql = "INSERT INTO understood VALUES (1, $1, $2) ON CONFLICT (one) DO UPDATE SET build = $1, head = $2";
    db.run(sql, params![*BUILD, head])
}

pub fn is_store(db: &dyn Db) -> Result<bool> {
    has_table(db, "migrations")
}

fn has_table(db: &dyn Db, name: &str) -> Result<bool> {
    Ok(db.value::<String>("SELECT name FROM sqlite_schema WHERE name = $1", params![name])?.is_some())
}

fn applied(db: &dyn Db) -> Result<usize> {
    let version: i64 = db.value("SELECT coalesce(max(version), 0) FROM migrations", params![])?.unwrap_or(0);
    usize::try_from(version).ok().filter(|version| *version <= MIGRATIONS.len()).ok_or_else(|| {
        let known = MIGRATIONS.len();
        Error::Failed(format!(
            "this store is in format {version}, and this forkdesk knows up to {known}; upgrade forkdesk"
        ))
    })
}
