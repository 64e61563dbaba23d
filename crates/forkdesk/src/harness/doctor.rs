//! `doctor`: what is wrong with this machine's set-up, and how to fix it. It changes nothing.

use super::Harness;
use super::install::{self, Installed};
use crate::prelude::*;
use forkdesk_api::Nothing;
use forkdesk_api::address::{DEFAULT_URL, http_client, origin_of};
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_client::saved::{self, Connection};
use forkdesk_rules::identity::Capability;

/// This is well inside the ten minutes after which the desk refuses a signature.
const SKEW_SECONDS: i64 = 120;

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
    for harness in [Harness::ClaudeCode, Harness::Codex] {
        report.subject = harness.title().into();
        for profile in check_settings(harness, profiles.contains(harness.name()), &mut report) {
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
fn check_settings(harness: Harness, is_paired: bool, report: &mut Report) -> BTreeSet<String> {
    let own = || BTreeSet::from_iter(is_paired.then(|| harness.name().to_owned()));
    let Installed { commands, missing, obstacles, .. } = match install::inspect(harness) {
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
    let again =
        format!("Run `{}`.", connect_command(Some(harness), profiles.first().map_or(harness.name(), String::as_str)));

    let before = report.findings.len();
    if !missing.is_empty() {
        report.problem("hooks", format!("Its settings lack {}.", missing.join(", ")), &again);
    }
    let programs = BTreeSet::from_iter(commands.iter().map(|words| &words[0]));
    for program in programs.into_iter().filter(|program| !runs(program)) {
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
            let mend = "Start it with `forkdesk serve`. `forkdesk service install` keeps it running from login.";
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
        let mend = "Open the link that `forkdesk serve` prints when it starts.";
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
