//! The hooks that a harness needs, and the `hooks` block in which several keep them: events, each with groups, each
//! with handlers.

use super::{Installed, Launch, Setup};
use crate::harness::{ASK_TOOL, HOOK_SECONDS, Harness};
use crate::prelude::*;
use crate::shell::Shell;
use crate::user_file::{self, Object};

const QUICK_SECONDS: u32 = 10;
/// A harness ends a hook in the background after its timeout, and the next prompt starts another.
const WATCH_SECONDS: u32 = 7 * 86_400;
pub const STEP: &str = "--step";
pub const WATCH: &str = "--watch";
pub const WAITING: &str = "Waiting at the desk";

/// One of our hooks.
#[derive(Clone, Copy)]
pub struct Needed<'a> {
    pub event: &'static str,
    pub matcher: Option<&'a str>,
    pub flag: Option<&'static str>,
}

impl<'a> Needed<'a> {
    pub const fn on(event: &'static str) -> Self {
        Self { event, matcher: None, flag: None }
    }

    pub const fn on_tools(event: &'static str, matcher: &'a str) -> Self {
        Self { matcher: Some(matcher), ..Self::on(event) }
    }

    pub const fn with(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    pub fn is_a_gate(self) -> bool {
        self.event == "PreToolUse" && self.flag.is_none() && self.matcher != Some(ASK_TOOL)
    }

    pub fn watches(self) -> bool {
        self.flag == Some(WATCH)
    }

    pub fn waits_for_a_human(self) -> bool {
        self.is_a_gate() || ["PermissionRequest", "Elicitation", "Stop"].contains(&self.event)
    }

    /// The harness's timeout. The hook's own deadline comes first, since some harnesses run a call whose hook they end.
    pub fn seconds(self) -> u32 {
        match self.event {
            _ if self.watches() => WATCH_SECONDS,
            _ if self.waits_for_a_human() => HOOK_SECONDS,
            // Codex allows these hooks no more than three seconds.
            "SessionEnd" | "Interrupt" => 3,
            _ => QUICK_SECONDS,
        }
    }

    pub fn args(self, harness: Harness, setup: &Setup) -> Vec<&str> {
        ["hook", harness.name(), "--profile", &setup.profile].into_iter().chain(self.flag).collect()
    }
}

/// The hooks of one harness, with `also` for those that only it has. Later additions come last, since Codex keeps its
/// trust in a hook by position.
pub fn needed<'a>(also: &[Needed<'static>], gates: &'a [String]) -> Vec<Needed<'a>> {
    let mut hooks = vec![Needed::on_tools("PermissionRequest", "*"), Needed::on_tools("PostToolUse", "*")];
    hooks.extend(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"].map(Needed::on));
    hooks.extend(also);
    hooks.extend(gates.iter().map(|gate| Needed::on_tools("PreToolUse", gate)));
    hooks.extend([Needed::on_tools("PreToolUse", "*").with(STEP), Needed::on("UserPromptSubmit").with(WATCH)]);
    hooks
}

/// How one harness's block differs from the others'.
pub struct Block {
    pub harness: Harness,
    pub also: &'static [Needed<'static>],
    pub handler: fn(&Setup, Shell, Needed) -> Result<Value>,
}

/// One of our handlers, and where it is in the block.
pub struct Found {
    pub event: String,
    pub group: usize,
    pub handler: usize,
    matcher: String,
    launch: Launch,
}

impl Found {
    fn flag(&self) -> Option<&'static str> {
        [STEP, WATCH].into_iter().find(|flag| self.launch.words.iter().any(|word| word == flag))
    }

    fn is_a_gate(&self) -> bool {
        self.event == "PreToolUse" && self.flag().is_none() && self.matcher != ASK_TOOL
    }
}

impl Block {
    /// Makes our hooks those of `setup`, or takes them out.
    pub fn merge(&self, settings: &mut Object, setup: Option<&Setup>) -> Result<()> {
        let earlier = self.find(settings);
        user_file::within(settings, "hooks", |hooks| {
            let mut wanted = Vec::new();
            if let Some(setup) = setup {
                check(hooks)?;
                let earlier_gates = earlier.iter().filter(|found| found.is_a_gate()).map(|gate| gate.matcher.clone());
                let gates = setup.gate.clone().map_or_else(|| earlier_gates.collect(), |gate| vec![gate]);
                let earlier_shell = earlier.iter().find_map(|found| Some(found.launch.line.as_ref()?.0));
                let shell = setup.shell.or(earlier_shell).unwrap_or_default();
                for hook in needed(self.also, &gates) {
                    hooks.entry(hook.event).or_insert(json!([]));
                    let handlers = [(self.handler)(setup, shell, hook)?];
                    let group = match hook.matcher {
                        Some(matcher) => json!({"matcher": matcher, "hooks": handlers}),
                        None => json!({"hooks": handlers}),
                    };
                    wanted.push((hook.event, group));
                }
            }
            hooks.retain(|event, groups| {
                let Some(groups) = groups.as_array_mut() else { return true };
                let was_empty = groups.is_empty();
                self.replace(groups, wanted.iter().filter(|(on, _)| on == event).map(|(_, group)| group.clone()));
                was_empty || !groups.is_empty()
            });
            Ok(())
        })
    }

    /// A new group takes the old one's place, since Codex keeps its trust in a hook by position.
    fn replace(&self, groups: &mut Vec<Value>, mut wanted: impl Iterator<Item = Value>) {
        groups.retain_mut(|group| {
            let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut).filter(|list| !list.is_empty())
            else {
                return true;
            };
            handlers.retain(|handler| self.ours(handler).is_none());
            !handlers.is_empty() || wanted.next().map(|new| *group = new).is_some()
        });
        groups.extend(wanted);
    }

    pub fn inspect(&self, settings: &mut Object, installed: &mut Installed) -> Result<Vec<Found>> {
        user_file::within(settings, "hooks", |hooks| check(hooks))?;
        let all = self.find(settings);
        for hook in needed(self.also, &[]) {
            if !all.iter().any(|found| found.event == hook.event && found.flag() == hook.flag) {
                let name = Vec::from_iter([hook.event].into_iter().chain(hook.flag)).join(" ");
                installed.missing.push(format!("the {name} hook"));
            }
        }
        installed.hooks.extend(all.iter().map(|found| found.launch.clone()));
        Ok(all)
    }

    pub fn find(&self, settings: &Object) -> Vec<Found> {
        let mut all = Vec::new();
        for (event, groups) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten() {
            for (group, members) in groups.as_array().into_iter().flatten().enumerate() {
                for (handler, written) in handlers(members).enumerate() {
                    let Some(launch) = self.ours(written) else { continue };
                    let matcher = members["matcher"].as_str().unwrap_or("*").into();
                    all.push(Found { event: event.clone(), group, handler, matcher, launch });
                }
            }
        }
        all
    }

    /// A handler's command, if it runs `forkdesk hook`.
    fn ours(&self, handler: &Value) -> Option<Launch> {
        let command = handler["command"].as_str()?;
        let launch = match handler.get("args") {
            Some(args) => Launch::direct(command, user_file::strings(args)),
            None => {
                let (shell, words) = Shell::read(command)?;
                let shell = if handler["shell"] == "powershell" { Shell::PowerShell } else { shell };
                Launch { words, line: Some((shell, command.into())) }
            }
        };
        let words = &launch.words;
        (words.get(1..3)? == ["hook", self.harness.name()] && words[0].to_lowercase().contains("forkdesk"))
            .then_some(launch)
    }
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
