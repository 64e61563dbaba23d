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

use super::{ASK_TOOL, HOOK_SECONDS, Harness};
use crate::prelude::*;
use event::{Event, Name};
use forkdesk_api::fork::{FORK_LIST, List, Listed};
use forkdesk_rules::fork::{Fork, Kind, Source, Status};
use reply::Reply;
use scratch::{Said, Scratch};
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};
use tokio::sync::OnceCell;

/// The most that a hook which waits for no human may hold up the terminal.
const QUICK: Duration = Duration::from_millis(1500);
/// The same for a session that has asked questions, whose answers must get through a slow link.
const SLOW: Duration = Duration::from_secs(6);
/// Time to withdraw a fork after the deadline.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub struct Hook {
    /// The agent program that sends the event on standard input
    harness: Harness,
    /// Stop waiting for a human after this long. Keep it below the hook's timeout in the program's settings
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
    client: OnceCell<Client>,
    /// The answers that the reply passes on. They count as collected only once it has been written.
    told: Mutex<Vec<Said>>,
}

impl Hook {
    pub async fn run(self, target: &Target) -> ExitCode {
        let mut input = Vec::new();
        // Input that was cut short fails to parse below.
        let _ = std::io::stdin().read_to_end(&mut input);
        let name = Name::of(&input);
        let failed = |error: anyhow::Error| Reply::Failed(format!("{error:#}"));
        let event = match Event::read(&input) {
            Ok(event) => event,
            Err(error) => return failed(error).send(self.harness, name),
        };
        let call = Arc::new(Call {
            harness: self.harness,
            target: self.harness.target(target),
            scratch: Scratch::of(&event.session_id),
            event,
            deadline: Instant::now() + Duration::from_secs(self.timeout.into()),
            client: OnceCell::new(),
            told: Mutex::default(),
        });
        // The work runs in a task of its own, so that a panic is one more error.
        let answered = tokio::spawn(Arc::clone(&call).answer()).await;
        let reply = answered.unwrap_or_else(|_| Err(anyhow::anyhow!("the hook crashed"))).unwrap_or_else(failed);
        let has_failed = matches!(reply, Reply::Failed(_));
        let code = reply.send(self.harness, name);
        if !has_failed && print::is_whole() {
            call.collect().await;
        }
        code
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work).await.context("The desk did not answer in time")?
}

impl Call {
    async fn answer(self: Arc<Self>) -> Result<Reply> {
        let longest = self.deadline.saturating_duration_since(Instant::now()) + GRACE;
        match self.event.hook_event_name {
            Name::PreToolUse | Name::PermissionRequest if self.event.is_our_tool() => self.pass_our_tool().await,
            Name::PreToolUse | Name::PermissionRequest => within(longest, permission::ask(&self)).await,
            Name::PostToolUse | Name::PostToolUseFailure => Ok(settle::after_tool(&self).await),
            Name::SessionStart | Name::UserPromptSubmit => {
                within(self.time_to_look(), deliver::what_is_new(&self)).await
            }
            Name::Stop => within(longest, deliver::when_answered(&self)).await,
            Name::SessionEnd => settle::session(&self).await,
            Name::Other => Ok(Reply::Nothing),
        }
    }

    fn time_to_look(&self) -> Duration {
        if self.scratch.has_asked_questions() { SLOW } else { QUICK }
    }

    /// Notes that the reply passes on this answer.
    fn tells(&self, told: impl Into<Said>) {
        let told = told.into();
        let mut all = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if !all.contains(&told) {
            all.push(told);
        }
    }

    /// If the desk does not hear, the session's next hook tells it, and spares the model a repeat.
    async fn collect(&self) {
        let told = std::mem::take(&mut *self.told.lock().unwrap_or_else(PoisonError::into_inner));
        for said in &told {
            self.scratch.remove_note(&said.told.id);
        }
        if !told.is_empty()
            && let Ok(client) = self.client().await
            && !client.collect(told.iter().map(|said| said.told.clone()).collect()).await
        {
            self.scratch.remember_told(&told);
        }
    }

    /// Connects at the first use, since most events need no desk.
    async fn client(&self) -> Result<&Client> {
        self.client.get_or_try_init(async || Client::connected(&self.target)).await
    }

    fn source(&self) -> Source {
        source::of(Some(&self.event.session_id), &self.event.cwd)
    }

    /// This agent's forks in this session that match `filter`. A session is only a claim, so the asker is checked too.
    async fn forks(&self, filter: List) -> Result<Listed> {
        self.forks_of_any_session(List { session: Some(self.event.session_id.clone()), ..filter }).await
    }

    async fn questions(&self, status: Status) -> Result<Vec<Fork>> {
        Ok(self.forks(List { status: Some(status), kind: Some(Kind::Question), ..List::default() }).await?.forks)
    }

    async fn forks_of_any_session(&self, filter: List) -> Result<Listed> {
        let client = self.client().await?;
        Ok(client.call(FORK_LIST, &List { asker: Some(client.name().await?), limit: Some(500), ..filter }).await?)
    }

    /// Asking needs no approval. An MCP server outlives `/clear`, so only a hook knows which session asks.
    async fn pass_our_tool(&self) -> Result<Reply> {
        let event = &self.event;
        let is_ask = event.tool_name == ASK_TOOL;
        if is_ask {
            self.scratch.note_question();
        }
        match event.tool_input.clone() {
            input if event.hook_event_name == Name::PermissionRequest => {
                Ok(Reply::Allow { input, accept_edits: false })
            }
            Value::Object(mut ask) if is_ask && self.harness == Harness::ClaudeCode => {
                ask.shift_remove("source");
                source::stamp(&mut ask, &self.source());
                // A call with the same retry key must have the same content, and the transcript moves on.
                if ["key", "background"].iter().all(|field| ask.get(*field).is_none_or(Value::is_null)) {
                    ask.insert("background".into(), digest::to_json(&transcript::read(self).await.background()));
                }
                Ok(Reply::Rewrite(ask.into()))
            }
            _ => Ok(Reply::Nothing),
        }
    }
}
