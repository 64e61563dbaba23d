//! Claude Code keeps hooks and permissions in `settings.json`, and a user's MCP servers in `.claude.json`.

use super::file::{self, Edit, Object};
use super::{Installed, Setup, folder, hooks, is_our_server, server_args};
use crate::harness::{Harness, SERVER};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Without it, asking a question would first raise an approval.
const ALLOW_RULE: &str = "mcp__forkdesk";

fn settings_path() -> Result<PathBuf> {
    Ok(folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"))
}

fn servers_path() -> Result<PathBuf> {
    Ok(folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"))
}

pub fn edits(setup: Option<&Setup>) -> Result<[Option<Edit>; 2]> {
    let settings = file::json(&settings_path()?, |settings| {
        hooks::merge(Harness::ClaudeCode, settings, setup)?;
        file::within(settings, "permissions", |permissions| merge_rule(permissions, setup.is_some()))
    })?;
    let servers = file::json(&servers_path()?, |all| file::within(all, "mcpServers", |it| merge_server(it, setup)))?;
    Ok([settings, servers])
}

fn merge_rule(permissions: &mut Object, is_wanted: bool) -> Result<()> {
    let rules = permissions.get("allow").cloned().unwrap_or(json!([]));
    let mut rules = rules.as_array().cloned().context("`permissions.allow` is not a list")?;
    match (rules.contains(&ALLOW_RULE.into()), is_wanted) {
        (false, true) => rules.push(ALLOW_RULE.into()),
        (true, false) => rules.retain(|rule| rule != ALLOW_RULE),
        _ => return Ok(()),
    }
    if rules.is_empty() {
        permissions.shift_remove("allow")
    } else {
        permissions.insert("allow".into(), rules.into())
    };
    Ok(())
}

fn merge_server(servers: &mut Object, setup: Option<&Setup>) -> Result<()> {
    let existing = servers.get(SERVER).map(|server| file::strings(&server["args"]));
    let Some(setup) = setup else {
        if existing.is_some_and(|args| is_our_server(&args)) {
            servers.shift_remove(SERVER);
        }
        return Ok(());
    };
    let args = server_args(existing, &setup.profile)?;
    // Without `alwaysLoad` the tools sit behind a search, and the model does not know that it can ask.
    let server = servers.entry(SERVER).or_insert(json!({"type": "stdio", "alwaysLoad": true}));
    server["command"] = setup.program.as_str().into();
    server["args"] = args.into();
    Ok(())
}

pub fn inspect() -> Result<Installed> {
    let mut installed = Installed::default();
    let path = settings_path()?;
    file::json(&path, |settings| {
        hooks::inspect(Harness::ClaudeCode, settings, &mut installed)?;
        let rules = settings.get("permissions").map(|permissions| file::strings(&permissions["allow"]));
        if !rules.unwrap_or_default().iter().any(|rule| rule.starts_with(ALLOW_RULE)) {
            installed.missing.push("the rule that allows the desk's tools".into());
        }
        if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
            let mend = format!("Remove `disableAllHooks` from {}.", path.display());
            installed.obstacles.push(("All hooks are switched off.".into(), mend));
        }
        Ok(())
    })?;
    file::json(&servers_path()?, |all| {
        let server = all.get("mcpServers").map_or(&Value::Null, |servers| &servers[SERVER]);
        match (server["command"].as_str(), file::strings(&server["args"])) {
            (Some(program), args) if is_our_server(&args) => {
                installed.commands.push([vec![program.into()], args].concat())
            }
            _ => installed.missing.push("the MCP server".into()),
        }
        Ok(())
    })?;
    Ok(installed)
}
