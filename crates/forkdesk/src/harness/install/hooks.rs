//! The `hooks` block, which both harnesses lay out alike: events, each with groups, each with handlers.

use super::file::{self, Object};
use super::{Installed, Position, Setup};
use crate::harness::{ASK_TOOL, HOOK_SECONDS, Harness};
use crate::prelude::*;

const QUICK_SECONDS: u32 = 10;

/// The events that a harness needs a hook on, each with its matcher.
fn needed(harness: Harness) -> Vec<(&'static str, Option<&'static str>)> {
    let mut events = vec![
        ("PermissionRequest", Some("*")),
        ("PostToolUse", Some("*")),
        ("SessionStart", None),
        ("UserPromptSubmit", None),
        ("Stop", None),
        ("SessionEnd", None),
    ];
    if harness == Harness::ClaudeCode {
        events.extend([("PostToolUseFailure", Some("*")), ("PreToolUse", Some(ASK_TOOL))]);
    }
    events
}

fn group(harness: Harness, setup: &Setup, event: &str, matcher: Option<&str>) -> Result<Value> {
    let args = ["hook", harness.name(), "--profile", &setup.profile];
    let mut handler = match harness {
        Harness::ClaudeCode => json!({"type": "command", "command": setup.program, "args": args}),
        Harness::Codex => {
            json!({"type": "command", "command": format!("{} {}", quoted(&setup.program)?, args.join(" "))})
        }
    };
    let is_gate = event == "PreToolUse" && matcher != Some(ASK_TOOL);
    let waits = is_gate || ["PermissionRequest", "Stop"].contains(&event);
    handler["timeout"] = match event {
        _ if waits => HOOK_SECONDS,
        // Codex allows this hook no more than three seconds.
        "SessionEnd" => 3,
        _ => QUICK_SECONDS,
    }
    .into();
    if (harness, event) == (Harness::ClaudeCode, "Stop") {
        // This hook waits in the background, so the terminal stays free.
        handler["asyncRewake"] = true.into();
    } else if waits {
        handler["statusMessage"] = "Waiting at the desk".into();
    }
    if is_gate {
        handler["onFailure"] = "block".into();
    }
    Ok(match matcher {
        Some(matcher) => json!({"matcher": matcher, "hooks": [handler]}),
        None => json!({"hooks": [handler]}),
    })
}

fn quoted(program: &str) -> Result<String> {
    if !cfg!(windows) {
        return Ok(shlex::try_quote(program)?.into());
    }
    let program = program.replace('\\', "/");
    Ok(if program.contains(' ') { format!("\"{program}\"") } else { program })
}

/// A handler's command line, if it runs `forkdesk hook`.
fn ours(harness: Harness, handler: &Value) -> Option<Vec<String>> {
    let command = handler["command"].as_str()?;
    let words = match handler.get("args") {
        Some(args) => [vec![command.to_owned()], file::strings(args)].concat(),
        None => shlex::split(command)?,
    };
    let is_ours = words.get(1..3)? == ["hook", harness.name()] && words[0].to_lowercase().contains("forkdesk");
    is_ours.then_some(words)
}

fn handlers(group: &Value) -> impl Iterator<Item = &Value> {
    group["hooks"].as_array().into_iter().flatten()
}

/// One bad handler silently turns off all the others in its file, ours included.
fn check(hooks: &Object) -> Result<()> {
    const TYPES: [(&str, &str); 5] =
        [("command", "command"), ("http", "url"), ("prompt", "prompt"), ("agent", "prompt"), ("mcp_tool", "tool")];
    for (event, groups) in hooks {
        let groups = groups.as_array().with_context(|| format!("`hooks.{event}` is not a list"))?;
        for (index, group) in groups.iter().enumerate() {
            let at = format!("hooks.{event}[{index}]");
            ensure!(group["hooks"].is_array(), "`{at}` has no `hooks` list");
            ensure!(group["matcher"].is_null() || group["matcher"].is_string(), "`{at}.matcher` is not text");
            for (index, handler) in handlers(group).enumerate() {
                let (_, field) = TYPES.iter().find(|(name, _)| handler["type"] == *name).with_context(|| {
                    let names = TYPES.map(|(name, _)| name).join(", ");
                    format!("`{at}.hooks[{index}]` needs a `type` out of {names}, or no hook in the file runs")
                })?;
                ensure!(handler[field].is_string(), "`{at}.hooks[{index}]` has no `{field}`");
            }
        }
    }
    Ok(())
}

/// Makes our hooks those of `setup`, or takes them out.
pub fn merge(harness: Harness, settings: &mut Object, setup: Option<&Setup>) -> Result<()> {
    file::within(settings, "hooks", |hooks| {
        let mut wanted = Vec::new();
        if let Some(setup) = setup {
            check(hooks)?;
            let gates = setup.gate.clone().map_or_else(|| gates(harness, hooks), |gate| vec![gate]);
            let gates = gates.iter().map(|gate| ("PreToolUse", Some(gate.as_str())));
            for (event, matcher) in needed(harness).into_iter().chain(gates) {
                hooks.entry(event).or_insert(json!([]));
                wanted.push((event, group(harness, setup, event, matcher)?));
            }
        }
        hooks.retain(|event, groups| {
            let Some(groups) = groups.as_array_mut() else { return true };
            let was_empty = groups.is_empty();
            replace(harness, groups, wanted.iter().filter(|(on, _)| on == event).map(|(_, group)| group.clone()));
            was_empty || !groups.is_empty()
        });
        Ok(())
    })
}

fn gates(harness: Harness, hooks: &Object) -> Vec<String> {
    let groups = hooks.get("PreToolUse").and_then(Value::as_array).into_iter().flatten();
    let groups = groups.filter(|group| handlers(group).any(|handler| ours(harness, handler).is_some()));
    groups.map(|group| group["matcher"].as_str().unwrap_or("*").to_owned()).filter(|on| on != ASK_TOOL).collect()
}

/// A new group takes the old one's place, since Codex keeps its trust in a hook by position.
fn replace(harness: Harness, groups: &mut Vec<Value>, mut wanted: impl Iterator<Item = Value>) {
    groups.retain_mut(|group| {
        let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut).filter(|list| !list.is_empty())
        else {
            return true;
        };
        handlers.retain(|handler| ours(harness, handler).is_none());
        !handlers.is_empty() || wanted.next().map(|new| *group = new).is_some()
    });
    groups.extend(wanted);
}

pub fn inspect(harness: Harness, settings: &mut Object, installed: &mut Installed) -> Result<()> {
    file::within(settings, "hooks", |hooks| {
        check(hooks)?;
        for (event, groups) in hooks.iter() {
            for (group, members) in groups.as_array().into_iter().flatten().enumerate() {
                for (handler, written) in handlers(members).enumerate() {
                    let Some(words) = ours(harness, written) else { continue };
                    installed.commands.push(words);
                    installed.hooks.push(Position { event: event.clone(), group, handler });
                }
            }
        }
        let missing =
            needed(harness).into_iter().filter(|(on, _)| installed.hooks.iter().all(|hook| hook.event != *on));
        installed.missing.extend(missing.map(|(event, _)| format!("the {event} hook")));
        Ok(())
    })
}
