//! Raising a fork, and the checks and standing rules that a new one passes before a human sees it.

use super::collect::hand_over;
use crate::attachment;
use crate::core::prelude::*;
use crate::core::quota::check_open_forks;
use crate::mind::documents;
use crate::precedent::offer::{self, Offer};
use forkdesk_api::fork::advice::{advice, to_weigh};
use forkdesk_api::fork::{Preview, Raised};
use forkdesk_rules::fork::{self as rules, Action, Kind, Raise, Raising, Stakes, Status};
use forkdesk_rules::ledger::Terms;
use forkdesk_rules::notice::{HOLD_SECONDS, Occasion};
use forkdesk_rules::precedent::offer::hold;
use forkdesk_rules::standing::{Effect, decide};
use forkdesk_store::{fork, notice, standing};

pub async fn raise(call: Call, raise: Raise) -> Result<Raised, Stop> {
    // The search comes first, so that a question is held from the moment that it is stored. It must be stored even if
    // the search has failed.
    let failed = || Offer { is_partial: true, ..Offer::default() };
    let Offer { mut precedents, is_partial } = offer::find(&call, &raise).await.unwrap_or_else(|_| failed());
    let stored = call.write(move |write, asker| {
        let mut raise = with_its_stakes(write.desk, asker, raise);
        attachment::take_in(write, asker, raise.attachments_mut())?;
        let hold = hold(&raise, &precedents);
        let keep_back = if raise.weighs_precedent { notice::hold_and_hide } else { notice::hold };
        let fork = create(write, asker, raise)?;
        // A question that expires soon must leave the human most of its time.
        let lifetime = fork.expires_at.map_or(i64::MAX, |end| end.seconds_since(fork.raised_at));
        let until = fork.raised_at.plus(HOLD_SECONDS.min(lifetime / 4));
        // A retry must not take away a card that the human can already see.
        let may_hold = fork.raised_at == write.now || notice::held(write.db, until)?.contains(&fork.id.0);
        let hold = hold.filter(|_| may_hold && fork.seq == fork.raised_seq && write.now < until);
        if hold.is_some() {
            keep_back(write.db, &fork.id, until)?;
        }
        precedents.retain(|earlier| earlier.fork.as_ref() != Some(&fork.id));
        Ok((fork, precedents, hold))
    });
    let (fork, precedents, hold) = stored.await?;
    hand_over(&call, &[&fork]).await?;
    let mut advice = hold.map_or_else(|| advice(&fork, !precedents.is_empty()), |hold| to_weigh(hold).into());
    if is_partial {
        advice += " Earlier rulings could not be searched in full, so there may be one that is not listed.";
    }
    Ok(Raised { advice, fork, precedents, held: hold.is_some() })
}

pub async fn preview(call: Call, raise: Raise) -> Result<Preview, Stop> {
    let (content, _) = raise.clone().checked()?;
    let risks = content.call().map(|call| call.distinct_risks()).unwrap_or_default();
    let Offer { precedents, .. } = offer::find(&call, &raise).await?;
    let desk = Arc::clone(&call.desk);
    call.read_inline(move |_, asker| {
        Ok(Preview { held: hold(&with_its_stakes(&desk, asker, raise), &precedents).is_some(), precedents, risks })
    })
    .await
}

pub fn with_its_stakes(desk: &Desk, asker: &Identity, raise: Raise) -> Raise {
    Raise { stakes: stakes_by_config(desk, asker, raise.action.as_ref(), raise.stakes), ..raise }
}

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
    if let Some(denied) = fresh_denial(db, asker, &content, write.now)? {
        return Ok(denied);
    }
    // A call that a rule answers needs no room.
    let has_room = check_open_forks(db, asker, write.desk.config.limits.open_forks_per_agent.into());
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
        has_room?;
        notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
    }
    Ok(fork)
}

pub fn fresh_denial(db: &dyn Db, asker: &Identity, content: &rules::Content, now: Timestamp) -> Result<Option<Fork>> {
    let Some(call) = content.call_hash().filter(|_| content.appeal.is_none()) else { return Ok(None) };
    Ok(fork::last_ruled_call(db, &asker.name, &call)?.filter(|last| last.is_fresh_denial(now)))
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
