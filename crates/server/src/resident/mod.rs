//! Agents that the desk hosts. A run is queued by a human or by the bell, and never by another run.

mod bell;
mod operations;
pub(crate) mod provider;
mod session;
pub mod settings;
mod view;
mod work;

use crate::config::{Config, Resident};
use crate::core::jobs::once_each_half_hour;
use crate::core::prelude::*;
use anyhow::{Context, ensure};
use forkdesk_api::address::is_loopback;
use forkdesk_api::clock::{day, pace};
use forkdesk_api::commons::page::PAGE_LIST;
use forkdesk_api::resident::{Provider, Spend};
use forkdesk_rules::commons::run::{Goal, Run};
use forkdesk_store::resident;
use session::Session;
use settings::Settings;

pub(crate) fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page::new("/bell", "Bell", Menu::Never, view::bell).needs(PAGE_LIST),
            Page::new("/residents", "Residents", Menu::Never, view::page).needs(PAGE_LIST),
        ],
        jobs: vec![
            Job::every(pace(5 * SECOND), "bell", |desk| {
                Box::pin(once_each_half_hour(desk, "bell", async { Ok(bell::pass) }))
            }),
            Job::every(pace(SECOND), "start residents' runs", |desk| Box::pin(start_due(desk))),
        ],
        ..Feature::default()
    }
}

const LONGEST_RUN: Duration = Duration::from_secs(10 * 60);
/// A run that has not ended by then was on a server that stopped.
const LOST_AFTER_SECONDS: i64 = 11 * 60;

/// An error says why the resident cannot run.
pub fn settings_of(config: &Config, resident: &Resident) -> anyhow::Result<Settings> {
    let mut settings = Settings::load(config, resident.provider)?;
    settings.model = resident.model.clone().unwrap_or(settings.model);
    let name = resident.provider.name();
    let has_api_key = !settings.api_key.is_empty() || resident.provider == Provider::Ollama;
    ensure!(has_api_key, "{name}.env has no API_KEY, so it does not run.");
    ensure!(!settings.model.is_empty(), "{name}.env has no MODEL, so it does not run.");
    Ok(settings)
}

/// What has been spent today with each provider that a resident uses.
pub(crate) fn spend(db: &dyn Db, config: &Config, now: Timestamp) -> Result<Vec<Spend>> {
    let mut spend = Vec::new();
    for provider in BTreeSet::from_iter(config.residents.iter().map(|resident| resident.provider)) {
        let Ok(Settings { daily_cap: cap, .. }) = Settings::load(config, provider) else { continue };
        spend.push(Spend { provider, cap, spent: resident::spent(db, &provider.name(), &day(now))? });
    }
    Ok(spend)
}

fn is_local(resident: &Resident, settings: &Settings) -> bool {
    let is_on_this_machine = settings.base_url.host_str().is_some_and(is_loopback);
    resident.local.unwrap_or(resident.provider == Provider::Ollama || is_on_this_machine)
}

/// A resident does one run at a time, and a roundtable goes in turn. `runs` are the unfinished ones, in order.
fn next_due(runs: &[Run], now: Timestamp) -> Option<&Run> {
    let is_due = |(position, run): &(usize, &Run)| match run.started_at {
        Some(at) => now >= at.plus(LOST_AFTER_SECONDS),
        None => {
            let is_same_table = |other: &Run| other.goal == run.goal && matches!(run.goal, Goal::Asked(_));
            !runs[..*position].iter().any(|other| other.resident == run.resident || is_same_table(other))
                && !runs.iter().any(|other| other.resident == run.resident && other.started_at.is_some())
        }
    };
    runs.iter().enumerate().find(is_due).map(|(_, run)| run)
}

/// Starts each run that is due, on just one server.
async fn start_due(desk: &Arc<Desk>) -> Result<()> {
    while !desk.config.residents.is_empty()
        && desk.store.read(|db| Ok(next_due(&resident::unfinished(db)?, now()).is_some())).await?
    {
        let claiming = desk.store.write(|tx| {
            tx.redraw_pages();
            match next_due(&resident::unfinished(tx.db)?, now()) {
                Some(run) if run.started_at.is_none() => {
                    resident::start(tx.db, &run.id, now()).map(|()| Some(run.clone()))
                }
                Some(lost) => resident::finish(tx.db, &lost.id, "The desk stopped during it.").map(|()| None),
                None => Ok(None),
            }
        });
        if let Some(run) = claiming.await? {
            tokio::spawn(carry_out(Arc::clone(desk), run));
        }
    }
    Ok(())
}

async fn carry_out(desk: Arc<Desk>, Run { id, resident, goal, .. }: Run) {
    let working = async {
        let resident = desk.config.resident(&resident).context("It is no longer in the config.")?.clone();
        let session = Session::new(Arc::clone(&desk), id.clone(), resident)?;
        let ended = tokio::time::timeout(LONGEST_RUN, work::run(&session, goal)).await;
        ended.ok().context("It ran for ten minutes, and was stopped.")?
    };
    let outcome = working.await.unwrap_or_else(|error| format!("Stopped. {error:#}"));
    let finishing = desk.store.write(move |tx| {
        tx.redraw_pages();
        resident::finish(tx.db, &id, &outcome)
    });
    if let Err(error) = finishing.await {
        tracing::error!(%error, "a run's end was not stored");
    }
}
