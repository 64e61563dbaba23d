//! The router: what a persona notices in its own affairs. Each comes to the human as a proposed note to the persona.

use super::govern;
use crate::core::prelude::*;
use forkdesk_rules::fork::Kind;
use forkdesk_rules::mission::Phase;
use forkdesk_rules::persona::Persona;
use forkdesk_rules::persona::proposal::{
    Category, Content, Decision, Effect, Noticed, Opening, Signal, State, guardrail,
};
use forkdesk_rules::time::{HOUR, MINUTE};
use forkdesk_store::mission::{self, Shelf};
use forkdesk_store::persona::{self, proposal};
use forkdesk_store::{fork, pause};

/// How many forks, missions and proposals one pass looks at, of each.
const LOOKED_AT: usize = 50;

pub fn notice(write: &mut Write, persona: &Persona, last_pass: Option<Timestamp>) -> Result<()> {
    let Write { db, desk, now, .. } = *write;
    let policy = &desk.policy().noticing;
    let name = &persona.name;
    let is_paused = forkdesk_rules::pause::check(&pause::all(db)?, name, None).is_err();
    let mut earlier = proposal::noticed(db)?;
    for (category, about, since) in candidates(db, persona, last_pass)? {
        let hours = now.seconds_since(since) / HOUR;
        if policy.after_hours.get(&category).is_none_or(|least| hours < (*least).into()) {
            continue;
        }
        let signal = Signal { category, about };
        if let Some(skip) = guardrail(&signal, &earlier, is_paused, policy, &desk.moment(now)) {
            persona::count_skip(db, name, skip)?;
            continue;
        }
        let content = Content { summary: describe(&signal, hours), payload: None };
        let opening = Opening {
            persona: name.clone(),
            kind: "handoff_note".into(),
            effect: Effect::Deliver,
            ttl: policy.ttl_minutes * MINUTE,
            key: None,
            to: Some(name.clone()),
            noticed: Some(signal.clone()),
        };
        let state = govern::open(write, Actor::Desk, opening, &content, Decision::noticed())?.state;
        earlier.push(Noticed { signal, state, opened_at: now, moved_at: now });
    }
    Ok(())
}

/// What might be worth noticing, each with the time when it began. `last` is when the last pass ran.
fn candidates(db: &dyn Db, persona: &Persona, last: Option<Timestamp>) -> Result<Vec<(Category, String, Timestamp)>> {
    let Persona { name, state, .. } = persona;
    let mut found = vec![(Category::StalePresence, name.clone(), state.acted_at)];
    if persona.chose_its_mode() {
        found.push((Category::Drift, name.clone(), state.mode_since));
    }
    found.extend(last.map(|at| (Category::MissedJob, "the half-hourly pass".into(), at)));
    let open = fork::queue(db, &fork::Filter { owned_by: Some(name.clone()), ..fork::Filter::default() })?;
    let open = open.into_iter().filter(|queued| queued.kind != Kind::Proposal).take(LOOKED_AT);
    found.extend(open.map(|queued| (Category::StaleFork, queued.id.0, queued.raised_at)));
    let under_way = mission::Filter { shelf: Some(Shelf::UnderWay), agent: Some(name), ..mission::Filter::default() };
    for (name, _) in mission::list(db, &under_way, 0, LOOKED_AT)? {
        let mission = mission::known(db, &name)?;
        let category = if mission.phase == Phase::Judging { Category::StalePlan } else { Category::StaleMission };
        found.push((category, name, mission.head().at));
    }
    let failed =
        proposal::Filter { state: Some(State::Failed), leased: true, pinned: true, ..proposal::Filter::of(name) };
    let failed = proposal::latest(db, &failed, LOOKED_AT)?;
    found.extend(failed.iter().map(|failed| (Category::MissingRollback, failed.id.0.clone(), failed.moved_at())));
    Ok(found)
}

fn describe(Signal { category, about }: &Signal, hours: i64) -> String {
    let (seen, advice) = match category {
        Category::Drift => (format!("{about} has kept one mode for {hours} hours"), "check that it still fits"),
        Category::StaleFork => (format!("The fork {about} has waited {hours} hours"), "check that it is still needed"),
        Category::StaleMission => (format!("The mission {about} has been silent for {hours} hours"), "look at it"),
        Category::StalePlan => (format!("The mission {about} has been a plan for {hours} hours"), "start or drop it"),
        Category::StalePresence => (format!("{about} has done nothing as a persona for {hours} hours"), "check in"),
        Category::MissedJob => (format!("The desk missed {about} for {hours} hours"), "check what else was missed"),
        Category::MissingRollback => (format!("The proposal {about} failed, and was not rolled back"), "see to it"),
    };
    format!("{seen}. Ask the persona to {advice}?")
}
