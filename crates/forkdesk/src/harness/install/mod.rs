//! What `connect` puts in a harness's settings, and how it is found there again.

pub mod hooks;
pub mod server;

use crate::prelude::*;
use crate::shell::Shell;

#[derive(Clone)]
pub struct Setup {
    pub program: String,
    pub profile: String,
    /// The tools to hold in a blocking hook. With none, an earlier gate stays.
    pub gate: Option<String>,
    /// What reads a hook's command, where the harness takes it as one line. With none, an earlier choice stays.
    pub shell: Option<Shell>,
}

/// What a harness's settings hold of ours.
#[derive(Default)]
pub struct Installed {
    pub hooks: Vec<Launch>,
    pub server: Option<Launch>,
    pub missing: Vec<String>,
    /// What else keeps it from working, each with how to fix it.
    pub obstacles: Vec<(String, String)>,
}

/// One of our commands in a harness's settings.
#[derive(Clone, PartialEq)]
pub struct Launch {
    pub words: Vec<String>,
    /// The shell and its line, if the harness does not run the words itself.
    pub line: Option<(Shell, String)>,
}

impl Launch {
    pub fn direct(program: &str, args: Vec<String>) -> Self {
        Self { words: [vec![program.into()], args].concat(), line: None }
    }

    /// What the harness runs.
    pub fn as_run(&self) -> Vec<String> {
        self.line.as_ref().map_or_else(|| self.words.clone(), |(shell, line)| shell.running(line))
    }

    pub fn profile(&self) -> Option<&str> {
        self.words.iter().skip_while(|word| *word != "--profile").nth(1).map(String::as_str)
    }
}

impl Installed {
    pub fn commands(&self) -> impl Iterator<Item = &Launch> {
        self.hooks.iter().chain(&self.server)
    }

    pub fn note_switched_off(&mut self, setting: &str, path: &Path) {
        let mend = format!("Remove `{setting}` from {}.", path.display());
        self.obstacles.push(("All hooks are switched off.".into(), mend));
    }
}

/// The folder that `variable` names, or else `usual` in the home folder.
pub fn folder(variable: &str, usual: &str) -> Result<PathBuf> {
    match std::env::var_os(variable).filter(|named| !named.is_empty()) {
        Some(named) => Ok(std::path::absolute(named)?),
        None => Ok(dirs::home_dir().context("cannot find your home folder; set HOME")?.join(usual)),
    }
}
