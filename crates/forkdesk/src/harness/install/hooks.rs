//! The `hooks` block, which both harnesses lay out alike: events, each with groups, each with handlers.

use super::{Installed, Position, Setup};
use crate::harness::{ASK_TOOL, HOOK_SECONDS, Harness};
use crate::prelude::*;
use crate::user_file::{self, Object};

const QUICK_SECONDS: u32 = 10;
/// Codex ends a hook in the background after its timeout, and the next prompt starts another.
const WATCH_SECONDS: u32 = 7 * 86_400;
const STEP: &str = "--step";
const WATCH: &str = "--watch";

/// One of our hooks.
#[derive(Clone, Copy)]
struct Needed<'a> {
    event: &'static str,
    matcher: Option<&'a str>,
    flag: Option<&'static str>,
}

impl<'a> Needed<'a> {
    fn on(event: &'static str) -> Self {
        Self { event, matcher: None, flag: None }
    }

    fn on_tools(event: &'static str, matcher: &'a str) -> Self {
        Self { matcher: Some(matcher), ..Self::on(event) }
    }

    fn with(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    fn is_a_gate(self) -> bool {
        self.event == "PreToolUse" && self.flag.is_none() && self.matcher != Some(ASK_TOOL)
    }
}

/// Later additions come last, since Codex keeps its trust in a hook by position.
fn needed<'a>(harness: Harness, gates: &'a [String]) -> Vec<Needed<'a>> {
    let mut hooks = vec![Needed::on_tools("PermissionRequest", "*"), Needed::on_tools("PostToolUse", "*")];
    hooks.extend(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"].map(Needed::on));
    match harness {
        Harness::ClaudeCode => hooks.extend([
            Needed::on_tools("PostToolUseFailure", "*"),
            Needed::on_tools("PreToolUse", ASK_TOOL),
            Needed::on_tools("PermissionDenied", "*"),
            // No other hook follows a call that was denied.
            Needed::on("PostToolBatch"),
            Needed::on("StopFailure"),
            Needed::on("Notification"),
            Needed::on("Elicitation"),
            Needed::on("SessionStart").with(WATCH),
        ]),
        Harness::Codex => hooks.push(Needed::on("Interrupt")),
    }
    hooks.extend(gates.iter().map(|gate| Needed::on_tools("PreToolUse", gate)));
    hooks.extend([Needed::on_tools("PreToolUse", "*").with(STEP), Needed::on("UserPromptSubmit").with(WATCH)]);
    hooks
}

fn group(harness: Harness, setup: &Setup, hook: Needed) -> Result<Value> {
    let args = Vec::from_iter(["hook", harness.name(), "--profile", &setup.profile].into_iter().chain(hook.flag));
    let mut handler = match harness {
        Harness::ClaudeCode => json!({"type": "command", "command": setup.program, "args": args}),
        Harness::Codex => {
            json!({"type": "command", "command": format!("{} {}", quoted(&setup.program)?, args.join(" "))})
        }
    };
    let watches = hook.flag == Some(WATCH);
    let waits = hook.is_a_gate() || ["PermissionRequest", "Elicitation", "Stop"].contains(&hook.event);
    handler["timeout"] = match hook.event {
        _ if watches => WATCH_SECONDS,
        _ if waits => HOOK_SECONDS,
        // Codex allows these hooks no more than three seconds.
        "SessionEnd" | "Interrupt" => 3,
        _ => QUICK_SECONDS,
    }
    .into();
    if watches || hook.event == "PermissionDenied" {
        handler["async"] = true.into();
    } else if (harness, hook.event) == (Harness::ClaudeCode, "Stop") {
        // This hook waits in the background, so the terminal stays free.
        handler["asyncRewake"] = true.into();
    } else if waits {
        handler["statusMessage"] = "Waiting at the desk".into();
    }
    if hook.is_a_gate() {
        handler["onFailure"] = "block".into();
    }
    Ok(match hook.matcher {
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
        Some(args) => [vec![command.to_owned()], user_file::strings(args)].concat(),
        None => shlex::split(command)?,
    };
    let is_ours = words.get(1..3)? == ["hook", harness.name()] && words[0].to_lowercase().contains("forkdesk");
    is_ours.then_some(words)
}

fn flag_in(words: &[String]) -> Option<&'static str> {
    [STEP, WATCH].into_iter().find(|flag| words.iter().any(|word| word == flag))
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
    user_file::within(settings, "hooks", |hooks| {
        let mut wanted = Vec::new();
        if let Some(setup) = setup {
            check(hooks)?;
            let gates = setup.gate.clone().map_or_else(|| gates(harness, hooks), |gate| vec![gate]);
            for hook in needed(harness, &gates) {
                hooks.entry(hook.event).or_insert(json!([]));
                wanted.push((hook.event, group(harness, setup, hook)?));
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
    let is_a_gate = |handler| ours(harness, handler).is_some_and(|words| flag_in(&words).is_none());
    let groups = groups.filter(|group| handlers(group).any(is_a_gate));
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
    user_file::within(settings, "hooks", |hooks| {
        check(hooks)?;
        let mut missing = needed(harness, &[]);
        for (event, groups) in hooks.iter() {
            for (group, members) in groups.as_array().into_iter().flatten().enumerate() {
                for (handler, written) in handlers(members).enumerate() {
                    let Some(words) = ours(harness, written) else { continue };
                    missing.retain(|hook| hook.event != event || hook.flag != flag_in(&words));
                    installed.commands.push(words);
                    installed.hooks.push(Position { event: event.clone(), group, handler });
                }
            }
        }
        let name = |hook: &Needed| Vec::from_iter([hook.event].into_iter().chain(hook.flag)).join(" ");
        installed.missing.extend(missing.iter().map(|hook| format!("the {} hook", name(hook))));
        Ok(())
    })
}
