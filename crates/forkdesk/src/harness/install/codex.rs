//! Codex keeps hooks in `hooks.json`, and MCP servers and its trust in hooks in `config.toml`.

use super::{Installed, Position, Setup, folder, hooks, is_our_server, server_args};
use crate::harness::{Harness, SERVER};
use crate::prelude::*;
use crate::user_file::{self, Edit};
use toml_edit::{Array, DocumentMut, Item, Table, value};

pub const HOW_TO_TRUST: &str = "Start Codex, open /hooks and trust forkdesk's hooks: it skips them until you do.";

/// Codex hands a server almost none of its environment, and the server must find the same token as the hooks.
const PASSED_ON: [&str; 3] = ["XDG_CONFIG_HOME", "FORKDESK_URL", "FORKDESK_TOKEN"];

pub fn edits(setup: Option<&Setup>) -> Result<[Option<Edit>; 2]> {
    let home = folder("CODEX_HOME", ".codex")?;
    let path = home.join("hooks.json");
    let mut hooks = user_file::json(&path, |settings| hooks::merge(Harness::Codex, settings, setup))?;
    if setup.is_some() {
        // Codex reads no hook from a file that starts with a byte order mark.
        hooks = user_file::without_bom(&path, hooks)?;
    }
    Ok([hooks, user_file::toml(&home.join("config.toml"), |config| merge_server(config, setup))?])
}

fn server(config: &DocumentMut) -> Option<&Item> {
    config.get("mcp_servers")?.get(SERVER)
}

fn args(server: &Item) -> Vec<String> {
    let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
    args.filter_map(|arg| arg.as_str().map(str::to_owned)).collect()
}

fn merge_server(config: &mut DocumentMut, setup: Option<&Setup>) -> Result<()> {
    let existing = server(config).map(args);
    if setup.is_none() && !existing.as_deref().is_some_and(is_our_server) {
        return Ok(());
    }
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = config.entry("mcp_servers").or_insert(unwritten.into());
    let empty = if servers.is_inline_table() { value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let servers = servers.as_table_like_mut().context("`mcp_servers` is not a table")?;
    let Some(setup) = setup else {
        servers.remove(SERVER);
        return Ok(());
    };
    let args = server_args(existing.clone(), &setup.profile)?;
    let server = servers.entry(SERVER).or_insert(empty);
    if server.get("command").and_then(Item::as_str) != Some(&setup.program) {
        server["command"] = value(&setup.program);
    }
    if existing.as_ref() != Some(&args) {
        server["args"] = value(Array::from_iter(args));
    }
    server["env_vars"].or_insert(value(Array::from_iter(PASSED_ON)));
    // Without this setting, asking a question could first raise an approval.
    server["default_tools_approval_mode"].or_insert(value("approve"));
    Ok(())
}

pub fn inspect() -> Result<Installed> {
    let home = folder("CODEX_HOME", ".codex")?;
    let mut installed = Installed::default();
    user_file::json(&home.join("hooks.json"), |settings| hooks::inspect(Harness::Codex, settings, &mut installed))?;
    if user_file::without_bom(&home.join("hooks.json"), None)?.is_some() {
        let problem = "hooks.json starts with a byte order mark, so Codex reads no hook from it.";
        installed.obstacles.push((problem.into(), "Save it as UTF-8 without one.".into()));
    }
    let path = home.join("config.toml");
    user_file::toml(&path, |config| {
        let program = server(config).and_then(|server| server.get("command")?.as_str());
        installed.note_server(program, server(config).map(args).unwrap_or_default());
        if config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false) {
            let mend = format!("Remove `hooks = false` from `[features]` in {}.", path.display());
            installed.obstacles.push(("All hooks are switched off.".into(), mend));
        }
        let untrusted = installed.hooks.iter().filter(|hook| !is_trusted(config, &home, hook));
        let untrusted = Vec::from_iter(untrusted.map(|hook| hook.event.as_str()));
        if !untrusted.is_empty() {
            let problem = format!("These hooks are not trusted, or are switched off: {}.", untrusted.join(", "));
            installed.obstacles.push((problem, HOW_TO_TRUST.into()));
        }
        Ok(())
    })?;
    Ok(installed)
}

/// Codex files its trust under names such as `/home/ada/.codex/hooks.json:permission_request:0:0`.
fn is_trusted(config: &DocumentMut, home: &Path, Position { event, group, handler }: &Position) -> bool {
    let bare = |text: &str| text.replace(['_', '\\', '/'], "").to_lowercase();
    let names = [home.canonicalize().unwrap_or_default(), home.into()]
        .map(|folder| bare(&format!("{}hooks.json:{event}:{group}:{handler}", folder.display())));
    let states = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table_like());
    states.into_iter().flat_map(|states| states.iter()).any(|(name, state)| {
        names.contains(&bare(name))
            && state.get("trusted_hash").is_some()
            && state.get("enabled").and_then(Item::as_bool) != Some(false)
    })
}
