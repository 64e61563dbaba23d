//! Standing rules, and the rulings that they give.

use crate::core::lookup::{self, visible};
use crate::core::prelude::*;
use crate::fork::operations::decide;
use crate::fork::raise::answer_by_rules;
use forkdesk_api::fork::OneFork;
use forkdesk_api::standing::{
    AddRule, Added, Covered, CoveredFork, FORK_ANSWER, OneRule, Preview, RevokeRule, Rules, STANDING_ADD,
    STANDING_LIST, STANDING_PREVIEW, STANDING_REVOKE, Seen,
};
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::id::StandingId;
use forkdesk_rules::standing::{self as rules, Answer, Effect, Scope, Standing};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{random, standing};

/// How many open forks one rule looks at in one go.
const AT_ONCE: usize = 1000;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(STANDING_ADD, add),
        handle(STANDING_REVOKE, revoke),
        handle(STANDING_LIST, list),
        handle(STANDING_PREVIEW, preview),
        handle(FORK_ANSWER, answer),
    ]
}

/// The rulings of the questions that have waited long enough. One that she has a draft on is hers.
pub fn due_defaults(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    let pauses = forkdesk_store::pause::all(db)?;
    let mut due = std::collections::BTreeMap::new();
    for rule in standing::in_force(db, now)? {
        let Some(wait) = rule.scope.wait else { continue };
        let old_enough = Filter { raised_before: Some(now.plus(-wait)), ..open_in(&rule.scope) };
        for id in fork::list(db, &old_enough, 0, AT_ONCE)? {
            let fork = fork::known(db, &id)?;
            if forkdesk_rules::pause::check(&pauses, &fork.asker, fork.content().session()).is_ok()
                && !draft::exists(db, &id)?
            {
                due.extend(rule.answer(&fork, now).map(|event| (id, Change::from(event))));
            }
        }
    }
    Ok(due.into_values().collect())
}

fn open_in(scope: &Scope) -> Filter {
    let kind = if scope.tool.is_some() { Kind::Approval } else { Kind::Question };
    Filter { status: Some(Status::Open), kind: Some(kind), campaign: scope.campaign.clone(), ..Filter::default() }
}

fn known(db: &dyn Db, id: &StandingId) -> Result<Standing> {
    Ok(standing::get(db, id)?.ok_or_else(|| Code::NotFound.because("There is no such rule. Check the id."))?)
}

async fn add(call: Call, AddRule { scope, expires_in, settles }: AddRule) -> Result<Added, Stop> {
    call.write(move |write, caller| {
        let (db, who, id) = (write.db, &caller.identity, StandingId::new(random()));
        let change = rules::add(id.clone(), &scope, expires_in)?;
        if let Some(name) = &scope.agent
            && lookup::agent_named(db, name)?.name != *name
        {
            return Err(invalid("agent", "must be spelled with the agent's own capitals").into());
        }
        write.record(who, change)?;
        let mut settled = Vec::new();
        for Seen { id, shown } in settles {
            let fork = visible(db, &id, who)?;
            let is_as_listed = fork.status == Status::Open && fork.wording.shown == shown && scope.covers(&fork);
            if is_as_listed && answer_by_rules(write, fork)?.status != Status::Open {
                draft::save(db, &id, &who.name, &Draft::default())?;
                settled.push(id);
            }
        }
        Ok(Added { rule: known(db, &id)?, settled })
    })
    .await
}

async fn revoke(call: Call, RevokeRule { id }: RevokeRule) -> Result<OneRule, Stop> {
    call.write(move |write, caller| {
        if known(write.db, &id)?.revoked_at.is_none() {
            write.record(&caller.identity, Change::from(Event::StandingRevoked { rule: id.clone() }))?;
        }
        Ok(OneRule { rule: known(write.db, &id)? })
    })
    .await
}

async fn list(call: Call, _: Nothing) -> Result<Rules, Stop> {
    call.read(|db, caller| Ok(Rules { rules: lookup::rules_in_force(db, &caller.identity, now())? })).await
}

fn covered(db: &dyn Db, scope: &Scope, reader: &Identity) -> Result<Vec<CoveredFork>> {
    let mut forks = Vec::new();
    for id in fork::list(db, &lookup::readable(open_in(scope), reader), 0, AT_ONCE)? {
        let fork = visible(db, &id, reader)?;
        let is_for_a_human = scope.effect == Effect::Allow && fork.content().appeal.is_some();
        forks.extend((scope.covers(&fork) && !is_for_a_human).then(|| fork.into()));
    }
    Ok(forks)
}

async fn preview(call: Call, Preview { scope }: Preview) -> Result<Covered, Stop> {
    scope.check()?;
    call.read(move |db, caller| Ok(Covered { forks: covered(db, &scope, &caller.identity)? })).await
}

async fn answer(call: Call, answer: Answer) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let (who, in_force) = (&caller.identity, standing::in_force(write.db, write.now)?);
        decide(write, who, &answer.id.clone(), |fork, now| rules::answer(&in_force, fork, answer, who, now))
    })
    .await
}
