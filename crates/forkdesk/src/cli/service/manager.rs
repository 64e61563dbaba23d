//! What each system's manager must supply.

use crate::prelude::*;
use std::process::Command;

pub const NAME: &str = "forkdesk";

pub trait Manager {
    fn file(&self) -> PathBuf;
    /// The text of a file that runs `command`.
    fn text(&self, command: &[String]) -> String;
    /// The commands that start the service once its file is written.
    fn start(&self) -> Vec<Vec<String>>;
    /// Returns once the desk has gone. A service that was not running is no failure.
    fn stop(&self) -> Result<()>;
    fn log(&self) -> String;
}

pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).into()).collect()
}

/// Returns what the command printed.
pub fn run(command: &[String]) -> Result<String> {
    let line = command.join(" ");
    let output =
        Command::new(&command[0]).args(&command[1..]).output().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
