//! Standing rules, which answer for the human who signed them.

pub mod offer;
pub mod pack;
pub mod view;

use crate::core::deadlines::append_due;
use crate::core::lookup::{self, visible};
use crate::core::prelude::*;
use crate::fork::operations::decide;
use crate::fork::raise::{answer_by_rules, fresh_denial, stakes_by_config};
use forkdesk_api::fork::OneFork;
use forkdesk_api::standing::*;
use forkdesk_rules::fork::{Kind, Raise, Stakes, Status};
use forkdesk_rules::pause;
use forkdesk_rules::standing::explain::{self as explaining, Explanation};
use forkdesk_rules::standing::judge::{Finding, judge};
use forkdesk_rules::standing::{self as rules, Answer, Effect, Scope, Standing};
use forkdesk_rules::text::{Strictness, reveal};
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
            handle_read(STANDING_EXPLAIN, explain),
            handle_write(FORK_ANSWER, answer),
        ],
        pages: vec![
            Page::new("/rules", "Rules", Menu::Always, view::page),
            Page::new("/rules/everyday", "Everyday pack", Menu::Never, pack::page),
        ],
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
                due.extend(rule.default_ruling(&fork, now).map(|event| (id, Change::from(event))));
            }
        }
    }
    Ok(due.into_values().collect())
}

fn open_in(scope: &Scope) -> Filter {
    let kind = if matches!(scope.effect, Effect::Allow | Effect::Deny) { Kind::Approval } else { Kind::Question };
    Filter { status: Some(Status::Open), kind: Some(kind), campaign: scope.campaign.clone(), ..Filter::default() }
}

fn known(db: &dyn Db, id: &StandingId) -> Result<Standing> {
    Ok(standing::get(db, id)?.ok_or_else(|| Code::NotFound.because("There is no such rule. Check the id."))?)
}

fn add(write: &mut Write, who: &Identity, AddRule { scope, expires_in, settles }: AddRule) -> Result<Added> {
    let db = write.db;
    let id = StandingId::new(random());
    let in_force = standing::in_force(db, write.now)?;
    let change = rules::add(id.clone(), &scope, expires_in, &in_force)?;
    if let Some(name) = &scope.agent
        && lookup::agent_named(db, name)?.name != *name
    {
        return Err(invalid("agent", "must be spelled with the agent's own capitals").into());
    }
    write.record(who, change)?;
    let mut settled = Vec::new();
    for Seen { id, shown } in settles {
        let fork = visible(db, &id, who)?;
        let is_as_listed = fork.status == Status::Open && fork.wording.shown == shown;
        if is_as_listed
            && would_answer(db, &scope, &in_force, &fork)?
            && answer_by_rules(write, fork)?.status != Status::Open
        {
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
    let in_force = standing::in_force(db, now())?;
    let mut forks = Vec::new();
    for id in fork::list(db, &lookup::readable(open_in(&scope), who), 0, AT_ONCE)? {
        let fork = visible(db, &id, who)?;
        if would_answer(db, &scope, &in_force, &fork)? {
            forks.push(fork.into());
        }
    }
    let is_on_calls = matches!(scope.effect, Effect::Allow | Effect::Deny);
    Ok(Covered { sentence: is_on_calls.then(|| reveal(&scope.sentence(), Strictness::Exact)), forks })
}

/// Whether a new rule would have a share in answering an open fork. It leaves alone what a human is answering by hand.
fn would_answer(db: &dyn Db, scope: &Scope, in_force: &[Standing], fork: &Fork) -> Result<bool> {
    let content = fork.content();
    let (Some(action), true) = (&content.action, scope.is_about(fork)) else { return Ok(scope.is_about(fork)) };
    let others = in_force.iter().map(|rule| &rule.scope).filter(|other| other.is_about(fork));
    let scopes = Vec::from_iter([scope].into_iter().chain(others));
    let has_a_share = match judge(&scopes, action, &action.read(content.source.as_ref())) {
        Finding::Allow(used) => used.contains(&0) && content.appeal.is_none() && content.refusal().is_none(),
        Finding::Deny(rule) => rule == 0,
        Finding::Ask(_) => false,
    };
    Ok(has_a_share && !draft::is_contested(db, &fork.id)?)
}

fn explain(Read { db, who, desk }: Read, Explain { action, source, campaign }: Explain) -> Result<Explanation> {
    let has_high_stakes = stakes_by_config(desk, who, Some(&action), None) == Some(Stakes::High);
    // The limits are those of a real call.
    let (content, terms) =
        Raise { title: action.usual_title(), action: Some(action.clone()), source, campaign, ..Raise::default() }
            .checked()?;
    let in_force = standing::in_force(db, now())?;
    let is_the_askers =
        |scope: &&Scope| scope.is_about_calls_of(&who.name, content.session(), terms.campaign.as_deref());
    let scopes = Vec::from_iter(in_force.iter().map(|rule| &rule.scope).filter(is_the_askers));
    let by_rules = explaining::explain(&scopes, &action, &action.read(content.source.as_ref()), has_high_stakes);
    Ok(if fresh_denial(db, who, &content, now())?.is_some() { by_rules.after_a_denial() } else { by_rules })
}

fn answer(write: &mut Write, who: &Identity, answer: Answer) -> Result<OneFork> {
    let in_force = standing::in_force(write.db, write.now)?;
    decide(write, who, &answer.id.clone(), |fork, now| rules::answer(&in_force, fork, answer, who, now))
}
