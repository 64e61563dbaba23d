//! What a harness sends to a hook. This is the shared form, into which an adapter puts its own.

use crate::harness::OUR_TOOLS;
use crate::prelude::*;
use crate::user_file::Object;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::session::{HOOK_KEY, REFUSED_KEY};

pub const QUESTION_TOOL: &str = "AskUserQuestion";
pub const PLAN_TOOL: &str = "ExitPlanMode";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Name {
    PreToolUse,
    PermissionRequest,
    PermissionDenied,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    SessionStart,
    UserPromptSubmit,
    Stop,
    StopFailure,
    Interrupt,
    Notification,
    Elicitation,
    SessionEnd,
    /// From `doctor`, to see that the hook starts.
    Doctor,
    #[serde(other)]
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub hook_event_name: Name,
    pub session_id: String,
    #[serde(default)]
    pub cwd: PathBuf,
    pub transcript_path: Option<PathBuf>,
    /// Set in a subagent.
    pub agent_id: Option<String>,
    agent_type: Option<String>,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    /// The fields that only some events have. Their types differ between harnesses and versions.
    #[serde(flatten)]
    rest: Value,
}

/// As much of an event as its reply depends on.
pub struct Heading {
    pub name: Name,
    pub tool: String,
}

impl Heading {
    /// Reads the name even from input that is otherwise unusable. With no name it assumes `PreToolUse`, the one event
    /// that would let a call through unanswered. A harness ignores that event's denial on any other.
    pub fn of_unusable(input: &[u8], given: Option<&str>) -> Self {
        #[derive(Deserialize)]
        struct Named {
            hook_event_name: Name,
        }
        let given = given.and_then(|name| Name::deserialize(json!(name)).ok());
        let named = serde_json::from_slice::<Named>(without_bom(input)).ok().map(|named| named.hook_event_name);
        Self { name: named.or(given).unwrap_or(Name::PreToolUse), tool: String::new() }
    }

    /// The part of a reply that only this event takes.
    pub fn specific(&self, mut output: Value) -> Value {
        output["hookEventName"] = format!("{:?}", self.name).into();
        json!({"hookSpecificOutput": output})
    }
}

fn without_bom(input: &[u8]) -> &[u8] {
    input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input)
}

impl Event {
    /// `name` is for a harness whose events do not say which they are.
    pub fn read(input: &[u8], name: Option<&str>, translate: impl FnOnce(&mut Value)) -> Result<Self> {
        let read = || {
            let mut fields: Object = serde_json::from_slice(without_bom(input))?;
            if let Some(name) = name {
                fields.entry("hook_event_name").or_insert(name.into());
            }
            let mut event = fields.into();
            translate(&mut event);
            serde_json::from_value(event)
        };
        read().context("The hook's input is not an event that it can read")
    }

    pub fn heading(&self) -> Heading {
        Heading { name: self.hook_event_name, tool: self.tool_name.clone() }
    }

    /// A field that holds text which is not blank.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.rest[field].as_str().filter(|text| !text.trim().is_empty())
    }

    /// How many subagents go on after the turn. A command in the background may be a server that never ends.
    pub fn background_subagents(&self) -> u32 {
        let tasks = self.rest["background_tasks"].as_array().into_iter().flatten();
        tasks.filter(|task| task["type"] == "subagent" && task["status"] == "running").map(|_| 1).sum()
    }

    pub fn is_in_a_subagent(&self) -> bool {
        self.agent_id.is_some()
    }

    /// The type of the subagent that this comes from, if it does.
    pub fn subagent(&self) -> Option<String> {
        source::name(self.agent_type.as_deref().filter(|_| self.is_in_a_subagent())?, limits::NAME_CHARS)
    }

    pub fn is_a_compaction(&self) -> bool {
        self.text("source") == Some("compact")
    }

    pub fn is_our_tool(&self) -> bool {
        self.tool_name.strip_prefix(OUR_TOOLS).is_some_and(forkdesk_server::transport::mcp::is_tool)
    }

    /// The human attached such a file for the agent to look at, and so is not asked whether it may.
    pub fn opens_an_attachment(&self) -> bool {
        let path = self.tool_input["file_path"].as_str().filter(|_| self.tool_name == "Read");
        path.is_some_and(|path| forkdesk_client::files::is_saved(&self.cwd.join(path)))
    }

    /// A field that only some events have, or null.
    pub fn field(&self, name: &str) -> &Value {
        &self.rest[name]
    }

    /// How the retry keys of this call's forks begin. A permission request has no call id to go by.
    pub fn retry_prefix(&self) -> String {
        // The terminal adds its answers to a question's input, and may edit a plan.
        let input = match self.tool_name.as_str() {
            QUESTION_TOOL => &self.tool_input["questions"],
            PLAN_TOOL => &Value::Null,
            _ => &self.tool_input,
        };
        let thread = if self.agent_id.is_some() { SUBAGENT } else { MAIN };
        // A retry key cannot be redacted, so the session salts it against guesses at a secret in the input.
        let call = digest::canonical(&(&self.session_id, &self.agent_id, &self.tool_name, input));
        format!("{thread}{} ", digest::hash(call))
    }
}

/// How the retry keys of the forks that a hook waits on begin.
pub const MAIN: &str = "hook/main ";
const SUBAGENT: &str = "hook/subagent ";

pub fn has_retry_prefix(fork: &Fork, prefix: &str) -> bool {
    fork.key.as_ref().is_some_and(|retry_key| retry_key.starts_with(prefix))
}

/// Whether a hook raised this fork and waits on it, or did until it gave up.
pub fn is_held_by_a_hook(fork: &Fork) -> bool {
    has_retry_prefix(fork, HOOK_KEY) && !has_retry_prefix(fork, REFUSED_KEY)
}
