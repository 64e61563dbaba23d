//! The watchtower, which checks the machine and the desk every half hour and reports in the commons. It uses no model.

use crate::config::Watchtower;
use crate::core::jobs::once_each_half_hour;
use crate::core::metrics::METRICS;
use crate::core::prelude::*;
use crate::core::trouble;
use crate::resident;
use forkdesk_api::clock::pace;
use forkdesk_rules::commons::page::{self, Edit};
use forkdesk_rules::commons::seat_the_watchtower;
use forkdesk_rules::identity::WATCHTOWER;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::watchtower::{Check, PAGE, report};
use forkdesk_store::{Error, commons, identity, ledger};
use std::process::Stdio;
use std::sync::atomic::Ordering;
use sysinfo::{Disks, System};
use tokio::time::timeout;

pub fn feature() -> Feature {
    Feature {
        jobs: vec![Job::every(pace(5 * SECOND), "watchtower", |desk| Box::pin(keep_watch(desk)))],
        state: Some(|_, _| Ok(Box::new(Checked::default()))),
        ..Feature::default()
    }
}

const PATIENCE: Duration = Duration::from_secs(5);
/// A longer chain is checked over several passes.
const LINKS_AT_ONCE: i64 = 100_000;

fn check(name: impl Into<String>, is_well: bool, found: impl Into<String>) -> Check {
    Check { name: name.into(), is_well, found: found.into() }
}

/// The last entry of the chain that the watchtower has checked.
#[derive(Default)]
struct Checked(tokio::sync::Mutex<Head>);

async fn keep_watch(desk: &Arc<Desk>) -> Result<()> {
    let looking = async {
        let checks = look(desk).await?;
        Ok(move |write: &mut Write, _| follow_up(write, &checks))
    };
    once_each_half_hour(desk, "watchtower", looking).await
}

/// Runs every check, or none while the watchtower is off.
async fn look(desk: &Arc<Desk>) -> Result<Vec<Check>> {
    let refusals = METRICS.refusals.swap(0, Ordering::Relaxed);
    let by_default = desk.store.read(commons::is_in_use).await?.then(Watchtower::default);
    let Some(wanted) = desk.config.watchtower.clone().or(by_default).filter(|wanted| wanted.enabled) else {
        return Ok(Vec::new());
    };
    let mut checks = Vec::new();
    for unit in &wanted.services {
        checks.push(service(unit).await);
    }
    for address in &wanted.ports {
        let is_open = matches!(timeout(PATIENCE, tokio::net::TcpStream::connect(address)).await, Ok(Ok(_)));
        let found = if is_open { "it answers" } else { "it does not answer" };
        checks.push(check(format!("port {address}"), is_open, found));
    }
    checks.push(chain(desk).await?);
    let requests = if refusals == 1 { "1 request was".into() } else { format!("{refusals} requests were") };
    let found = format!("{requests} refused for missing permission or rate limits since the last check");
    checks.push(check("refusals", refusals <= wanted.refusals, found));
    let desk_for_read = Arc::clone(desk);
    let measuring = desk.store.read(move |db| {
        checks.extend(machine(&desk_for_read, &wanted));
        for spend in resident::spend(db, &desk_for_read.config, now())? {
            let is_well = spend.cap == 0 || spend.spent * 10 < spend.cap * 9;
            let found = format!("{} of {} spent today", spend.spent, spend.cap);
            checks.push(check(format!("{} tokens", spend.provider.name()), is_well, found));
        }
        Ok(checks)
    });
    measuring.await
}

async fn service(unit: &str) -> Check {
    let mut command = tokio::process::Command::new("systemctl");
    command.args(["is-active", "--quiet", "--", unit]).stdin(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    let (is_well, found) = match timeout(PATIENCE, command.status()).await {
        Ok(Ok(status)) if status.success() => (true, "it is active"),
        Ok(Ok(_)) => (false, "it is not active"),
        _ => (false, "systemctl did not answer"),
    };
    check(format!("service {unit}"), is_well, found)
}

async fn chain(desk: &Desk) -> Result<Check> {
    let mut checked = desk.state::<Checked>().0.lock().await;
    let from = checked.clone();
    match desk.store.read(move |db| Ok((ledger::check_links(db, from, LINKS_AT_ONCE)?, ledger::head(db)?))).await {
        Ok((reached, head)) => {
            let found = format!("its hashes hold up to entry {}", reached.seq);
            *checked = if reached == head { Head::default() } else { reached };
            Ok(check("the chain", true, found))
        }
        Err(Error::Damaged(_)) => Ok(check("the chain", false, "it is broken; run `forkdesk verify`")),
        Err(other) => Err(other),
    }
}

fn machine(desk: &Desk, wanted: &Watchtower) -> [Check; 3] {
    let disk = || {
        let data = desk.data.canonicalize().ok()?;
        let disks = Disks::new_with_refreshed_list().ok()?;
        let holding = disks.iter().filter(|disk| data.starts_with(disk.mount_point()));
        let free = holding.max_by_key(|disk| disk.mount_point().as_os_str().len())?.available_space() / 1_000_000;
        Some((free >= wanted.disk_free_mb, format!("{free} MB free")))
    };
    let memory = || {
        let mut system = System::new().ok()?;
        system.refresh_memory();
        let free = (100 * system.available_memory()).checked_div(system.total_memory())?;
        Some((free >= wanted.memory_free_percent, format!("{free}% available")))
    };
    let load = || {
        let load = System::load_average().ok()?.fifteen;
        let cores = std::thread::available_parallelism().ok()?.get();
        let most = f64::from(wanted.load_per_core) * cores as f64;
        Some((load <= most, format!("{load:.1} on {cores} cores, over 15 minutes")))
    };
    [("disk", disk()), ("memory", memory()), ("load", load())].map(|(name, measured)| {
        let (is_well, found) = measured.unwrap_or((true, "it cannot be measured on this machine".into()));
        check(name, is_well, found)
    })
}

/// Retires idle visitors, updates the watchtower's page, and raises a fork for each new trouble.
fn follow_up(write: &mut Write, checks: &[Check]) -> Result<()> {
    let Write { db, now, .. } = *write;
    let idle = identity::visitors(db, now.plus(-limits::IDLE_SECONDS))?;
    if identity::get(db, WATCHTOWER)?.is_none() && !(checks.is_empty() && idle.is_empty()) {
        write.append(Actor::Desk, Change::from(seat_the_watchtower()))?;
    }
    let Some(tower) = identity::get(db, WATCHTOWER)?.filter(|tower| tower.revoked_at.is_none()) else { return Ok(()) };
    write.record_all(&tower, idle.into_iter().map(|visitor| Event::Retired { name: visitor.name }.into()).collect())?;

    let known = commons::page::find(db, PAGE)?;
    let pieces = known.as_ref().map_or(Ok(Vec::new()), |known| commons::page::pieces(db, known, known.version))?;
    // Anyone can append to the page, so the watchtower trusts only its own words for what it last saw.
    let last = pieces.first().filter(|piece| piece.by == WATCHTOWER).map(|piece| (piece.text.as_str(), piece.at));
    let Some(text) = report(checks, last, now).filter(|text| !text.is_empty()) else { return Ok(()) };
    let edit = if known.is_some() { Edit::Replace } else { Edit::Create };
    let written = page::Write { name: PAGE.into(), text, key: None, version: None };
    write.record(&tower, written.change(edit, known.as_ref())?)?;
    let last_report = last.map_or("", |(text, _)| text);
    for check in checks.iter().filter(|check| !check.is_well && check.differs_from(last_report)) {
        trouble::raise(write, &check.name, check.title())?;
    }
    Ok(())
}
