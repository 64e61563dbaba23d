//! OpenCode has plugins in place of hooks. Ours is one file, which runs `forkdesk hook` for each event and adds the MCP
//! server, so none of the user's own settings change.

use super::names::{Names, rename};
use super::{Adapter, Traits};
use crate::harness::Harness;
use crate::harness::hook::bell::Bell;
use crate::harness::hook::event::{Event, Heading, Name, QUESTION_TOOL};
use crate::harness::hook::process::Process;
use crate::harness::hook::reply::Reply;
use crate::harness::install::{Installed, Launch, Setup, folder};
use crate::prelude::*;
use crate::user_file::{self, Edit};

const PLUGIN: &str = include_str!("opencode.js");
/// How the line that `connect` fills in begins.
const SETTINGS: &str = "const SETTINGS = ";

const NAMES: Names = Names {
    tools: &[
        ("bash", "Bash"),
        ("edit", "Edit"),
        ("write", "Write"),
        ("read", "Read"),
        ("apply_patch", "apply_patch"),
        ("webfetch", "WebFetch"),
        ("question", QUESTION_TOOL),
    ],
    fields: &[
        ("filePath", "file_path"),
        ("oldString", "old_string"),
        ("newString", "new_string"),
        ("replaceAll", "replace_all"),
        ("patchText", "command"),
    ],
    ours: &["forkdesk_"],
    gated_with: &[("apply_patch", "Edit"), ("apply_patch", "Write")],
    after_a_server: "_",
};

#[derive(Serialize, Deserialize)]
struct Settings {
    program: String,
    profile: String,
    gate: Option<String>,
}

impl Settings {
    fn installed(path: &Path) -> Option<Self> {
        let text = user_file::read_text(path).ok()?;
        serde_json::from_str(text.lines().find_map(|line| line.strip_prefix(SETTINGS)?.strip_suffix(';'))?).ok()
    }

    fn plugin(&self) -> String {
        let filled = format!("{SETTINGS}{};", digest::to_json(self));
        PLUGIN.lines().map(|line| format!("{}\n", if line.starts_with(SETTINGS) { &filled } else { line })).collect()
    }
}

pub struct OpenCode;

impl OpenCode {
    fn path(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("plugins").join("forkdesk.js"))
    }
}

impl Adapter for OpenCode {
    fn command(&self) -> &'static str {
        "opencode"
    }

    /// It is there on every system.
    fn home(&self) -> Result<PathBuf> {
        Ok(folder("XDG_CONFIG_HOME", ".config")?.join("opencode"))
    }

    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>> {
        let path = self.path()?;
        let text = setup.map(|Setup { program, profile, gate, .. }| {
            let gate = gate.as_deref().map(|gate| NAMES.matcher(gate)).or_else(|| Settings::installed(&path)?.gate);
            Settings { program: program.clone(), profile: profile.clone(), gate }.plugin()
        });
        Ok(vec![user_file::whole(&path, text)?])
    }

    fn inspect(&self) -> Result<Installed> {
        let path = self.path()?;
        let Some(settings) = Settings::installed(&path) else {
            return Ok(Installed { missing: vec!["the plugin".into()], ..Installed::default() });
        };
        let args = ["hook", Harness::OpenCode.name(), "--profile", &settings.profile].map(String::from);
        let is_outdated = user_file::read_text(&path)? != settings.plugin();
        Ok(Installed {
            hooks: vec![Launch::direct(&settings.program, args.into())],
            missing: Vec::from_iter(is_outdated.then(|| "this version's plugin".into())),
            ..Installed::default()
        })
    }

    fn headless(&self) -> Option<&'static [&'static str]> {
        Some(&["run"])
    }

    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn read(&self, event: &mut Value) {
        NAMES.read(event);
        if event["tool_name"] == QUESTION_TOOL {
            let questions = event["tool_input"].get_mut("questions").and_then(Value::as_array_mut);
            for question in questions.into_iter().flatten() {
                rename(question, [("multiple", "multiSelect")]);
            }
        }
    }

    /// `Reply` in opencode.js says what the plugin does with each field.
    fn write(&self, reply: Reply, event: &Heading) -> Value {
        match reply {
            Reply::Nothing | Reply::Elicited { .. } => json!({}),
            Reply::Allow { .. } => json!({"allow": true}),
            Reply::Answers { input, text } => json!({"answers": input["answers"], "text": text}),
            Reply::Deny(why) => json!({"deny": why}),
            Reply::Rewrite(input) => json!({"input": input}),
            Reply::Context(text) | Reply::Resume(text) => json!({"text": text}),
            Reply::Instruction { text, shown } => json!({"text": text, "shown": shown}),
            Reply::Halt(why) => json!({"deny": why, "halt": true, "shown": why}),
            Reply::Failed(why) if matches!(event.name, Name::PermissionRequest | Name::SessionStart) => {
                json!({"shown": why})
            }
            Reply::Failed(_) => json!({}),
        }
    }

    fn bell(&self, _: &Event, _: Option<&Process>) -> Option<Bell> {
        Some(Bell::Output)
    }
}
