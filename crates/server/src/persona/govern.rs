//! Takes a proposal from its opening to its effect.

use crate::core::prelude::*;
use crate::core::quota::check_cap;
use crate::core::{access, lookup};
use forkdesk_rules::fork::Stakes;
use forkdesk_rules::id::ProposalId;
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::persona::policy::Price;
use forkdesk_rules::persona::proposal::{
    self as rules, Case, Content, Decision, Effect, Open, Opening, Proposal, State, Step, Verdict,
};
use forkdesk_rules::time::DAY;
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};
use forkdesk_store::{Error, notice, random};

/// A proposal that has been weighed, and not yet opened.
pub struct Weighed {
    pub opening: Opening,
    pub content: Content,
    pub decision: Decision,
    /// What opening it costs, or why she cannot open it now.
    pub charge: Result<Change, Refusal>,
}

pub fn weigh(
    db: &dyn Db,
    desk: &Desk,
    name: &str,
    open: &Open,
    judged: Option<Verdict>,
    now: Timestamp,
) -> Result<Weighed> {
    let (policy, moment, persona) = (desk.policy(), &desk.moment(now), &persona::get(db, name, now)?);
    let (kind, content) = open.checked(policy)?;
    let to = open.addressee(kind)?.map(|to| lookup::active_agent(db, to)).transpose()?.map(|to| to.name);
    if kind.effect == Effect::Collaborate && to.as_deref() == Some(name) {
        return Err(invalid("payload.to", "must be another persona").into());
    }
    let opening = open.opening(name, kind, to.or((kind.effect == Effect::Deliver).then(|| name.into())));
    let rejected =
        Filter { state: Some(State::Rejected), moved_since: Some(now.plus(-DAY)), own: true, ..Filter::of(name) };
    let case = Case {
        policy,
        moment,
        persona,
        name: &open.kind,
        kind,
        content: &content,
        rejections: proposal::count(db, &rejected)?,
    };
    let price = Price { cooldown_minutes: kind.cooldown_minutes, cost: policy.governor.opening_cost.clone() };
    // Nobody should be asked about what could not be done.
    let charge = persona.charge(&open.kind, &price, policy, moment).and_then(|charge| {
        rules::carry_out(&opening, &content.summary, persona, policy, moment, [0; 8]).map(|_| charge)
    });
    let (decision, who) = (case.decide(judged), lookup::agent_named(db, name)?);
    let cap = if decision.verdict == Verdict::Ask { desk.config.limits.open_forks_per_agent.into() } else { 0 };
    let charge = match access::check_not_paused(db, &who, None).and_then(|()| check_cap(db, &who, cap)) {
        Err(Error::Refused(refusal)) => Err(refusal),
        other => other.map(|()| charge)?,
    };
    Ok(Weighed { decision, opening, content, charge })
}

/// Opens a proposal, and takes it as far as its verdict lets it go.
pub fn open(
    write: &mut Write<'_, '_>,
    by: Actor,
    (opening, content, decision): (Opening, &Content, Decision),
) -> Result<Proposal> {
    let (db, id, verdict) = (write.db, ProposalId::new(random()), decision.verdict);
    write.append(by, opening.entry(&id, content))?;
    let proposal = proposal::known(db, &id)?;
    let fork = (verdict == Verdict::Ask).then(|| ForkId::new(random()));
    if let Some(fork) = &fork {
        let is_high = write.desk.config.high_stakes.covers(&proposal.opening.persona, None);
        write.append(
            Actor::Desk,
            rules::ask(&proposal, fork.clone(), if is_high { Stakes::High } else { Stakes::Normal }),
        )?;
        notice::enqueue(db, fork, Occasion::Raised, None, write.now)?;
    }
    write.append(Actor::Desk, proposal.step(Step::Evaluated { decision, fork }))?;
    match verdict {
        Verdict::Allow => approve(write, &proposal)?,
        Verdict::Suppress => {
            write.append(Actor::Desk, proposal.moved(State::Dropped, "The governor suppressed it.".to_owned()))?
        }
        Verdict::Ask => {}
    }
    proposal::known(db, &id)
}

/// Moves a proposal on, now that its fork has been ruled on, withdrawn or left to expire.
pub fn follow_fork(write: &mut Write<'_, '_>, ended: &Fork) -> Result<()> {
    match proposal::by_fork(write.db, &ended.id)?.zip(rules::follow_fork(ended)) {
        Some((proposal, State::Approved)) => approve(write, &proposal),
        Some((proposal, state)) => write.append(Actor::Desk, proposal.moved(state, None)),
        None => Ok(()),
    }
}

fn approve(write: &mut Write<'_, '_>, proposal: &Proposal) -> Result<()> {
    write.append(Actor::Desk, proposal.moved(State::Approved, None))?;
    if proposal.opening.effect.is_leased() {
        return Ok(());
    }
    write.append(Actor::Desk, proposal.moved(State::Executing, None))?;
    // She may have spent its cost while it waited.
    let ending = match effect(write, proposal)? {
        Ok(changes) => {
            changes.into_iter().try_for_each(|change| write.append(Actor::Desk, change))?;
            proposal.moved(State::Executed, None)
        }
        Err(refusal) => proposal.moved(State::Failed, refusal.message),
    };
    write.append(Actor::Desk, ending)
}

/// The entries that charge for a proposal's effect and bring it about.
pub fn effect(write: &Write<'_, '_>, proposal: &Proposal) -> Result<Result<Vec<Change>, Refusal>> {
    let (persona, moment) =
        (persona::get(write.db, &proposal.opening.persona, write.now)?, write.desk.moment(write.now));
    Ok(rules::carry_out(&proposal.opening, &proposal.content.summary, &persona, write.desk.policy(), &moment, random()))
}

pub fn due_lapses(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    Ok(proposal::due(db, now)?.iter().filter_map(|proposal| rules::lapse(proposal, now)).collect())
}
