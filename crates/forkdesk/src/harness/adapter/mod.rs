//! What sets one harness apart from the others. All of them share the flow in `hook`, which speaks as Claude Code does:
//! an adapter turns its harness's events into that form, and turns the replies back.

pub mod claude;
mod codex;
mod copilot;
mod names;
mod opencode;
mod qwen;

use super::Harness;
use super::hook::bell::Bell;
use super::hook::event::{Event, Heading};
use super::hook::process::Process;
use super::hook::reply::Reply;
use super::install::{Installed, Setup};
use crate::prelude::*;
use crate::user_file::Edit;

pub fn of(harness: Harness) -> &'static dyn Adapter {
    match harness {
        Harness::ClaudeCode => &claude::ClaudeCode,
        Harness::Codex => &codex::Codex,
        Harness::OpenCode => &opencode::OpenCode,
        Harness::Copilot => &copilot::Copilot,
        Harness::QwenCode => &qwen::QwenCode,
    }
}

pub trait Adapter: Sync {
    /// What the user types to start it.
    fn command(&self) -> &'static str;

    /// The folder of its settings.
    fn home(&self) -> Result<PathBuf>;

    /// The changes that install `setup`, or that take ours out if there is none.
    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>>;

    fn inspect(&self) -> Result<Installed>;

    /// What the user must do once its settings have changed.
    fn last_step(&self) -> &'static str {
        "Restart it if it is running."
    }

    /// The arguments that come before a prompt to run it with no terminal. `None` if our hooks cannot work yet.
    fn headless(&self) -> Option<&'static [&'static str]> {
        Some(&["-p"])
    }

    fn traits(&self) -> Traits;

    /// Puts an event in the shared form.
    fn read(&self, _event: &mut Value) {}

    /// The same for an entry of its transcript.
    fn read_entry(&self, entry: Value) -> Value {
        entry
    }

    fn write(&self, reply: Reply, event: &Heading) -> Value {
        reply.in_the_shared_form(event)
    }

    /// How to wake one of its sessions when that is idle.
    fn bell(&self, _event: &Event, _process: Option<&Process>) -> Option<Bell> {
        None
    }
}

#[derive(Default)]
pub struct Traits {
    /// It can run a call as the human edited it.
    pub takes_edits: bool,
    /// The field of a shell call in which a model can give a reason that the hook sees.
    pub reason_field: Option<&'static str>,
    /// It writes its transcript in batches, so a hook starts before the words that led to it are there.
    pub writes_late: bool,
    /// It keeps an MCP server's instructions from its model, so the hooks bring them.
    pub drops_guidance: bool,
    /// How many times in a row a Stop hook can resume it, if that is limited.
    pub most_resumes: Option<u32>,
    /// Its bell starts a turn and runs no hook, so the news comes when that turn ends.
    pub wakes_without_a_prompt: bool,
    /// After Esc, it holds back the bell until the human types.
    pub is_deaf_when_interrupted: bool,
    /// Its `PreToolUse` hook cannot change a call's input.
    pub keeps_inputs: bool,
    /// Esc leaves a waiting hook running, and its reply is then thrown away.
    pub drops_replies_after_esc: bool,
}

/// Whether the harness seems to be on this machine. An editor may run one that is not on the PATH.
pub fn is_present(adapter: &dyn Adapter) -> bool {
    which::which(adapter.command()).is_ok() || adapter.home().is_ok_and(|home| home.is_dir())
}

pub fn edits(harness: Harness, setup: Option<&Setup>) -> Result<Vec<Edit>> {
    Ok(of(harness).edits(setup)?.into_iter().flatten().collect())
}
