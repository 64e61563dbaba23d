//! Checks one profile: its file, its desk and its token.

use super::Report;
use anyhow::Result;
use forkdesk_api::Nothing;
use forkdesk_api::address::{DEFAULT_URL, is_loopback, origin_of};
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_client::saved::{self, Connection};
use forkdesk_client::{Client, Failure, Target};
use forkdesk_rules::Code;
use forkdesk_rules::identity::Capability;
use std::time::Duration;

/// Well inside the ten minutes after which the desk refuses a signature.
const SKEW_SECONDS: i64 = 120;

/// `connect` is the command that pairs this profile.
pub async fn check(target: &Target, connect: &str, report: &mut Report<'_>) -> Result<()> {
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

    let url = origin_of(target.url.as_deref().or(saved.as_ref().map(|it| it.url.as_str())).unwrap_or(DEFAULT_URL))?;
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
    let is_another = |it: &Connection| it.desk != about.desk || (it.root.is_some() && it.root != about.root);
    if saved.as_ref().is_some_and(|saved| saved.url == url && is_another(saved)) {
        let mend = format!("Start the first one with its own --data folder. Or, to use this one: {start_over}");
        report.problem("same_desk", format!("The desk at {url} is not the one that this profile paired with."), mend);
        return Ok(());
    }
    if about.root.is_none() {
        let mend = "Open the link that `forkdesk serve` prints when it starts.";
        report.problem("claimed", format!("No human has claimed the desk at {url}."), mend);
        return Ok(());
    }
    check_token(target, &url, connect, report).await;
    Ok(())
}

async fn check_token(target: &Target, url: &str, connect: &str, report: &mut Report<'_>) {
    let Ok(client) = Client::connected(target) else {
        return report.problem("token", format!("There is no token for {url}."), format!("Run `{connect}`."));
    };
    let from_environment = std::env::var("FORKDESK_TOKEN").is_ok_and(|token| !token.trim().is_empty());
    match client.call_patiently(WHOAMI, &Nothing {}).await {
        Ok(me) => {
            let name = &me.identity.name;
            let by = if from_environment { ", by FORKDESK_TOKEN" } else { "" };
            if me.identity.can(Capability::Ask) {
                report.fine("token", format!("Connected to {url} as {name}{by}."));
            } else {
                report.problem("token", format!("{name} may not raise forks."), format!("Let it ask, at {url}/agents"));
            }
        }
        Err(failure) if failure.is(Code::Unauthenticated) && from_environment => {
            report.problem("token", "The desk refuses FORKDESK_TOKEN.", "Unset it, or set it to a working token.");
        }
        Err(failure) if failure.is(Code::Unauthenticated) => {
            report.problem(
                "token",
                "Its token was revoked or replaced, or never allowed.",
                format!("Run `{connect}`."),
            );
        }
        Err(failure) => report.problem("token", failure.to_string(), "Read the desk's log, and run `forkdesk verify`."),
    }
}

/// This machine's clock less the desk's, in seconds.
async fn skew(url: &str) -> Option<i64> {
    let mut http = reqwest::Client::builder().timeout(Duration::from_secs(5));
    if reqwest::Url::parse(url).ok()?.host_str().is_some_and(is_loopback) {
        http = http.no_proxy();
    }
    let response = http.build().ok()?.get(format!("{url}/healthz")).send().await.ok()?;
    let theirs = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(response.headers().get("date")?.as_bytes());
    Some(jiff::Timestamp::now().as_second() - theirs.ok()?.as_second())
}
