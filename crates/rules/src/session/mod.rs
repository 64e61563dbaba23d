//! A session is one conversation in a harness. Its hooks report what it is doing, and the desk keeps the latest word.
//!
//! A session that is prompted is `working`, and `idle` once its turn ends. If a fork holds it up, it shows as
//! `waiting`. If it falls silent, it shows as `ended` until it is heard from again. All of this is the agent's own
//! claim, so it is kept beside the ledger.

mod harness;
pub mod instruction;
pub mod reading;
#[cfg(test)]
mod tests;

pub use harness::Harness;

use crate::fork::Kind;
use crate::identity::Identity;
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use crate::time::{HOUR, MINUTE, exactly};

/// How the retry key of a fork that a hook raised begins.
pub const HOOK_KEY: &str = "hook/";
/// The same for a call that the harness has refused, on which no hook waits.
pub const REFUSED_KEY: &str = "hook/refused ";

/// A waiter's presence is stored no more often than this.
const PRESENCE_SECONDS: i64 = 20;
/// A waiter calls at least twice in this time.
const WAITER_LAPSE_SECONDS: i64 = 75;
/// With no watcher, only a tool call is a sign of life, and one call can take long.
const WORK_LAPSE_SECONDS: i64 = 15 * MINUTE;
const REST_LAPSE_SECONDS: i64 = HOUR;
/// Hooks run side by side, so a report can be overtaken. One that is older than this comes from a clock that was reset.
const OVERTAKEN_MILLIS: i64 = 60_000;
/// A human who typed a reply within this time, and got a quick answer, is probably still at the terminal.
const CONVERSATION_SECONDS: i64 = 2 * MINUTE;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "SessionState")]
pub enum State {
    Working,
    /// It cannot go on until a human answers.
    Waiting,
    #[default]
    Idle,
    Failed,
    Ended,
}

/// Where a session works.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Place {
    /// The repository's name.
    pub campaign: Option<String>,
    pub branch: Option<String>,
    pub directory: Option<String>,
}

/// What a session has begun to do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Doing {
    pub state: State,
    /// Why it failed.
    pub failure: Option<String>,
    /// Its turn was cut short, by a pause or in the terminal.
    #[serde(default)]
    pub stopped: bool,
    /// How many subagents go on in the background, now that its turn has ended.
    #[serde(default)]
    pub subagents: u32,
    /// Nothing can wake it until its next prompt.
    #[serde(default)]
    pub deaf: bool,
}

/// What has changed in a session. Whatever is left out stays as it was.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "SessionReport")]
pub struct Report {
    /// The harness's own id for the session.
    pub session: String,
    pub harness: Option<Harness>,
    /// Unix milliseconds on the reporter's clock, which put its reports in order.
    pub at: Option<i64>,
    pub doing: Option<Doing>,
    pub place: Option<Place>,
    pub title: Option<String>,
    /// What the human typed.
    pub prompt: Option<String>,
    /// What the agent said last.
    pub message: Option<String>,
}

/// What the desk keeps of a session, apart from its long texts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub agent: String,
    pub id: String,
    pub harness: Option<Harness>,
    pub place: Place,
    pub doing: Doing,
    pub title: Option<String>,
    pub task: Option<String>,
    /// The question with which its last message ends.
    pub question: Option<String>,
    /// Its turn has ended or failed, and it has been neither dismissed nor given another turn.
    pub is_unread: bool,
    /// Another turn has begun since its last message.
    pub is_past_its_message: bool,
    /// Whether the human began this turn in the terminal, soon after the last.
    is_in_conversation: bool,
    reported_at: Option<i64>,
    #[serde(with = "exactly")]
    pub began: Timestamp,
    #[serde(with = "exactly")]
    pub since: Timestamp,
    pub heard_at: Timestamp,
    watched_at: Option<Timestamp>,
    waker_seen_at: Option<Timestamp>,
}

/// A fork that a session has open.
#[derive(Debug, Clone)]
pub struct OpenFork {
    pub id: ForkId,
    pub kind: Kind,
    pub key: Option<String>,
    pub raised_at: Timestamp,
    /// Whether its asker is in a wait on it.
    pub is_waited_on: bool,
}

impl State {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_at_rest(self) -> bool {
        !matches!(self, Self::Working | Self::Waiting)
    }
}

impl From<State> for Doing {
    fn from(state: State) -> Self {
        Self { state, ..Self::default() }
    }
}

impl OpenFork {
    fn has_key(&self, prefix: &str) -> bool {
        self.key.as_ref().is_some_and(|key| key.starts_with(prefix))
    }

    /// A question that the model asked with its own tool, and whose answer will resume it.
    pub fn is_asked_in_passing(&self) -> bool {
        self.kind == Kind::Question && !self.has_key(HOOK_KEY)
    }

    fn holds_up_the_turn(&self) -> bool {
        !self.has_key(REFUSED_KEY) && (self.is_waited_on || self.kind == Kind::Approval || self.has_key(HOOK_KEY))
    }
}

/// Names a session in links and tables. Its own id can hold any character, and two agents can have the same one.
pub fn handle(agent: &str, id: &str) -> String {
    digest::legible(&digest::sha256(&[digest::canonical(&(agent, id)).as_bytes()])[..16])
}

pub fn check_id(id: &str) -> Result<(), Refusal> {
    input::short("session", id, limits::KEY_CHARS)
}

impl Report {
    pub fn check(&self) -> Result<(), Refusal> {
        check_id(&self.session)?;
        let place = self.place.clone().unwrap_or_default();
        input::optional_name("place.campaign", place.campaign.as_deref(), limits::CAMPAIGN_CHARS)?;
        let failure = self.doing.as_ref().and_then(|doing| doing.failure.clone());
        for (field, line) in [
            ("place.branch", &place.branch),
            ("place.directory", &place.directory),
            ("title", &self.title),
            ("doing.failure", &failure),
        ] {
            if let Some(line) = line {
                input::short(field, line, limits::LINE_CHARS)?;
            }
        }
        input::long("prompt", self.prompt.as_deref().unwrap_or_default(), limits::MESSAGE_BYTES)?;
        input::long("message", self.message.as_deref().unwrap_or_default(), limits::MESSAGE_BYTES)
    }

    /// One report that says what this one does, and what an `earlier` one that was never sent did.
    pub fn after(self, earlier: Self) -> Self {
        // A last message belongs to the turn before the prompt.
        let earlier_message = earlier.message.filter(|_| self.prompt.is_none());
        Self {
            harness: self.harness.or(earlier.harness),
            doing: self.doing.or(earlier.doing),
            place: self.place.or(earlier.place),
            title: self.title.or(earlier.title),
            prompt: self.prompt.or(earlier.prompt),
            message: self.message.or(earlier_message),
            ..self
        }
    }
}

impl Session {
    pub fn new(agent: &str, id: &str, now: Timestamp) -> Self {
        Self { agent: agent.into(), id: id.into(), began: now, since: now, heard_at: now, ..Self::default() }
    }

    pub fn handle(&self) -> String {
        handle(&self.agent, &self.id)
    }

    /// A session is as private as a tool's input: for its own agent, and for the humans of its campaign.
    pub fn is_seen_by(&self, reader: &Identity) -> bool {
        reader.read_scope().covers(self.place.campaign.as_ref(), Some(&self.agent), false)
    }

    /// What it is about, in a line.
    pub fn subject(&self) -> Option<&str> {
        self.title.as_deref().or(self.task.as_deref())
    }

    /// Its repository or, outside one, its folder.
    pub fn project(&self) -> Option<&str> {
        let folder = self.place.directory.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        self.place.campaign.as_deref().or(folder).filter(|name| !name.is_empty())
    }

    /// Takes in a report. Returns whether its turn has just ended in a way that the human should hear of.
    pub fn hear(&mut self, report: &Report, now: Timestamp) -> bool {
        self.heard_at = now;
        self.harness = report.harness.or(self.harness);
        self.title = report.title.clone().or(self.title.take());
        if let Some(prompt) = &report.prompt {
            self.take_as_task(prompt);
        }
        let behind = self.reported_at.zip(report.at).map(|(last, this)| last.saturating_sub(this));
        if behind.is_some_and(|millis| (1..OVERTAKEN_MILLIS).contains(&millis)) {
            return false;
        }
        self.reported_at = report.at;
        if let Some(place) = &report.place {
            self.place = place.clone();
        }
        report.doing.clone().is_some_and(|doing| self.begin(doing, report, now))
    }

    fn begin(&mut self, mut doing: Doing, report: &Report, now: Timestamp) -> bool {
        let was = self.doing.clone();
        let is_soon = now < self.since.plus(CONVERSATION_SECONDS);
        let has_finished = doing.state == State::Idle && doing.subagents == 0 && report.message.is_some();
        let is_news = has_finished || doing.failure.is_some();
        self.is_past_its_message &= report.message.is_none();
        match doing.state {
            State::Working | State::Waiting => {
                self.is_past_its_message = true;
                if self.is_at_rest() {
                    self.is_in_conversation = report.prompt.is_some() && self.is_unread && is_soon;
                }
                self.is_unread = false;
                self.question = None;
            }
            State::Idle | State::Failed if is_news => {
                self.is_in_conversation &= is_soon;
                self.is_unread = true;
                self.question = report.message.as_deref().filter(|_| has_finished).and_then(reading::closing_question);
            }
            State::Idle | State::Failed => self.is_unread &= was.state != State::Ended,
            State::Ended => {
                // Whoever closed a terminal has seen its last words. Nobody has seen those of a run that just exits.
                self.is_unread = is_news || (self.is_unread && self.waker_seen_at.is_none());
                self.is_in_conversation = false;
                doing.failure = doing.failure.or(was.failure);
                self.watched_at = None;
                self.waker_seen_at = None;
            }
        }
        if doing.state != was.state {
            self.since = now;
        }
        self.doing = doing;
        is_news
    }

    /// A prompt such as "yes, go on" leaves the task as it was.
    pub fn take_as_task(&mut self, prompt: &str) {
        if self.task.is_none() || reading::names_a_task(prompt) {
            self.task = reading::task(prompt).or(self.task.take());
        }
    }

    /// Notes a call from its hooks. Returns whether that is worth storing.
    pub fn note_presence(&mut self, watches: bool, wakes: bool, now: Timestamp) -> bool {
        let is_stale = |last: Option<Timestamp>| last.is_none_or(|last| now >= last.plus(PRESENCE_SECONDS));
        let is_new = is_stale(Some(self.heard_at))
            || (watches && is_stale(self.watched_at))
            || (wakes && is_stale(self.waker_seen_at));
        self.heard_at = now;
        self.watched_at = watches.then_some(now).or(self.watched_at);
        self.waker_seen_at = wakes.then_some(now).or(self.waker_seen_at);
        is_new
    }

    /// When it will count as gone, unless it is heard from first.
    pub fn lapses_at(&self) -> Timestamp {
        let was_watched = self.watched_at.is_some_and(|at| self.heard_at < at.plus(WAITER_LAPSE_SECONDS));
        self.heard_at.plus(match self.doing.state {
            _ if was_watched => WAITER_LAPSE_SECONDS,
            State::Working => WORK_LAPSE_SECONDS,
            State::Waiting | State::Idle | State::Failed | State::Ended => REST_LAPSE_SECONDS,
        })
    }

    /// Whether it has fallen silent without saying that it ended.
    pub fn is_lost(&self, now: Timestamp) -> bool {
        self.doing.state != State::Ended && now >= self.lapses_at()
    }

    /// Whether its own turn is over, so that it hears nothing unless it is woken.
    pub fn is_at_rest(&self) -> bool {
        self.doing.state.is_at_rest()
    }

    pub fn can_be_woken(&self, now: Timestamp) -> bool {
        !self.doing.deaf && self.waker_seen_at.is_some_and(|at| now < at.plus(WAITER_LAPSE_SECONDS))
    }

    /// Its state as a human should see it, and since when.
    pub fn standing(&self, open: &[OpenFork], now: Timestamp) -> (State, Timestamp) {
        let is_idle = self.doing.state == State::Idle;
        let awaited = open.iter().filter(|fork| fork.holds_up_the_turn() || (is_idle && fork.is_asked_in_passing()));
        // A hook that waits on a fork is a sign of life.
        let is_lost = self.is_lost(now) && !open.iter().any(|fork| fork.is_waited_on);
        match (self.doing.state, awaited.map(|fork| fork.raised_at).min()) {
            _ if is_lost => (State::Ended, self.heard_at),
            (State::Working | State::Idle, Some(raised_at)) => (State::Waiting, raised_at),
            (State::Idle, None) if self.doing.subagents > 0 => (State::Working, self.since),
            (state, _) => (state, self.since),
        }
    }

    /// Whether it needs a human for something that no fork stands for.
    pub fn needs_a_human(&self, shown: State) -> bool {
        match shown {
            State::Idle => self.is_unread && self.question.is_some(),
            State::Failed => self.is_unread,
            State::Waiting => self.doing.state == State::Waiting,
            State::Working | State::Ended => false,
        }
    }

    /// Until when the notice of its turn's end is kept back, for a human who may be about to reply in the terminal.
    pub fn holds_notice_until(&self) -> Option<Timestamp> {
        self.is_in_conversation.then(|| self.since.plus(CONVERSATION_SECONDS))
    }

    /// Drops all of its text that a human or a model wrote.
    pub fn erase(&mut self) {
        self.title = None;
        self.task = Some(ERASED.into());
        self.question = None;
        self.doing.failure = None;
    }
}
