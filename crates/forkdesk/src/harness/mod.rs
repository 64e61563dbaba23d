//! The commands that tie an agent's harness to a desk.

mod connect;
mod doctor;
mod hook;
mod install;
mod pair;

use crate::print::Printer;
use forkdesk_client::{Target, saved};
use std::process::ExitCode;

/// What the MCP server is called in a harness's settings, and so in its tools' names.
const SERVER: &str = "forkdesk";
const ASK_TOOL: &str = "mcp__forkdesk__ask";
/// The longest that a harness is told to let a hook wait for a human.
const HOOK_SECONDS: u32 = 86_400;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Pair an agent with a desk, and set up its harness
    Connect(connect::Connect),
    /// Take the desk out of a harness's settings
    Disconnect(connect::Disconnect),
    /// Answer one hook event from a harness; `connect` installs this
    Hook(hook::Hook),
    /// Say what is wrong with this machine's set-up, and how to mend it
    Doctor,
}

impl Command {
    pub async fn run(self, target: &Target, printer: Printer) -> anyhow::Result<ExitCode> {
        match self {
            Self::Connect(connect) => connect.run(target, printer).await.map(|()| ExitCode::SUCCESS),
            Self::Disconnect(disconnect) => disconnect.run(target, printer).map(|()| ExitCode::SUCCESS),
            Self::Hook(hook) => Ok(hook.run(target).await),
            Self::Doctor => doctor::run(target, printer).await,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Harness {
    ClaudeCode,
    Codex,
}

impl Harness {
    const ALL: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    /// Each harness is an agent of its own, so it has its own profile unless one was named.
    fn target(self, target: &Target) -> Target {
        let profile = if target.profile == saved::DEFAULT_PROFILE { self.name() } else { &target.profile };
        Target { profile: profile.into(), ..target.clone() }
    }
}
