//! Checks, long after the fact, that an entry was written by someone entitled to write it.
//!
//! This does not run the rules again, since their limits may change between versions. It checks what must hold for
//! ever: a human's act carries a valid statement that says the same as the entry, and an agent acts only as itself.

mod human;

use crate::block::Block;
use crate::commons::page::Edit;
use crate::commons::{self, Switch};
use crate::fork::{Authority, Fork, How, Kind, Status, mind_asker};
use crate::identity::{self, Capability, Identity};
use crate::key::{Invite, Key};
use crate::ledger::{Actor, BadEntry, Entry, Event, Head, part};
use crate::mission::{self, Mission, Phase, Postmark};
use crate::persona::Act;
use crate::proposal::{self, Proposal, State, Step};
use crate::redaction::Erasure;
use crate::standing::Standing;

/// The desk as it stood just before an entry.
pub trait Before {
    type Error: From<BadEntry>;

    fn desk(&self) -> Result<String, Self::Error>;
    fn entry(&self, seq: i64) -> Result<Option<Entry>, Self::Error>;
    /// Whether the ledger passed through this place.
    fn has_seen(&self, head: &Head) -> Result<bool, Self::Error>;
    /// The hash of the entry that last recovered the desk.
    fn last_recovery(&self) -> Result<Option<String>, Self::Error>;
    fn is_claimed(&self) -> Result<bool, Self::Error>;
    fn identity(&self, name: &str) -> Result<Option<Identity>, Self::Error>;
    fn keys(&self) -> Result<Vec<Key>, Self::Error>;
    fn invite(&self, id: &str) -> Result<Option<Invite>, Self::Error>;
    fn fork(&self, id: &str) -> Result<Option<Fork>, Self::Error>;
    fn standing(&self, id: &str) -> Result<Option<Standing>, Self::Error>;
    fn block(&self, name: &str) -> Result<Option<Block>, Self::Error>;
    fn mission(&self, name: &str) -> Result<Option<Mission>, Self::Error>;
    fn proposal(&self, id: &str) -> Result<Option<Proposal>, Self::Error>;
    fn is_on(&self, switch: Switch) -> Result<bool, Self::Error>;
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
    ensure(
        entry,
        erasures.iter().all(|erasure| erasure.check(Some(entry)).is_ok()),
        "is not as its redaction restates it",
    )?;
    let is_accounted_for =
        |name| entry.parts.contains_key(name) || erasures.iter().any(|erasure| erasure.parts.contains(name));
    ensure(entry, entry.body.parts.keys().all(is_accounted_for), "has lost some of its text")
}

pub fn check_author<B: Before>(entry: &Entry, before: &B) -> Result<(), B::Error> {
    let body = &entry.body;
    ensure(entry, body.parts.len() == entry.parts.len(), "has lost some of its text")?;
    ensure(entry, body.signer.is_some() == matches!(body.actor, Actor::Human(_)), "lacks its actor's signature")?;
    match &body.actor {
        Actor::Human(name) => human::check(entry, name, before),
        Actor::Agent(name) => Ok(ensure(entry, agent_may(entry, name, before)?, "is not that agent's to write")?),
        Actor::Desk => Ok(ensure(entry, desk_may(entry, before)?, "is not the desk's to write")?),
        Actor::Mind(instance) => Ok(ensure(entry, mind_may(entry, instance, before)?, "is not that mind's to write")?),
        Actor::Stranger => {
            let is_pairing = matches!(body.event, Event::ForkRaised { kind: Kind::Pairing, .. });
            let is_let_in = matches!(body.event, Event::Arrived { .. }) && before.is_on(Switch::Door)?;
            Ok(ensure(entry, is_pairing || is_let_in, "is not a stranger's to write")?)
        }
    }
}

fn ensure(entry: &Entry, holds: bool, problem: &str) -> Result<(), BadEntry> {
    if holds { Ok(()) } else { Err(entry.bad(problem)) }
}

/// Words, a citation and an edited call can come only from a human's own signature.
fn speaks_for_her(entry: &Entry) -> bool {
    matches!(entry.body.event, Event::ForkRuled { cites: Some(_), .. })
        || [part::WORDS, part::ACTION, part::TITLE, part::CITATION]
            .iter()
            .any(|name| entry.body.parts.contains_key(*name))
}

fn agent_may<B: Before>(entry: &Entry, name: &str, before: &B) -> Result<bool, B::Error> {
    if let Event::ForkRuled { fork, rule: Some(rule), authority: Authority::Delegated, .. } = &entry.body.event {
        let is_delegate = before
            .standing(rule)?
            .zip(before.fork(fork)?)
            .is_some_and(|(rule, fork)| rule.lets_answer(name, &fork, entry.at()));
        return Ok(is_delegate && !speaks_for_her(entry));
    }
    if let Event::Retired { name: retired } = &entry.body.event {
        return Ok(before
            .identity(name)?
            .zip(before.identity(retired)?)
            .is_some_and(|(by, agent)| commons::may_retire(&by, &agent)));
    }
    let needed = match &entry.body.event {
        Event::PageWritten { edit: Edit::Replace, .. } => Capability::Replace,
        Event::PageWritten { .. }
        | Event::TicketOpened { .. }
        | Event::TicketReplied { .. }
        | Event::TicketDecided { .. } => Capability::Commons,
        Event::WatchSet { .. } | Event::Summoned { .. } => Capability::Summon,
        Event::Proposal { step: Step::Leased { .. } | Step::Moved { .. }, .. } => Capability::Execute,
        Event::Persona { act: Act::Published { .. }, .. } => Capability::Govern,
        _ => Capability::Ask,
    };
    let Some(agent) = before.identity(name)?.filter(|agent| !agent.human && agent.can(needed)) else {
        return Ok(false);
    };
    Ok(match &entry.body.event {
        Event::ForkRaised { asker, kind, mind, .. } => {
            asker == name
                && (*kind == Kind::Question || (matches!(kind, Kind::Approval | Kind::Landing) && mind.is_none()))
        }
        Event::RecordImported { record, unverified, .. } => record.starts_with("i-") && !unverified,
        Event::BlockSet { block, version, .. } => *version == before.block(block)?.map_or(1, |block| block.version + 1),
        // The fold of a mission holds each letter to its owner and to the table of phases.
        Event::LetterPosted { mission, letter } => {
            !speaks_for_her(entry) && brings_its_landing(entry, mission, letter, before)?
        }
        Event::Persona { persona, act } => {
            persona == name && !matches!(act, Act::Configured { .. } | Act::Photographed { .. })
        }
        Event::Proposal { step: Step::Opened(opening), .. } => opening.persona == name && opening.noticed.is_none(),
        // The fold of a proposal holds these to its lease.
        Event::Proposal { .. } => true,
        Event::PageWritten { .. }
        | Event::TicketOpened { .. }
        | Event::TicketReplied { .. }
        | Event::TicketDecided { .. }
        | Event::Summoned { .. } => true,
        Event::WatchSet { agent, .. } => agent == name,
        Event::ForkWithdrawn { how, .. } if !how.is_the_askers() => false,
        Event::ForkRevised { fork, .. }
        | Event::TicketEscalated { fork, .. }
        | Event::ForkRemarked { fork, .. }
        | Event::ForkWithdrawn { fork, .. }
        | Event::ForkRedeemed { fork, .. } => before.fork(fork)?.is_some_and(|fork| fork.is_asked_by(&agent)),
        _ => false,
    })
}

/// Whether a letter names a fork just when it waits, and that fork has just been worded with the letter's own evidence.
fn brings_its_landing<B: Before>(
    entry: &Entry,
    mission: &str,
    letter: &Postmark,
    before: &B,
) -> Result<bool, B::Error> {
    let Some(id) = &letter.fork else { return Ok(letter.phase != Phase::MergeWait) };
    let (Some(fork), waited_on) = (before.fork(id)?, before.mission(mission)?.and_then(|mission| mission.fork)) else {
        return Ok(false);
    };
    let is_shown = fork.content().evidence.as_ref().map_or(fork.is_erased(), |shown| {
        (shown.mission.as_str(), shown.letter, &shown.block, Some(shown.boundary_version))
            == (mission, letter.seq, &letter.block, letter.boundary_version)
    });
    let previous = entry.body.seq - 1;
    Ok(is_shown
        && (letter.phase, fork.kind, fork.status, fork.seq)
            == (Phase::MergeWait, Kind::Landing, Status::Open, previous)
        && fork.asker == entry.body.actor.name()
        && waited_on.map_or(fork.raised_seq == previous, |waited_on| waited_on == *id))
}

/// A mind touches only its own questions, and never makes a ruling of the desk.
fn mind_may<B: Before>(entry: &Entry, instance: &str, before: &B) -> Result<bool, B::Error> {
    Ok(match &entry.body.event {
        Event::ForkRaised { asker, kind: Kind::Question, mind: Some(link), .. } => {
            link.instance == instance && *asker == mind_asker(instance)
        }
        Event::RecordImported { record, .. } => record.starts_with("m-"),
        Event::MindAnswered { fork, .. } | Event::ForkWithdrawn { fork, how: How::InItsMind, .. } => {
            before.fork(fork)?.is_some_and(|fork| fork.owner().is_some_and(|link| link.instance == instance))
        }
        _ => false,
    })
}

fn desk_may<B: Before>(entry: &Entry, before: &B) -> Result<bool, B::Error> {
    Ok(match &entry.body.event {
        Event::DeskOpened { .. } | Event::DeskRecovered {} | Event::ForkExpired { .. } => true,
        Event::ForkRaised { asker, kind: Kind::Question, .. } => asker == Actor::Desk.name(),
        Event::ForkWithdrawn { fork, how: How::Withdrawn, see: None, settled_by: None } => {
            let Some(fork) = before.fork(fork)? else { return Ok(false) };
            fork.is_erased() || before.identity(&fork.asker)?.is_some_and(|asker| asker.revoked_at.is_some())
        }
        ruling @ Event::ForkRuled { fork, rule: Some(rule), .. } if !speaks_for_her(entry) => {
            let answer =
                before.standing(rule)?.zip(before.fork(fork)?).and_then(|(rule, fork)| rule.answer(&fork, entry.at()));
            answer.as_ref() == Some(ruling)
        }
        Event::ForkRaised { kind: Kind::Proposal, mind: None, .. } => true,
        Event::Persona { act, .. } => !matches!(act, Act::Configured { .. } | Act::Published { .. }),
        Event::Proposal { step: Step::Opened(opening), .. } => opening.noticed.is_some(),
        Event::Proposal { proposal: id, step: Step::Moved { to: to @ (State::Approved | State::Rejected) } } => {
            let Some(proposal) = before.proposal(id)? else { return Ok(false) };
            let fork = proposal.fork.as_ref().map(|id| before.fork(id)).transpose()?.flatten();
            let is_about_it = |fork: &Fork| {
                (fork.kind, fork.raised_seq, &fork.asker)
                    == (Kind::Proposal, proposal.opened_seq + 1, &proposal.opening.persona)
                    && (fork.is_erased() || proposal::is_shown_by(&proposal, fork))
            };
            fork.filter(is_about_it).and_then(|fork| proposal::follow_fork(&fork)) == Some(*to)
                || (*to == State::Approved && proposal.needs_no_ruling())
        }
        Event::Proposal { .. } => true,
        event @ Event::LetterPosted { mission, letter } if entry.body.parts.is_empty() => {
            let fork = letter.fork.as_ref().map(|id| before.fork(id)).transpose()?.flatten();
            let (ruled, block) = (before.mission(mission)?.zip(fork), before.block(&letter.block)?);
            ruled.is_some_and(|(mission, fork)| {
                mission::follow_ruling(&mission, &fork, block.as_ref()).as_ref() == Ok(event)
            })
        }
        event @ Event::AgentAdded { pairing: None, .. } => *event == commons::seat_the_watchtower(),
        Event::AgentAdded { name, capabilities, pairing: Some(pairing), tenure: None } => {
            identity::check_agent_capabilities(capabilities).is_ok()
                && before
                    .fork(pairing)?
                    .is_some_and(|fork| fork.kind == Kind::Pairing && fork.asker == *name && fork.is_allowed())
        }
        _ => false,
    })
}
