//! `hook`: answers one event from a harness. Whatever goes wrong, it gives the reply that allows nothing.

mod deliver;
mod event;
mod permission;
mod question;
mod reply;
mod scratch;
mod settle;
mod tell;
mod transcript;

use super::{ASK_TOOL, HOOK_SECONDS, Harness, source};
use crate::client::{Client, Target};
use crate::ops::fork::Listed;
use anyhow::{Context, Result, anyhow};
use event::{Event, Name};
use forkdesk_rules::digest;
use forkdesk_rules::fork::{Fork, Source};
use reply::Reply;
use scratch::Scratch;
use serde_json::{Value, json};
use std::io::Read;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use tokio::sync::OnceCell;

/// The most that a hook which waits for no human may hold up the terminal.
const QUICK: Duration = Duration::from_millis(1500);
/// Time to withdraw a fork after the deadline.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub struct Hook {
    harness: Harness,
    /// Stop waiting for a human after this long. Keep it below the hook's timeout in the harness
    #[arg(long, value_name = "SECONDS", default_value_t = HOOK_SECONDS - 60)]
    timeout: u32,
}

/// One event, and what is needed to answer it.
struct Call {
    harness: Harness,
    target: Target,
    event: Event,
    scratch: Scratch,
    deadline: Instant,
    desk: OnceCell<(Client, String)>,
}

impl Hook {
    pub async fn run(self, target: &Target) -> ExitCode {
        let mut input = Vec::new();
        // Input that was cut short fails to parse below.
        let _ = std::io::stdin().read_to_end(&mut input);
        let (harness, name) = (self.harness, Name::of(&input));
        // In a task of its own, so that a panic is one more error.
        let reply = tokio::spawn(self.answer(harness.target(target), input)).await;
        let reply = reply.unwrap_or_else(|_| Err(anyhow!("the hook crashed")));
        reply.unwrap_or_else(|error| Reply::Failed(format!("{error:#}"))).send(harness, name)
    }

    async fn answer(self, target: Target, input: Vec<u8>) -> Result<Reply> {
        let event = Event::read(&input)?;
        let patience = Duration::from_secs(self.timeout.into());
        let (scratch, deadline) = (Scratch::of(&event.session_id), Instant::now() + patience);
        let call = Call { harness: self.harness, target, event, scratch, deadline, desk: OnceCell::new() };
        match call.event.hook_event_name {
            Name::PreToolUse | Name::PermissionRequest if call.event.is_our_tool() => call.pass_our_tool().await,
            Name::PreToolUse | Name::PermissionRequest => within(patience + GRACE, permission::ask(&call)).await,
            Name::PostToolUse | Name::PostToolUseFailure => Ok(settle::after_tool(&call).await),
            Name::SessionStart | Name::UserPromptSubmit => within(QUICK, deliver::what_is_new(&call)).await,
            Name::Stop => within(patience + GRACE, deliver::when_answered(&call)).await,
            Name::SessionEnd => settle::session(&call).await,
            Name::Other => Ok(Reply::Nothing),
        }
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work).await.context("The desk did not answer in time")?
}

impl Call {
    fn client(&self) -> Result<Client> {
        Client::connected(&self.target)
    }

    fn source(&self) -> Source {
        source::of(Some(&self.event.session_id), &self.event.cwd)
    }

    /// This agent's forks in this session that match `filter`. A session is only a claim, so the asker is checked too.
    async fn forks(&self, filter: Value) -> Result<Vec<Fork>> {
        let (client, asker) = self
            .desk
            .get_or_try_init(async || {
                let client = self.client()?;
                let me: Value = client.call("whoami", json!({})).await?;
                anyhow::Ok((client, me["identity"]["name"].as_str().context("the desk gave no name")?.to_owned()))
            })
            .await?;
        let mut list = json!({"asker": asker, "session": self.event.session_id, "limit": 500});
        for (field, value) in filter.as_object().into_iter().flatten() {
            list[field] = value.clone();
        }
        Ok(client.call::<Listed>("fork.list", list).await?.forks)
    }

    /// Asking needs no approval. An MCP server outlives `/clear`, so only a hook knows which session asks.
    async fn pass_our_tool(&self) -> Result<Reply> {
        let event = &self.event;
        let is_ask = event.tool_name == ASK_TOOL;
        if is_ask {
            self.scratch.note_question();
        }
        match event.tool_input.clone() {
            input if event.hook_event_name == Name::PermissionRequest => Ok(Reply::allow(input)),
            Value::Object(mut ask) if is_ask && self.harness == Harness::ClaudeCode => {
                ask.shift_remove("source");
                source::stamp(&mut ask, &self.source());
                // A retry under the same key must have the same content, and the transcript moves on.
                if ["key", "background"].iter().all(|field| ask.get(*field).is_none_or(Value::is_null)) {
                    ask.insert("background".into(), digest::to_json(&transcript::read(self).await.background()));
                }
                Ok(Reply::Rewrite(ask.into()))
            }
            _ => Ok(Reply::Nothing),
        }
    }
}
