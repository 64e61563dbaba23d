//! Claude Code keeps hooks and permissions in `settings.json`, and a user's MCP servers in `.claude.json`. Our plugin
//! brings the same hooks and server without either.

use super::names::Names;
use super::{Adapter, Traits};
use crate::harness::hook::bell::Bell;
use crate::harness::hook::event::Event;
use crate::harness::hook::process::Process;
use crate::harness::install::hooks::{Block, Needed, WAITING, WATCH};
use crate::harness::install::{Installed, Launch, Setup, folder, server};
use crate::harness::{ASK_TOOL, Harness};
use crate::prelude::*;
use crate::shell::Shell;
use crate::user_file::{self, Edit, Object};

/// Without this permission, asking a question would first raise an approval.
const PERMISSION: &str = "mcp__forkdesk";

const NAMES: Names = Names {
    tools: &[],
    fields: &[],
    ours: &["mcp__plugin_forkdesk_forkdesk__"],
    gated_with: &[],
    after_a_server: "__",
};

const BLOCK: Block = Block {
    harness: Harness::ClaudeCode,
    also: &[
        Needed::on_tools("PostToolUseFailure", "*"),
        Needed::on_tools("PreToolUse", ASK_TOOL),
        Needed::on_tools("PermissionDenied", "*"),
        // No other hook follows a call that was denied.
        Needed::on("PostToolBatch"),
        Needed::on("StopFailure"),
        Needed::on("Notification"),
        Needed::on("Elicitation"),
        Needed::on("SessionStart").with(WATCH),
    ],
    handler,
};

fn handler(setup: &Setup, _: Shell, hook: Needed) -> Result<Value> {
    let args = hook.args(Harness::ClaudeCode, setup);
    let mut handler = json!({"type": "command", "command": setup.program, "args": args, "timeout": hook.seconds()});
    if hook.watches() || hook.event == "PermissionDenied" {
        handler["async"] = true.into();
    } else if hook.event == "Stop" {
        // This hook waits in the background, so the terminal stays free.
        handler["asyncRewake"] = true.into();
    } else if hook.waits_for_a_human() {
        handler["statusMessage"] = WAITING.into();
    }
    if hook.is_a_gate() {
        handler["onFailure"] = "block".into();
    }
    Ok(handler)
}

pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn command(&self) -> &'static str {
        "claude"
    }

    fn home(&self) -> Result<PathBuf> {
        folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>> {
        let settings = user_file::object(&settings_path()?)?;
        // The plugin needs only a pairing. It has no gate and one profile, and gives way to hooks in the settings.
        let is_the_plugins = |setup: &Setup| setup.gate.is_none() && setup.profile == Harness::ClaudeCode.name();
        if has_the_plugin(&settings) && BLOCK.find(&settings).is_empty() && setup.is_none_or(is_the_plugins) {
            return Ok(Vec::new());
        }
        let settings = user_file::json(&settings_path()?, |settings| {
            BLOCK.merge(settings, setup)?;
            user_file::within(settings, "permissions", |permissions| merge_permission(permissions, setup.is_some()))
        })?;
        // Without `alwaysLoad` the tools sit behind a search, and the model does not know that it can ask.
        let new = json!({"type": "stdio", "alwaysLoad": true});
        Ok(vec![settings, user_file::json(&servers_path()?, |all| server::merge(all, setup, new))?])
    }

    fn inspect(&self) -> Result<Installed> {
        let mut installed = Installed::default();
        let path = settings_path()?;
        let mut settings = user_file::object(&path)?;
        if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
            installed.note_switched_off("disableAllHooks", &path);
        }
        if has_the_plugin(&settings) && BLOCK.find(&settings).is_empty() {
            installed.hooks.push(Launch::direct("forkdesk", vec!["hook".into(), Harness::ClaudeCode.name().into()]));
            return Ok(installed);
        }
        BLOCK.inspect(&mut settings, &mut installed).with_context(|| user_file::unusable(&path))?;
        let allowed = settings.get("permissions").map(|permissions| user_file::strings(&permissions["allow"]));
        if !allowed.unwrap_or_default().iter().any(|entry| entry.starts_with(PERMISSION)) {
            installed.missing.push("the permission for the desk's tools".into());
        }
        server::inspect(&user_file::object(&servers_path()?)?, &mut installed);
        Ok(installed)
    }

    fn traits(&self) -> Traits {
        Traits { takes_edits: true, reason_field: Some("description"), writes_late: true, ..Traits::default() }
    }

    fn read(&self, event: &mut Value) {
        NAMES.read(event);
    }

    /// A session that a program runs, as `claude -p` does, ends with its turn.
    fn bell(&self, _: &Event, _: Option<&Process>) -> Option<Bell> {
        let is_run_by_a_program = std::env::var("CLAUDE_CODE_ENTRYPOINT").ok()?.starts_with("sdk");
        Bell::inbox("CLAUDE_CODE", json!({})).filter(|_| !is_run_by_a_program)
    }
}

fn settings_path() -> Result<PathBuf> {
    Ok(ClaudeCode.home()?.join("settings.json"))
}

fn servers_path() -> Result<PathBuf> {
    Ok(folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"))
}

fn has_the_plugin(settings: &Object) -> bool {
    let mut plugins = settings.get("enabledPlugins").and_then(Value::as_object).into_iter().flatten();
    plugins.any(|(name, is_enabled)| name.starts_with("forkdesk@") && *is_enabled == true)
}

/// If so, the plugin's hooks must do nothing, or every request would reach the desk twice.
pub fn has_hooks_in_its_settings() -> bool {
    settings_path().and_then(|path| user_file::object(&path)).is_ok_and(|settings| !BLOCK.find(&settings).is_empty())
}

fn merge_permission(permissions: &mut Object, is_wanted: bool) -> Result<()> {
    let allowed = permissions.get("allow").cloned().unwrap_or(json!([]));
    let mut allowed = allowed.as_array().cloned().context("`permissions.allow` is not a list")?;
    match (allowed.contains(&PERMISSION.into()), is_wanted) {
        (false, true) => allowed.push(PERMISSION.into()),
        (true, false) => allowed.retain(|entry| entry != PERMISSION),
        _ => return Ok(()),
    }
    user_file::set(permissions, "allow", allowed.into());
    Ok(())
}
