//! A first question, from a real session of the user's own harness.

use super::survey::Candidate;
use crate::harness::{Harness, adapter};
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{FORK_LIST, List};
use forkdesk_rules::text::one_line;
use std::process::Stdio;

/// It has a campaign of its own, so that no real project is told of its answer.
const CAMPAIGN: &str = "practice";

/// The card shows this, so it is short. It has no quotes or line breaks, since on Windows a harness may be a batch file.
fn prompt() -> String {
    format!(
        "Use forkdesk to ask me a practice question, in the campaign {CAMPAIGN}: tea or coffee? Ask even if I have \
         answered before. Wait for my answer, and then repeat it."
    )
}

/// Returns once the session has ended, with what to tell the human.
pub async fn run(Candidate { found, target, .. }: &Candidate) -> Result<String> {
    let (adapter, title) = (adapter::of(found.harness), found.harness.title());
    let began = now();
    let empty = tempfile::Builder::new().prefix("forkdesk-practice-").tempdir()?;
    let mut session = tokio::process::Command::new(which::which(adapter.command())?);
    session.args(adapter.headless().unwrap_or_default()).arg(prompt());
    // A harness may take its folder from PWD.
    session.current_dir(&empty).env("PWD", empty.path()).stdin(Stdio::null()).kill_on_drop(true);
    let output = session.output().await.with_context(|| format!("{title} did not start"))?;

    let client = Client::connected(target)?;
    let asked = List { asker: Some(client.name().await?), since: Some(began), ..List::default() };
    let mut forks = client.call_patiently(FORK_LIST, &asked).await?.forks;
    // The same agent may have other sessions at work.
    let folder = empty.path().file_name().unwrap_or_default().to_string_lossy();
    forks.retain(|fork| {
        fork.content().source.iter().flat_map(|source| &source.directory).any(|it| it.ends_with(&*folder))
    });
    if forks.iter().any(|fork| fork.ruling.is_some()) && output.status.success() {
        return Ok(format!("{title} got your answer. That is all there is to it."));
    }
    let printed = [output.stderr, output.stdout].map(|stream| String::from_utf8_lossy(&stream).trim().to_owned());
    let last = printed.iter().filter(|text| !text.is_empty()).map(|text| text.lines().last().unwrap_or_default());
    let said = one_line(&Vec::from_iter(last).join(" "), 300);
    let what = if forks.is_empty() { "asked nothing" } else { "ended without an answer" };
    bail!("{title} {what}. Its last words: {said}")
}

pub fn what_to_type(harness: Option<Harness>) -> String {
    match harness {
        Some(harness) => format!(
            "Start `{}` in a project, and type `Ask me at the desk what to work on first`. Its questions and requests \
             come to the desk from now on.",
            adapter::of(harness).command()
        ),
        None => "No agent is connected. `forkdesk connect` pairs a script, or any MCP client.".into(),
    }
}
