//! Standing rules, which answer for the human who signed them.

pub mod view;

use crate::core::deadlines::append_due;
use crate::core::lookup::{self, visible};
use crate::core::prelude::*;
use crate::fork::operations::decide;
use crate::fork::raise::answer_by_rules;
use forkdesk_api::fork::OneFork;
use forkdesk_api::standing::*;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::pause;
use forkdesk_rules::standing::{self as rules, Answer, Effect, Scope, Standing};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::standing;

/// How many open forks one rule looks at in one go.
const AT_ONCE: usize = 1000;

pub fn feature() -> Feature {
    Feature {
        operations: vec![
            handle_write(STANDING_ADD, add),
            handle_write(STANDING_REVOKE, revoke),
            handle_read(STANDING_LIST, list),
            handle_read(STANDING_PREVIEW, preview),
            handle_write(FORK_ANSWER, answer),
        ],
        pages: vec![Page::new("/rules", "Rules", Menu::Always, view::page)],
        jobs: vec![Job::every(SECOND, "take defaults", |desk| Box::pin(append_due(desk, due_defaults)))],
        ..Feature::default()
    }
}

/// The default rulings of the questions that have waited long enough. A question with a draft is left to its human.
fn due_defaults(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    let pauses = forkdesk_store::pause::all(db)?;
    let mut due = BTreeMap::new();
    for rule in standing::in_force(db, now)? {
        let Some(wait) = rule.scope.wait else { continue };
        let old_enough = Filter { raised_before: Some(now.plus(-wait)), ..open_in(&rule.scope) };
        for id in fork::list(db, &old_enough, 0, AT_ONCE)? {
            let fork = fork::known(db, &id)?;
            if pause::check(&pauses, &fork.asker, fork.content().session()).is_ok() && !draft::exists(db, &id)? {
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

fn add(write: &mut Write, who: &Identity, AddRule { scope, expires_in, settles }: AddRule) -> Result<Added> {
    let db = write.db;
    let id = StandingId::new(random());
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
}

fn revoke(write: &mut Write, who: &Identity, RevokeRule { id }: RevokeRule) -> Result<OneRule> {
    if known(write.db, &id)?.revoked_at.is_none() {
        write.record(who, Change::from(Event::StandingRevoked { rule: id.clone() }))?;
    }
    Ok(OneRule { rule: known(write.db, &id)? })
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Rules> {
    Ok(Rules { rules: lookup::rules_in_force(db, who, now())? })
}

fn preview(Read { db, who, .. }: Read, Preview { scope }: Preview) -> Result<Covered> {
    scope.check()?;
    let mut forks = Vec::new();
    for id in fork::list(db, &lookup::readable(open_in(&scope), who), 0, AT_ONCE)? {
        let fork = visible(db, &id, who)?;
        let is_for_a_human = scope.effect == Effect::Allow && fork.content().appeal.is_some();
        if scope.covers(&fork) && !is_for_a_human {
            forks.push(fork.into());
        }
    }
    Ok(Covered { forks })
}

fn answer(write: &mut Write, who: &Identity, answer: Answer) -> Result<OneFork> {
    let in_force = standing::in_force(write.db, write.now)?;
    decide(write, who, &answer.id.clone(), |fork, now| rules::answer(&in_force, fork, answer, who, now))
}
