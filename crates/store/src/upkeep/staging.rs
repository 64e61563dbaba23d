//! Hidden folders, in which a copy of a store is made before it takes its place.
//!
//! A process that is killed leaves its folder behind, with text that may later be erased. So each folder is noted in
//! the desk's data folder, and a lock shows whether it is still in use. The desk sweeps away those that are not.

use crate::engine::sqlite::{self, failed_at};
use crate::{Location, Result};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempDir};

const FOLDER: &str = ".forkdesk-copy-";
/// A file that holds a folder's path.
const NOTE: &str = ".forkdesk-copying-";
const LOCK: &str = "in-use";

/// Fields drop in this order, so the note outlives the folder.
pub(crate) struct Staged {
    _lock: File,
    folder: TempDir,
    _note: Option<NamedTempFile>,
}

impl Staged {
    /// Makes a folder in `parent`, and a note of it in the `data` folder.
    pub fn new(parent: &Path, data: &Path) -> Result<Self> {
        // A failure to sweep old copies must not prevent a new one.
        let _ = sweep(parent);
        let parent = std::path::absolute(parent).map_err(|error| failed_at(parent, &error))?;
        let folder = private_folder(&parent, FOLDER)?;
        let lock = sqlite::open_private(&folder.path().join(LOCK))?;
        lock.lock().map_err(|error| failed_at(folder.path(), &error))?;
        // Whoever makes backups may have no right to write in `data`. Then the next backup sweeps instead.
        let mut note = tempfile::Builder::new().prefix(NOTE).tempfile_in(data).ok();
        if let (Some(note), Some(path)) = (&mut note, folder.path().to_str()) {
            let _ = note.write_all(path.as_bytes()).and_then(|()| note.as_file().sync_all());
        }
        Ok(Self { _lock: lock, folder, _note: note })
    }

    pub fn location(&self) -> Location {
        Location::Folder(self.path().into())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub(crate) fn private_folder(parent: &Path, prefix: &str) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(parent).map_err(|error| failed_at(parent, &error))
}

/// Removes the abandoned copies that are in `folder`, or are noted there.
pub fn sweep(folder: &Path) -> Result<()> {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|found| found.path()) {
        if is_named(&path, FOLDER) {
            remove_if_abandoned(&path)?;
        } else if is_named(&path, NOTE) {
            let noted = PathBuf::from(fs::read_to_string(&path).unwrap_or_default());
            if is_named(&noted, FOLDER) && remove_if_abandoned(&noted)? {
                let _ = fs::remove_file(&path);
            }
        }
    }
    Ok(())
}

fn is_named(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// Returns whether the folder is gone.
fn remove_if_abandoned(folder: &Path) -> Result<bool> {
    if File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_err()) {
        return Ok(false);
    }
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(failed_at(folder, &error)),
        _ => Ok(true),
    }
}
