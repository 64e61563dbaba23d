//! Paths as text, for Unix and for Windows. Nothing here looks at a disk.

use crate::text::{Strictness, reveal};
use std::fmt::{self, Display, Formatter};

const MOST_BYTES: usize = 4096;

/// An absolute path, without `.` or `..`. On Windows its first step is the drive, and it is in lower case.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub steps: Vec<String>,
}

pub(super) fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] | [drive, b':'] if drive.is_ascii_alphabetic())
}

impl Path {
    pub fn absolute(text: &str) -> Option<Self> {
        let text = text.strip_prefix(r"\\?\").unwrap_or(text);
        Self::default().join(text).filter(|_| text.starts_with('/') || has_drive(text))
    }

    /// `None` for a spelling that the system might take for another file than it seems to be.
    pub fn join(&self, text: &str) -> Option<Self> {
        let text = text.strip_prefix(r"\\?\").unwrap_or(text);
        // Git's Bash writes `C:\shop` as `/c/shop`.
        let drive = text.strip_prefix('/').and_then(|rest| rest.split_once('/')).filter(|(drive, _)| drive.len() == 1);
        if let Some((drive, rest)) = drive.filter(|_| self.is_windows()) {
            return self.join(&format!("{drive}:/{rest}"));
        }
        let is_windows = has_drive(text) || (self.is_windows() && !text.starts_with('/'));
        let is_odd = text.len() > MOST_BYTES
            || text.contains('\n')
            || text.starts_with(r"\\")
            || (text.contains('\\') && !is_windows)
            || (has_drive(text) && !self.is_windows() && text.contains(".."))
            || reveal(text, Strictness::Exact) != text;
        if is_odd {
            return None;
        }
        let mut steps = if text.starts_with('/') || has_drive(text) { Vec::new() } else { self.steps.clone() };
        for step in text.split(['/', '\\']) {
            // Windows has short names, streams, and dots and spaces that it drops.
            let is_alias = step.contains("~1") || step.contains("~2") || step.ends_with(['.', ' ']);
            match step {
                "" | "." => {}
                ".." => steps.truncate(steps.len().saturating_sub(1).max(is_windows.into())),
                _ if is_windows && !steps.is_empty() && (step.contains(':') || (is_alias && step != "...")) => {
                    return None;
                }
                _ if is_windows => steps.push(step.to_lowercase()),
                _ => steps.push(step.into()),
            }
        }
        Some(Self { steps })
    }

    pub fn is_windows(&self) -> bool {
        self.steps.first().is_some_and(|first| has_drive(first))
    }

    /// The steps from `folder` down to this, if this is inside it.
    pub fn below(&self, folder: &Self) -> Option<&[String]> {
        self.steps.strip_prefix(&folder.steps[..])
    }

    pub fn name(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    pub fn first(&self, steps: usize) -> Self {
        Self { steps: self.steps.iter().take(steps).cloned().collect() }
    }

    /// The home folder that this is in, going by the usual names.
    pub fn usual_home(&self) -> Option<Self> {
        let drive = usize::from(self.is_windows());
        match self.steps.get(drive)?.to_lowercase().as_str() {
            "root" => Some(self.first(1)),
            "home" | "users" if self.steps.len() > drive + 1 => Some(self.first(drive + 2)),
            _ => None,
        }
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_windows() { "" } else { "/" }, self.steps.join("/"))
    }
}
