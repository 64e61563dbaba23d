//! A proposal is something that a persona wants to do. The governor allows it, suppresses it or asks a human.
//!
//! No operation sets a proposal's state. Each step is an entry, and the fold holds it to one closed table.

mod effect;
mod governor;
mod lease;
mod noticing;
mod opening;
#[cfg(test)]
mod tests;

pub use crate::fork::{APPROVE, Proposed, REJECT};
pub use crate::ledger::stored::proposal::{Opening, State, Step};
pub use effect::{Effect, carry_out};
pub use governor::{Case, Concern, DecidedBy, Decision, Judgement, Terms, check_may_pull};
pub use lease::{Claim, Execution, Image, Lease, Provenance, Report, claim, lapse, report};
pub use noticing::{Category, Noticed, Signal, Skip, guardrail};
pub use opening::{Open, ask, follow_fork, is_shown_by};

use crate::identity::{Capability, Identity};
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use serde_json::Value;

impl State {
    /// The only states that can follow this one.
    pub fn next(self) -> &'static [Self] {
        use State::*;
        match self {
            Proposed => &[Evaluated],
            Evaluated => &[Approved, Rejected, Expired, Dropped],
            Approved => &[Executing, Expired],
            Executing => &[Executed, Failed, RolledBack],
            Rejected | Expired | Dropped | Executed | Failed | RolledBack => &[],
        }
    }

    pub fn is_final(self) -> bool {
        self.next().is_empty()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub summary: String,
    pub payload: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Move {
    pub state: State,
    pub at: Timestamp,
    pub by: String,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub id: ProposalId,
    pub state: State,
    #[serde(flatten)]
    pub opening: Opening,
    #[serde(flatten)]
    pub content: Content,
    pub decision: Option<Decision>,
    /// The fork that asks the human, if the governor said to.
    pub fork: Option<ForkId>,
    pub lease: Option<Lease>,
    /// When it expires, or its lease lapses. Null once it is final.
    pub due_at: Option<Timestamp>,
    /// Every state that it has been in.
    pub history: Vec<Move>,
    pub dismissed: bool,
    /// For a memory that a human has taken from its persona.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forgotten: bool,
    #[serde(skip)]
    pub opened_seq: i64,
    #[serde(skip)]
    pub is_erased: bool,
}

impl Proposal {
    pub fn is_seen_by(&self, reader: &Identity) -> bool {
        if reader.human {
            return reader.campaigns.is_none();
        }
        let opening = &self.opening;
        let was_delivered_to_it = opening.to.as_ref() == Some(&reader.name) && self.state == State::Executed;
        let may_govern_it = reader.can(Capability::Govern) && opening.effect != Effect::Remember;
        let was_approved = self.history.iter().any(|step| step.state == State::Approved);
        let may_execute_it = reader.can(Capability::Execute) && opening.effect.is_leased() && was_approved;
        opening.persona == reader.name || was_delivered_to_it || may_govern_it || may_execute_it
    }

    /// `None` if there are no entries.
    pub fn fold<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Self>, BadEntry> {
        let mut entries = entries.into_iter();
        let Some(first) = entries.next() else { return Ok(None) };
        let Event::Proposal { proposal: id, step: Step::Opened(opening) } = &first.body.event else {
            return Err(first.bad("is about a proposal that was never opened"));
        };
        let content = first.json_of(part::CONTENT)?;
        let mut proposal = Self {
            id: id.clone(),
            state: State::Proposed,
            opening: opening.clone(),
            is_erased: content.is_none(),
            content: content.unwrap_or_else(|| Content { summary: ERASED.into(), payload: None }),
            decision: None,
            fork: None,
            lease: None,
            due_at: None,
            history: Vec::new(),
            dismissed: false,
            forgotten: false,
            opened_seq: first.body.seq,
        };
        proposal.enter(State::Proposed, first);
        entries.try_for_each(|entry| proposal.apply(entry))?;
        Ok(Some(proposal))
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), BadEntry> {
        let cannot = || entry.bad(format!("cannot follow the earlier entries of {}", self.id));
        let Event::Proposal { step, .. } = &entry.body.event else { return Err(cannot()) };
        let actor = &entry.body.actor;
        let holds_the_lease = self.lease.as_ref().is_some_and(|lease| lease.executor == actor.name());
        let to = match (step, actor) {
            (Step::Dismissed {}, Actor::Human(_)) if self.is_pinned() => {
                self.dismissed = true;
                return Ok(());
            }
            (Step::Forgotten {}, Actor::Human(_)) if self.is_a_memory() => {
                self.forgotten = true;
                self.content = Content { summary: "[forgotten]".into(), payload: None };
                return Ok(());
            }
            (Step::Evaluated { .. }, Actor::Desk) => State::Evaluated,
            (Step::Leased { .. }, Actor::Agent(_)) if self.opening.effect.is_leased() => State::Executing,
            (Step::Moved { to }, Actor::Desk) => *to,
            (Step::Moved { to }, Actor::Agent(_)) if holds_the_lease => *to,
            _ => return Err(cannot()),
        };
        if !self.state.next().contains(&to) {
            return Err(cannot());
        }
        self.enter(to, entry);
        match step {
            Step::Evaluated { decision, fork } => {
                self.decision = Some(decision.clone());
                self.fork = fork.clone();
            }
            Step::Leased { seconds, key } => {
                let until = entry.at().plus(*seconds);
                self.lease = Some(Lease { executor: actor.name().into(), until, key: key.clone() });
                self.due_at = Some(until);
            }
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, state: State, entry: &Entry) {
        self.state = state;
        self.due_at = (!state.is_final()).then(|| entry.at().plus(self.opening.ttl));
        let by = entry.body.actor.name().into();
        self.history.push(Move { state, at: entry.at(), by, reason: entry.text_of(part::REASON) });
    }

    /// Whether it stands on the human's desk: a card, a draft or a failure.
    pub fn is_pinned(&self) -> bool {
        let is_shown = self.state == State::Executed && self.opening.effect == Effect::Show;
        (is_shown || self.state == State::Failed) && !self.dismissed
    }

    pub fn is_a_memory(&self) -> bool {
        self.state == State::Executed && self.opening.effect == Effect::Remember && !self.forgotten
    }

    pub fn opened_at(&self) -> Timestamp {
        self.history.first().map(|first| first.at).unwrap_or_default()
    }

    pub fn moved_at(&self) -> Timestamp {
        self.history.last().map(|last| last.at).unwrap_or_default()
    }

    pub fn step(&self, step: Step) -> Change {
        Event::Proposal { proposal: self.id.clone(), step }.into()
    }

    pub fn moved(&self, to: State, reason: impl Into<Option<String>>) -> Change {
        self.step(Step::Moved { to }).with(part::REASON, reason)
    }

    /// Whether it may be approved with no ruling. A memory, or work beyond the desk, always needs one.
    pub fn needs_no_ruling(&self) -> bool {
        let is_allowed = self.decision.as_ref().is_some_and(|decision| decision.verdict == Judgement::Allow);
        is_allowed && !matches!(self.opening.effect, Effect::Remember | Effect::Lease)
    }
}

impl Content {
    /// All its text, names of fields included.
    pub fn text(&self) -> String {
        fn gather(value: &Value, text: &mut String) {
            match value {
                Value::String(said) => text.extend([" ", said]),
                Value::Array(items) => items.iter().for_each(|item| gather(item, text)),
                Value::Object(fields) => fields.iter().for_each(|(name, item)| {
                    text.extend([" ", name]);
                    gather(item, text);
                }),
                _ => {}
            }
        }
        let mut text = self.summary.clone();
        gather(self.payload.as_ref().unwrap_or(&Value::Null), &mut text);
        text
    }
}
