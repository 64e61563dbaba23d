//! Copies of a store. A copy is made under another name and verified, and only then takes its place.

use super::carry::{Carried, cannot_carry, carry_over, lapse_grants};
use super::migrate;
use super::staging::{Staged, private_folder};
use super::verify::{Report, verify};
use crate::engine::prelude::*;
use crate::engine::sqlite::{self, FILE, Sqlite, failed_at};
use crate::session::instruction;
use crate::{Location, schema, setting};
use forkdesk_rules::session::instruction::RESTORED;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Writes one snapshot to the new file `to`. The desk can be serving, from the `data` folder.
pub fn backup(location: &Location, data: &Path, to: &Path) -> Result<Report> {
    if to.exists() {
        return Err(Error::Failed(format!("{} exists already; name a new file", to.display())));
    }
    // A nightly backup of the store that a desk has left would go on succeeding, and hold nothing new.
    let source = location.open_snapshot()?;
    if schema::is_store(&*source)? {
        schema::check_writable(&*source)?;
    }
    drop(source);
    let beside = to.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    let staged = match location {
        Location::Folder(folder) => stage(&Sqlite::open_for_reading(folder)?, beside, data)?,
        Location::Postgres(_) => Staged::new(beside, data)?,
    };
    let report = match location {
        Location::Folder(_) => verify(&staged.location())?,
        Location::Postgres(_) => fill(&staged.location(), location)?,
    };
    let copy = TempPath::try_from_path(staged.path().join(FILE)).map_err(|error| failed_at(to, &error))?;
    copy.persist_noclobber(to).map_err(|failure| failed_at(to, &failure.error))?;
    sync_folder(beside)?;
    Ok(report)
}

fn fill(empty: &Location, from: &Location) -> Result<Report> {
    let target = empty.take_even_if_empty()?;
    let report = migrate::copy(&*from.snapshot()?, &*target.db)?;
    target.commit(|_| Ok(()))?;
    Ok(report)
}

#[derive(Debug)]
pub struct Restored {
    pub report: Report,
    /// The folder that keeps the store which was replaced.
    pub kept: Option<PathBuf>,
    pub carried: Carried,
}

/// Makes `from` the store in `location`. What the present store has ended stays ended, unless `exactly` is set.
///
/// A database must be empty, since there is nowhere to keep what it holds.
pub fn restore(location: &Location, data: &Path, from: &Path, exactly: bool, now: Timestamp) -> Result<Restored> {
    File::open(from).map_err(|error| failed_at(from, &error))?;
    match location {
        Location::Folder(folder) => replace(folder, from, exactly, now),
        Location::Postgres(_) => {
            let staged = stage_up_to_date(from, &std::env::temp_dir(), data, now)?;
            let report = fill(location, &staged.location())?;
            Ok(Restored { report, kept: None, carried: Carried::default() })
        }
    }
}

fn stage_up_to_date(backup: &Path, parent: &Path, data: &Path, now: Timestamp) -> Result<Staged> {
    let staged = stage(&Sqlite::open_file(backup)?, parent, data)?;
    staged.location().take()?.commit(|tx| {
        setting::set(tx.db, setting::MOVED, None)?;
        instruction::give_up(tx.db, None, RESTORED, now)?;
        lapse_grants(tx.db)
    })?;
    Ok(staged)
}

fn replace(folder: &Path, from: &Path, exactly: bool, now: Timestamp) -> Result<Restored> {
    let _lock = sqlite::lock(folder)?;
    let staged = stage_up_to_date(from, folder, folder, now)?;
    let copy = staged.location();
    // The copy is verified before anything is added to it, so that a fault in the backup is reported as one.
    let mut report = verify(&copy)?;
    let mut carried = Carried::default();
    if !exactly && let Ok(replaced) = Sqlite::open_to_look(folder) {
        copy.take()?.commit(|tx| carry_over(&replaced, tx, now).map(|found| carried = found))?;
        copy.finish_redaction()?;
    }
    if !carried.acts.is_empty() {
        report = verify(&copy).map_err(|failure| cannot_carry("a later act of the present store", &failure))?;
    }
    let kept = if folder.join(FILE).exists() { Some(keep_aside(folder)?) } else { None };
    put_in_place(&staged, folder)?;
    Ok(Restored { report, kept, carried })
}

/// Makes a staged store the one in `folder`. The caller holds the folder's lock.
pub(crate) fn put_in_place(staged: &Staged, folder: &Path) -> Result<()> {
    // SQLite would apply the old store's log to the new one.
    for side in sqlite::side_files(folder).iter().filter(|side| side.exists()) {
        fs::remove_file(side).map_err(|error| failed_at(side, &error))?;
    }
    sync_folder(folder)?;
    fs::rename(staged.path().join(FILE), folder.join(FILE)).map_err(|error| failed_at(folder, &error))?;
    sync_folder(folder)
}

/// Copies a store into a hidden folder in `parent`. Free pages, which may hold erased text, are left behind.
fn stage(source: &Sqlite, parent: &Path, data: &Path) -> Result<Staged> {
    if !schema::is_store(source)? {
        return Err(Error::Failed("this is not a forkdesk store".into()));
    }
    let staged = Staged::new(parent, data)?;
    let path = std::path::absolute(staged.path().join(FILE)).map_err(|error| failed_at(parent, &error))?;
    let file = sqlite::open_private(&path)?;
    let name = path.to_str().ok_or_else(|| Error::Failed(format!("{} is not a UTF-8 path", parent.display())))?;
    source.execute("VACUUM INTO $1", params![name])?;
    file.sync_all().map_err(|error| failed_at(&path, &error))?;
    Ok(staged)
}

/// Keeps the files as they are, without opening them, since a store that is being replaced may be damaged.
pub(crate) fn keep_aside(folder: &Path) -> Result<PathBuf> {
    let aside = private_folder(folder, "replaced-")?;
    let [log, _] = sqlite::side_files(folder);
    for path in [folder.join(FILE), log].iter().filter(|path| path.exists()) {
        let kept = aside.path().join(path.file_name().unwrap_or_default());
        fs::copy(path, &kept).map_err(|error| failed_at(&kept, &error))?;
        sqlite::open_private(&kept)?.sync_all().map_err(|error| failed_at(&kept, &error))?;
    }
    sync_folder(aside.path())?;
    Ok(aside.keep())
}

/// Makes the folder's names durable. Windows has no such call.
fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder).and_then(|opened| opened.sync_all()).map_err(|error| failed_at(folder, &error))?;
    }
    Ok(())
}
