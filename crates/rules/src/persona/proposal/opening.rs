//! Opening a proposal, and bringing it to the desk.

pub use crate::fork::kinds::{APPROVE, Proposed, REJECT};

use super::{Content, Effect, Opening, Proposal, State, Step};
use crate::fork::{self, Fork, Kind, Stakes, Status};
use crate::id::{ForkId, ProposalId};
use crate::ledger::{Change, Event, Terms, part};
use crate::persona::policy::{Policy, Type};
use crate::prelude::*;
use crate::text;
use crate::time::MINUTE;
use serde_json::Value;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    /// dream, gacha, photo, memory_candidate, celebration, rest, handoff_note, review_card, draft_linear_update,
    /// draft_discord_message, cross_persona_collab, or one that the policy adds.
    #[serde(rename = "type")]
    pub kind: String,
    /// What you want to do, or the note, draft or memory itself.
    pub summary: String,
    /// Any further detail. A handoff or a collaboration names its persona as `{"to": NAME}`.
    pub payload: Option<Value>,
    /// Any text of yours. Opening again with the same key and content returns the same proposal.
    pub key: Option<String>,
    /// Say what the governor would decide, and do nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl Open {
    pub fn checked<'p>(&self, policy: &'p Policy) -> Result<(&'p Type, Content), Refusal> {
        let known = || Vec::from_iter(policy.types.keys().cloned()).join(", ");
        let kind =
            policy.types.get(&self.kind).ok_or_else(|| invalid("type", format!("must be one of: {}", known())))?;
        input::words("summary", &self.summary)?;
        self.key.iter().try_for_each(|key| input::short("key", key, limits::KEY_CHARS))?;
        self.payload
            .iter()
            .try_for_each(|payload| input::long("payload", &payload.to_string(), limits::WORDS_BYTES))?;
        Ok((kind, Content { summary: self.summary.clone(), payload: self.payload.clone() }))
    }

    /// The name in `payload.to`, for the types that are addressed.
    pub fn addressee(&self, kind: &Type) -> Result<Option<&str>, Refusal> {
        let to = self.payload.as_ref().and_then(|payload| payload["to"].as_str());
        match kind.effect {
            Effect::Collaborate => to.map(Some).ok_or_else(|| invalid("payload.to", "must name the other persona")),
            Effect::Deliver => Ok(to),
            _ => Ok(None),
        }
    }

    pub fn check_repeats(&self, earlier: &Proposal) -> Result<(), Refusal> {
        let is_same = (&earlier.content.summary, &earlier.content.payload) == (&self.summary, &self.payload);
        Code::KeyReused.unless(
            earlier.opening.kind == self.kind && (is_same || earlier.is_erased),
            format!("You used this `key` for {}, which says something else. Use a new key.", earlier.id),
        )
    }

    pub fn opening(&self, persona: &str, kind: &Type, to: Option<String>) -> Opening {
        let (persona, key, ttl) = (persona.into(), self.key.clone(), kind.ttl_minutes * MINUTE);
        Opening { persona, kind: self.kind.clone(), effect: kind.effect, ttl, key, to, noticed: None }
    }
}

impl Opening {
    pub fn entry(self, id: &ProposalId, content: &Content) -> Change {
        Change::from(Event::Proposal { proposal: id.clone(), step: Step::Opened(self) })
            .with(part::CONTENT, digest::canonical(content))
    }
}

/// The fork that asks about a proposal. It expires when the proposal does.
pub fn ask(proposal: &Proposal, id: ForkId, stakes: Stakes) -> Change {
    let (Opening { persona, kind, effect, ttl, .. }, Content { summary, payload }) =
        (&proposal.opening, &proposal.content);
    let line = text::one_line(summary, 120);
    let content = fork::Content {
        context: (line != *summary).then(|| summary.clone()),
        title: line,
        proposal: Some(Proposed {
            id: proposal.id.clone(),
            kind: kind.clone(),
            effect: *effect,
            payload: payload.clone(),
        }),
        ..fork::Content::default()
    };
    let terms = Terms { campaign: None, stakes, expires_in: Some(*ttl) };
    let raised =
        Event::ForkRaised { fork: id, kind: Kind::Proposal, asker: persona.clone(), key: None, terms, mind: None };
    Change::from(raised).with(part::CONTENT, content.stored())
}

/// Whether the human who ruled on `fork` was shown this proposal, as far as an erasure lets that be told.
pub fn is_shown_by(proposal: &Proposal, fork: &Fork) -> bool {
    let Proposal { id, opening, content, .. } = proposal;
    let Some(shown) = &fork.content().proposal else { return false };
    let summary = fork.content().context.as_ref().unwrap_or(&fork.content().title);
    (&shown.id, &shown.kind, shown.effect) == (id, &opening.kind, opening.effect)
        && (proposal.is_erased || (summary, &shown.payload) == (&content.summary, &content.payload))
}

/// Where the end of its fork takes a proposal.
pub fn follow_fork(fork: &Fork) -> Option<State> {
    match (fork.status, &fork.ruling) {
        (Status::Open, _) => None,
        (_, Some(ruling)) => Some(if ruling.choices == [APPROVE] { State::Approved } else { State::Rejected }),
        (Status::Expired, _) => Some(State::Expired),
        _ => Some(State::Dropped),
    }
}
