//! Agents that the desk hosts. A run is queued by a human or by the bell, and never by another run.

pub mod bell;
pub mod operations;
pub mod provider;
mod session;
pub mod settings;
pub mod view;
pub mod work;

use crate::config::{Config, Resident};
use crate::core::jobs::{Job, SECOND, once_each_half_hour};
use crate::core::prelude::*;
use crate::core::view::page::{Menu, Page};
use anyhow::{Context, ensure};
use forkdesk_api::clock::pace;
use forkdesk_api::commons::page::PAGE_LIST;
use forkdesk_api::resident::Provider;
use forkdesk_rules::commons::run::{Goal, Run};
use forkdesk_store::resident;
use session::Session;
use settings::Settings;
use std::time::Duration;

pub fn feature() -> Feature {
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

/// An error says why it cannot run.
pub fn settings_of(config: &Config, resident: &Resident) -> anyhow::Result<Settings> {
    let mut settings = Settings::load(config, resident.provider)?;
    settings.model = resident.model.clone().unwrap_or(settings.model);
    let name = resident.provider.name();
    ensure!(
        !settings.api_key.is_empty() || resident.provider == Provider::Ollama,
        "{name}.env has no API_KEY, so it does not run."
    );
    ensure!(!settings.model.is_empty(), "{name}.env has no MODEL, so it does not run.");
    Ok(settings)
}

pub fn is_local(resident: &Resident, settings: &Settings) -> bool {
    resident.local.unwrap_or(resident.provider == Provider::Ollama || settings.is_on_this_machine())
}

/// A resident does one run at a time, and a roundtable goes in turn. `runs` are the unfinished ones, in order.
fn next_due(runs: &[Run], now: Timestamp) -> Option<&Run> {
    let is_due = |(place, run): &(usize, &Run)| match run.started_at {
        Some(at) => now >= at.plus(LOST_AFTER_SECONDS),
        None => {
            let is_same_table = |other: &Run| other.goal == run.goal && matches!(run.goal, Goal::Asked(_));
            !runs[..*place].iter().any(|other| other.resident == run.resident || is_same_table(other))
                && !runs.iter().any(|other| other.resident == run.resident && other.started_at.is_some())
        }
    };
    runs.iter().enumerate().find(is_due).map(|(_, run)| run)
}

/// Starts each run that is due, on just one server.
pub async fn start_due(desk: &Arc<Desk>) -> Result<()> {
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
        tokio::time::timeout(LONGEST_RUN, work::run(&session, goal))
            .await
            .ok()
            .context("It ran for ten minutes, and was stopped.")?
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
