//! Checks that an entry follows the one before it, and was written by someone entitled to write it.
//!
//! The audit does not make each decision again, since limits may change between versions. It checks what must hold for
//! ever: the actor has the [`authority`], and a human's act carries a valid statement that says the same as the entry.

pub mod assurance;
pub mod authority;
mod human;
#[cfg(test)]
mod tests;

use crate::commons::Switch;
use crate::fork::Fork;
use crate::identity::Identity;
use crate::key::{Invite, Key, NewKey};
use crate::ledger::Head;
use crate::ledger::prelude::*;
use crate::ledger::statement::Envelope;
use crate::mission::Mission;
use crate::mission::block::Block;
use crate::persona::proposal::Proposal;
use crate::redaction::Erasure;
use crate::standing::Standing;

/// The desk as it stood just before an entry.
pub trait Before {
    type Error: From<BadEntry> + From<Refusal>;

    fn desk(&self) -> Result<String, Self::Error>;
    fn entry(&self, seq: i64) -> Result<Option<Entry>, Self::Error>;
    /// Whether the ledger has an entry with this number and hash.
    fn has_seen(&self, head: &Head) -> Result<bool, Self::Error>;
    /// The hash of the entry that last recovered the desk.
    fn last_recovery(&self) -> Result<Option<String>, Self::Error>;
    fn is_claimed(&self) -> Result<bool, Self::Error>;
    fn identity(&self, name: &str) -> Result<Option<Identity>, Self::Error>;
    fn keys(&self) -> Result<Vec<Key>, Self::Error>;
    fn invite(&self, id: &KeyId) -> Result<Option<Invite>, Self::Error>;
    fn fork(&self, id: &ForkId) -> Result<Option<Fork>, Self::Error>;
    fn standing(&self, id: &StandingId) -> Result<Option<Standing>, Self::Error>;
    fn block(&self, name: &str) -> Result<Option<Block>, Self::Error>;
    fn mission(&self, name: &str) -> Result<Option<Mission>, Self::Error>;
    fn proposal(&self, id: &ProposalId) -> Result<Option<Proposal>, Self::Error>;
    fn is_on(&self, switch: Switch) -> Result<bool, Self::Error>;

    /// This is slow, so a long audit works it out ahead of time.
    fn has_signed(&self, key: &NewKey, envelope: &Envelope) -> bool {
        key.signed(envelope)
    }
}

pub fn check_link(entry: &Entry, head: &Head) -> Result<(), BadEntry> {
    let body = &entry.body;
    if body.seq != head.seq + 1 {
        return Err(BadEntry { seq: head.seq + 1, problem: "is missing".into() });
    }
    ensure(entry, body.prev == head.hash, "does not follow the entry before it")?;
    ensure(entry, (body.seq == 1) == matches!(body.event, Event::DeskOpened { .. }), "misplaces the desk's opening")
}

/// For an entry that later redactions restate, in place of [`check_author`]. They are audited in their turn.
pub fn check_restated(entry: &Entry, erasures: &[Erasure]) -> Result<(), BadEntry> {
    let is_as_restated = erasures.iter().all(|erasure| erasure.check(Some(entry)).is_ok());
    ensure(entry, is_as_restated, "is not as its redaction restates it")?;
    let is_accounted_for =
        |name| entry.parts.contains_key(name) || erasures.iter().any(|erasure| erasure.parts.contains(name));
    ensure(entry, entry.body.parts.keys().all(is_accounted_for), "has lost some of its text")
}

/// An entry that fails is refused, whether it is about to be appended or was found in a ledger.
pub fn check_author<B: Before>(entry: &Entry, before: &B) -> Result<(), B::Error> {
    let body = &entry.body;
    require(body.parts.len() == entry.parts.len(), "It has lost some of its text.")?;
    require(body.signer.is_some() == matches!(body.actor, Actor::Human(_)), "It lacks its actor's signature.")?;
    let fork = match body.event.fork() {
        Some(id) if !matches!(body.event, Event::ForkRaised { .. }) => before.fork(id)?,
        _ => None,
    };
    let actor = match body.actor {
        Actor::Human(_) => "that human",
        Actor::Agent(_) => "that agent",
        Actor::Desk => "the desk",
        Actor::Mind(_) => "that mind",
        Actor::Stranger => "a stranger",
    };
    require(authority::may_write(entry, fork.as_ref(), before)?, &format!("It is not {actor}'s to write."))?;
    match &body.actor {
        Actor::Human(name) => human::check(entry, name, fork.as_ref(), before),
        Actor::Agent(_) | Actor::Desk | Actor::Mind(_) | Actor::Stranger => Ok(()),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Refusal> {
    Code::Forbidden.unless(holds, otherwise)
}

fn ensure(entry: &Entry, holds: bool, problem: &str) -> Result<(), BadEntry> {
    if holds { Ok(()) } else { Err(entry.bad(problem)) }
}
