//! GitHub Copilot CLI reads hooks from any file in `hooks/`, so we have one of our own. Its MCP servers are in
//! `mcp-config.json`.

use super::names::{Names, rename};
use super::{Adapter, Traits};
use crate::harness::hook::event::{Heading, Name};
use crate::harness::hook::process::Process;
use crate::harness::hook::reply::Reply;
use crate::harness::install::hooks::{Needed, needed};
use crate::harness::install::{Installed, Launch, Setup, folder, server};
use crate::harness::{ASK_TOOL, Harness, OUR_TOOLS};
use crate::prelude::*;
use crate::user_file::{self, Edit, Object};

const NAMES: Names = Names {
    tools: &[
        ("bash", "Bash"),
        ("powershell", "PowerShell"),
        ("view", "Read"),
        ("create", "Write"),
        ("edit", "Edit"),
        ("str_replace_editor", "Edit"),
        ("apply_patch", "Edit"),
        ("web_fetch", "WebFetch"),
    ],
    fields: &[("path", "file_path"), ("file_text", "content"), ("old_str", "old_string"), ("new_str", "new_string")],
    ours: &["forkdesk-", "forkdesk/"],
    // A gate on commands must hold whichever shell runs them.
    gated_with: &[("powershell", "Bash"), ("apply_patch", "Write"), ("str_replace_editor", "Write")],
    after_a_server: "-",
};

const ALSO: [Needed; 5] = [
    Needed::on_tools("PostToolUseFailure", "*"),
    Needed::on_tools("PreToolUse", ASK_TOOL),
    // Its own questions are forms, and a hook sees them only as calls of this tool.
    Needed::on_tools("Elicitation", "ask_user"),
    Needed::on("StopFailure"),
    Needed::on("Notification"),
];

/// Copilot's name for one of our events. Under the shared names, it would report a PowerShell command as a Bash one.
fn own_name(event: &str) -> String {
    match event {
        "UserPromptSubmit" => "userPromptSubmitted".into(),
        "Stop" => "agentStop".into(),
        "StopFailure" => "errorOccurred".into(),
        "Elicitation" => "preToolUse".into(),
        same => same[..1].to_lowercase() + &same[1..],
    }
}

/// No hook of Copilot's runs in the background, so there is no watcher.
fn hooks(gates: &[String]) -> impl Iterator<Item = Needed<'_>> {
    needed(&ALSO, gates).into_iter().filter(|hook| !hook.watches())
}

fn hooks_file(setup: &Setup, gates: &[String]) -> String {
    let mut events = BTreeMap::<String, Vec<Value>>::new();
    for hook in hooks(gates) {
        let args = [hook.args(Harness::Copilot, setup), vec!["--event", hook.event]].concat();
        let mut handler = json!({"type": "command", "exec": setup.program, "args": args, "timeoutSec": hook.seconds()});
        match hook.matcher {
            None | Some("*") => {}
            Some(ASK_TOOL) => handler["matcher"] = "forkdesk-ask".into(),
            Some(matcher) => handler["matcher"] = matcher.into(),
        }
        events.entry(own_name(hook.event)).or_default().push(handler);
    }
    format!("{:#}\n", json!({"version": 1, "hooks": events}))
}

fn handlers(file: &Object) -> impl Iterator<Item = &Value> {
    let events = file.get("hooks").and_then(Value::as_object).into_iter().flatten();
    events.filter_map(|(_, handlers)| handlers.as_array()).flatten()
}

pub struct Copilot;

impl Copilot {
    fn paths(&self) -> Result<[PathBuf; 2]> {
        let home = self.home()?;
        Ok([home.join("hooks").join("forkdesk.json"), home.join("mcp-config.json")])
    }
}

impl Adapter for Copilot {
    fn command(&self) -> &'static str {
        "copilot"
    }

    fn home(&self) -> Result<PathBuf> {
        folder("COPILOT_HOME", ".copilot")
    }

    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>> {
        let [hooks, servers] = self.paths()?;
        let earlier = user_file::object(&hooks).unwrap_or_default();
        let earlier_gate = handlers(&earlier).find_map(|handler| {
            let matcher = handler["matcher"].as_str()?;
            (!["forkdesk-ask", "ask_user"].contains(&matcher)).then_some(matcher)
        });
        let text = setup.map(|setup| {
            let gate = setup.gate.as_deref().or(earlier_gate);
            hooks_file(setup, gate.map(|gate| NAMES.matcher(gate)).as_slice())
        });
        let new = json!({"type": "local", "tools": ["*"]});
        let servers = user_file::json(&servers, |all| {
            server::merge(all, setup, new)?;
            // Copilot refuses a file that lacks this field.
            if all.is_empty() && servers.exists() {
                all.insert("mcpServers".into(), json!({}));
            }
            Ok(())
        })?;
        Ok(vec![user_file::whole(&hooks, text)?, servers])
    }

    fn inspect(&self) -> Result<Installed> {
        let mut installed = Installed::default();
        let [path, servers] = self.paths()?;
        let file = user_file::object(&path)?;
        for handler in handlers(&file) {
            let program = handler["exec"].as_str().unwrap_or_default();
            installed.hooks.push(Launch::direct(program, user_file::strings(&handler["args"])));
        }
        for hook in hooks(&[]) {
            if !installed.hooks.iter().any(|launch| launch.words.last().is_some_and(|event| event == hook.event)) {
                installed.missing.push(format!("the {} hook", own_name(hook.event)));
            }
        }
        if file.get("disableAllHooks") == Some(&Value::Bool(true)) {
            installed.note_switched_off("disableAllHooks", &path);
        }
        server::inspect(&user_file::object(&servers)?, &mut installed);
        Ok(installed)
    }

    fn last_step(&self) -> &'static str {
        "Restart it if it is running. It brings the desk every command, even `ls`, until you sign the everyday pack."
    }

    fn traits(&self) -> Traits {
        Traits {
            writes_late: true,
            drops_guidance: true,
            most_resumes: Some(7),
            drops_replies_after_esc: true,
            ..Traits::default()
        }
    }

    fn read(&self, event: &mut Value) {
        let fields = [
            ("sessionId", "session_id"),
            ("agentId", "agent_id"),
            ("agentType", "agent_type"),
            ("toolName", "tool_name"),
            ("toolInput", "tool_input"),
            ("toolArgs", "tool_input"),
        ];
        rename(event, fields);
        // Most of a subagent's events give its own id as the session's.
        if event["session_id"] == event["agent_id"] {
            event["session_id"] = event["parentAgentId"].take();
        }
        if let (Ok(home), Some(session)) = (self.home(), event["session_id"].as_str()) {
            event["transcript_path"] = json!(home.join("session-state").join(session).join("events.jsonl").to_str());
        }
        NAMES.read(event);
        match event["hook_event_name"].as_str().unwrap_or_default() {
            "PermissionRequest" => read_request(event),
            "Elicitation" => {
                let mut schema = event["tool_input"]["requestedSchema"].clone();
                schema.as_object_mut().map(|schema| schema.insert("type".into(), "object".into()));
                event["message"] = event["tool_input"]["message"].clone();
                event["requested_schema"] = schema;
            }
            // It calls even the error that ends a turn recoverable. If it does recover, its next hook says so.
            "StopFailure" if event["errorContext"] != "model_call" => event["hook_event_name"] = "Error".into(),
            "StopFailure" => event["error"] = event["error"]["message"].clone(),
            // These say how to wait for a command, and nothing of what it does.
            _ if event["tool_name"] == "Bash" => {
                event["tool_input"].as_object_mut().map(|input| input.shift_remove("initial_wait"));
            }
            _ => {}
        }
    }

    fn read_entry(&self, entry: Value) -> Value {
        let data = &entry["data"];
        let calls = data["toolRequests"].as_array().into_iter().flatten();
        let content = match entry["type"].as_str().unwrap_or_default() {
            "tool.execution_complete" => json!([{"type": "tool_result", "tool_use_id": data["toolCallId"]}]),
            _ => Value::from_iter(
                [json!({"text": data["content"]})]
                    .into_iter()
                    .chain(calls.map(|call| json!({"type": "tool_use", "id": call["toolCallId"]}))),
            ),
        };
        let role = entry["type"].as_str().and_then(|kind| kind.strip_suffix(".message"));
        json!({"isSidechain": entry["agentId"].is_string(), "message": {"role": role, "content": content}})
    }

    fn write(&self, reply: Reply, event: &Heading) -> Value {
        let denial = |why: String| json!({"permissionDecision": "deny", "permissionDecisionReason": why});
        match (reply.without_ending_the_turn(event), event.name) {
            (Reply::Allow { .. }, Name::PermissionRequest) => json!({"behavior": "allow"}),
            (Reply::Allow { .. }, _) => json!({"permissionDecision": "allow"}),
            (Reply::Deny(why), Name::PermissionRequest) => json!({"behavior": "deny", "message": why}),
            // No hook can fill in its form, so the answer goes as a denial's reason.
            (Reply::Deny(text) | Reply::Elicited { text, .. }, _) | (Reply::Halt(text), Name::Elicitation) => {
                denial(text)
            }
            (Reply::Rewrite(input), _) => json!({"modifiedArgs": input}),
            (Reply::Context(text) | Reply::Instruction { text, .. } | Reply::Halt(text), _) => {
                json!({"additionalContext": text})
            }
            (reply, _) => reply.in_the_shared_form(event),
        }
    }
}

fn read_request(event: &mut Value) {
    let is_ours = event["tool_name"].as_str().is_some_and(|tool| tool.starts_with(OUR_TOOLS));
    if !is_ours && decides_for_itself() {
        event["hook_event_name"] = "PermissionCheck".into();
    } else if event["tool_name"] == "Edit"
        && let Some(patch) = as_a_patch(&event["tool_input"])
    {
        event["tool_name"] = "apply_patch".into();
        event["tool_input"] = json!({"command": patch});
    }
}

/// The hook runs before Copilot's own rules, and its allow would override them. So it keeps out of a session that was
/// started to allow everything, or to deny something.
fn decides_for_itself() -> bool {
    let allows_all = std::env::var("COPILOT_ALLOW_ALL")
        .is_ok_and(|set| ["true", "1", "yes", "on", "y"].contains(&set.trim().to_lowercase().as_str()));
    let is_a_rule = |word: &String| {
        ["--allow-all", "--allow-all-tools", "--yolo"].contains(&word.as_str()) || word.starts_with("--deny-")
    };
    allows_all || Process::of(Harness::Copilot).is_some_and(|process| process.words().iter().any(is_a_rule))
}

/// A request to change a file has only its path and a diff. The desk reads the same as a patch, if it is a plain one.
fn as_a_patch(input: &Value) -> Option<String> {
    const NOTHING: &str = "/dev/null";
    let path = input["file_path"].as_str().filter(|path| path.trim() == *path && !path.contains(['\n', '\r']))?;
    let (header, hunks) = input["diff"].as_str()?.split_once("\n@@")?;
    let [.., from, to] = Vec::from_iter(header.lines())[..] else { return None };
    let (from, to) = (from.strip_prefix("--- a")?, to.strip_prefix("+++ b")?);
    let is_whole = header.starts_with(&format!("\ndiff --git a{from} b{to}\n")) && from.trim() == from;
    let hunks = hunks.trim_end_matches('\n');
    // A move has only its destination as its path.
    let heading = match (from, to) {
        (NOTHING, _) => format!("Add File: {path}"),
        _ if !is_whole => return None,
        (_, NOTHING) => format!("Delete File: {path}"),
        _ if from == to => format!("Update File: {path}"),
        _ if to == path => format!("Update File: {from}\n*** Move to: {path}"),
        _ => return None,
    };
    let is_plain = input.as_object()?.len() == 2 && !hunks.contains("\ndiff ");
    is_plain.then(|| format!("*** Begin Patch\n*** {heading}\n@@{hunks}\n*** End Patch"))
}
