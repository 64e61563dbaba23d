//! The few files through which one session's hooks hear of each other without asking the desk.
//!
//! They only save time and pass notes, so a failure to write one is ignored. None of them can allow a call.

use super::process::Process;
use crate::prelude::*;
use forkdesk_api::fork::collect::Told;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::fs::{File, TryLockError};
use std::io::Write;

const NOTE: &str = "note-";
const TOLD: &str = "told";
const WATCHER: &str = "watcher";

/// A file that says something by being there.
#[derive(Debug, Clone, Copy)]
pub enum Mark {
    /// The session has asked a question, so its answers are worth waiting for on a slow link.
    HasAsked,
    /// The human has named the session, so the harness's own title is not used.
    IsNamed,
    /// The session has started or been compacted, and has not been told its guidelines since.
    LacksItsBrief,
    /// The bell was rung, and no prompt has come since.
    HasRung,
    /// The desk did not answer in time.
    DeskIsAway,
}

/// A file that says something by being locked.
#[derive(Debug, Clone, Copy)]
pub enum Lock {
    /// Shared by the hooks that are waiting on a call.
    Asking,
    /// Shared by the watchers while their copy of the mail is current.
    InTouch,
    /// Shared by the watchers whose process of the harness is not at its prompt.
    Busy,
    /// Held by the one hook whose duty it is to wake the session.
    Waker,
    /// Held by a Stop hook that will take over that duty.
    Standby,
    /// Held from the time that a hook reads answers until the desk knows that they were passed on.
    Delivering,
    /// Held while the unsent report is changed.
    Reporting,
}

/// An answer that the model is given.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub told: Told,
    /// Tells answers apart where `seq` cannot, since a restore uses the ledger's numbers again.
    digest: String,
}

impl From<&Fork> for Said {
    fn from(fork: &Fork) -> Self {
        // A fork from a receipt has milliseconds, and one from the API has none.
        let times = (
            Vec::from_iter(fork.remarks_after(0).map(|remark| remark.at.seconds())),
            fork.ruling.as_ref().map(|ruling| ruling.at.seconds()),
            fork.closed.as_ref().map(|closed| closed.at.seconds()),
        );
        Self { told: fork.into(), digest: digest::hash(digest::canonical(&times)) }
    }
}

/// What an allow has to say to the model, which a harness gives it no way to say at the time.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub said: Said,
    pub text: String,
}

#[derive(Clone)]
pub struct Scratch(Option<PathBuf>);

/// A lock that lasts until this is dropped, and no longer than its process lives.
pub struct Held {
    _lock: Option<File>,
}

/// Stands for a hook that runs for long. It ends when its harness leaves the session, even if that comes back.
pub struct Tenancy(Option<PathBuf>);

impl Tenancy {
    pub fn has_ended(&self) -> bool {
        self.0.as_ref().is_some_and(|path| !path.exists())
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(std::fs::remove_file);
    }
}

fn name(of: impl Debug) -> String {
    format!("{of:?}").to_lowercase()
}

fn of(harness: Option<&Process>) -> String {
    format!("of-{}-", harness.map_or(0, |process| process.pid.as_u32()))
}

impl Scratch {
    pub fn of(session: &str) -> Self {
        Self(dirs::cache_dir().map(|cache| cache.join("forkdesk").join("sessions").join(digest::hash(session))))
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(name))
    }

    fn open(&self, name: &str) -> Option<File> {
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(self.0.as_ref()?).ok()?;
        File::options().read(true).append(true).create(true).open(self.path(name)?).ok()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let files = self.0.as_ref().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        files.filter_map(|file| file.file_name().into_string().ok())
    }

    /// One session can be open in several of a harness's processes, so these files are named by the process.
    pub fn tenancy(&self, harness: Option<&Process>) -> Tenancy {
        let name = format!("{}{}", of(harness), std::process::id());
        Tenancy(self.open(&name).and(self.path(&name)))
    }

    /// `None` if this process of the harness has a watcher already.
    pub fn become_the_watcher(&self, harness: Option<&Process>) -> Option<Held> {
        self.try_hold_file(&format!("{}{WATCHER}", of(harness)))
    }

    /// Ends the tenancies of one of the harness's processes. Returns whether another still has the session open.
    pub fn leave(&self, harness: Option<&Process>) -> bool {
        for name in self.names().filter(|name| name.starts_with(&of(harness))) {
            self.forget(&name);
        }
        self.names().any(|name| name.ends_with(WATCHER) && self.is_file_held(&name))
    }

    pub fn share(&self, lock: Lock) -> Held {
        Held { _lock: self.open(&name(lock)).filter(|file| file.lock_shared().is_ok()) }
    }

    pub fn is_shared(&self, lock: Lock) -> bool {
        let file = self.path(&name(lock)).and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.try_lock().is_err())
    }

    /// Blocks until no other process holds the lock.
    pub fn hold(&self, lock: Lock) -> Held {
        Held { _lock: self.open(&name(lock)).filter(|file| file.lock().is_ok()) }
    }

    /// `None` if another process holds the lock.
    pub fn try_hold(&self, lock: Lock) -> Option<Held> {
        self.try_hold_file(&name(lock))
    }

    fn try_hold_file(&self, name: &str) -> Option<Held> {
        let file = self.open(name);
        let is_taken = file.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken).then_some(Held { _lock: file })
    }

    pub fn is_held(&self, lock: Lock) -> bool {
        self.is_file_held(&name(lock))
    }

    fn is_file_held(&self, name: &str) -> bool {
        let file = self.path(name).and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.try_lock_shared().is_err())
    }

    pub fn set(&self, mark: Mark) {
        self.keep(&name(mark), &());
    }

    /// Makes a mark new again, unless another process has just unset it.
    pub fn renew(&self, mark: Mark) {
        let file = self.path(&name(mark)).and_then(|path| File::options().write(true).open(path).ok());
        let _ = file.map(|file| file.set_modified(std::time::SystemTime::now()));
    }

    /// Returns whether it was set.
    pub fn unset(&self, mark: Mark) -> bool {
        self.forget(&name(mark))
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.age(mark).is_some()
    }

    /// How long ago a mark was last set.
    pub fn age(&self, mark: Mark) -> Option<Duration> {
        let modified = std::fs::metadata(self.path(&name(mark))?).ok()?.modified().ok()?;
        Some(modified.elapsed().unwrap_or(Duration::MAX))
    }

    /// Replaces a file in one step, so that no reader finds half of it.
    pub fn keep(&self, name: &str, value: &impl Serialize) {
        let draft = format!("{name}.{}", std::process::id());
        self.append(&draft, value);
        let _ = self.path(&draft).zip(self.path(name)).map(|(draft, path)| std::fs::rename(draft, path));
    }

    pub fn kept<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.read(name).pop()
    }

    /// Returns whether there was such a file.
    pub fn forget(&self, name: &str) -> bool {
        self.path(name).is_some_and(|path| std::fs::remove_file(path).is_ok())
    }

    /// Leaves an answer for the hook that runs after the tool. It stays until it has been passed on.
    pub fn leave_note(&self, note: &Note) {
        self.append(&format!("{NOTE}{}", digest::hash(&*note.said.told.id)), note);
    }

    pub fn notes(&self) -> Vec<Note> {
        self.names().filter(|name| name.starts_with(NOTE)).flat_map(|name| self.read(&name)).collect()
    }

    pub fn remove_note(&self, fork: &ForkId) {
        self.forget(&format!("{NOTE}{}", digest::hash(&**fork)));
    }

    /// Keeps what the model was told while the desk could not hear of it.
    pub fn remember_told(&self, told: &[Said]) {
        let known = self.told();
        for said in told.iter().filter(|said| !known.contains(said)) {
            self.append(TOLD, said);
        }
    }

    pub fn told(&self) -> Vec<Said> {
        self.read(TOLD)
    }

    /// Files hold a line of JSON for each item, written in one call, since several hooks may write at once.
    fn append(&self, name: &str, item: &impl Serialize) {
        let line = format!("{}\n", digest::canonical(item));
        let _ = self.open(name).map(|mut file| file.write_all(line.as_bytes()));
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Vec<T> {
        let text = self.path(name).and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn clear(&self) {
        let _ = self.0.as_ref().map(std::fs::remove_dir_all);
    }
}
