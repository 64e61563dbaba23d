//! Raising a fork, and the checks and standing rules that a new one passes before a human sees it.

use super::collect::hand_over;
use crate::core::prelude::*;
use crate::core::quota::check_open_forks;
use crate::mind::documents;
use crate::precedent::meaning::Query;
use crate::precedent::operations::related;
use forkdesk_api::fork::Raised;
use forkdesk_api::fork::advice::advice;
use forkdesk_rules::fork::{self as rules, Action, Kind, Raise, Raising, Stakes, Status};
use forkdesk_rules::ledger::Terms;
use forkdesk_rules::notice::{HOLD_SECONDS, Occasion};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::standing::{Effect, decide};
use forkdesk_store::{fork, notice, standing};

pub async fn raise(call: Call, mut raise: Raise) -> Result<Raised, Stop> {
    let query = Query::of_raise(&raise);
    let stored = call.write(move |write, asker| {
        raise.stakes = stakes_by_config(write.desk, asker, raise.action.as_ref(), raise.stakes);
        create(write, asker, raise)
    });
    // The search runs while the write waits for the disk.
    let (fork, precedents) = tokio::join!(biased; stored, related(&call, query));
    let fork = fork?;
    // The fork is stored, so its asker must have it even if the search has failed.
    let was_searched = precedents.is_ok();
    let mut precedents = precedents.unwrap_or_default();
    precedents.retain(|earlier| earlier.fork.as_ref() != Some(&fork.id));
    let is_settled =
        fork.status == Status::Open && fork.content().differs.is_none() && precedents.iter().any(Precedent::settles);
    if is_settled {
        let id = fork.id.clone();
        call.write(move |write, _| notice::hold(write.db, &id, fork.raised_at.plus(HOLD_SECONDS))).await?;
    }
    hand_over(&call, &[&fork]).await?;
    let mut advice = if is_settled { SEEMS_SETTLED.into() } else { advice(&fork, !precedents.is_empty()) };
    if !was_searched {
        advice += " Earlier rulings could not be searched, so there may be one that is not listed.";
    }
    Ok(Raised { advice, fork, precedents })
}

const SEEMS_SETTLED: &str = "A `strong` precedent in force seems to settle this, and the human has not been notified \
    yet. If it does, withdraw the fork with `settled_by` and follow it. If not, revise the fork with `differs`, then \
    wait.";

/// The stakes that were asked for, unless the config makes them high.
pub fn stakes_by_config(desk: &Desk, who: &Identity, call: Option<&Action>, asked: Option<Stakes>) -> Option<Stakes> {
    let tool = call.map(|call| call.tool.as_str());
    if desk.config.high_stakes.covers(&who.name, tool) { Some(Stakes::High) } else { asked }
}

/// Returns a new fork, or the earlier one that answers for it: a retry's, or a fresh denial.
pub fn create(write: &mut Write, asker: &Identity, raise: Raise) -> Result<Fork> {
    let db = write.db;
    let id = ForkId::new(random());
    let mut retried = None;
    if let Some(key) = &raise.key
        && let Some(earlier) = fork::by_retry_key(db, &asker.name, key)?
    {
        let first = fork::wording_at(db, &earlier.id, earlier.raised_seq)?;
        retried = Some((earlier, first));
    }
    let (content, mut change) = match rules::raise(raise, id.clone(), asker, retried)? {
        Raising::Retry(earlier) => return Ok(*earlier),
        Raising::New(content, change) => (content, change),
    };
    // This is checked first, since a hook passes other refusals on to the terminal, and a pause must hold there too.
    write.check_not_paused(&asker.name, content.session())?;
    if let Some(denied) = fresh_denial(write, asker, &content)? {
        return Ok(denied);
    }
    check_open_forks(db, asker, write.desk.config.limits.open_forks_per_agent.into())?;
    if let Event::ForkRaised { kind: Kind::Question, terms: Terms { campaign: Some(campaign), .. }, mind, .. } =
        &mut change.event
        && let Some(bridge) = write.desk.bridge_for(campaign)
    {
        *mind = Some(documents::link(bridge.instance(), &id, campaign, &content)?);
    }
    write.record(asker, *change)?;
    let raised = write.fork(&id)?;
    let fork = answer_by_rules(write, raised)?;
    if fork.status == Status::Open {
        notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
    }
    Ok(fork)
}

pub fn fresh_denial(write: &Write, asker: &Identity, content: &rules::Content) -> Result<Option<Fork>> {
    let Some(call) = content.call_hash().filter(|_| content.appeal.is_none()) else { return Ok(None) };
    Ok(fork::last_ruled_call(write.db, &asker.name, &call)?.filter(|last| last.is_fresh_denial(write.now)))
}

/// Lets the standing rules in force answer a new approval. Returns the fork as it then stands.
pub fn answer_by_rules(write: &mut Write, fork: Fork) -> Result<Fork> {
    if fork.kind != Kind::Approval {
        return Ok(fork);
    }
    let mut in_force = standing::in_force(write.db, write.now)?;
    // The harness may know what no rule does, such as that the human said not to. Only a human overrules it.
    in_force.retain(|rule| fork.content().refusal().is_none() || rule.scope.effect == Effect::Deny);
    if let Some(ruling) = decide(&in_force, &fork, write.now) {
        write.append(Actor::Desk, Change::from(ruling))?;
        return write.fork(&fork.id);
    }
    Ok(fork)
}
