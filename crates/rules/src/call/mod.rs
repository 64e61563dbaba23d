//! What a tool call would do: each command that it runs, each file that it touches, and what is dangerous about it.
//!
//! `cd web && npm test > out.log` has three parts: two commands and a file. A standing rule must cover every part that
//! is not free, and a part that is not understood is covered by none.
//!
//! A receipt is checked by this same code, so it must give the same answer for ever. See `standing::MATCHER`.

pub mod edit;
pub mod path;
pub mod programs;
pub mod project;
pub mod risk;
mod shell;
mod sql;
#[cfg(test)]
mod tests;
pub mod tool;

use programs::{Does, Program, Role};
use project::{File, Project};
use risk::Risk;
use serde_json::Value;
use std::collections::BTreeSet;
use wildmatch::WildMatch;

const MOST_PARTS_AND_FILES: usize = 2000;

#[derive(Debug, Default)]
pub struct Call {
    pub project: Project,
    pub parts: Vec<Part>,
    pub risks: Vec<Risk>,
    /// Whether its tool is one whose commands and paths are surely on the asker's own machine.
    pub is_local: bool,
    /// Every folder that it may change to.
    pub entered: BTreeSet<path::Path>,
    statements: usize,
    size: usize,
}

#[derive(Debug)]
pub struct Part {
    /// As the call spells it.
    pub text: String,
    pub act: Act,
}

#[derive(Debug)]
pub enum Act {
    Run(Run),
    File(File),
    /// The input of a tool of which nothing more is known.
    Tool,
    /// Why it could not be read.
    Unknown(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Only its name and size.
    List,
    Read,
    /// A program works on it or in it, and may well write there.
    Use,
    Write,
    Delete,
    /// With all that is inside it.
    DeleteAll,
}

/// One command. For `CI=1 timeout 60 git -C web log -5 src`, the name is `git log`.
#[derive(Debug, Default)]
pub struct Run {
    /// Its words in full, and again without its settings and without each wrapper.
    pub spellings: Vec<Vec<String>>,
    pub wrappers: Vec<Vec<String>>,
    /// The program, its subcommands, and its task or script.
    pub name: Vec<String>,
    pub flags: Vec<String>,
    pub operands: Vec<String>,
    pub program: Option<&'static Program>,
    pub files: Vec<File>,
    /// Whether the task or script that it names is a routine one.
    pub task: Option<bool>,
    /// Flags that make another command of it, as `-i` does of `sed`.
    pub modes: Vec<String>,
    /// The words that are not known to be harmless.
    pub doubts: Vec<String>,
    /// Whether a word that matters is not known until it runs.
    pub is_opaque: bool,
    /// Whether its spellings say all that it does: they hold no stand-in, and it is fed no script.
    pub is_exact: bool,
}

impl Run {
    fn does(&self) -> Option<Does> {
        self.program.map(|program| program.does).filter(|_| self.doubts.is_empty() && !self.is_opaque)
    }

    /// Whether it only prints, passes on its input, or moves the shell.
    pub fn is_free(&self) -> bool {
        self.does() == Some(Does::Filter) && self.files.is_empty()
    }

    /// Whether the command is in the everyday pack. Its files are judged apart.
    pub fn is_everyday(&self) -> bool {
        let needs_a_task = |program: &Program| program.needs_a_task || program.operands.first() == Some(&Role::Script);
        let is_routine = self.task.unwrap_or(!self.program.is_some_and(needs_a_task));
        let has_only_a_flag = self.task.is_none() && self.operands.is_empty() && self.flags.len() == 1;
        let asks_its_version = has_only_a_flag
            && self.has_any("--version -version -V -v --help")
            && self.does().is_some_and(|does| does != Does::Ask);
        asks_its_version || (is_routine && self.does().is_some_and(|does| !matches!(does, Does::Nothing | Does::Ask)))
    }

    /// The file that it runs, as in `python a.py` or `./a.sh`.
    fn own_script(&self) -> Option<&File> {
        self.files.iter().find(|file| self.name.last() == Some(&file.written))
    }

    pub fn has_any(&self, flags: &str) -> bool {
        self.flags.iter().any(|flag| any_matches(flags, flag))
    }

    /// Its name and operands, which is all but its flags.
    pub fn positionals(&self) -> impl Iterator<Item = &String> {
        self.name.iter().chain(&self.operands)
    }
}

impl Call {
    pub fn read(tool: &str, input: &Value, project: Project) -> Self {
        let mut call = Self::default();
        tool::read(&mut call, &project, tool, input);
        Self { project, ..call }
    }

    /// Its risks, each reason once.
    pub fn distinct_risks(&self) -> Vec<Risk> {
        let is_first =
            |(index, risk): &(usize, &Risk)| self.risks[..*index].iter().all(|earlier| earlier.reason != risk.reason);
        self.risks.iter().enumerate().filter(is_first).map(|(_, risk)| risk.clone()).collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.parts.iter().flat_map(|part| part.act.files())
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.parts.iter().filter_map(|part| if let Act::Run(run) = &part.act { Some(run) } else { None })
    }

    /// The first reason why some of it could not be read.
    pub fn problem(&self) -> Option<&'static str> {
        self.parts.iter().find_map(|part| if let Act::Unknown(why) = part.act { Some(why) } else { None })
    }

    fn add(&mut self, text: &str, act: Act) {
        self.size += 1 + act.files().len();
        if self.size > MOST_PARTS_AND_FILES {
            return self.give_up(text);
        }
        self.parts.push(Part { text: crate::text::clip(text, 2000), act });
    }

    fn give_up(&mut self, text: &str) {
        self.statements = usize::MAX / 2;
        if self.problem().is_none() {
            self.parts.push(Part {
                text: crate::text::clip(text, 2000),
                act: Act::Unknown("it has too many parts to follow"),
            });
        }
    }
}

impl Act {
    pub fn files(&self) -> &[File] {
        match self {
            Self::Run(run) => &run.files,
            Self::File(file) => std::slice::from_ref(file),
            Self::Tool | Self::Unknown(_) => &[],
        }
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    // Most patterns fail on their first letters, which is far cheaper to see than to match them whole.
    match pattern.bytes().position(|byte| byte == b'*' || byte == b'?') {
        Some(wild) => text.starts_with(&pattern[..wild]) && WildMatch::new(pattern).matches(text),
        None => pattern == text,
    }
}

/// `patterns` are divided by blanks, and may have `*` and `?`.
pub(crate) fn any_matches(patterns: &str, text: &str) -> bool {
    patterns.split_whitespace().any(|pattern| matches(pattern, text))
}

/// The host of a web address, with its port if it has one.
pub fn host_of(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok()?;
    // Programs disagree on where the host is in an address that has these.
    let is_plain = url.username().is_empty() && url.password().is_none() && !address.contains(['\\', '\t', '\n', '\r']);
    let host = url.host_str().filter(|_| is_plain && ["http", "https"].contains(&url.scheme()))?.trim_end_matches('.');
    Some(url.port().map_or(host.into(), |port| format!("{host}:{port}")))
}

fn is_loopback(address: &str) -> bool {
    let url = url::Url::parse(&if address.contains("://") { address.into() } else { format!("http://{address}") });
    let is_local = |url: url::Url| {
        url.host_str().map_or(url.scheme().starts_with("sqlite"), |host| {
            ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"].contains(&host)
        })
    };
    url.is_ok_and(is_local) && !address.contains("host=")
}
