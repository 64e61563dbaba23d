//! What a hook says back. The harnesses' replies look alike, but each takes as an error some that the other needs.

use super::event::Name;
use crate::harness::Harness;
use crate::prelude::*;
use forkdesk_rules::fork::form::Values;

pub enum Reply {
    Nothing,
    Allow {
        input: Value,
        accept_edits: bool,
    },
    Deny(String),
    /// The answer to an MCP server's form.
    Elicited {
        action: &'static str,
        content: Option<Values>,
    },
    /// Changes a call's input, and decides nothing.
    Rewrite(Value),
    /// Text for the model.
    Context(String),
    /// The same, with a line for whoever watches the terminal, which does not show the model's context.
    Instruction {
        text: String,
        shown: String,
    },
    /// Ends the turn, as far as the harness lets a hook do that.
    Halt(String),
    /// Text for a model that has stopped, which starts it again.
    Resume(String),
    /// There is no decision, for this reason.
    Failed(String),
}

impl Reply {
    pub fn send(self, harness: Harness, event: Name) -> ExitCode {
        if let Self::Resume(text) = &self {
            // Only this exit code wakes a session from a hook in the background.
            note(text);
            return ExitCode::from(2);
        }
        out(&json_text(&self.encode(harness, event)));
        ExitCode::SUCCESS
    }

    fn encode(self, harness: Harness, event: Name) -> Value {
        let specific = |mut output: Value| {
            output["hookEventName"] = format!("{event:?}").into();
            json!({"hookSpecificOutput": output})
        };
        let is_gate = event == Name::PreToolUse;
        match self {
            Self::Nothing | Self::Resume(_) => json!({}),
            // Codex takes a bare allow from this hook as a failure, and a changed input from the other.
            Self::Allow { .. } if harness == Harness::Codex && is_gate => json!({}),
            Self::Allow { .. } if harness == Harness::Codex => specific(json!({"decision": {"behavior": "allow"}})),
            Self::Allow { input, .. } if is_gate => {
                specific(json!({"permissionDecision": "allow", "updatedInput": input}))
            }
            Self::Allow { input, accept_edits } => {
                let mut decision = json!({"behavior": "allow", "updatedInput": input});
                if accept_edits {
                    decision["updatedPermissions"] =
                        json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
                }
                specific(json!({"decision": decision}))
            }
            Self::Deny(why) if is_gate => {
                specific(json!({"permissionDecision": "deny", "permissionDecisionReason": why}))
            }
            Self::Deny(why) => specific(json!({"decision": {"behavior": "deny", "message": why}})),
            Self::Elicited { action, content: None } => specific(json!({"action": action})),
            Self::Elicited { action, content } => specific(json!({"action": action, "content": content})),
            Self::Rewrite(input) => specific(json!({"updatedInput": input})),
            Self::Context(text) => specific(json!({"additionalContext": text})),
            Self::Instruction { text, shown } => {
                let mut reply = Self::Context(text).encode(harness, event);
                reply["systemMessage"] = shown.into();
                reply
            }
            Self::Halt(why) => match (harness, event) {
                (_, Name::Elicitation) => Self::Elicited { action: "cancel", content: None }.encode(harness, event),
                // Codex would make the call if this reply also said to stop.
                (Harness::Codex, Name::PreToolUse) | (_, Name::PermissionRequest) => {
                    Self::Deny(why).encode(harness, event)
                }
                // Claude Code ignores a halt after a failed call, and Codex would drop the call's result for one.
                (_, Name::PostToolUseFailure) | (Harness::Codex, Name::PostToolUse) => {
                    Self::Context(why).encode(harness, event)
                }
                _ => {
                    // A halt alone would let the call in hand run.
                    let mut reply = if is_gate { Self::Deny(why.clone()).encode(harness, event) } else { json!({}) };
                    reply["continue"] = false.into();
                    reply["stopReason"] = why.into();
                    reply
                }
            },
            Self::Failed(why) if is_gate => {
                let why = format!("forkdesk got no ruling, so this call was not made: {why}\nTell the human.");
                Self::Deny(why).encode(harness, event)
            }
            Self::Failed(why) => {
                let message = format!("forkdesk: {why}");
                note(&message);
                // The human sees the failure where it explains something, and not again at every prompt.
                let is_shown = matches!(event, Name::PermissionRequest | Name::Elicitation | Name::SessionStart);
                if is_shown { json!({"systemMessage": message}) } else { json!({}) }
            }
        }
    }
}
