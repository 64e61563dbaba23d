//! The SQLite driver.

use super::{Connection, Db, Engine, Row, Value};
use crate::{Error, Result};
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ErrorCode, OpenFlags, ToSql, ffi, params_from_iter};
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

pub const FILE: &str = "desk.sqlite3";

pub struct Sqlite(rusqlite::Connection, Engine);

impl Sqlite {
    /// Creates the store if it is missing. If `check` refuses it, nothing is changed. The caller holds [`lock`].
    pub fn open_for_writing(folder: &Path, check: fn(&dyn Db) -> Result<()>) -> Result<Self> {
        // SQLite gives its side files the permissions of the main file, so that is created as private.
        if !folder.join(FILE).exists() {
            open_private(&folder.join(FILE))?;
        }
        check(&Self::open_to_look(folder)?)?;
        let db = Self::open(&folder.join(FILE), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        // The writer checkpoints the log when it is idle. The automatic checkpoint is for a writer that never is.
        db.script("PRAGMA wal_autocheckpoint = 4000")?;
        // Each command's savepoint copies the pages that it touches, which would otherwise spill to a file.
        db.script("PRAGMA temp_store = MEMORY")?;
        Ok(db)
    }

    /// Opens a stopped store for reading, and leaves its files as they were. The caller holds [`lock`].
    pub fn open_to_look(folder: &Path) -> Result<Self> {
        // On closing, a writer folds a log that it finds into the store, and a reader leaves behind one that it made.
        let [log, _] = side_files(folder);
        let flags = if log.exists() { OpenFlags::SQLITE_OPEN_READ_ONLY } else { OpenFlags::SQLITE_OPEN_READ_WRITE };
        Self::open(&folder.join(FILE), flags)
    }

    pub fn open_for_reading(folder: &Path) -> Result<Self> {
        check_exists(folder)?;
        Self::open_file(&folder.join(FILE))
    }

    /// Opens a store's file, such as a backup, for reading.
    pub fn open_file(path: &Path) -> Result<Self> {
        Self::open(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// A private database that spills to disk and vanishes when dropped.
    pub fn open_scratch() -> Result<Self> {
        let opened = Self::open(Path::new(""), OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        Ok(Self(opened.0, Engine::Scratch))
    }

    fn open(path: &Path, flags: OpenFlags) -> Result<Self> {
        stop_counting_memory();
        let connection = rusqlite::Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.set_prepared_statement_cache_capacity(256);
        // Without stable plans, SQLite parses a statement again whenever a value that its plan used changes.
        connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        Ok(Self(connection, Engine::Sqlite))
    }

    fn prepare(&self, sql: &str) -> Result<rusqlite::CachedStatement<'_>> {
        // To SQLite `$2` is a name, numbered by first appearance; `?2` is the second parameter.
        Ok(self.0.prepare_cached(&sql.replace('$', "?"))?)
    }
}

/// Otherwise every allocation in SQLite takes one global lock.
#[expect(unsafe_code, reason = "it has no safe wrapper, and is sound before the first connection is opened")]
fn stop_counting_memory() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| _ = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) });
}

impl Connection for Sqlite {
    fn begin_read(&self) -> Result<()> {
        self.run("BEGIN", &[])
    }

    fn begin_write(&self) -> Result<()> {
        self.run("BEGIN IMMEDIATE", &[])
    }

    fn settle(&self) -> Result<()> {
        Ok(())
    }

    fn in_transaction(&self) -> bool {
        !self.0.is_autocommit()
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn scrub(&self) -> Result<()> {
        // VACUUM makes a copy of the whole store, which must not be held in memory.
        self.script("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
        if (self as &dyn Db).value("PRAGMA wal_checkpoint(TRUNCATE)", &[])? != Some(false) {
            return Err(Error::Failed("a long read is keeping the old log open".into()));
        }
        Ok(())
    }
}

impl Db for Sqlite {
    fn engine(&self) -> Engine {
        self.1
    }

    fn script(&self, sql: &str) -> Result<()> {
        Ok(self.0.execute_batch(sql)?)
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize> {
        Ok(self.prepare(sql)?.execute(params_from_iter(params))?)
    }

    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let mut statement = self.prepare(sql)?;
        let width = statement.column_count();
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            let values: Result<Vec<Value>> = (0..width).map(|column| read(row.get_ref(column)?)).collect();
            visit(Row(values?.into_iter()))?;
        }
        Ok(())
    }
}

fn read(value: ValueRef<'_>) -> Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
        other => Value::Text(
            other.as_str().map_err(|_| Error::Damaged("a column holds neither text nor an integer".into()))?.into(),
        ),
    })
}

impl ToSql for Value {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(assign),
            Self::Integer(number) => number.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
            Self::Bytes(bytes) => bytes.to_sql(assign),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // SQLite reports a quota or a file-size limit as a plain I/O error, and only the system's own code tells.
        let cause = std::io::Error::last_os_error().kind();
        let has_no_room = matches!(cause, ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge);
        match error.sqlite_error_code() {
            Some(ErrorCode::SystemIoFailure) if has_no_room => Self::Full,
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::DatabaseCorrupt) => damaged_file(&error.to_string()),
            Some(ErrorCode::NotADatabase) => Self::Damaged(format!("{error}; if it was a store, restore a backup")),
            _ => Self::Failed(error.to_string()),
        }
    }
}

pub(crate) fn damaged_file(problem: &str) -> Error {
    Error::Damaged(format!(
        "the store's file is damaged ({problem}); `forkdesk rebuild` mends all but the ledger, which needs a backup"
    ))
}

pub fn check_exists(folder: &Path) -> Result<()> {
    if !folder.join(FILE).is_file() {
        return Err(Error::Failed(format!("there is no desk in {}", folder.display())));
    }
    Ok(())
}

/// The write-ahead log and its index.
pub fn side_files(folder: &Path) -> [PathBuf; 2] {
    ["wal", "shm"].map(|suffix| folder.join(format!("{FILE}-{suffix}")))
}

/// Creates the folder if need be, and keeps other servers out of it for as long as the returned file is open.
pub fn lock(folder: &Path) -> Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| failed_at(folder, &error))?;
    let file = open_private(&folder.join("lock"))?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            Error::Failed(format!("another forkdesk is serving {}; stop it first", folder.display()))
        }
        TryLockError::Error(error) => failed_at(folder, &error),
    })?;
    Ok(file)
}

pub fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).open(path).map_err(|error| failed_at(path, &error))
}

pub fn failed_at(path: &Path, error: &std::io::Error) -> Error {
    Error::Failed(format!("cannot use {}: {error}", path.display()))
}
