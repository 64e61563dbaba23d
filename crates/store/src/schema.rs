//! The store's format, and its migrations. A released migration is never edited: add another.

use crate::engine::prelude::*;
use crate::engine::{Engine, define, keep_unsampled};
use crate::fork::collection;
use crate::precedent::follower;
use crate::{ledger, search, setting};
use std::sync::LazyLock;

/// Migrations are written for SQLite, and [`define`] adapts them for PostgreSQL.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_desk.sql"),
    include_str!("migrations/002_scale.sql"),
    include_str!("migrations/003_missions.sql"),
    include_str!("migrations/004_personas.sql"),
    include_str!("migrations/005_commons.sql"),
    include_str!("migrations/006_limits.sql"),
    include_str!("migrations/007_sessions.sql"),
    include_str!("migrations/008_precedent.sql"),
    include_str!("migrations/009_attachments.sql"),
    include_str!("migrations/010_teams.sql"),
    include_str!("migrations/011_speed.sql"),
];
/// The search index of a store from before this format is made again.
const SEARCH_FORMAT: usize = 6;
const SESSIONS_FORMAT: usize = 7;
const PRECEDENT_FORMAT: usize = 8;
const ATTACHMENTS_FORMAT: usize = 9;
/// The format that last changed a derived table. Later ones only added tables.
const DERIVED_FORMAT: usize = 5;

/// The tables that a replay of the ledger must reproduce, each with its primary key.
pub const DERIVED: &[(&str, &str)] = &[
    ("statements", "once"),
    ("identities", "folded"),
    ("keys", "id"),
    ("invites", "id"),
    ("key_entries", "seq"),
    ("forks", "raised_seq"),
    ("fork_entries", "seq"),
    ("fork_counts", "id"),
    ("standing_rules", "id"),
    ("documents", "doc"),
    ("guidelines", "doc"),
    ("followers", "fork"),
    ("file_uses", "id"),
    ("claims", "id"),
    ("mind_forks", "raised_seq"),
    ("pauses", "target"),
    ("subject_entries", "seq"),
    ("blocks", "name"),
    ("missions", "name"),
    ("personas", "name"),
    ("group_bonds", "members"),
    ("proposals", "id"),
    ("pages", "folded"),
    ("tickets", "id"),
    ("watches", "id"),
];

/// Brings the store up to date. The caller holds a transaction, so a failure leaves it as it was.
pub fn migrate(db: &dyn Db) -> Result<()> {
    if !is_store(db)? {
        check_encoding(db)?;
        db.script("CREATE TABLE migrations (version BIGINT PRIMARY KEY)")?;
        db.script("CREATE TABLE understood (one BIGINT PRIMARY KEY, build TEXT, head TEXT)")?;
    }
    let before = applied(db)?;
    for (version, sql) in (1_i64..).zip(MIGRATIONS).skip(before) {
        define(db, sql)?;
        db.run("INSERT INTO migrations (version) VALUES ($1)", params![version])?;
    }
    if before == 0 {
        keep_unsampled(db, "parts", "text")?;
        keep_unsampled(db, "drafts", "draft")?;
        keep_unsampled(db, "forks", "session")?;
    }
    if before < SESSIONS_FORMAT {
        keep_unsampled(db, "sessions", "session")?;
        keep_unsampled(db, "session_texts", "prompt")?;
        keep_unsampled(db, "session_texts", "message")?;
        collection::note_sessions(db)?;
    }
    if before < PRECEDENT_FORMAT {
        follower::note_all(db)?;
    }
    if before < ATTACHMENTS_FORMAT {
        keep_unsampled(db, "files", "data")?;
    }
    if before < SEARCH_FORMAT { search::rebuild(db) } else { Ok(()) }
}

/// Makes only these tables, and only those indexes of theirs that refuse a row.
pub(crate) fn define_only(db: &dyn Db, tables: &[&str]) -> Result<()> {
    let code = MIGRATIONS.iter().flat_map(|sql| sql.lines()).filter_map(|line| line.split("--").next());
    let code = Vec::from_iter(code).join(" ");
    let mut statements = Vec::from_iter(code.split_inclusive(';').filter_map(|statement| {
        let table = match Vec::from_iter(statement.split_whitespace().take(6))[..] {
            ["CREATE" | "ALTER", "TABLE", table, ..] | ["CREATE", "UNIQUE", "INDEX", _, "ON", table] => table,
            _ => return None,
        };
        Some((tables.iter().position(|wanted| *wanted == table)?, statement))
    }));
    statements.sort_by_key(|(place, _)| *place);
    db.script(&String::from_iter(statements.into_iter().map(|(_, statement)| statement)))
}

fn check_encoding(db: &dyn Db) -> Result<()> {
    let sql = "SELECT current_setting('server_encoding')";
    if db.engine() == Engine::Postgres && db.value::<String>(sql, params![])?.as_deref() != Some("UTF8") {
        return Err(Error::Failed("this database is not UTF-8; make one with `createdb -E UTF8 -T template0`".into()));
    }
    Ok(())
}

/// Refuses a store that a newer server has taken to another format, or whose desk has moved.
pub fn check_writable(db: &dyn Db) -> Result<()> {
    let sql = "SELECT max(version), (SELECT value FROM settings WHERE name = $1) FROM migrations";
    db.each(sql, params![setting::MOVED], &mut |mut row| {
        check_version(row.take()?)?;
        if let Some(to) = row.take::<Option<String>>()? {
            return Err(Error::Failed(format!("this desk was moved to {to}; serve it from there, or migrate it back")));
        }
        Ok(())
    })
}

/// The derived tables that a store in this one's format has.
pub fn derived(db: &dyn Db) -> Result<impl Iterator<Item = &'static (&'static str, &'static str)>> {
    let lacking: &[&str] = match applied(db)? {
        ..PRECEDENT_FORMAT => &["guidelines", "followers", "file_uses"],
        PRECEDENT_FORMAT..ATTACHMENTS_FORMAT => &["file_uses"],
        _ => &[],
    };
    Ok(DERIVED.iter().filter(|(table, _)| !lacking.contains(table)))
}

pub fn has_todays_search_index(db: &dyn Db) -> Result<bool> {
    Ok(applied(db)? >= SEARCH_FORMAT)
}

/// Accepts some older formats, so that a store can be verified and backed up before a newer version first serves it.
pub fn check_readable(db: &dyn Db) -> Result<()> {
    if applied(db)? < DERIVED_FORMAT {
        return Err(Error::Failed("this store is from an older forkdesk; serve it once to bring it up to date".into()));
    }
    Ok(())
}

/// Tells this binary from any other, even of the same version. A false difference costs only a needless scan.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok();
    let stamp = program.map(|program| (program.len(), program.modified().ok()));
    format!("{} {stamp:?}", env!("CARGO_PKG_VERSION"))
});

/// Refuses a store with a table, event or field that this binary does not know. Writes nothing.
///
/// The whole ledger is read unless this very build wrote its last entry, so a new event needs no new format number.
pub fn check_understood(db: &dyn Db) -> Result<()> {
    if !is_store(db)? || applied(db)? == 0 {
        return Ok(());
    }
    let noted = "SELECT one FROM understood WHERE build = $1 AND head = $2";
    if db.value::<i64>(noted, params![*BUILD, ledger::head(db)?.hash])?.is_some() {
        return Ok(());
    }
    ledger::each(db, &mut |_| Ok(())).map_err(|error| match error {
        Error::Damaged(problem) => Error::Damaged(format!(
            "{problem}. If a newer version has used this store, upgrade forkdesk; if not, restore a backup"
        )),
        other => other,
    })
}

/// Notes that this build can read the ledger up to `head`. The caller has passed [`check_understood`].
pub fn note_understood(db: &dyn Db, head: &str) -> Result<()> {
    let sql = "INSERT INTO understood (one, build, head) VALUES (1, $1, $2)
               ON CONFLICT (one) DO UPDATE SET build = $1, head = $2";
    db.run(sql, params![*BUILD, head])
}

pub fn is_store(db: &dyn Db) -> Result<bool> {
    has_table(db, "understood")
}

pub fn has_table(db: &dyn Db, name: &str) -> Result<bool> {
    let sql = match db.engine() {
        Engine::Postgres => "SELECT count(*) FROM pg_tables WHERE tablename = $1 AND schemaname = current_schema()",
        _ => "SELECT count(*) FROM sqlite_schema WHERE name = $1",
    };
    Ok(db.count(sql, params![name])? > 0)
}

fn applied(db: &dyn Db) -> Result<usize> {
    check_version(db.count("SELECT coalesce(max(version), 0) FROM migrations", params![])?)
}

fn check_version(version: i64) -> Result<usize> {
    usize::try_from(version).ok().filter(|version| *version <= MIGRATIONS.len()).ok_or_else(|| {
        let known = MIGRATIONS.len();
        Error::Failed(format!(
            "this store is in format {version}, and this forkdesk knows up to {known}; upgrade forkdesk"
        ))
    })
}
