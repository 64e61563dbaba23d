//! Standing rules, and the rulings that they give.

use super::access::Access;
use super::fork::{OneFork, decide, visible};
use super::{Call, Nothing, Operation, Stop, Write, agent};
use crate::clock::now;
use forkdesk_rules::fork::{Fork, Kind, Status};
use forkdesk_rules::id::{ForkId, RuleId};
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::{Actor, Change, Event};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::standing::{self as rules, Answer, Effect, Scope, Standing};
use forkdesk_rules::text::{Strictness, reveal};
use forkdesk_rules::{Code, Timestamp};
use forkdesk_store::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Db, Result, random, standing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many open forks one rule looks at in one go.
const AT_ONCE: usize = 1000;

pub fn operations() -> Vec<Operation> {
    let manager = Access::Signed(Capability::Manage);
    vec![
        Operation::signed(
            "standing.add",
            manager,
            add,
            "Sign a standing rule. Of the open approvals, it answers only those that `settles` lists.",
        ),
        Operation::signed("standing.revoke", manager, revoke, "End a standing rule. The rulings that it gave stay."),
        Operation::reading("standing.list", Access::Human, list, "List the standing rules in force."),
        Operation::reading("standing.preview", Access::Human, preview, "List the open forks that a rule would cover."),
        Operation::repeatable(
            "fork.answer",
            Access::ASKER,
            answer,
            "Answer another agent's question, in a campaign that a human has delegated to you.",
        )
        .tool("delegate", "answer"),
    ]
}

/// Lets the rules in force answer a new approval. Returns the fork as it then stands.
pub fn apply(write: &mut Write<'_, '_>, fork: Fork) -> Result<Fork> {
    if fork.kind == Kind::Approval
        && let Some(change) = rules::decide(&standing::in_force(write.db, write.now)?, &fork, write.now)
    {
        write.append(Actor::Desk, change)?;
        return write.fork(&fork.id);
    }
    Ok(fork)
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

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Seen {
    id: ForkId,
    shown: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddRule {
    scope: Scope,
    /// Seconds until it ends. 30 days unless given.
    expires_in: Option<i64>,
    /// Open approvals to answer now. One that has changed or ended since is left alone.
    #[serde(default)]
    settles: Vec<Seen>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Added {
    rule: Standing,
    settled: Vec<ForkId>,
}

fn known(db: &dyn Db, id: &RuleId) -> Result<Standing> {
    Ok(standing::get(db, id)?.ok_or_else(|| Code::NotFound.because("There is no such rule. Check the id."))?)
}

async fn add(call: Call, AddRule { scope, expires_in, settles }: AddRule) -> Result<Added, Stop> {
    call.write(move |write, caller| {
        let (db, who, id) = (write.db, &caller.identity, RuleId::new(random()));
        let change = rules::add(id.clone(), &scope, expires_in)?;
        if let Some(name) = &scope.agent
            && agent::named(db, name)?.name != *name
        {
            return Err(invalid("agent", "must be spelled with the agent's own capitals").into());
        }
        write.record(who, change)?;
        let mut settled = Vec::new();
        for Seen { id, shown } in settles {
            let fork = visible(db, &id, who)?;
            let is_as_listed = fork.status == Status::Open && fork.wording.shown == shown && scope.covers(&fork);
            if is_as_listed && apply(write, fork)?.status != Status::Open {
                draft::save(db, &id, &who.name, &Draft::default())?;
                settled.push(id);
            }
        }
        Ok(Added { rule: known(db, &id)?, settled })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RevokeRule {
    id: RuleId,
}

#[derive(Debug, Serialize, JsonSchema)]
struct OneRule {
    rule: Standing,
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

#[derive(Debug, Serialize, JsonSchema)]
struct Rules {
    rules: Vec<Standing>,
}

/// A human who is limited to some campaigns sees only their rules.
pub fn readable(mut rules: Vec<Standing>, reader: &Identity) -> Vec<Standing> {
    rules.retain(|rule| reader.has_campaign(rule.scope.campaign.as_ref()));
    rules
}

async fn list(call: Call, _: Nothing) -> Result<Rules, Stop> {
    call.read(|db, caller| Ok(Rules { rules: readable(standing::in_force(db, now())?, &caller.identity) })).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Preview {
    scope: Scope,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Covered {
    forks: Vec<CoveredFork>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct CoveredFork {
    id: ForkId,
    shown: String,
    /// The command in full, the path, or else the input or title, with hidden characters spelled out.
    line: String,
}

impl From<Fork> for CoveredFork {
    fn from(Fork { id, wording, .. }: Fork) -> Self {
        let line = wording.content.action.map_or(wording.content.title, |action| action.subject());
        Self { id, shown: wording.shown, line: reveal(&line, Strictness::Exact) }
    }
}

fn covered(db: &dyn Db, scope: &Scope, reader: &Identity) -> Result<Vec<CoveredFork>> {
    let mut forks = Vec::new();
    for id in fork::list(db, &super::fork::readable(open_in(scope), reader), 0, AT_ONCE)? {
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
