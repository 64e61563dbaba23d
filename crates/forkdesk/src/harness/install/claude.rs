//! Claude Code keeps hooks and permissions in `settings.json`, and a user's MCP servers in `.claude.json`.

use super::{Installed, Setup, folder, hooks, is_our_server, server_args};
use crate::harness::{Harness, SERVER};
use crate::prelude::*;
use crate::user_file::{self, Edit, Object};

/// Without this permission, asking a question would first raise an approval.
const PERMISSION: &str = "mcp__forkdesk";

pub fn home() -> Result<PathBuf> {
    folder("CLAUDE_CONFIG_DIR", ".claude")
}

fn settings_path() -> Result<PathBuf> {
    Ok(home()?.join("settings.json"))
}

fn servers_path() -> Result<PathBuf> {
    Ok(folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"))
}

pub fn edits(setup: Option<&Setup>) -> Result<[Option<Edit>; 2]> {
    let settings = user_file::json(&settings_path()?, |settings| {
        hooks::merge(Harness::ClaudeCode, settings, setup)?;
        user_file::within(settings, "permissions", |permissions| merge_permission(permissions, setup.is_some()))
    })?;
    let servers =
        user_file::json(&servers_path()?, |all| user_file::within(all, "mcpServers", |mcp| merge_server(mcp, setup)))?;
    Ok([settings, servers])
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

fn merge_server(servers: &mut Object, setup: Option<&Setup>) -> Result<()> {
    let existing = servers.get(SERVER).map(|server| user_file::strings(&server["args"]));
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
    user_file::json(&path, |settings| {
        hooks::inspect(Harness::ClaudeCode, settings, &mut installed)?;
        let allowed = settings.get("permissions").map(|permissions| user_file::strings(&permissions["allow"]));
        if !allowed.unwrap_or_default().iter().any(|entry| entry.starts_with(PERMISSION)) {
            installed.missing.push("the permission for the desk's tools".into());
        }
        if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
            let mend = format!("Remove `disableAllHooks` from {}.", path.display());
            installed.obstacles.push(("All hooks are switched off.".into(), mend));
        }
        Ok(())
    })?;
    user_file::json(&servers_path()?, |all| {
        let server = all.get("mcpServers").map_or(&Value::Null, |servers| &servers[SERVER]);
        installed.note_server(server["command"].as_str(), user_file::strings(&server["args"]));
        Ok(())
    })?;
    Ok(installed)
}
