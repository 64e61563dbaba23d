//! What a human asks of the bell and of residents. No agent can make the desk spend.

use super::access::Access;
use super::commons::{Watches, set_watch};
use super::{Call, Nothing, Operation, Stop, Write, ticket};
use crate::clock::{day, now};
use crate::desk::Desk;
use crate::resident::provider::Provider;
use crate::resident::settings::Settings;
use crate::resident::{seated, settings_of};
use forkdesk_rules::commons::{Switch, Watched};
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::{Change, Event, part};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, Timestamp, input, text};
use forkdesk_store::resident::{self, Goal, Run};
use forkdesk_store::{Db, Result, ledger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

const SEATS: usize = 20;
const QUEUED_RUNS: usize = 100;

pub fn operations() -> Vec<Operation> {
    let manager = Access::Signed(Capability::Manage);
    vec![
        Operation::signed("bell.set", manager, set_bell, "Let the bell wake residents, or make it a dry run again."),
        Operation::signed("resident.watch", manager, watch, "Have the bell wake a resident for new proposals, or not."),
        Operation::signed("resident.run", manager, run, "Give a resident one metered run, with a goal."),
        Operation::signed("roundtable.start", manager, roundtable, "Have several residents reply to a ticket in turn."),
        Operation::reading(
            "resident.runs",
            Access::Human,
            runs,
            "The latest runs of residents, and today's spend at each provider.",
        ),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Bell {
    live: bool,
}

async fn set_bell(call: Call, Bell { live }: Bell) -> Result<Bell, Stop> {
    call.write(move |write, caller| {
        write
            .record(&caller.identity, Change::from(Event::SwitchSet { switch: Switch::Bell, on: live }))
            .map(|()| Bell { live })
    })
    .await
}

fn named<'a>(desk: &'a Desk, name: &str) -> Result<&'a crate::config::Resident> {
    let missing = || Code::NotFound.because(format!("The config has no resident {:?}.", text::clip(name, 80)));
    Ok(desk.config.resident(name).ok_or_else(missing)?)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WatchProposals {
    name: String,
    proposals: bool,
}

async fn watch(call: Call, WatchProposals { name, proposals }: WatchProposals) -> Result<Watches, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let resident = seated(write.db, named(&desk, &name)?)?;
        set_watch(write, &caller.identity, &resident.name, Watched::Proposals, proposals)
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Spend {
    pub provider: Provider,
    /// In this UTC day, with what is reserved for calls under way.
    pub spent: i64,
    pub cap: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Runs {
    runs: Vec<Run>,
    spend: Vec<Spend>,
}

pub fn spend(db: &dyn Db, desk: &Desk, now: Timestamp) -> Result<Vec<Spend>> {
    let providers = BTreeSet::from_iter(desk.config.residents.iter().map(|resident| resident.provider));
    let caps = providers
        .into_iter()
        .filter_map(|provider| Some((provider, Settings::load(&desk.config, provider).ok()?.daily_cap)));
    caps.map(|(provider, cap)| Ok(Spend { provider, cap, spent: resident::spent(db, &provider.name(), &day(now))? }))
        .collect()
}

async fn runs(call: Call, _: Nothing) -> Result<Runs, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| {
        caller.identity.require_whole_desk()?;
        Ok(Runs { runs: resident::latest(db, QUEUED_RUNS)?, spend: spend(db, &desk, now())? })
    })
    .await
}

/// `asking` is the entry that holds the goal.
fn enqueue(write: &mut Write<'_, '_>, desk: &Desk, by: &Identity, names: &[String], asking: Change) -> Result<Nothing> {
    let ready = |name: &String| {
        let resident = named(desk, name)?;
        settings_of(&desk.config, resident)
            .map_err(|why| Code::NotAllowed.because(format!("{name} cannot run. {why:#}")))?;
        Ok(seated(write.db, resident)?.name)
    };
    let residents: Vec<String> = names.iter().map(ready).collect::<Result<_>>()?;
    let has_room = resident::unfinished(write.db)?.len() + residents.len() <= QUEUED_RUNS;
    Code::LimitReached.unless(has_room, format!("{QUEUED_RUNS} runs can wait at once. Let some end."))?;
    write.record(by, asking)?;
    resident::enqueue(write.db, &residents, &Goal::Asked(ledger::head(write.db)?.seq), write.now).map(|()| Nothing {})
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunResident {
    name: String,
    goal: String,
}

async fn run(call: Call, RunResident { name, goal }: RunResident) -> Result<Nothing, Stop> {
    input::words("goal", &goal)?;
    let (desk, names) = (Arc::clone(&call.desk), vec![name]);
    let asking = Change::from(Event::RunAsked { residents: names.clone(), ticket: None }).with(part::WORDS, goal);
    call.write(move |write, caller| enqueue(write, &desk, &caller.identity, &names, asking)).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Roundtable {
    ticket: String,
    /// In the order that they speak. Each reads the replies before its own.
    residents: Vec<String>,
}

async fn roundtable(call: Call, Roundtable { ticket, residents }: Roundtable) -> Result<Nothing, Stop> {
    if !(1..=SEATS).contains(&residents.len()) {
        return Err(invalid("residents", format!("must name from 1 to {SEATS} residents")).into());
    }
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let ticket = Some(ticket::named(write.db, &ticket)?.id);
        enqueue(
            write,
            &desk,
            &caller.identity,
            &residents,
            Event::RunAsked { residents: residents.clone(), ticket }.into(),
        )
    })
    .await
}
