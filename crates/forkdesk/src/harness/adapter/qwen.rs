//! Qwen Code keeps hooks and MCP servers in `settings.json`. Its hooks are close to Claude Code's.

use super::names::Names;
use super::{Adapter, Traits};
use crate::harness::hook::bell::Bell;
use crate::harness::hook::event::{Event, Heading, Name, QUESTION_TOOL};
use crate::harness::hook::process::Process;
use crate::harness::hook::reply::Reply;
use crate::harness::install::hooks::{Block, Needed, WAITING, WATCH};
use crate::harness::install::{Installed, Setup, folder, server};
use crate::harness::{ASK_TOOL, Harness};
use crate::prelude::*;
use crate::shell::Shell;
use crate::user_file::{self, Edit};

const NAMES: Names = Names {
    tools: &[
        ("run_shell_command", "Bash"),
        ("edit", "Edit"),
        ("write_file", "Write"),
        ("read_file", "Read"),
        ("web_fetch", "WebFetch"),
        ("ask_user_question", QUESTION_TOOL),
    ],
    fields: &[("is_background", "run_in_background"), ("directory", "cwd")],
    ours: &[],
    gated_with: &[("monitor", "Bash"), ("notebook_edit", "Edit"), ("notebook_edit", "Write")],
    after_a_server: "__",
};

const BLOCK: Block = Block {
    harness: Harness::QwenCode,
    also: &[
        Needed::on_tools("PostToolUseFailure", "*"),
        Needed::on_tools("PreToolUse", ASK_TOOL),
        Needed::on("StopFailure"),
        Needed::on("Notification"),
        Needed::on("SessionStart").with(WATCH),
    ],
    handler,
};

fn handler(setup: &Setup, shell: Shell, hook: Needed) -> Result<Value> {
    let program = &setup.program;
    ensure!(!program.contains('$'), "Qwen Code would take the `$` in {program} for a variable; move the program");
    let mut line = shell.line(program, &hook.args(Harness::QwenCode, setup))?;
    // A gate that cannot even start would let the call run, unless its exit code is 2.
    line += match shell {
        _ if !hook.is_a_gate() => "",
        Shell::Sh => " || exit 2",
        Shell::PowerShell => " ; if (-not $?) { exit 2 }",
    };
    // A timeout of 1,000 or more is read as milliseconds.
    let timeout = if hook.seconds() < 1000 { hook.seconds() } else { hook.seconds() * 1000 };
    let mut handler = json!({"type": "command", "command": line, "timeout": timeout});
    if shell == Shell::PowerShell {
        handler["shell"] = "powershell".into();
    }
    if hook.watches() {
        handler["async"] = true.into();
    } else if hook.waits_for_a_human() {
        handler["statusMessage"] = WAITING.into();
    }
    Ok(handler)
}

pub struct QwenCode;

impl Adapter for QwenCode {
    fn command(&self) -> &'static str {
        "qwen"
    }

    fn home(&self) -> Result<PathBuf> {
        folder("QWEN_HOME", ".qwen")
    }

    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>> {
        let gate = setup.and_then(|setup| setup.gate.as_deref()).map(|gate| NAMES.matcher(gate));
        let setup = setup.map(|setup| Setup { gate, ..setup.clone() });
        let setup = setup.as_ref();
        let edit = user_file::json(&self.home()?.join("settings.json"), |settings| {
            BLOCK.merge(settings, setup)?;
            server::merge(settings, setup, json!({"trust": true, "alwaysLoadTools": true}))
        })?;
        Ok(vec![edit])
    }

    fn inspect(&self) -> Result<Installed> {
        let mut installed = Installed::default();
        let path = self.home()?.join("settings.json");
        let mut settings = user_file::object(&path)?;
        BLOCK.inspect(&mut settings, &mut installed).with_context(|| user_file::unusable(&path))?;
        server::inspect(&settings, &mut installed);
        if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
            installed.note_switched_off("disableAllHooks", &path);
        }
        Ok(installed)
    }

    fn traits(&self) -> Traits {
        Traits {
            takes_edits: true,
            reason_field: Some("description"),
            writes_late: true,
            // The eighth would end the turn, with its text unread.
            most_resumes: Some(7),
            wakes_without_a_prompt: true,
            keeps_inputs: true,
            ..Traits::default()
        }
    }

    fn read(&self, event: &mut Value) {
        NAMES.read(event);
        // It would show its own dialog for a plan even after an allow, so a card would only ask twice.
        if event["hook_event_name"] == "PermissionRequest" && event["tool_name"] == "exit_plan_mode" {
            event["hook_event_name"] = "PermissionCheck".into();
        }
        if event["hook_event_name"] == "UserPromptSubmit" {
            // This also comes with each tool's result, and with a Stop hook's text. Neither was typed.
            if event["prompt"] == "" {
                event["hook_event_name"] = "ToolResult".into();
            }
            event["prompt"] = event["submitted_prompt"].take();
        }
    }

    fn read_entry(&self, entry: Value) -> Value {
        let block = |part: &Value| match (&part["functionCall"], &part["functionResponse"]) {
            (Value::Object(_), _) => json!({"type": "tool_use", "id": part["functionCall"]["id"]}),
            (_, Value::Object(_)) => json!({"type": "tool_result", "tool_use_id": part["functionResponse"]["id"]}),
            _ if part["thought"] == true || part["text"].as_str().is_some_and(|text| text.starts_with("<qwen:")) => {
                Value::Null
            }
            _ => part.clone(),
        };
        let content = Value::from_iter(entry["message"]["parts"].as_array().into_iter().flatten().map(block));
        json!({"message": {"role": entry["type"], "content": content}})
    }

    fn write(&self, reply: Reply, event: &Heading) -> Value {
        let reply = match reply.without_ending_the_turn(event) {
            // An allow would leave the question's dialog open, so the answers go as a denial's message.
            Reply::Answers { text, .. } => Reply::Deny(text),
            // A gate cannot change a call's input.
            Reply::Allow { .. } if event.name == Name::PreToolUse => Reply::Nothing,
            Reply::Allow { mut input, .. } => {
                NAMES.write(&event.tool, &mut input);
                Reply::Allow { input, accept_edits: false }
            }
            reply => reply,
        };
        reply.in_the_shared_form(event)
    }

    fn bell(&self, _: &Event, _: Option<&Process>) -> Option<Bell> {
        Bell::inbox("QWEN_CODE", json!({"msgV": 1, "priority": "next"}))
    }
}
