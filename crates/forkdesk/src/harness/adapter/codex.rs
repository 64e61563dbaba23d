//! Codex keeps hooks in `hooks.json`, and MCP servers and its trust in hooks in `config.toml`.

use super::{Adapter, Traits};
use crate::harness::hook::bell::Bell;
use crate::harness::hook::event::{Event, Heading, Name};
use crate::harness::hook::process::Process;
use crate::harness::hook::reply::Reply;
use crate::harness::install::hooks::{Block, Found, Needed, WAITING};
use crate::harness::install::{Installed, Setup, folder, server};
use crate::harness::{Harness, SERVER};
use crate::prelude::*;
use crate::shell::Shell;
use crate::user_file::{self, Edit};
use std::io::{BufRead, BufReader};
use toml_edit::{Array, DocumentMut, Item, Table, value};

const HOW_TO_TRUST: &str = "Start Codex, open /hooks and trust forkdesk's hooks: it skips them until you do.";

/// Codex hands a server almost none of its environment, and the server must find the same token as the hooks.
const PASSED_ON: [&str; 3] = ["XDG_CONFIG_HOME", "FORKDESK_URL", "FORKDESK_TOKEN"];

const BLOCK: Block = Block { harness: Harness::Codex, also: &[Needed::on("Interrupt")], handler };

fn handler(setup: &Setup, shell: Shell, hook: Needed) -> Result<Value> {
    let line = shell.line(&setup.program, &hook.args(Harness::Codex, setup))?;
    let mut handler = json!({"type": "command", "command": line, "timeout": hook.seconds()});
    if hook.watches() {
        handler["async"] = true.into();
    } else if hook.waits_for_a_human() {
        handler["statusMessage"] = WAITING.into();
    }
    if hook.is_a_gate() {
        handler["onFailure"] = "block".into();
    }
    Ok(handler)
}

pub struct Codex;

impl Adapter for Codex {
    fn command(&self) -> &'static str {
        "codex"
    }

    fn home(&self) -> Result<PathBuf> {
        folder("CODEX_HOME", ".codex")
    }

    fn edits(&self, setup: Option<&Setup>) -> Result<Vec<Option<Edit>>> {
        let home = self.home()?;
        let path = home.join("hooks.json");
        let mut hooks = user_file::json(&path, |settings| BLOCK.merge(settings, setup))?;
        if setup.is_some() {
            // Codex reads no hook from a file that starts with a byte order mark.
            hooks = user_file::without_bom(&path, hooks)?;
        }
        Ok(vec![hooks, user_file::toml(&home.join("config.toml"), |config| merge_server(config, setup))?])
    }

    fn inspect(&self) -> Result<Installed> {
        let home = self.home()?;
        let mut installed = Installed::default();
        let path = home.join("hooks.json");
        let found = BLOCK.inspect(&mut user_file::object(&path)?, &mut installed);
        let found = found.with_context(|| user_file::unusable(&path))?;
        if user_file::without_bom(&path, None)?.is_some() {
            let problem = "hooks.json starts with a byte order mark, so Codex reads no hook from it.";
            installed.obstacles.push((problem.into(), "Save it as UTF-8 without one.".into()));
        }
        let path = home.join("config.toml");
        user_file::toml(&path, |config| {
            let program = entry(config).and_then(|server| server.get("command")?.as_str());
            server::note(program, entry(config).map(args).unwrap_or_default(), &mut installed);
            if config.get("features").and_then(|features| features.get("hooks")?.as_bool()) == Some(false) {
                installed.note_switched_off("hooks = false", &path);
            }
            let untrusted = found.iter().filter(|hook| !is_trusted(config, &home, hook));
            let untrusted = Vec::from_iter(untrusted.map(|hook| hook.event.as_str()));
            if !untrusted.is_empty() {
                let problem = format!("These hooks are not trusted, or are switched off: {}.", untrusted.join(", "));
                installed.obstacles.push((problem, HOW_TO_TRUST.into()));
            }
            Ok(())
        })?;
        Ok(installed)
    }

    fn last_step(&self) -> &'static str {
        HOW_TO_TRUST
    }

    fn headless(&self) -> Option<&'static [&'static str]> {
        None
    }

    fn traits(&self) -> Traits {
        Traits { reason_field: Some("justification"), is_deaf_when_interrupted: true, ..Traits::default() }
    }

    fn write(&self, reply: Reply, event: &Heading) -> Value {
        match (reply, event.name) {
            // Codex takes a bare allow from this hook as a failure, and a changed input from the other.
            (Reply::Allow { .. }, Name::PreToolUse) => json!({}),
            (Reply::Allow { .. }, _) => event.specific(json!({"decision": {"behavior": "allow"}})),
            // It finds the session of an `ask` by itself.
            (Reply::Rewrite(_), _) => json!({}),
            (reply, _) => reply.without_ending_the_turn(event).in_the_shared_form(event),
        }
    }

    /// `codex exec` ends with its turn.
    fn bell(&self, event: &Event, process: Option<&Process>) -> Option<Bell> {
        let transcript = std::fs::File::open(event.transcript_path.as_ref()?).ok()?;
        let first: Value = serde_json::from_str(&BufReader::new(transcript).lines().next()?.ok()?).ok()?;
        let running = process.and_then(|process| process.program.clone());
        let is_codex = |path: &PathBuf| path.file_stem().is_some_and(|name| name == "codex");
        let program = running.filter(is_codex).unwrap_or("codex".into());
        (first["payload"]["originator"] == "codex-tui").then_some(Bell::Queue { program })
    }
}

fn entry(config: &DocumentMut) -> Option<&Item> {
    config.get("mcp_servers")?.get(SERVER)
}

fn args(server: &Item) -> Vec<String> {
    let args = server.get("args").and_then(Item::as_array).into_iter().flatten();
    args.filter_map(|arg| arg.as_str().map(str::to_owned)).collect()
}

fn merge_server(config: &mut DocumentMut, setup: Option<&Setup>) -> Result<()> {
    let existing = entry(config).map(args);
    if setup.is_none() && !existing.as_deref().is_some_and(server::is_ours) {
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
    let args = server::args(existing.clone(), &setup.profile)?;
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

/// Codex files its trust under names such as `/home/ada/.codex/hooks.json:permission_request:0:0`.
fn is_trusted(config: &DocumentMut, home: &Path, Found { event, group, handler, .. }: &Found) -> bool {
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
