//! Where a desk is kept, and the ways to open it there.

use crate::engine::Connection;
use crate::engine::postgres::{DatabaseUrl, Postgres};
use crate::engine::prelude::*;
use crate::engine::sqlite::{self, Sqlite};
use crate::{Tx, ledger, schema, search, secret, setting};
use forkdesk_rules::ledger::DEMO_DESK;
use std::fs::File;
use std::path::PathBuf;

#[derive(Debug, Clone)]
pub enum Location {
    /// SQLite, in a data folder.
    Folder(PathBuf),
    Postgres(Box<DatabaseUrl>),
}

/// A writing connection that keeps every server away for as long as it is open.
pub struct Alone {
    pub(crate) db: Box<dyn Connection>,
    _lock: Option<File>,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Postgres(url) => url.fmt(f),
        }
    }
}

impl Location {
    /// Takes a database URL, or else the path of a folder.
    pub fn named(name: &str) -> Result<Self> {
        Ok(if name.contains("://") { Self::Postgres(Box::new(name.parse()?)) } else { Self::Folder(name.into()) })
    }

    pub fn holds_a_desk(folder: &std::path::Path) -> bool {
        sqlite::check_exists(folder).is_ok()
    }

    /// A connection for a server's reads, which does not wait for ever on a database that has gone silent.
    pub(crate) fn reader(&self) -> Result<Box<dyn Connection>> {
        Ok(match self {
            Self::Folder(folder) => Box::new(Sqlite::open_for_reading(folder)?),
            Self::Postgres(url) => Box::new(Postgres::connect(url)?.impatient()),
        })
    }

    /// One snapshot of the desk, which can be serving.
    pub fn snapshot(&self) -> Result<Box<dyn Connection>> {
        let db = self.open_snapshot()?;
        if !schema::is_store(&*db)? {
            return Err(self.holds_no_desk());
        }
        schema::check_readable(&*db)?;
        Ok(db)
    }

    pub(crate) fn open_snapshot(&self) -> Result<Box<dyn Connection>> {
        let db: Box<dyn Connection> = match self {
            Self::Folder(folder) => Box::new(Sqlite::open_for_reading(folder)?),
            Self::Postgres(url) => Box::new(Postgres::connect(url)?),
        };
        db.begin_read()?;
        Ok(db)
    }

    /// Begins a transaction on a stopped desk, and brings its format up to date in that transaction.
    pub fn take(&self) -> Result<Alone> {
        if let Self::Folder(folder) = self {
            sqlite::check_exists(folder)?;
        }
        let alone = self.take_even_if_empty()?;
        if !schema::is_store(&*alone.db)? {
            return Err(self.holds_no_desk());
        }
        schema::migrate(&*alone.db)?;
        Ok(alone)
    }

    /// Removes erased text from the files of a stopped desk, if any is still there.
    pub(crate) fn finish_redaction(&self) -> Result<()> {
        let Alone { db, _lock } = self.take()?;
        if setting::get(&*db, setting::SCRUB_OWED)?.is_some() {
            search::compact(&*db)?;
            db.script("COMMIT")?;
            db.scrub()?;
            setting::set(&*db, setting::SCRUB_OWED, None)?;
        }
        Ok(())
    }

    /// [`secret::new_claim`], beside the server that is running here. `None` too if that serves another desk than `desk`.
    pub fn new_claim(&self, desk: &str) -> Result<Option<String>> {
        if !self.holds(desk)? {
            return Ok(None);
        }
        let db: Box<dyn Connection> = match self {
            Self::Folder(folder) => Box::new(Sqlite::open_for_writing(folder, schema::check_understood)?),
            Self::Postgres(url) => Box::new(Postgres::connect(url)?),
        };
        db.begin_write()?;
        let claim = secret::new_claim(&*db)?;
        db.script("COMMIT").map(|()| claim)
    }

    /// This reads a store of any format, so that it can be asked before an upgrade.
    pub fn holds(&self, desk: &str) -> Result<bool> {
        Ok(ledger::desk_id(&*self.open_snapshot()?)? == desk)
    }

    /// Starts a desk for `forkdesk demo`, which may add agents before any human has come.
    pub fn start_demo(&self, now: Timestamp) -> Result<()> {
        let alone = self.take_even_if_empty()?;
        schema::migrate(&*alone.db)?;
        alone.commit(|tx| tx.open_desk(DEMO_DESK, now))
    }

    pub(crate) fn take_even_if_empty(&self) -> Result<Alone> {
        let alone = match self {
            Self::Folder(folder) => {
                let lock = sqlite::lock(folder)?;
                Alone { db: Box::new(Sqlite::open_for_writing(folder, schema::check_understood)?), _lock: Some(lock) }
            }
            Self::Postgres(url) => {
                let db = Postgres::connect(url)?;
                db.keep_servers_away()?;
                Alone { db: Box::new(db), _lock: None }
            }
        };
        alone.db.begin_write()?;
        schema::check_understood(&*alone.db)?;
        Ok(alone)
    }

    fn holds_no_desk(&self) -> Error {
        Error::Failed(format!("there is no desk in {self}"))
    }
}

impl Alone {
    pub fn check_writable(&self) -> Result<()> {
        schema::check_writable(&*self.db)
    }

    /// Does the last of the work, and commits.
    pub fn commit(self, work: impl FnOnce(&mut Tx) -> Result<()>) -> Result<()> {
        work(&mut Tx::new(&*self.db))?;
        self.db.script("COMMIT")
    }
}
