//! What a hook says back. The harnesses' replies look alike, but each takes as an error some that another needs, so an
//! adapter has the last word.

use super::event::{Heading, Name};
use crate::harness::{Harness, adapter};
use crate::prelude::*;
use forkdesk_rules::fork::form::Values;

pub enum Reply {
    Nothing,
    Allow {
        input: Value,
        accept_edits: bool,
    },
    Deny(String),
    /// The input of the harness's own question tool with the answers added, and the same as text for the model.
    Answers {
        input: Value,
        text: String,
    },
    /// The answer to a form, and the same as text for the model.
    Elicited {
        action: &'static str,
        content: Option<Values>,
        text: String,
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
    pub fn send(self, harness: Harness, event: &Heading) -> ExitCode {
        let reply = match self {
            // Only this exit code wakes Claude Code from a hook in the background. PowerShell would turn it into 1.
            Self::Resume(text) if harness == Harness::ClaudeCode => {
                note(&text);
                return ExitCode::from(2);
            }
            Self::Failed(why) if event.name == Name::PreToolUse => {
                Self::Deny(format!("forkdesk got no ruling, so this call was not made: {why}\nTell the human."))
            }
            Self::Failed(why) => {
                let message = format!("forkdesk: {why}");
                note(&message);
                Self::Failed(message)
            }
            reply => reply,
        };
        out(&in_ascii(&adapter::of(harness).write(reply, event)));
        ExitCode::SUCCESS
    }

    /// For a harness that would make the call in hand, or drop its result, if it were also told to stop.
    pub fn without_ending_the_turn(self, event: &Heading) -> Self {
        match (self, event.name) {
            (Self::Halt(why), Name::PreToolUse | Name::PermissionRequest) => Self::Deny(why),
            (Self::Halt(why), Name::PostToolUse) => Self::Context(why),
            (reply, _) => reply,
        }
    }

    pub fn in_the_shared_form(self, event: &Heading) -> Value {
        let is_gate = event.name == Name::PreToolUse;
        match self {
            Self::Nothing => json!({}),
            Self::Resume(text) => json!({"decision": "block", "reason": text}),
            Self::Allow { input, .. } if is_gate => {
                event.specific(json!({"permissionDecision": "allow", "updatedInput": input}))
            }
            Self::Allow { input, accept_edits } => {
                let mut decision = json!({"behavior": "allow", "updatedInput": input});
                if accept_edits {
                    decision["updatedPermissions"] =
                        json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
                }
                event.specific(json!({"decision": decision}))
            }
            Self::Answers { input, .. } => Self::Allow { input, accept_edits: false }.in_the_shared_form(event),
            Self::Deny(why) if is_gate => {
                event.specific(json!({"permissionDecision": "deny", "permissionDecisionReason": why}))
            }
            Self::Deny(why) => event.specific(json!({"decision": {"behavior": "deny", "message": why}})),
            Self::Elicited { action, content: None, .. } => event.specific(json!({"action": action})),
            Self::Elicited { action, content, .. } => event.specific(json!({"action": action, "content": content})),
            Self::Rewrite(input) => event.specific(json!({"updatedInput": input})),
            Self::Context(text) => event.specific(json!({"additionalContext": text})),
            Self::Instruction { text, shown } => {
                let mut reply = Self::Context(text).in_the_shared_form(event);
                reply["systemMessage"] = shown.into();
                reply
            }
            Self::Halt(why) => match event.name {
                Name::Elicitation => event.specific(json!({"action": "cancel"})),
                Name::PermissionRequest => Self::Deny(why).in_the_shared_form(event),
                // A halt after a failed call is ignored.
                Name::PostToolUseFailure => Self::Context(why).in_the_shared_form(event),
                _ => {
                    // A halt alone would let the call in hand run.
                    let mut reply = if is_gate { Self::Deny(why.clone()).in_the_shared_form(event) } else { json!({}) };
                    reply["continue"] = false.into();
                    reply["stopReason"] = why.into();
                    reply
                }
            },
            // The human sees a failure where it explains something, and not again at every prompt.
            Self::Failed(why) => match event.name {
                Name::PermissionRequest | Name::Elicitation | Name::SessionStart => json!({"systemMessage": why}),
                _ => json!({}),
            },
        }
    }
}

/// One line of JSON that no shell can garble. PowerShell may pass output through the console's code page.
pub fn in_ascii(value: &Value) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    value.to_string().encode_utf16().map(escape).collect()
}
