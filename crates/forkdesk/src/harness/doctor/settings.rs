//! Checks a harness's settings.

use super::{Report, connect_command};
use crate::harness::Harness;
use crate::harness::install::{self, Installed};
use std::collections::BTreeSet;
use std::path::Path;

/// Returns the profiles that the harness uses.
pub fn check(harness: Harness, is_paired: bool, report: &mut Report) -> BTreeSet<String> {
    let own = || BTreeSet::from_iter(is_paired.then(|| harness.name().to_owned()));
    let Installed { commands, missing, obstacles } = match install::inspect(harness) {
        Ok(installed) => installed,
        Err(error) => {
            report.problem("settings", format!("{error:#}"), "Correct that file, and run this again.");
            return own();
        }
    };
    if commands.is_empty() && !is_paired {
        report.fine("settings", format!("Not connected. `forkdesk connect {}` sets it up.", harness.name()));
        return own();
    }
    let named = commands.iter().map(|words| install::profile_in(words).unwrap_or(harness.name()).to_owned());
    let profiles = if commands.is_empty() { own() } else { named.collect() };
    let again = format!("Run `{}`.", connect_command(Some(harness), profiles.first().map_or(harness.name(), |it| it)));

    let before = report.findings.len();
    if !missing.is_empty() {
        report.problem("hooks", format!("Its settings lack {}.", missing.join(", ")), &again);
    }
    for program in BTreeSet::from_iter(commands.iter().map(|words| &words[0])).into_iter().filter(|it| !runs(it)) {
        report.problem("program", format!("Its settings run {program}, which is missing or cannot run."), &again);
    }
    for (problem, mend) in obstacles {
        report.problem("trust", problem, mend);
    }
    if report.findings.len() == before {
        report.fine("settings", "The hooks and the MCP server are in place.".into());
    }
    profiles
}

fn runs(program: &str) -> bool {
    let is_program = |path: &Path| {
        let found = path.metadata().or_else(|_| path.with_extension(std::env::consts::EXE_EXTENSION).metadata());
        #[cfg(unix)]
        let found = found.ok().filter(|file| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0).ok_or(());
        found.is_ok_and(|file| file.is_file())
    };
    let search = std::env::var_os("PATH").unwrap_or_default();
    is_program(Path::new(program)) || std::env::split_paths(&search).any(|folder| is_program(&folder.join(program)))
}
