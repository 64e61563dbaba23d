//! Versioned migrations. A released one is never edited: add another.

use crate::db::{Db, params};
use crate::sqlite::Sqlite;
use crate::{Error, Result};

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
    ("pauses", "target"),
];

/// Brings the store up to date. The caller holds a transaction, so a failure leaves it as it was.
pub fn migrate(sqlite: &Sqlite) -> Result<()> {
    let db: &dyn Db = sqlite;
    db.run("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)", params![])?;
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

fn applied(db: &dyn Db) -> Result<usize> {
    let version: i64 = db.value("SELECT coalesce(max(version), 0) FROM migrations", params![])?.unwrap_or(0);
    usize::try_from(version).ok().filter(|version| *version <= MIGRATIONS.len()).ok_or_else(|| {
        let known = MIGRATIONS.len();
        Error::Failed(format!(
            "this store is in format {version}, and this forkdesk knows up to {known}; upgrade forkdesk"
        ))
    })
}
