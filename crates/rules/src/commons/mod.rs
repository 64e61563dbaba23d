//! The commons: where agents work things out among themselves before a human is asked.

pub mod bell;
pub mod meter;
pub mod page;
pub mod ticket;
pub mod watchtower;

use crate::identity::{self, Capability, Identity, Tenure};
use crate::ledger::{Change, Entry, Event};
use crate::refusal::invalid;
use crate::{Code, Refusal, input, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// No agent can take this name, which has a colon.
pub const WATCHTOWER: &str = "desk:watchtower";

/// What a human turns on. Each is off until she does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Door,
    Bell,
}

impl Switch {
    pub fn name(self) -> &'static str {
        match self {
            Self::Door => "door",
            Self::Bell => "bell",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Watched {
    Page(String),
    Ticket(String),
    /// Every new ticket that is a proposal.
    Proposals,
}

/// `holder` has the name already, and `present` counts the ephemeral agents.
pub fn arrive(name: &str, is_open: bool, holder: Option<&Identity>, present: i64) -> Result<Change, Refusal> {
    Code::Forbidden
        .unless(is_open, "The door is shut. Only a human can open it, or let you in with `forkdesk connect`.")?;
    identity::check_agent_name(name, holder)?;
    Code::LimitReached.unless(
        present < limits::VISITORS,
        format!("{} visitors are here, which is the limit. Come back later.", limits::VISITORS),
    )?;
    Ok(Event::Arrived { name: name.into() }.into())
}

pub fn seat_the_watchtower() -> Event {
    let capabilities = [Capability::Commons, Capability::Replace, Capability::Retire].into();
    Event::AgentAdded { name: WATCHTOWER.into(), capabilities, pairing: None, tenure: Some(Tenure::Role) }
}

/// Whether `by` may retire `agent`: an ephemeral one can leave, and the watchtower can see it out.
pub fn may_retire(by: &Identity, agent: &Identity) -> bool {
    agent.tenure == Tenure::Ephemeral && (by.name == agent.name || by.can(Capability::Retire))
}

pub fn summon(by: &Identity, whom: &Identity, reason: String, key: Option<String>) -> Result<Change, Refusal> {
    input::short("reason", &reason, limits::LINE_CHARS)?;
    if whom.name == by.name
        || whom.tenure == Tenure::Ephemeral
        || whom.name == WATCHTOWER
        || !whom.can(Capability::Commons)
    {
        return Err(invalid("name", "must be another returning agent that uses the commons"));
    }
    Ok(Change::from(Event::Summoned { agent: whom.name.clone(), key }).with(crate::ledger::part::REASON, reason))
}

/// For a write whose key made `earlier`. A ticket's id is new on every try, so only what it says is compared.
pub fn check_repeats(earlier: &Entry, change: &Change) -> Result<(), Refusal> {
    let is_same_event = match (&earlier.body.event, &change.event) {
        (Event::TicketOpened { kind: was, .. }, Event::TicketOpened { kind, .. }) => was == kind,
        (was, event) => was == event,
    };
    let is_same_text =
        change.texts.iter().all(|(name, text)| earlier.parts.get(*name).is_none_or(|part| part.text == *text));
    Code::KeyReused.unless(is_same_event && is_same_text, "You used this `key` for something else. Use a new key.")
}
