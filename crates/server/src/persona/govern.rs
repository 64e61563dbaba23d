//! Takes a proposal from its opening to its effect.

use crate::core::prelude::*;
use crate::core::quota::check_open_forks;
use crate::core::{access, lookup};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::persona::policy::Price;
use forkdesk_rules::persona::proposal::{
    self as rules, Case, Content, Decision, Effect, Judgement, Open, Opening, Proposal, State, Step,
};
use forkdesk_rules::time::DAY;
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};
use forkdesk_store::{Error, notice};

/// A proposal that has been weighed, and not yet opened.
pub struct Weighed {
    pub opening: Opening,
    pub content: Content,
    pub decision: Decision,
    /// What opening it costs, or why the persona cannot open it now.
    pub charge: Result<Change, Refusal>,
}

/// `judged` is the local model's verdict, if it gave one.
pub fn weigh(
    db: &dyn Db,
    desk: &Desk,
    name: &str,
    open: &Open,
    judged: Option<Judgement>,
    now: Timestamp,
) -> Result<Weighed> {
    let policy = desk.policy();
    let moment = &desk.moment(now);
    let persona = &persona::get(db, name, now)?;
    let (kind, content) = open.checked(policy)?;
    let to = open.addressee(kind)?.map(|to| lookup::active_agent(db, to)).transpose()?.map(|to| to.name);
    if kind.effect == Effect::Collaborate && to.as_deref() == Some(name) {
        return Err(invalid("payload.to", "must be another persona").into());
    }
    let opening = open.opening(name, kind, to.or((kind.effect == Effect::Deliver).then(|| name.into())));
    let rejected =
        Filter { state: Some(State::Rejected), moved_since: Some(now.plus(-DAY)), own: true, ..Filter::of(name) };
    let rejections = proposal::count(db, &rejected)?;
    let case = Case { policy, moment, persona, name: &open.kind, kind, content: &content, rejections };
    let decision = case.decide(judged);
    let price = Price { cooldown_minutes: kind.cooldown_minutes, cost: policy.governor.opening_cost.clone() };
    // The effect is tried and discarded, so that no human is asked about something that cannot be done.
    let charge = persona.charge(&open.kind, &price, policy, moment).and_then(|charge| {
        rules::carry_out(&opening, &content.summary, persona, policy, moment, [0; 8]).map(|_| charge)
    });
    let who = lookup::agent_named(db, name)?;
    let cap = if decision.verdict == Judgement::Ask { desk.config.limits.open_forks_per_agent.into() } else { 0 };
    let charge = match access::check_not_paused(db, &who, None).and_then(|()| check_open_forks(db, &who, cap)) {
        Err(Error::Refused(refusal)) => Err(refusal),
        other => other.map(|()| charge)?,
    };
    Ok(Weighed { decision, opening, content, charge })
}

/// Opens a proposal, and takes it as far as its verdict lets it go.
pub fn open(write: &mut Write, by: Actor, opening: Opening, content: &Content, decision: Decision) -> Result<Proposal> {
    let id = ProposalId::new(random());
    let verdict = decision.verdict;
    write.append(by, opening.entry(&id, content))?;
    let proposal = proposal::known(write.db, &id)?;
    let fork = (verdict == Judgement::Ask).then(|| ForkId::new(random()));
    if let Some(fork) = &fork {
        let stakes = write.desk.config.high_stakes.of(&proposal.opening.persona);
        write.append(Actor::Desk, rules::ask(&proposal, fork.clone(), stakes))?;
        notice::enqueue(write.db, fork, Occasion::Raised, None, write.now)?;
    }
    write.append(Actor::Desk, proposal.step(Step::Evaluated { decision, fork }))?;
    match verdict {
        Judgement::Allow => approve(write, &proposal)?,
        Judgement::Suppress => {
            write.append(Actor::Desk, proposal.moved(State::Dropped, "The governor suppressed it.".to_owned()))?
        }
        Judgement::Ask => {}
    }
    proposal::known(write.db, &id)
}

/// Moves a proposal on, now that its fork has been ruled on, withdrawn or left to expire.
pub fn follow_fork(write: &mut Write, ended: &Fork) -> Result<()> {
    match proposal::by_fork(write.db, &ended.id)?.zip(rules::follow_fork(ended)) {
        Some((proposal, State::Approved)) => approve(write, &proposal),
        Some((proposal, state)) => write.append(Actor::Desk, proposal.moved(state, None)),
        None => Ok(()),
    }
}

fn approve(write: &mut Write, proposal: &Proposal) -> Result<()> {
    write.append(Actor::Desk, proposal.moved(State::Approved, None))?;
    if proposal.opening.effect.is_leased() {
        return Ok(());
    }
    write.append(Actor::Desk, proposal.moved(State::Executing, None))?;
    // The persona may have spent its budget while the proposal waited.
    match carry_out(write, proposal)? {
        Ok(()) => write.append(Actor::Desk, proposal.moved(State::Executed, None)),
        Err(refusal) => write.append(Actor::Desk, proposal.moved(State::Failed, refusal.message)),
    }
}

/// Charges for a proposal's effect and brings it about. The inner error says why that cannot be done now.
pub fn carry_out(write: &mut Write, proposal: &Proposal) -> Result<Result<(), Refusal>> {
    let Proposal { opening, content, .. } = proposal;
    let persona = persona::get(write.db, &opening.persona, write.now)?;
    let moment = write.desk.moment(write.now);
    match rules::carry_out(opening, &content.summary, &persona, write.desk.policy(), &moment, random()) {
        Ok(changes) => changes.into_iter().try_for_each(|change| write.append(Actor::Desk, change)).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    }
}

pub fn due_lapses(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    Ok(proposal::due(db, now)?.iter().filter_map(|proposal| rules::lapse(proposal, now)).collect())
}
