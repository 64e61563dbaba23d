//! `service`: has the system's own manager keep the desk running from login.

mod launchd;
mod manager;
mod startup_folder;
mod systemd;
#[cfg(test)]
#[cfg(unix)]
mod testing;

use super::serve::Serve;
use crate::prelude::*;
use crate::program;
use forkdesk_client::saved::write_private;
use manager::{Manager, run};

#[derive(Debug, clap::Subcommand)]
pub enum Service {
    /// Start the desk now and at every login, with these flags
    Install {
        #[command(flatten)]
        serve: Serve,
        /// Print what would be written and run, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Stop the desk and remove the service. Its data stays
    Uninstall,
}

/// What installing writes and runs.
#[derive(Debug, Serialize)]
pub struct Installation {
    pub file: PathBuf,
    text: String,
    start: Vec<Vec<String>>,
    /// Where the desk's output goes, the link that claims it included.
    pub log: String,
}

impl Service {
    pub fn run(self, printer: Printer) -> Result<()> {
        let Self::Install { serve, dry_run } = self else { return uninstall(printer) };
        if dry_run {
            let plan = plan(&*manager()?, &program::path()?, &serve)?;
            let commands = Vec::from_iter(plan.start.iter().map(|command| command.join(" "))).join("\n");
            let text = format!("Would write {}:\n\n{}\nand run:\n{commands}", plan.file.display(), plan.text);
            printer.result(&plan, &text);
            return Ok(());
        }
        let installed = install(&serve)?;
        let text = format!(
            "The desk starts now and at every login. Check it with `forkdesk doctor`.\n\
             If nobody has claimed it yet, its link is in its log: {}",
            installed.log
        );
        printer.result(&installed, &text);
        Ok(())
    }
}

pub fn is_installed() -> bool {
    manager().is_ok_and(|manager| manager.file().exists())
}

/// Replaces any earlier service. Returns once the manager has started the desk, which may not be listening yet.
pub fn install(serve: &Serve) -> Result<Installation> {
    let manager = manager()?;
    let plan = plan(&*manager, &program::keep()?, serve)?;
    if plan.file.exists() {
        manager.stop().context("cannot stop the service that is installed; `forkdesk service uninstall` removes it")?;
    }
    write_private(&plan.file, plan.text.as_bytes())?;
    if let Some(error) = plan.start.iter().find_map(|command| run(command).err()) {
        // Starting may have got halfway. If it did not, this fails for the reason that is about to be reported.
        let _ = manager.stop();
        std::fs::remove_file(&plan.file)?;
        return Err(anyhow::anyhow!("{error:#}, so no service is installed"));
    }
    Ok(plan)
}

fn uninstall(printer: Printer) -> Result<()> {
    if !is_installed() {
        printer.result(&json!({"removed": false}), "No service is installed.");
        return Ok(());
    }
    remove()?;
    printer.result(&json!({"removed": true}), "The service is removed. The desk's data is where it was.");
    Ok(())
}

pub fn remove() -> Result<()> {
    let manager = manager()?;
    let stopped = manager.stop();
    std::fs::remove_file(manager.file())?;
    stopped.context("the service is removed, but its desk may still be running")
}

fn plan(manager: &dyn Manager, program: &str, serve: &Serve) -> Result<Installation> {
    let command = [vec![program.to_owned()], serve.arguments()?].concat();
    ensure!(!command.iter().any(|word| word.contains(['\n', '\r'])), "a path holds a line break");
    Ok(Installation { file: manager.file(), text: manager.text(&command), start: manager.start(), log: manager.log() })
}

fn manager() -> Result<Box<dyn Manager>> {
    let (home, config) = dirs::home_dir().zip(dirs::config_dir()).context("cannot find your home folder")?;
    Ok(match std::env::consts::OS {
        "linux" => Box::new(systemd::Systemd { config }),
        "macos" => Box::new(launchd::Launchd::new(home)?),
        "windows" => Box::new(startup_folder::StartupFolder { config }),
        other => bail!("there is no service manager known for {other}; run `forkdesk serve` from your own"),
    })
}
