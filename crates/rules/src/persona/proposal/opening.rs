//! Opening a proposal, and bringing it to the desk.

use super::{Content, Effect, Opening, Proposal, State, Step};
use crate::fork::{self, APPROVE, Fork, Proposed, Stakes, Status};
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::persona::policy::{Policy, Type};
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
    /// Any text of yours. Opening again with the same retry key and content returns the same proposal.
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
        input::retry_key(self.key.as_deref())?;
        if let Some(payload) = &self.payload {
            input::long("payload", &payload.to_string(), limits::WORDS_BYTES)?;
        }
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
        let Self { kind: name, key, .. } = self.clone();
        let ttl = kind.ttl_minutes * MINUTE;
        Opening { persona: persona.into(), kind: name, effect: kind.effect, ttl, key, to, noticed: None }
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
    let Opening { persona, kind, effect, ttl, .. } = proposal.opening.clone();
    let Content { summary, payload } = proposal.content.clone();
    let title = text::one_line(&summary, 120);
    let content = fork::Content {
        context: (title != summary).then_some(summary),
        title,
        proposal: Some(Proposed { id: proposal.id.clone(), kind, effect, payload }),
        ..fork::Content::default()
    };
    content.raise(id, &persona, None, Terms { campaign: None, stakes, expires_in: Some(ttl) })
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
