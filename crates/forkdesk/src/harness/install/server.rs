//! The entry for our MCP server, which most harnesses keep under `mcpServers`.

use super::{Installed, Launch, Setup};
use crate::harness::SERVER;
use crate::prelude::*;
use crate::user_file::{self, Object};

pub fn is_ours(args: &[String]) -> bool {
    args.first().is_some_and(|first| first == "mcp")
}

/// The server's arguments. Those of an `existing` entry stay, such as `--toolsets`.
pub fn args(existing: Option<Vec<String>>, profile: &str) -> Result<Vec<String>> {
    let mut args = existing.unwrap_or_else(|| vec!["mcp".into()]);
    ensure!(is_ours(&args), "its MCP server named {SERVER} does not run `forkdesk mcp`; remove or rename that");
    match args.iter().position(|arg| arg == "--profile").and_then(|at| args.get_mut(at + 1)) {
        Some(named) => *named = profile.into(),
        None => args.extend(["--profile".into(), profile.into()]),
    }
    Ok(args)
}

/// Makes our entry that of `setup`, or takes it out. A new entry begins as `new`.
pub fn merge(settings: &mut Object, setup: Option<&Setup>, new: Value) -> Result<()> {
    user_file::within(settings, "mcpServers", |servers| {
        let existing = servers.get(SERVER).map(|server| user_file::strings(&server["args"]));
        let Some(setup) = setup else {
            if existing.is_some_and(|args| is_ours(&args)) {
                servers.shift_remove(SERVER);
            }
            return Ok(());
        };
        let args = args(existing, &setup.profile)?;
        let server = servers.entry(SERVER).or_insert(new);
        server["command"] = setup.program.as_str().into();
        server["args"] = args.into();
        Ok(())
    })
}

pub fn inspect(settings: &Object, installed: &mut Installed) {
    let server = settings.get("mcpServers").map_or(&Value::Null, |servers| &servers[SERVER]);
    note(server["command"].as_str(), user_file::strings(&server["args"]), installed);
}

pub fn note(program: Option<&str>, args: Vec<String>, installed: &mut Installed) {
    match program.filter(|_| is_ours(&args)) {
        Some(program) => installed.server = Some(Launch::direct(program, args)),
        None => installed.missing.push("the MCP server".into()),
    }
}
