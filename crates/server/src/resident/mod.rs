//! Agents that the desk hosts. A run is queued by a human or by the bell, and never by another run.

mod bell;
pub(crate) mod dialect;
mod operations;
pub(crate) mod provider;
mod queue;
mod session;
pub mod settings;
mod tools;
mod view;
mod work;

use crate::config::{Config, Resident};
use crate::core::jobs::once_each_half_hour;
use crate::core::prelude::*;
use anyhow::ensure;
use forkdesk_api::address::is_loopback;
use forkdesk_api::clock::{day, pace};
use forkdesk_api::commons::page::PAGE_LIST;
use forkdesk_api::resident::{Provider, Spend};
use forkdesk_store::resident;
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
            Job::every(pace(SECOND), "start residents' runs", |desk| Box::pin(queue::start_due(desk))),
        ],
        ..Feature::default()
    }
}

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
