//! Who may write each event. The store asks before every append, and `verify` asks again for every entry.
//!
//! This must accept whatever a released version wrote, so it holds only what is true for ever. Limits, quotas and
//! pauses can change between versions, and are checked by the operations.

use super::Before;
use crate::commons::page::Edit;
use crate::commons::{self, Switch};
use crate::fork::{Authority, Fork, How, Kind, Status, mind_asker};
use crate::id::Made;
use crate::identity::{self, Capability, Identity};
use crate::key::{self, NewKey};
use crate::ledger::prelude::*;
use crate::ledger::stored::standing::Matching;
use crate::ledger::{DEMO_DESK, Voucher};
use crate::mission::{self, Phase, Postmark};
use crate::persona::Act;
use crate::persona::proposal::{self, State, Step};
use crate::precedent::guideline::Guideline;
use crate::standing::{self, Standing};

/// Whether the entry's actor may write it. A missing capability is an error, so that the actor can be told which.
///
/// `fork` is the fork that the event is about, as it stood before. A human's signature is checked by the audit.
pub fn may_write<B: Before>(entry: &Entry, fork: Option<&Fork>, before: &B) -> Result<bool, B::Error> {
    use Capability::{Ask, Commons, Execute, Govern, Manage, Read, Replace, Summon};
    let by = Writer { entry, fork, before };
    let event = &entry.body.event;
    let name = entry.body.actor.name();
    Ok(match event {
        Event::DeskOpened { .. } | Event::DeskRecovered {} | Event::ForkExpired { .. } | Event::ForkOutdated { .. } => {
            by.is_the_desk()
        }

        Event::KeyJoined { key, voucher, .. } => by.joins(key, voucher.as_ref())?,
        Event::KeyAdded { .. } | Event::KeyInvited { guest: None, .. } | Event::PasskeyRequired { .. } => {
            by.human_with(Read)?
        }
        Event::KeyRevoked { key } | Event::KeyNamed { key } => by.may_change_keys(std::slice::from_ref(key))?,
        Event::DeviceRemoved { keys } => by.may_change_keys(keys)?,
        Event::KeyInvited { guest: Some(_), .. }
        | Event::HumanRemoved { .. }
        | Event::HumanUpdated { .. }
        | Event::OriginSet { .. }
        | Event::Redacted { .. }
        | Event::AgentUpdated { .. }
        | Event::AgentRotated { .. }
        | Event::AgentRevoked { .. }
        | Event::AgentRevived { .. }
        | Event::StandingRevoked { .. }
        | Event::PauseSet { .. }
        | Event::SwitchSet { .. }
        | Event::RunAsked { .. } => by.human_with(Manage)?,

        Event::StandingAdded { replaces, .. } => by.human_with(Manage)? && by.repeats_rule(replaces.as_ref())?,

        Event::AgentAdded { name, capabilities, pairing: Some(pairing), tenure } => {
            let lets_it_in = |fork: Fork| fork.kind == Kind::Pairing && fork.asker == *name && fork.is_allowed();
            by.is_the_desk()
                && tenure.is_none()
                && identity::check_agent_capabilities(capabilities).is_ok()
                && before.fork(pairing)?.is_some_and(lets_it_in)
        }
        Event::AgentAdded { capabilities, pairing: None, .. } if by.is_the_desk() => {
            let is_demo = before.desk()?.starts_with(DEMO_DESK);
            *event == commons::seat_the_watchtower()
                || (is_demo && identity::check_agent_capabilities(capabilities).is_ok())
        }
        Event::AgentAdded { pairing: None, .. } => by.human_with(Manage)?,
        Event::Arrived { .. } => entry.body.actor == Actor::Stranger && before.is_on(Switch::Door)?,
        Event::Retired { name: retired } => match (by.agent()?, before.identity(retired)?) {
            (Some(agent), Some(retired)) => commons::may_retire(&agent, &retired),
            _ => false,
        },

        Event::ForkRaised { asker, kind, mind, .. } => match (&entry.body.actor, kind) {
            (Actor::Agent(_), Kind::Question) => by.agent_with(Ask)? && asker == name,
            (Actor::Agent(_), Kind::Approval | Kind::Landing) => by.agent_with(Ask)? && asker == name && mind.is_none(),
            (Actor::Desk, Kind::Question) => asker == name,
            (Actor::Desk, Kind::Proposal) => mind.is_none(),
            (Actor::Stranger, Kind::Pairing) => true,
            (Actor::Mind(_), Kind::Question) => {
                mind.as_ref().is_some_and(|link| link.instance == name) && *asker == mind_asker(name)
            }
            (_, Kind::Question | Kind::Approval | Kind::Landing | Kind::Proposal | Kind::Pairing) => false,
        },
        Event::ForkRevised { .. } | Event::ForkRedeemed { .. } => by.is_the_asker(fork)?,
        Event::ForkRemarked { .. } => by.is_the_asker(fork)? || by.human_for_the_fork()?,
        Event::ForkReviewSet { .. } | Event::ForkReopened { .. } => by.human_for_the_fork()?,
        Event::ForkRuled { rule: None, matching: None, guideline, .. } => {
            by.human_for_the_fork()? && by.reaches(*guideline)?
        }
        Event::ForkRuled { rule: None, matching: Some(_), .. } => false,
        Event::ForkRuled { rule: Some(rule), authority, matching, .. } => {
            by.answers_by_rule(rule, *authority, matching.as_ref())?
        }
        Event::ForkWithdrawn { how: How::Withdrawn, see: None, settled_by: None, .. } if by.is_the_desk() => {
            by.fork_is_unanswerable()? || by.is_ended_by_the_entry_before()?
        }
        Event::ForkWithdrawn { how: How::Withdrawn | How::AnsweredElsewhere | How::Settled, .. } => {
            by.is_the_asker(fork)?
        }
        Event::ForkWithdrawn { how: How::Declined | How::Duplicate, .. } => by.human_for_the_fork()?,
        Event::ForkWithdrawn { how: How::Expired, .. } => false,
        Event::ForkWithdrawn { how: How::InItsMind, .. } | Event::MindAnswered { .. } => {
            by.is_a_mind() && fork.and_then(Fork::owner).is_some_and(|link| link.instance == name)
        }

        Event::RulingRecorded { campaign, guideline, .. } | Event::GuidelineSet { campaign, guideline, .. } => {
            by.human_for(campaign.as_ref())? && by.reaches(*guideline)?
        }
        Event::RecordVouched { campaign, .. }
        | Event::MissionAcknowledged { campaign, .. }
        | Event::InstructionGiven { campaign, .. }
        | Event::InstructionTakenBack { campaign, .. } => by.human_for(campaign.as_ref())?,
        Event::RecordImported { record, .. } if by.is_a_mind() => record.made() == Some(Made::InAMind),
        Event::RecordImported { record, unverified, .. } => {
            by.agent_with(Ask)? && record.made() == Some(Made::ByImport) && !unverified
        }

        Event::BlockSet { block, version, .. } => {
            by.agent_with(Ask)? && *version == before.block(block)?.map_or(1, |block| block.version + 1)
        }
        Event::LetterPosted { mission, letter } if by.is_the_desk() => by.follows_a_landing(mission, letter)?,
        // `Mission::fold` checks that the letter is from the mission's owner, and that its phase can follow.
        Event::LetterPosted { mission, letter } => {
            by.human_for(letter.campaign.as_ref())?
                || (by.agent_with(Ask)? && !by.speaks_for_a_human() && by.brings_its_landing(mission, letter)?)
        }

        Event::Persona { persona, act, .. } => match act {
            Act::Configured { .. } => by.human_with(Manage)?,
            Act::Photographed { .. } => by.is_the_desk(),
            Act::Published { .. } => by.agent_with(Govern)? && persona == name,
            Act::Charged { .. } => by.is_the_desk() || (by.may_propose()? && persona == name),
            Act::Updated { .. } | Act::Bonded { .. } | Act::Related { .. } | Act::Pulled { .. } | Act::Thought {} => {
                by.is_the_desk() || (by.agent_with(Ask)? && persona == name)
            }
        },
        // `Proposal::fold` checks that each state can follow the last, and that an executor holds the lease.
        Event::Proposal { proposal, step } => match step {
            Step::Opened(opening) if opening.noticed.is_some() => by.is_the_desk(),
            Step::Opened(opening) => by.may_propose()? && opening.persona == name,
            Step::Evaluated { .. } => by.is_the_desk(),
            Step::Moved { to } if by.is_the_desk() => by.follows_a_decision(proposal, *to)?,
            Step::Moved { .. } | Step::Leased { .. } => by.agent_with(Execute)?,
            Step::Dismissed {} | Step::Forgotten {} => by.human_for(None)?,
        },

        Event::PageWritten { edit: Edit::Replace, .. } => by.agent_with(Replace)? || by.human_for(None)?,
        Event::PageWritten { edit: Edit::Create | Edit::Append, .. }
        | Event::TicketOpened { .. }
        | Event::TicketReplied { .. }
        | Event::TicketDecided { .. } => by.agent_with(Commons)? || by.human_for(None)?,
        Event::TicketEscalated { fork, .. } => by.is_the_asker(before.fork(fork)?.as_ref())?,
        Event::TicketRuled { ticket, fork } => by.is_the_desk() && by.follows_a_ruling_on(ticket, fork)?,
        Event::WatchSet { agent, .. } => (by.agent_with(Summon)? && agent == name) || by.human_with(Manage)?,
        Event::Summoned { .. } => by.agent_with(Summon)?,
    })
}

/// The questions that `may_write` asks of an entry's actor. A question about one kind of actor is false for the others.
struct Writer<'a, B> {
    entry: &'a Entry,
    fork: Option<&'a Fork>,
    before: &'a B,
}

impl<B: Before> Writer<'_, B> {
    fn is_the_desk(&self) -> bool {
        self.entry.body.actor == Actor::Desk
    }

    fn is_a_mind(&self) -> bool {
        matches!(self.entry.body.actor, Actor::Mind(_))
    }

    fn agent(&self) -> Result<Option<Identity>, B::Error> {
        let Actor::Agent(name) = &self.entry.body.actor else { return Ok(None) };
        Ok(self.before.identity(name)?.filter(|found| !found.human))
    }

    fn human(&self) -> Result<Option<Identity>, B::Error> {
        let Actor::Human(name) = &self.entry.body.actor else { return Ok(None) };
        Ok(self.before.identity(name)?.filter(|found| found.human))
    }

    fn agent_with(&self, needed: Capability) -> Result<bool, B::Error> {
        Ok(holds(self.agent()?, needed)?)
    }

    fn human_with(&self, needed: Capability) -> Result<bool, B::Error> {
        Ok(holds(self.human()?, needed)?)
    }

    /// A human who can rule in this campaign. What has no campaign needs a human who is not limited to some.
    fn human_for(&self, campaign: Option<&String>) -> Result<bool, B::Error> {
        let Some(human) = self.human()? else { return Ok(false) };
        human.require(Capability::Rule)?;
        Code::Forbidden.unless(human.has_campaign(campaign), "That is outside your campaigns.")?;
        Ok(true)
    }

    /// A human who is limited to some campaigns cannot guide the sessions of the others.
    fn reaches(&self, guideline: Option<Guideline>) -> Result<bool, B::Error> {
        Ok(guideline != Some(Guideline::Everywhere) || self.human_for(None)?)
    }

    fn human_for_the_fork(&self) -> Result<bool, B::Error> {
        match self.fork {
            Some(fork) if fork.kind == Kind::Pairing => self.human_with(Capability::Manage),
            Some(fork) => self.human_for(fork.wording.campaign.as_ref()),
            None => Ok(false),
        }
    }

    fn is_the_asker(&self, fork: Option<&Fork>) -> Result<bool, B::Error> {
        let Some(agent) = self.agent()? else { return Ok(false) };
        agent.require(Capability::Ask)?;
        Ok(fork.is_some_and(|fork| fork.is_asked_by(&agent)))
    }

    /// The `persona` and `governance` toolsets both open proposals.
    fn may_propose(&self) -> Result<bool, B::Error> {
        Ok(self.agent()?.is_some_and(|agent| agent.can(Capability::Govern)) || self.agent_with(Capability::Ask)?)
    }

    /// Any human can rename or revoke their own keys and device links. Doing so for anyone else takes a manager.
    fn may_change_keys(&self, ids: &[KeyId]) -> Result<bool, B::Error> {
        let name = self.entry.body.actor.name();
        let keys = self.before.keys()?;
        for id in ids {
            let is_own = match self.before.invite(id)? {
                Some(invite) => invite.guest.is_none() && invite.signer.human == name,
                None => keys.iter().any(|key| key.id == *id && key.human == name),
            };
            if !is_own {
                return self.human_with(Capability::Manage);
            }
        }
        self.human_with(Capability::Read)
    }

    /// A key can join if it is the desk's first, or if an invite has signed it.
    fn joins(&self, key: &NewKey, voucher: Option<&Voucher>) -> Result<bool, B::Error> {
        let Actor::Human(name) = &self.entry.body.actor else { return Ok(false) };
        let before = self.before;
        let is_free = key::check_newcomer(name, before.identity(name)?.as_ref(), &before.keys()?).is_ok();
        let Some(voucher) = voucher else { return Ok(is_free && !before.is_claimed()?) };
        let invite = before.invite(&voucher.invite)?;
        let owner = key::check_voucher(voucher, &key.id(), invite.as_ref(), &before.desk()?, self.entry.at())?;
        Ok(owner == *name && invite.is_some_and(|invite| is_free || invite.guest.is_none()))
    }

    /// All that a ruling holds beside its pick can come only from a human's own signature.
    fn speaks_for_a_human(&self) -> bool {
        let body = &self.entry.body;
        matches!(body.event, Event::ForkRuled { cites: Some(_), .. } | Event::ForkRuled { guideline: Some(_), .. })
            || [part::WORDS, part::ACTION, part::TITLE, part::CITATION, part::VALUES, part::COMMENTS, part::ATTACHMENTS]
                .iter()
                .any(|name| body.parts.contains_key(*name))
    }

    /// A receipt carries the rule and not the agents, so a delegate is known by the rule alone.
    fn answers_by_rule(
        &self,
        rule: &StandingId,
        authority: Authority,
        matching: Option<&Matching>,
    ) -> Result<bool, B::Error> {
        let (Some(rule), Some(fork)) = (self.before.standing(rule)?, self.fork) else { return Ok(false) };
        let at = self.entry.at();
        let is_as_the_rule_says = match &self.entry.body.actor {
            Actor::Desk => {
                let mut cited = vec![rule];
                for id in matching.iter().flat_map(|matching| &matching.also) {
                    cited.extend(self.before.standing(id)?);
                }
                standing::ruling_by(&cited, matching.map(|matching| matching.matcher), fork, at).as_ref()
                    == Some(&self.entry.body.event)
            }
            Actor::Agent(name) => {
                authority == Authority::Delegated && matching.is_none() && rule.lets_answer(name, fork, at)
            }
            Actor::Human(_) | Actor::Mind(_) | Actor::Stranger => false,
        };
        Ok(is_as_the_rule_says && !self.speaks_for_a_human())
    }

    /// Nobody signs for the end of a replaced rule, so it must say what the new one says. A receipt does not carry it.
    fn repeats_rule(&self, replaced: Option<&StandingId>) -> Result<bool, B::Error> {
        let Some(replaced) = replaced else { return Ok(true) };
        let new = Standing::read(self.entry, None)?;
        Ok(self.before.standing(replaced)?.is_none_or(|old| new.is_some_and(|new| new.scope.says_the_same(&old.scope))))
    }

    fn fork_is_unanswerable(&self) -> Result<bool, B::Error> {
        let Some(fork) = self.fork else { return Ok(false) };
        Ok(fork.is_erased() || self.before.identity(&fork.asker)?.is_some_and(|asker| asker.revoked_at.is_some()))
    }

    fn event_at(&self, seq: i64) -> Result<Option<Event>, B::Error> {
        Ok(self.before.entry(seq)?.map(|entry| entry.body.event))
    }

    /// A ticket is escalated in the entry after its fork is raised.
    fn was_escalated_to(&self, ticket: &TicketId, fork: &Fork) -> Result<bool, B::Error> {
        let escalation = Event::TicketEscalated { ticket: ticket.clone(), fork: fork.id.clone() };
        Ok(self.event_at(fork.raised_seq + 1)? == Some(escalation))
    }

    /// A fork ends when its ticket is closed, and a request to join when its key is invited.
    fn is_ended_by_the_entry_before(&self) -> Result<bool, B::Error> {
        match (self.fork, self.event_at(self.entry.body.seq - 1)?) {
            (Some(fork), Some(Event::TicketDecided { ticket, status })) if status.is_closed() => {
                self.was_escalated_to(&ticket, fork)
            }
            (Some(fork), Some(Event::KeyInvited { public_key, guest: Some(_) })) => {
                Ok(fork.content().newcomer.as_ref().is_some_and(|newcomer| newcomer.public_key == public_key))
            }
            _ => Ok(false),
        }
    }

    fn follows_a_ruling_on(&self, ticket: &TicketId, fork: &ForkId) -> Result<bool, B::Error> {
        let Some(fork) = self.before.fork(fork)? else { return Ok(false) };
        let is_fresh = fork.ruling.as_ref().is_some_and(|ruling| ruling.seq + 1 == self.entry.body.seq);
        Ok(is_fresh && self.was_escalated_to(ticket, &fork)?)
    }

    /// A letter names a landing only at `merge_wait`. The entry before it must have put its evidence on that landing.
    fn brings_its_landing(&self, mission: &str, letter: &Postmark) -> Result<bool, B::Error> {
        let Some(id) = &letter.fork else { return Ok(letter.phase != Phase::MergeWait) };
        let Some(fork) = self.before.fork(id)? else { return Ok(false) };
        let waited_on = self.before.mission(mission)?.and_then(|mission| mission.fork);
        let is_shown = fork.content().evidence.as_ref().map_or(fork.is_erased(), |shown| {
            (shown.mission.as_str(), shown.letter, &shown.block, Some(shown.boundary_version))
                == (mission, letter.seq, &letter.block, letter.boundary_version)
        });
        let previous = self.entry.body.seq - 1;
        Ok(is_shown
            && (letter.phase, fork.kind, fork.status, fork.seq)
                == (Phase::MergeWait, Kind::Landing, Status::Open, previous)
            && fork.asker == self.entry.body.actor.name()
            && waited_on.map_or(fork.raised_seq == previous, |waited_on| waited_on == *id))
    }

    /// Whether this is the very letter that the ruling on a landing calls for.
    fn follows_a_landing(&self, mission: &str, letter: &Postmark) -> Result<bool, B::Error> {
        let Some(id) = &letter.fork else { return Ok(false) };
        let (Some(mission), Some(fork)) = (self.before.mission(mission)?, self.before.fork(id)?) else {
            return Ok(false);
        };
        let due = mission::follow_ruling(&mission, &fork, self.before.block(&letter.block)?.as_ref());
        Ok(self.entry.body.parts.is_empty() && due.as_ref() == Ok(&self.entry.body.event))
    }

    /// The desk approves or rejects a proposal only as a human ruled, or as the governor allowed.
    fn follows_a_decision(&self, id: &ProposalId, to: State) -> Result<bool, B::Error> {
        if !matches!(to, State::Approved | State::Rejected) {
            return Ok(true);
        }
        let Some(proposal) = self.before.proposal(id)? else { return Ok(false) };
        if to == State::Approved && proposal.needs_no_ruling() {
            return Ok(true);
        }
        let Some(fork) = &proposal.fork else { return Ok(false) };
        let Some(fork) = self.before.fork(fork)? else { return Ok(false) };
        let is_about_it = (fork.kind, fork.raised_seq, &fork.asker)
            == (Kind::Proposal, proposal.opened_seq + 1, &proposal.opening.persona)
            && (fork.is_erased() || proposal::is_shown_by(&proposal, &fork));
        Ok(is_about_it && proposal::follow_fork(&fork) == Some(to))
    }
}

fn holds(who: Option<Identity>, needed: Capability) -> Result<bool, Refusal> {
    let Some(who) = who else { return Ok(false) };
    who.require(needed).map(|()| true)
}
