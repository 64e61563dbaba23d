//! The programs whose sessions the desk knows.

use crate::ledger::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    ClaudeCode,
    Codex,
    #[serde(rename = "opencode")]
    OpenCode,
    Copilot,
    QwenCode,
}

impl Harness {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::OpenCode, Self::Copilot, Self::QwenCode];

    /// Also the usual name of its agent, and of its profile.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Copilot => "copilot",
            Self::QwenCode => "qwen-code",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::OpenCode => "OpenCode",
            Self::Copilot => "Copilot CLI",
            Self::QwenCode => "Qwen Code",
        }
    }

    /// Whether a pause can end its turn. If not, its calls are refused.
    pub fn can_be_stopped(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::OpenCode)
    }

    /// What a pause does to a session that is working.
    pub fn on_a_pause(self) -> String {
        let effect = match self.can_be_stopped() {
            true => "ends its turn at its next step. A running command finishes first.",
            false => {
                "cannot be made to end its turn. Its calls are refused, but not what it types into a shell that it has open."
            }
        };
        format!("{} {effect}", self.title())
    }
}
