//! A first question, from a real session of the user's own harness.

use super::survey::Candidate;
use crate::harness::{Harness, adapter};
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{FORK_LIST, List};
use forkdesk_client::approval;
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::{Fork, Status};
use forkdesk_rules::text::one_line;
use std::process::Stdio;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::Child;
use tokio::time::timeout;

/// It has a campaign of its own, so that no real project is told of its answer.
const CAMPAIGN: &str = "practice";
/// A harness that cannot reach its model tries again for many minutes, and says nothing.
const TO_ASK: Duration = Duration::from_secs(60);
/// Time for its last hook to tell the desk that the session is over.
const TO_END: Duration = Duration::from_secs(3);

/// The card shows this, so it is short. It has no quotes or line breaks, since on Windows a harness may be a batch file.
fn prompt() -> String {
    format!(
        "Use forkdesk to ask me a practice question, in the campaign {CAMPAIGN}: tea or coffee? Ask even if I have \
         answered before. Wait for my answer, and then repeat it."
    )
}

pub struct Practice {
    title: &'static str,
    client: Client,
    began: Timestamp,
    session: Child,
    folder: TempDir,
    printed: NamedTempFile,
}

impl Practice {
    pub fn start(Candidate { found, target, .. }: &Candidate) -> Result<Self> {
        let (adapter, title) = (adapter::of(found.harness), found.harness.title());
        let (client, began) = (Client::connected(target)?, now());
        let folder = tempfile::Builder::new().prefix("forkdesk-practice-").tempdir()?;
        let printed = NamedTempFile::new()?;
        let mut session = tokio::process::Command::new(which::which(adapter.command())?);
        session.args(adapter.headless().unwrap_or_default()).arg(prompt());
        // A harness may take its folder from PWD.
        session.current_dir(&folder).env("PWD", folder.path()).kill_on_drop(true);
        session.stdin(Stdio::null()).stdout(printed.as_file().try_clone()?).stderr(printed.as_file().try_clone()?);
        let session = session.spawn().with_context(|| format!("{title} did not start"))?;
        Ok(Self { title, client, began, session, folder, printed })
    }

    /// Returns once the session has ended or been given up, with what to tell the human.
    pub async fn outcome(&mut self) -> Result<String> {
        let title = self.title;
        if timeout(TO_ASK, self.session.wait()).await.is_err() && self.forks().await?.is_empty() {
            bail!("{title} asked nothing in {} seconds. Check that it can reach its model.", TO_ASK.as_secs());
        }
        let status = self.session.wait().await?;
        let forks = self.forks().await?;
        if forks.iter().any(|fork| fork.ruling.is_some()) && status.success() {
            return Ok(format!("{title} got your answer. That is all there is to it."));
        }
        let printed = String::from_utf8_lossy(&std::fs::read(&self.printed)?).into_owned();
        let what = if forks.is_empty() { "asked nothing" } else { "ended without an answer" };
        let last_lines = Vec::from_iter(printed.lines().rev().filter(|line| !line.trim().is_empty()).take(2));
        let said = Vec::from_iter(last_lines.into_iter().rev().map(|line| one_line(line, 150))).join(" ");
        bail!("{title} {what}. Its last words: {said}")
    }

    /// Leaves neither a session nor a question at the desk. Returns whether it had asked one.
    pub async fn end(mut self) -> bool {
        if let Some(id) = self.session.id() {
            crate::harness::hook::process::ask_to_end(id);
            let _ = timeout(TO_END, self.session.wait()).await;
        }
        let forks = timeout(TO_END, self.forks()).await.ok().and_then(Result::ok).unwrap_or_default();
        for fork in forks.iter().filter(|fork| fork.status == Status::Open) {
            let _ = approval::withdraw(&self.client, fork, "The practice is over.").await;
        }
        !forks.is_empty()
    }

    /// The same agent may have other sessions at work, so these are known by their folder.
    async fn forks(&self) -> Result<Vec<Fork>> {
        let asked = List { asker: Some(self.client.name().await?), since: Some(self.began), ..List::default() };
        let mut forks = self.client.call_patiently(FORK_LIST, &asked).await?.forks;
        let folder = self.folder.path().file_name().unwrap_or_default().to_string_lossy();
        forks.retain(|fork| {
            fork.content().source.iter().flat_map(|source| &source.directory).any(|it| it.ends_with(&*folder))
        });
        Ok(forks)
    }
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
