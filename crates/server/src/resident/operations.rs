//! What a human asks of the bell and of residents. No agent can make the desk spend.

use super::{settings_of, spend};
use crate::commons::activity::set_watch;
use crate::commons::ticket;
use crate::config::Resident;
use crate::core::prelude::*;
use crate::identity::agent::seated;
use forkdesk_api::commons::Watches;
use forkdesk_api::resident::*;
use forkdesk_rules::commons::run::Goal;
use forkdesk_rules::commons::{Switch, Watched};
use forkdesk_rules::ledger::part;
use forkdesk_rules::text;
use forkdesk_store::{ledger, resident};

const SEATS: usize = 20;
const QUEUED_RUNS: usize = 100;

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(BELL_SET, set_bell),
        handle_write(RESIDENT_WATCH, watch),
        handle(RESIDENT_RUN, run),
        handle_write(RESIDENT_CANCEL, cancel),
        handle(ROUNDTABLE_START, roundtable),
        handle_read(RESIDENT_RUNS, runs),
    ]
}

fn set_bell(write: &mut Write, who: &Identity, Bell { live }: Bell) -> Result<Bell> {
    write.record(who, Change::from(Event::SwitchSet { switch: Switch::Bell, on: live }))?;
    Ok(Bell { live })
}

fn named<'a>(desk: &'a Desk, name: &str) -> Result<&'a Resident> {
    let missing = || Code::NotFound.because(format!("The config has no resident {:?}.", text::clip(name, 80)));
    Ok(desk.config.resident(name).ok_or_else(missing)?)
}

fn watch(write: &mut Write, who: &Identity, WatchProposals { name, proposals }: WatchProposals) -> Result<Watches> {
    let resident = seated(write.db, named(write.desk, &name)?)?;
    set_watch(write, who, &resident.name, Watched::Proposals, proposals)
}

fn runs(Read { db, desk, who }: Read, _: Nothing) -> Result<Runs> {
    who.require_whole_desk()?;
    Ok(Runs { runs: resident::latest(db, None, QUEUED_RUNS)?, spend: spend(db, &desk.config, now())? })
}

/// Queues a run for each resident. `asking` becomes the entry that holds their goal.
fn enqueue(write: &mut Write, by: &Identity, names: &[String], asking: Change) -> Result<Nothing> {
    let ready = |name: &String| {
        let resident = named(write.desk, name)?;
        settings_of(&write.desk.config, resident)
            .map_err(|why| Code::NotAllowed.because(format!("{name} cannot run. {why:#}")))?;
        Ok(seated(write.db, resident)?.name)
    };
    let residents: Vec<String> = names.iter().map(ready).collect::<Result<_>>()?;
    let has_room = resident::unfinished(write.db)?.len() + residents.len() <= QUEUED_RUNS;
    Code::LimitReached.unless(has_room, format!("{QUEUED_RUNS} runs can wait at once. Let some end."))?;
    let ticket = if let Event::RunAsked { ticket, .. } = &asking.event { ticket.clone() } else { None };
    write.record(by, asking)?;
    resident::enqueue(write.db, &residents, &Goal::Asked(ledger::head(write.db)?.seq), ticket.as_ref(), write.now)
        .map(|()| Nothing {})
}

async fn run(call: Call, RunResident { name, goal }: RunResident) -> Result<Nothing, Stop> {
    input::words("goal", &goal)?;
    let names = vec![name];
    let asking = Change::from(Event::RunAsked { residents: names.clone(), ticket: None }).with(part::WORDS, goal);
    call.write(move |write, who| enqueue(write, who, &names, asking)).await
}

fn cancel(write: &mut Write, who: &Identity, ByRun { id }: ByRun) -> Result<Nothing> {
    Code::NotFound
        .unless(resident::get(write.db, &id)?.is_some(), "There is no such run. `resident.runs` lists them.")?;
    write.redraw_pages();
    resident::finish(write.db, &id, &format!("Cancelled by {}.", who.name)).map(|()| Nothing {})
}

async fn roundtable(call: Call, Roundtable { ticket, residents }: Roundtable) -> Result<Nothing, Stop> {
    if !(1..=SEATS).contains(&residents.len()) {
        return Err(invalid("residents", format!("must name from 1 to {SEATS} residents")).into());
    }
    call.write(move |write, who| {
        let ticket = Some(ticket::named(write.db, &ticket)?.id);
        enqueue(write, who, &residents, Event::RunAsked { residents: residents.clone(), ticket }.into())
    })
    .await
}
