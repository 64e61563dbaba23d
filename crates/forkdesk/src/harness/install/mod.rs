//! What `connect` puts in a harness's settings, and how it is found there again.

pub mod claude;
pub mod codex;
mod hooks;

use crate::user_file::Edit;

use super::{Harness, SERVER};
use crate::prelude::*;

pub struct Setup {
    pub program: String,
    pub profile: String,
    /// The tools to hold in a blocking hook. With none, an earlier gate stays.
    pub gate: Option<String>,
}

/// What a harness's settings hold of ours.
#[derive(Default)]
pub struct Installed {
    /// Each hook's and server's command line.
    pub commands: Vec<Vec<String>>,
    hooks: Vec<Position>,
    pub missing: Vec<String>,
    /// What else keeps it from working, each with how to fix it.
    pub obstacles: Vec<(String, String)>,
}

/// Where one of our hooks is in the settings.
struct Position {
    event: String,
    group: usize,
    handler: usize,
}

impl Installed {
    fn note_server(&mut self, program: Option<&str>, args: Vec<String>) {
        match program.filter(|_| is_our_server(&args)) {
            Some(program) => self.commands.push([vec![program.into()], args].concat()),
            None => self.missing.push("the MCP server".into()),
        }
    }
}

/// The changes that install `setup`, or that take ours out if there is none.
pub fn edits(harness: Harness, setup: Option<&Setup>) -> Result<Vec<Edit>> {
    let edits = match harness {
        Harness::ClaudeCode => claude::edits(setup)?,
        Harness::Codex => codex::edits(setup)?,
    };
    Ok(edits.into_iter().flatten().collect())
}

pub fn inspect(harness: Harness) -> Result<Installed> {
    match harness {
        Harness::ClaudeCode => claude::inspect(),
        Harness::Codex => codex::inspect(),
    }
}

/// The profile that a command line names.
pub fn profile_in(words: &[String]) -> Option<&str> {
    words.iter().skip_while(|word| *word != "--profile").nth(1).map(String::as_str)
}

/// The folder that `variable` names, or else `usual` in the home folder.
fn folder(variable: &str, usual: &str) -> Result<PathBuf> {
    match std::env::var_os(variable).filter(|named| !named.is_empty()) {
        Some(named) => Ok(std::path::absolute(named)?),
        None => Ok(dirs::home_dir().context("cannot find your home folder; set HOME")?.join(usual)),
    }
}

fn is_our_server(args: &[String]) -> bool {
    args.first().is_some_and(|first| first == "mcp")
}

/// The MCP server's arguments. Those of an `existing` entry stay, such as `--toolsets`.
fn server_args(existing: Option<Vec<String>>, profile: &str) -> Result<Vec<String>> {
    let mut args = existing.unwrap_or_else(|| vec!["mcp".into()]);
    ensure!(is_our_server(&args), "its MCP server named {SERVER} does not run `forkdesk mcp`; remove or rename that");
    match args.iter().position(|arg| arg == "--profile").and_then(|at| args.get_mut(at + 1)) {
        Some(named) => *named = profile.into(),
        None => args.extend(["--profile".into(), profile.into()]),
    }
    Ok(args)
}
