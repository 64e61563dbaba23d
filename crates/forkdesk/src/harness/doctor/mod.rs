//! `doctor`: what is wrong with this machine's set-up, and how to mend it. It changes nothing.

mod connection;
mod settings;

use super::Harness;
use crate::print::Printer;
use anyhow::Result;
use forkdesk_client::{Target, saved};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeSet;
use std::process::ExitCode;

#[derive(Debug, Serialize)]
struct Finding {
    subject: String,
    /// A stable name, for programs.
    check: &'static str,
    ok: bool,
    message: String,
    mend: Option<String>,
}

/// The findings about one profile or harness.
struct Report<'a> {
    subject: String,
    findings: &'a mut Vec<Finding>,
}

impl Report<'_> {
    fn fine(&mut self, check: &'static str, message: String) {
        self.findings.push(Finding { subject: self.subject.clone(), check, ok: true, message, mend: None });
    }

    fn problem(&mut self, check: &'static str, message: impl Into<String>, mend: impl Into<String>) {
        let (subject, message, mend) = (self.subject.clone(), message.into(), Some(mend.into()));
        self.findings.push(Finding { subject, check, ok: false, message, mend });
    }
}

pub async fn run(target: &Target, printer: Printer) -> Result<ExitCode> {
    let mut findings = Vec::new();
    let mut profiles = saved_profiles()?;
    let mut users = Vec::new();
    for harness in Harness::ALL {
        let mut report = Report { subject: harness.title().into(), findings: &mut findings };
        for profile in settings::check(harness, profiles.contains(harness.name()), &mut report) {
            users.push((profile.clone(), harness));
            profiles.insert(profile);
        }
    }
    if profiles.is_empty() || target.profile != saved::DEFAULT_PROFILE {
        profiles = [target.profile.clone()].into();
    }
    for profile in profiles {
        let harness = users.iter().find(|(used, _)| *used == profile).map(|(_, harness)| *harness);
        let connect = connect_command(harness, &profile);
        let mut report = Report { subject: format!("Profile {profile}"), findings: &mut findings };
        connection::check(&Target { profile, ..target.clone() }, &connect, &mut report).await?;
    }

    let line = |Finding { subject, message, mend, .. }: &Finding| match mend {
        Some(mend) => format!("PROBLEM  {subject}: {message}\n         {mend}"),
        None => format!("ok       {subject}: {message}"),
    };
    let ok = findings.iter().all(|finding| finding.ok);
    printer.result(&json!({"ok": ok, "findings": findings}), &findings.iter().map(line).collect::<Vec<_>>().join("\n"));
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn saved_profiles() -> Result<BTreeSet<String>> {
    let files = std::fs::read_dir(saved::path(saved::DEFAULT_PROFILE)?.with_file_name("")).into_iter().flatten();
    let names = files.filter_map(|file| Some(file.ok()?.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
    Ok(names.filter(|name| saved::path(name).is_ok()).collect())
}

fn connect_command(harness: Option<Harness>, profile: &str) -> String {
    let mut words = vec!["forkdesk", "connect"];
    words.extend(harness.map(Harness::name));
    if profile != harness.map_or(saved::DEFAULT_PROFILE, Harness::name) {
        words.extend(["--profile", profile]);
    }
    words.join(" ")
}
