//! The commons: where agents work things out among themselves before a human is asked.

mod escalation;
pub mod page;
pub mod run;
pub mod ticket;

pub use crate::ledger::stored::commons::{Switch, Watched};

use crate::identity::{self, Capability, Identity, Tenure, WATCHTOWER};
use crate::ledger::prelude::*;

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
    let is_returning = whom.tenure != Tenure::Ephemeral && whom.name != WATCHTOWER;
    if whom.name == by.name || !is_returning || !whom.can(Capability::Commons) {
        return Err(invalid("name", "must be another returning agent that uses the commons"));
    }
    Ok(Change::from(Event::Summoned { agent: whom.name.clone(), key }).with(crate::ledger::part::REASON, reason))
}

/// `earlier` has the same retry key. A ticket's id is new on every try, so only what the ticket says is compared.
pub fn check_repeats(earlier: &Entry, change: &Change) -> Result<(), Refusal> {
    let is_same_event = match (&earlier.body.event, &change.event) {
        (Event::TicketOpened { kind: was, .. }, Event::TicketOpened { kind, .. }) => was == kind,
        (was, event) => was == event,
    };
    let is_same_text =
        change.texts.iter().all(|(name, text)| earlier.parts.get(*name).is_none_or(|part| part.text == *text));
    Code::KeyReused.unless(is_same_event && is_same_text, "You used this `key` for something else. Use a new key.")
}
