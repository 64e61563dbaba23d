//! The commands that tie an agent's harness to a desk.

pub mod connect;
pub mod doctor;
pub mod hook;
mod install;
mod pair;

use forkdesk_client::{Target, saved};
use forkdesk_rules::session;

/// What the MCP server is called in a harness's settings, and so in its tools' names.
const SERVER: &str = "forkdesk";
const ASK_TOOL: &str = "mcp__forkdesk__ask";
/// The longest that a harness is told to let a hook wait for a human.
const HOOK_SECONDS: u32 = 86_400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Harness {
    ClaudeCode,
    Codex,
}

impl From<Harness> for session::Harness {
    fn from(harness: Harness) -> Self {
        match harness {
            Harness::ClaudeCode => Self::ClaudeCode,
            Harness::Codex => Self::Codex,
        }
    }
}

impl Harness {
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
