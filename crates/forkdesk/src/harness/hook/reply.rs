//! What a hook says back. The harnesses' replies look alike, but each takes as an error some that the other needs.

use super::event::Name;
use crate::harness::Harness;
use crate::prelude::*;

pub enum Reply {
    Nothing,
    Allow {
        input: Value,
        accept_edits: bool,
    },
    Deny(String),
    /// Changes a call's input, and decides nothing.
    Rewrite(Value),
    /// Text for the model.
    Context(String),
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
            Self::Rewrite(input) => specific(json!({"updatedInput": input})),
            Self::Context(text) => specific(json!({"additionalContext": text})),
            Self::Failed(why) if is_gate => {
                let why = format!("forkdesk got no ruling, so this call was not made: {why}\nTell the human.");
                Self::Deny(why).encode(harness, event)
            }
            Self::Failed(why) => {
                let message = format!("forkdesk: {why}");
                note(&message);
                // The human sees the failure where it explains something, and not again at every prompt.
                let is_shown = matches!(event, Name::PermissionRequest | Name::SessionStart);
                if is_shown { json!({"systemMessage": message}) } else { json!({}) }
            }
        }
    }
}
