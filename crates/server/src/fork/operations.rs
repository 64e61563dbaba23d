//! Operations on forks.

use super::collect::hand_over;
use super::raise::{answer_by_rules, fresh_denial, raise, with_policy};
use crate::core::lookup::{readable, visible};
use crate::core::paging::{cursor, fill_page, page_size};
use crate::core::prelude::*;
use crate::core::quota;
use crate::precedent::operations as precedent;
use forkdesk_api::fork::{
    ById, FORK_GET, FORK_LIST, FORK_RAISE, FORK_REDEEM, FORK_REMARK, FORK_REVISE, FORK_RULE, FORK_WITHDRAW, List,
    Listed, OneFork,
};
use forkdesk_rules::fork::{self as rules, Kind, Redeem, Revise, Rule, Say, Status, Withdraw};
use forkdesk_rules::notice::Occasion;
use forkdesk_store::fork::collection::{self, Collected};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::notice;
use std::collections::BTreeMap;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(FORK_RAISE, raise),
        handle(FORK_REVISE, revise),
        handle(FORK_WITHDRAW, withdraw),
        handle(FORK_REMARK, remark),
        handle(FORK_RULE, rule),
        handle(FORK_REDEEM, redeem),
        handle(FORK_GET, get),
        handle(FORK_LIST, list),
    ]
}

/// Applies one rule to one fork, and returns the fork as it then stands.
pub fn decide<C: Into<Option<Change>>>(
    write: &mut Write<'_, '_>,
    who: &Identity,
    id: &ForkId,
    rule: impl FnOnce(&Fork, Timestamp) -> Result<C, Refusal>,
) -> Result<OneFork> {
    let before = visible(write.db, id, who)?;
    let change = rule(&before, write.now)?.into();
    change.iter().try_for_each(|change| before.check_mind_can_take(change))?;
    write.record(who, change)?;
    let fork = visible(write.db, id, who)?;
    if let Some(remark) =
        before.unanswered_remark().filter(|_| fork.status == Status::Open && fork.unanswered_remark().is_none())
    {
        notice::enqueue(write.db, id, Occasion::Replied, Some(&remark.by), write.now)?;
    }
    Ok(OneFork { fork })
}

async fn revise(call: Call, mut revise: Revise) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let who = &caller.identity;
        if let Some(campaign) = revise.campaign.as_ref().filter(|campaign| write.desk.bridge_for(campaign).is_some()) {
            let fork = visible(write.db, &revise.id, who)?;
            Code::NotAllowed.unless(
                fork.kind != Kind::Question || fork.wording.campaign.as_ref() == Some(campaign),
                "A mind owns that campaign's questions from the start. Withdraw this one, and raise it there.",
            )?;
        }
        revise.stakes = with_policy(&write.desk.config.high_stakes, who, revise.action.as_ref(), revise.stakes);
        if revise.differs.is_some() {
            notice::release(write.db, &revise.id)?;
        }
        let changes_the_call = revise.action.is_some();
        let OneFork { fork } =
            decide(write, who, &revise.id.clone(), |fork, now| rules::revise(fork, revise, who, now))?;
        if !changes_the_call || fork.status != Status::Open {
            return Ok(OneFork { fork });
        }
        // A new call meets all that it would meet in a raise.
        if let Some(denied) = fresh_denial(write, who, fork.content())? {
            return Err(Code::NotAllowed
                .because(format!("That call was denied in {}. Raise it with an `appeal`.", denied.id))
                .into());
        }
        Ok(OneFork { fork: answer_by_rules(write, fork)? })
    })
    .await
}

async fn withdraw(call: Call, withdraw: Withdraw) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let who = &caller.identity;
        if withdraw.answer.is_some() && visible(write.db, &withdraw.id, who)?.status == Status::Open {
            quota::check_room_to_pin(write.db, who, &write.desk.config.limits)?;
        }
        let proposal = forkdesk_store::persona::proposal::by_fork(write.db, &withdraw.id)?
            .filter(|it| it.opening.persona == who.name);
        let is_about_her = proposal.is_some_and(|it| it.opening.noticed.is_some());
        Code::HumanGestureRequired
            .unless(!is_about_her, "The router raised this about you, so only a human can end it.")?;
        withdraw.settled_by.as_ref().map(|id| precedent::known(write.db, id, who)).transpose()?;
        decide(write, who, &withdraw.id.clone(), |fork, now| rules::withdraw(fork, withdraw, who, now))
    })
    .await
}

async fn remark(call: Call, say: Say) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, say.id.clone());
        if let Some(sent) = draft::get(write.db, &id, &who.name)?.filter(|draft| draft.words == say.words) {
            draft::save(write.db, &id, &who.name, &Draft { words: String::new(), ..sent })?;
        }
        decide(write, who, &id, |fork, now| rules::remark(fork, say, who, now))
    })
    .await
}

async fn rule(call: Call, rule: Rule) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, rule.id.clone());
        let cited = rule.cites.as_ref().map(|id| precedent::known(write.db, id, who)).transpose()?;
        let cited = cited.map(|cited| rules::Cited { in_force: cited.in_force, citation: cited.citation() });
        let ruled = decide(write, who, &id, |fork, now| rules::rule(fork, rule, cited.as_ref(), who, now))?;
        if ruled.fork.is_countersigned() {
            // The asker reported this very answer, so it need not be told.
            collection::collect(write.db, &id, Collected { seq: ruled.fork.seq, at: write.now })?;
        }
        draft::save(write.db, &id, &who.name, &Draft::default())?;
        Ok(ruled)
    })
    .await
}

async fn redeem(call: Call, redeem: Redeem) -> Result<OneFork, Stop> {
    let redeemed = call
        .write(move |write, caller| {
            let who = &caller.identity;
            // A human has allowed this call, and no quota undoes that.
            write.is_free_of_quota = true;
            decide(write, who, &redeem.id.clone(), |fork, now| rules::redeem(fork, redeem, who, now))
        })
        .await?;
    hand_over(&call, &[&redeemed.fork]).await?;
    Ok(redeemed)
}

async fn get(call: Call, ById { id }: ById) -> Result<OneFork, Stop> {
    let fork = call.read(move |db, caller| visible(db, id.without_ruling(), &caller.identity)).await?;
    hand_over(&call, &[&fork]).await?;
    Ok(OneFork { fork })
}

async fn list(call: Call, list: List) -> Result<Listed, Stop> {
    let (limit, after) = (page_size(list.limit, 50, 500)?, cursor(list.cursor)?);
    let List { status, kind, campaign, asker, session, uncollected, .. } = list;
    call.read(move |db, caller| {
        let filter = readable(
            Filter { status, kind, campaign, asker, session, uncollected, ..Filter::default() },
            &caller.identity,
        );
        let ids = fork::list(db, &filter, after, limit + 1)?;
        let forks = fill_page(&ids, limit, |id| visible(db, id, &caller.identity))?;
        let next = forks.last().filter(|_| forks.len() < ids.len()).map(|last| last.raised_seq.to_string());
        let mut collected = BTreeMap::new();
        for fork in forks.iter().filter(|_| uncollected) {
            collected.insert(fork.id.clone(), collection::get(db, &fork.id)?.seq);
        }
        Ok(Listed { forks, next, total: fork::count(db, &filter)?, collected })
    })
    .await
}
