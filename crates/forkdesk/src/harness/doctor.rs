//! `doctor`: what is wrong with this machine's set-up, and how to fix it. It changes nothing.

use super::install::Launch;
use super::{Harness, adapter};
use crate::prelude::*;
use forkdesk_api::Nothing;
use forkdesk_api::address::{DEFAULT_URL, http_client, origin_of};
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_client::saved::{self, Connection};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::text::one_line;
use std::process::Stdio;
use tokio::io::AsyncWriteExt;

/// This is well inside the ten minutes after which the desk refuses a signature.
const SKEW_SECONDS: i64 = 120;
/// A harness gives most hooks no longer.
const LAUNCH: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize)]
struct Finding {
    subject: String,
    /// A stable name, for programs.
    check: &'static str,
    ok: bool,
    message: String,
    mend: Option<String>,
}

#[derive(Default)]
struct Report {
    /// The profile or harness that is being checked.
    subject: String,
    findings: Vec<Finding>,
}

impl Report {
    fn fine(&mut self, check: &'static str, message: String) {
        self.findings.push(Finding { subject: self.subject.clone(), check, ok: true, message, mend: None });
    }

    fn problem(&mut self, check: &'static str, message: impl Into<String>, mend: impl Into<String>) {
        let subject = self.subject.clone();
        self.findings.push(Finding { subject, check, ok: false, message: message.into(), mend: Some(mend.into()) });
    }
}

pub async fn run(target: &Target, printer: Printer) -> Result<ExitCode> {
    let mut report = Report::default();
    let mut profiles = saved_profiles()?;
    let mut users = BTreeMap::new();
    for harness in Harness::ALL {
        report.subject = harness.title().into();
        for profile in check_settings(harness, profiles.contains(harness.name()), &mut report).await {
            users.entry(profile.clone()).or_insert(harness);
            profiles.insert(profile);
        }
    }
    if profiles.is_empty() || target.profile != saved::DEFAULT_PROFILE {
        profiles = [target.profile.clone()].into();
    }
    for profile in profiles {
        let connect = connect_command(users.get(&profile).copied(), &profile);
        report.subject = format!("Profile {profile}");
        check_profile(&Target { profile, ..target.clone() }, &connect, &mut report).await?;
    }

    let line = |Finding { subject, message, mend, .. }: &Finding| match mend {
        Some(mend) => format!("PROBLEM  {subject}: {message}\n         {mend}"),
        None => format!("ok       {subject}: {message}"),
    };
    let findings = report.findings;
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

/// Returns the profiles that the harness uses.
async fn check_settings(harness: Harness, is_paired: bool, report: &mut Report) -> BTreeSet<String> {
    let own = || BTreeSet::from_iter(is_paired.then(|| harness.name().to_owned()));
    let adapter = adapter::of(harness);
    let installed = match adapter.inspect() {
        Ok(installed) => installed,
        Err(error) => {
            report.problem("settings", format!("{error:#}"), "Correct that file, and run this again.");
            return own();
        }
    };
    let named = BTreeSet::from_iter(installed.commands().map(|ours| ours.profile().unwrap_or(harness.name()).into()));
    if named.is_empty() && !is_paired {
        if adapter::is_present(adapter) {
            report.fine("settings", format!("Not connected. `forkdesk connect {}` sets it up.", harness.name()));
        }
        return own();
    }
    let profiles = if named.is_empty() { own() } else { named };
    let again =
        format!("Run `{}`.", connect_command(Some(harness), profiles.first().map_or(harness.name(), String::as_str)));

    let before = report.findings.len();
    if !installed.missing.is_empty() {
        report.problem("hooks", format!("Its settings lack {}.", installed.missing.join(", ")), &again);
    }
    let programs = BTreeSet::from_iter(installed.commands().map(|ours| &ours.words[0]));
    let missing = Vec::from_iter(programs.into_iter().filter(|program| which::which(program).is_err()));
    for program in &missing {
        let mend = if Path::new(program).is_absolute() { &again } else { "Put it on the PATH." };
        report.problem("program", format!("It runs {program}, which is missing or cannot run."), mend);
    }
    let hooks = installed.hooks.iter().filter(|hook| !missing.contains(&&hook.words[0]));
    // Most differ only in their event.
    for hook in BTreeMap::from_iter(hooks.map(|hook| (hook.as_run(), hook))).into_values() {
        if let Err(error) = launch(hook).await {
            let line = hook.line.as_ref().map_or_else(|| hook.words.join(" "), |(_, line)| line.clone());
            report.problem("launch", format!("Its hook `{line}` does not work: {error:#}"), &again);
            break;
        }
    }
    for (problem, mend) in installed.obstacles {
        report.problem("trust", problem, mend);
    }
    if report.findings.len() == before {
        report.fine("settings", "Its hooks and its MCP server are in place, and the hooks start.".into());
    }
    profiles
}

/// Runs a hook as its harness would, with an event that has it do nothing but say that it ran.
async fn launch(hook: &Launch) -> Result<()> {
    // An earlier version, which does not know the event, does nothing for a subagent.
    let event = json!({"hook_event_name": "Doctor", "session_id": "doctor", "agent_id": "subagent"});
    let words = hook.as_run();
    let mut command = tokio::process::Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut running = command.spawn().with_context(|| format!("cannot start {}", words[0]))?;
    if let Some(mut input) = running.stdin.take() {
        // A hook that has failed already says why below.
        let _ = input.write_all(event.to_string().as_bytes()).await;
    }
    let output = tokio::time::timeout(LAUNCH, running.wait_with_output()).await.ok().context("it hangs")??;
    let complaint = one_line(&String::from_utf8_lossy(&output.stderr), 300);
    ensure!(output.status.success(), "it fails ({}): {complaint}", output.status);
    let said = String::from_utf8_lossy(&output.stdout);
    let reply: Value = serde_json::from_str(&said)
        .map_err(|_| anyhow::anyhow!("it prints something other than its reply: {}", one_line(&said, 300)))?;
    ensure!(reply["forkdesk"] == env!("CARGO_PKG_VERSION"), "it is another version of forkdesk");
    Ok(())
}

/// Checks one profile's file, desk and token. `connect` is the command that pairs this profile.
async fn check_profile(target: &Target, connect: &str, report: &mut Report) -> Result<()> {
    let path = saved::path(&target.profile)?;
    let start_over = format!("Delete {} and run `{connect}`.", path.display());
    let saved = match saved::load(&target.profile) {
        Ok(saved) => saved,
        Err(error) => {
            report.problem("profile", format!("It cannot be read: {}.", error.root_cause()), start_over);
            return Ok(());
        }
    };
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0) {
        let mend = format!("Run `chmod 600 {}`.", shlex::try_quote(&path.to_string_lossy())?);
        report.problem("token_file", "Other users can read or change its token.", mend);
    }

    let url = origin_of(target.url.as_deref().or(saved.as_ref().map(|saved| &*saved.url)).unwrap_or(DEFAULT_URL))?;
    let about = match Client::new(&url, None)?.about().await {
        Ok(about) => about,
        Err(Failure::Unreachable(_) | Failure::Unanswered(_)) => {
            let mend = "Start it with `forkdesk up`. `forkdesk service install` keeps it running from login.";
            report.problem("desk", format!("No desk answers at {url}."), mend);
            return Ok(());
        }
        Err(failure) => {
            report.problem("desk", failure.to_string(), "Check the URL, and what else listens on that port.");
            return Ok(());
        }
    };
    if let Some(skew) = skew(&url).await.filter(|skew| skew.abs() > SKEW_SECONDS) {
        let side = if skew > 0 { "ahead of" } else { "behind" };
        let problem = format!("This machine's clock is {} seconds {side} the desk's.", skew.abs());
        report.problem("clock", problem, "Turn on network time on both. The desk refuses a signature ten minutes off.");
    }
    let is_another = |old: &Connection| old.desk != about.desk || (old.root.is_some() && old.root != about.root);
    if saved.as_ref().is_some_and(|saved| saved.url == url && is_another(saved)) {
        let mend = format!("Start the first one with its own --data folder. Or, to use this one: {start_over}");
        report.problem("same_desk", format!("The desk at {url} is not the one that this profile paired with."), mend);
    } else if about.root.is_none() {
        let mend = "Open the link that `forkdesk up` prints.";
        report.problem("claimed", format!("No human has claimed the desk at {url}."), mend);
    } else {
        check_token(target, &url, connect, report).await;
    }
    Ok(())
}

async fn check_token(target: &Target, url: &str, connect: &str, report: &mut Report) {
    let again = format!("Run `{connect}`.");
    let Ok(client) = Client::connected(target) else {
        return report.problem("token", format!("There is no token for {url}."), again);
    };
    let from_environment = std::env::var("FORKDESK_TOKEN").is_ok_and(|token| !token.trim().is_empty());
    match client.call_patiently(WHOAMI, &Nothing {}).await {
        Ok(me) if me.identity.can(Capability::Ask) => {
            let by = if from_environment { ", by FORKDESK_TOKEN" } else { "" };
            report.fine("token", format!("Connected to {url} as {}{by}.", me.identity.name));
        }
        Ok(me) => {
            let mend = format!("Let it ask, at {url}/agents");
            report.problem("token", format!("{} may not raise forks.", me.identity.name), mend);
        }
        Err(failure) if failure.is(Code::Unauthenticated) && from_environment => {
            report.problem("token", "The desk refuses FORKDESK_TOKEN.", "Unset it, or set it to a working token.");
        }
        Err(failure) if failure.is(Code::Unauthenticated) => {
            report.problem("token", "Its token was revoked or replaced, or never allowed.", again);
        }
        Err(failure) => report.problem("token", failure.to_string(), "Read the desk's log, and run `forkdesk verify`."),
    }
}

/// This machine's clock less the desk's, in seconds.
async fn skew(url: &str) -> Option<i64> {
    let request = http_client(&url.parse().ok()?).ok()?.get(format!("{url}/healthz"));
    let response = request.timeout(Duration::from_secs(5)).send().await.ok()?;
    let theirs = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(response.headers().get("date")?.as_bytes());
    Some(jiff::Timestamp::now().as_second() - theirs.ok()?.as_second())
}
