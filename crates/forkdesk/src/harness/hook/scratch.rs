//! The few files through which one session's hooks hear of each other without asking the desk.
//!
//! They only save time and pass notes, so a failure to write one is ignored. None of them can allow a call.

use crate::prelude::*;
use forkdesk_api::fork::collect::Told;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use serde::de::DeserializeOwned;
use std::fs::{File, TryLockError};
use std::io::Write;

const ASKING: &str = "asking";
const WATCHING: &str = "watching";
const QUESTIONS: &str = "questions";
const NOTE: &str = "note-";
const TOLD: &str = "told";

/// An answer that the model is given.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub told: Told,
    /// Tells answers apart where `seq` cannot, since a restore uses the ledger's numbers again.
    digest: String,
}

impl From<&Fork> for Said {
    fn from(fork: &Fork) -> Self {
        let times = (
            Vec::from_iter(fork.remarks_after(0).map(|remark| remark.at.millis)),
            fork.ruling.as_ref().map(|ruling| ruling.at.millis),
            fork.closed.as_ref().map(|closed| closed.at.millis),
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

pub struct Scratch(Option<PathBuf>);

/// A file that is locked for as long as it is held, and no longer than its process lives.
pub struct Held {
    _lock: Option<File>,
    path: Option<PathBuf>,
}

impl Held {
    /// Whether the session has ended since.
    pub fn is_cleared(&self) -> bool {
        self.path.as_ref().is_some_and(|path| !path.exists())
    }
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

    /// Says that a hook is waiting on a call.
    pub fn hold_asking(&self) -> Held {
        Held { _lock: self.open(ASKING).filter(|file| file.lock_shared().is_ok()), path: None }
    }

    pub fn is_asking(&self) -> bool {
        let file = self.path(ASKING).and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.try_lock().is_err())
    }

    /// `None` if another Stop hook is already waiting for this session.
    pub fn hold_watching(&self) -> Option<Held> {
        let file = self.open(WATCHING);
        let is_taken = file.as_ref().is_some_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)));
        (!is_taken).then(|| Held { path: file.as_ref().and(self.path(WATCHING)), _lock: file })
    }

    pub fn note_question(&self) {
        self.open(QUESTIONS);
    }

    pub fn has_asked_questions(&self) -> bool {
        self.path(QUESTIONS).is_some_and(|path| path.exists())
    }

    /// Leaves an answer for the hook that runs after the tool. It stays until it has been passed on.
    pub fn leave_note(&self, note: &Note) {
        self.append(&format!("{NOTE}{}", digest::hash(&*note.said.told.id)), note);
    }

    pub fn notes(&self) -> Vec<Note> {
        let files = self.0.as_ref().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let names = files.filter_map(|file| file.file_name().into_string().ok());
        names.filter(|name| name.starts_with(NOTE)).flat_map(|name| self.read(&name)).collect()
    }

    pub fn remove_note(&self, fork: &ForkId) {
        let _ = self.path(&format!("{NOTE}{}", digest::hash(&**fork))).map(std::fs::remove_file);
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
