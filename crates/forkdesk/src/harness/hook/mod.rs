//! `hook`: answers one event from a harness. Whatever goes wrong, it gives the reply that allows nothing.

pub mod asking;
pub mod bell;
mod brief;
mod deliver;
mod elicitation;
pub mod event;
mod instruction;
mod mail;
mod permission;
mod precedent;
pub mod process;
mod question;
mod refusal;
pub mod reply;
mod report;
mod scratch;
mod settle;
mod step;
mod tell;
mod transcript;
mod turn;
mod unheard;
mod watch;

use super::adapter::{self, Adapter, claude};
use super::{ASK_TOOL, HOOK_SECONDS, Harness, target_of};
use crate::prelude::*;
use event::{Event, Heading, Name};
use forkdesk_api::fork::{FORK_LIST, List, Listed};
use forkdesk_api::session::Step;
use forkdesk_client::files;
use forkdesk_client::proof::Instruction;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::fork::Source;
use forkdesk_rules::session::State;
use reply::Reply;
use scratch::{Held, Lock, Mark, Said, Scratch};
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::OnceCell;

/// The most that a hook which waits for no human may hold up the terminal.
const QUICK: Duration = Duration::from_millis(1500);
/// The same for a session that expects news, which must get through a slow link.
const SLOW: Duration = Duration::from_secs(6);
/// The time for fetching the human's files, in a hook that waited for the human and in one that did not.
const FOR_FILES: Duration = Duration::from_secs(60);
const FOR_FILES_IN_PASSING: Duration = Duration::from_secs(1);
/// Time to withdraw a fork after the deadline.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub struct Hook {
    /// The agent program that sends the event on standard input
    #[arg(value_parser = super::named())]
    harness: Harness,
    /// Which event this is, for a program whose events do not say
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Do nothing if Claude Code's own settings have forkdesk's hooks too
    #[arg(long)]
    plugin: bool,
    /// Stop waiting for a human after this long. Keep it below the hook's timeout in the program's settings
    #[arg(long, value_name = "SECONDS", default_value_t = HOOK_SECONDS - 60)]
    timeout: u32,
    /// Before a tool call, only see whether the session is paused. Without this, the call is put to the desk
    #[arg(long, conflicts_with = "watch")]
    step: bool,
    /// Stay in the background for as long as the session lives, and wake it when it has news
    #[arg(long)]
    watch: bool,
}

/// One event, and what is needed to answer it.
struct Call {
    harness: Harness,
    adapter: &'static dyn Adapter,
    target: Target,
    event: Event,
    scratch: Scratch,
    began: jiff::Timestamp,
    deadline: Instant,
    client: OnceCell<Client>,
    passed_on: Mutex<PassedOn>,
}

/// What the reply passes on. The desk hears of it only once the reply has been written.
#[derive(Default)]
struct PassedOn {
    answers: Vec<Said>,
    instructions: Vec<Instruction>,
    /// These are held until then.
    locks: Vec<Held>,
}

impl Hook {
    pub async fn run(self, target: &Target) -> ExitCode {
        let began = jiff::Timestamp::now();
        let mut input = Vec::new();
        // Input that was cut short fails to parse below.
        let _ = std::io::stdin().read_to_end(&mut input);
        // These two decide nothing, so their failures must not read as denials.
        let is_harmless = self.step || self.watch;
        let adapter = adapter::of(self.harness);
        let failed =
            |error: anyhow::Error| if is_harmless { Reply::Nothing } else { Reply::Failed(format!("{error:#}")) };
        let event = match Event::read(&input, self.event.as_deref(), |event| adapter.read(event)) {
            Ok(event) => event,
            Err(error) => {
                return failed(error).send(self.harness, &Heading::of_unusable(&input, self.event.as_deref()));
            }
        };
        if event.hook_event_name == Name::Doctor {
            out(&json!({"forkdesk": env!("CARGO_PKG_VERSION")}).to_string());
            return ExitCode::SUCCESS;
        }
        let call = Arc::new(Call {
            harness: self.harness,
            adapter,
            target: target_of(self.harness, target),
            scratch: Scratch::of(&event.session_id),
            event,
            began,
            deadline: Instant::now() + Duration::from_secs(self.timeout.into()),
            client: OnceCell::new(),
            passed_on: Mutex::default(),
        });
        unheard::forget_if_it_went_on(&call);
        // The work runs in a task of its own, so that a panic is one more error.
        let answered = tokio::spawn(Arc::clone(&call).answer(self)).await;
        let answered = answered.unwrap_or_else(|_| Err(anyhow::anyhow!("the hook crashed")));
        let has_failed = answered.is_err() || matches!(answered, Ok(Reply::Failed(_)));
        let resumes = matches!(&answered, Ok(Reply::Resume(text)) if !bell::is_ours(text));
        answered.iter().for_each(|reply| unheard::keep(&call, reply));
        let code = answered.unwrap_or_else(failed).send(call.harness, &call.event.heading());
        let passed_on = std::mem::take(&mut *call.passed_on());
        if has_failed || !print::is_whole() {
            passed_on.instructions.iter().for_each(instruction::unclaim);
            return code;
        }
        let resumed = async {
            if resumes {
                mail::report_briefly(&call, report::later(&call, State::Working.into(), jiff::Timestamp::now())).await;
            }
        };
        tokio::join!(call.collect(&passed_on.answers), call.confirm(&passed_on.instructions), resumed);
        code
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work).await.context("The desk did not answer in time")?
}

impl Call {
    async fn answer(self: Arc<Self>, hook: Hook) -> Result<Reply> {
        let longest = self.deadline.saturating_duration_since(Instant::now()) + GRACE;
        let is_the_sessions_own = !self.event.is_in_a_subagent();
        match self.event.hook_event_name {
            _ if hook.plugin && claude::has_hooks_in_its_settings() => Ok(Reply::Nothing),
            _ if hook.watch && is_the_sessions_own => watch::watch(&self).await,
            Name::PreToolUse if hook.step => Ok(step::before_tool(&self).await),
            _ if hook.watch || hook.step => Ok(Reply::Nothing),
            Name::PreToolUse | Name::PermissionRequest if self.event.is_our_tool() => self.pass_our_tool().await,
            Name::PreToolUse | Name::PermissionRequest if self.event.opens_an_attachment() => {
                Ok(Reply::Allow { input: self.event.tool_input.clone(), accept_edits: false })
            }
            Name::PreToolUse | Name::PermissionRequest | Name::Elicitation => {
                within(longest, permission::ask(&self)).await
            }
            Name::PermissionDenied => within(2 * SLOW, refusal::raise(&self)).await,
            Name::PostToolUse | Name::PostToolUseFailure | Name::PostToolBatch => Ok(step::after_tool(&self).await),
            Name::Notification => Ok(turn::notified(&self).await),
            _ if !is_the_sessions_own => Ok(Reply::Nothing),
            Name::SessionStart | Name::UserPromptSubmit => turn::begin(&self).await,
            Name::Stop => turn::end(&self).await,
            Name::StopFailure | Name::Interrupt => {
                mail::report_briefly(&self, report::of_event(&self)).await;
                Ok(Reply::Nothing)
            }
            Name::SessionEnd => {
                settle::session(&self, process::Process::of(self.harness).as_ref(), report::of_event(&self)).await
            }
            Name::Doctor | Name::Other => Ok(Reply::Nothing),
        }
    }

    fn passed_on(&self) -> MutexGuard<'_, PassedOn> {
        self.passed_on.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the reply passes on this answer.
    fn tells(&self, told: impl Into<Said>) {
        let told = told.into();
        let answers = &mut self.passed_on().answers;
        if !answers.contains(&told) {
            answers.push(told);
        }
    }

    fn told(&self) -> Vec<Said> {
        self.passed_on().answers.clone()
    }

    fn delivers(&self, instruction: Instruction) {
        self.passed_on().instructions.push(instruction);
    }

    /// Takes a lock for the rest of this hook's life. Returns false if another hook has it.
    fn holds(&self, lock: Lock) -> bool {
        self.scratch.try_hold(lock).map(|held| self.passed_on().locks.push(held)).is_some()
    }

    /// If the desk does not hear, the session's next hook tells it, and spares the model a repeat.
    async fn collect(&self, told: &[Said]) {
        for said in told {
            self.scratch.remove_note(&said.told.id);
        }
        if !told.is_empty()
            && let Ok(client) = self.client().await
            && !client.collect(told.iter().map(|said| said.told.clone()).collect()).await
        {
            self.scratch.remember_told(told);
        }
    }

    /// The same holds for instructions.
    async fn confirm(&self, delivered: &[Instruction]) {
        let confirming = async {
            for instruction in delivered {
                instruction::tell_the_desk(self, instruction.id.clone(), Step::Delivered).await?;
            }
            Ok(())
        };
        let _ = within(QUICK, confirming).await;
    }

    /// Connects at the first use, since most events need no desk.
    async fn client(&self) -> Result<&Client> {
        self.client.get_or_try_init(async || Client::connected(&self.target)).await
    }

    /// Saves the human's files before the model is told of them.
    async fn fetch<'a>(&self, attached: impl IntoIterator<Item = &'a Attachment>, time: Duration) -> Result<()> {
        files::fetch_all(self.client().await?, attached, time).await;
        Ok(())
    }

    fn source(&self) -> Source {
        Source { subagent: self.event.subagent(), ..source::of(Some(&self.event.session_id), &self.event.cwd) }
    }

    /// This agent's forks in this session that match `filter`. A session is only a claim, so the asker is checked too.
    async fn forks(&self, filter: List) -> Result<Listed> {
        self.forks_of_any_session(List { session: Some(self.event.session_id.clone()), ..filter }).await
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
            self.scratch.set(Mark::HasAsked);
        }
        match event.tool_input.clone() {
            input if event.hook_event_name == Name::PermissionRequest => {
                Ok(Reply::Allow { input, accept_edits: false })
            }
            input if is_ask && self.adapter.traits().keeps_inputs => {
                asking::leave(self.harness, &input, &event.session_id);
                Ok(Reply::Nothing)
            }
            Value::Object(mut ask) if is_ask => {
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
