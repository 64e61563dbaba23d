//! `connect` and `disconnect`.

use super::install::Setup;
use super::pair::ensure_paired;
use super::{Harness, SERVER, adapter, named, target_of};
use crate::prelude::*;
use crate::program;
use crate::shell::Shell;
use crate::user_file::Edit;
use forkdesk_client::saved::{self, Connection};

#[derive(Debug, clap::Args)]
pub struct Connect {
    /// The agent program to set up. Leave it out for a script or any other MCP client
    #[arg(value_parser = named())]
    harness: Option<Harness>,
    /// The agent's name at the desk [default: the harness's, or agent, with a number if that is taken]
    #[arg(long)]
    name: Option<String>,
    /// Show what would change in the program's settings, and change nothing
    #[arg(long, requires = "harness")]
    dry_run: bool,
    /// Also ask the desk about every call of these tools, such as 'Bash|Write', and block them while it is down
    #[arg(long, value_name = "MATCHER", value_parser = gate, requires = "harness")]
    gate: Option<String>,
    /// The shell in which Codex or Qwen Code runs hooks [default: powershell on Windows, and else sh]
    #[arg(long, requires = "harness")]
    shell: Option<Shell>,
}

#[derive(Debug, clap::Args)]
pub struct Disconnect {
    /// The agent program to disconnect
    #[arg(value_parser = named())]
    harness: Harness,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// A harness ignores a pattern that it cannot read, and the gate would then stand open.
fn gate(matcher: &str) -> Result<String> {
    let pattern = Vec::from_iter(matcher.split('|').map(|name| if name == "*" { ".*" } else { name })).join("|");
    fancy_regex::Regex::new(&pattern).map_err(|error| anyhow::anyhow!("it is not a regular expression: {error}"))?;
    Ok(matcher.into())
}

impl Connect {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let Some(harness) = self.harness else { return self.any_client(target, printer).await };
        let target = target_of(harness, target);
        let path = saved::path(&target.profile)?;
        let setup =
            Setup { program: program::path()?, profile: target.profile.clone(), gate: self.gate, shell: self.shell };
        // Settings that cannot be merged are refused before a human is asked anything.
        let edits = adapter::edits(harness, Some(&setup))?;
        if self.dry_run {
            preview(&edits, printer);
            return Ok(());
        }
        let Connection { url, name, .. } = ensure_paired(&target, self.name.as_deref(), harness.name()).await?;
        let edits = install(harness, &setup)?;
        let mut lines = vec![format!("Connected {} to {url} as {name}.", harness.title())];
        lines.extend(edits.iter().map(Edit::done));
        let next = if edits.is_empty() { "Its settings were already right." } else { adapter::of(harness).last_step() };
        lines.push(next.into());
        lines.push(format!("To let it do everyday work without asking, see {url}/rules/everyday"));
        printer.result(&json!({"url": url, "name": name, "saved": path, "changed": paths(&edits)}), &lines.join("\n"));
        Ok(())
    }

    async fn any_client(self, target: &Target, printer: Printer) -> Result<()> {
        let Connection { url, name, .. } = ensure_paired(target, self.name.as_deref(), "agent").await?;
        let path = saved::path(&target.profile)?;
        let mcp = json!({"mcpServers": {SERVER: {"command": program::keep()?, "args": ["mcp", "--profile", target.profile]}}});
        let is_usual = target.profile == saved::DEFAULT_PROFILE;
        let profile = if is_usual { String::new() } else { format!(" --profile {}", target.profile) };
        let guidance = forkdesk_server::transport::mcp::GUIDANCE;
        let text = format!(
            "Connected to {url} as {name}. The token is in {}.\n\n\
             Try:  forkdesk ask \"Ship it?\" -o yes -o no --wait{profile}\n\n\
             For an MCP client, add this to its configuration:\n\n{}\n\n\
             Over HTTP, use {url}/mcp with the header `Authorization: Bearer TOKEN`.\n\
             If the client ignores a server's instructions, put these in the agent's own:\n\n{}",
            path.display(),
            json_text(&mcp),
            guidance.trim_end()
        );
        printer.result(&json!({"url": url, "name": name, "saved": path, "mcp": mcp, "guidance": guidance}), &text);
        Ok(())
    }
}

impl Disconnect {
    pub fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let Self { harness, dry_run } = self;
        let edits = adapter::edits(harness, None)?;
        if dry_run {
            preview(&edits, printer);
            return Ok(());
        }
        apply(&edits)?;
        let mut lines = Vec::from_iter(edits.iter().map(Edit::done));
        // A profile with another name may serve other programs too.
        let token = saved::path(harness.name())?;
        let forgets = target_of(harness, target).profile == harness.name() && token.exists();
        if forgets {
            let connection = saved::load(harness.name());
            std::fs::remove_file(&token).with_context(|| format!("cannot delete {}", token.display()))?;
            lines.push(format!("Deleted {}", token.display()));
            if let Ok(Some(Connection { name, url, .. })) = connection {
                lines.push(format!("To retire {name}, revoke it at {url}/agents"));
            }
        }
        if lines.is_empty() {
            lines.push(format!("{} was not connected.", harness.title()));
        }
        printer.result(&json!({"changed": paths(&edits), "deleted": forgets.then_some(token)}), &lines.join("\n"));
        Ok(())
    }
}

/// Changes a harness's settings as they are now. Pairing can take minutes, and a running harness rewrites its files.
pub fn install(harness: Harness, setup: &Setup) -> Result<Vec<Edit>> {
    program::keep()?;
    let edits = adapter::edits(harness, Some(setup))?;
    apply(&edits).map(|()| edits)
}

fn paths(edits: &[Edit]) -> Value {
    edits.iter().map(|edit| edit.path.to_string_lossy()).collect()
}

fn apply(edits: &[Edit]) -> Result<()> {
    let applied = edits.iter().try_for_each(Edit::apply);
    applied.map_err(|error| anyhow::anyhow!("{error:#}; --dry-run shows the change to make"))
}

fn preview(edits: &[Edit], printer: Printer) {
    let diff: String = edits.iter().map(Edit::diff).collect();
    let text = if diff.is_empty() { "Nothing would change.".into() } else { format!("{diff}Nothing was written.") };
    printer.result(&json!({"would_change": paths(edits), "diff": diff}), &text);
}
