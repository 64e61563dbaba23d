//! The few files through which one session's hooks hear of each other without asking the desk.
//!
//! They only save time and pass notes, so a failure to write one is ignored. None of them can allow a call.

use forkdesk_rules::digest;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

const ASKING: &str = "asking";
const WATCHING: &str = "watching";
const QUESTIONS: &str = "questions";
const NOTES: &str = "notes";

pub struct Scratch(Option<PathBuf>);

/// Locked for as long as it is held, and no longer than its process lives.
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

    /// Leaves text for the model, for the hook that runs after the tool.
    pub fn leave_note(&self, text: &str) {
        let _ = self.open(NOTES).map(|mut file| writeln!(file, "{text}"));
    }

    pub fn take_notes(&self) -> Option<String> {
        let path = self.path(NOTES)?;
        let notes = std::fs::read_to_string(&path).ok()?;
        std::fs::remove_file(path).ok().map(|()| notes)
    }

    pub fn clear(&self) {
        let _ = self.0.as_ref().map(std::fs::remove_dir_all);
    }
}
