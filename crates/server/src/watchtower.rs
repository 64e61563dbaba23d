//! Half-hourly checks of the machine and the desk, with no model.

use crate::config::Watchtower;
use crate::core::jobs::{Job, SECOND, once_each_half_hour};
use crate::core::metrics::METRICS;
use crate::core::prelude::*;
use crate::core::trouble;
use crate::resident::operations as resident;
use forkdesk_api::clock::pace;
use forkdesk_api::resident::Spend;
use forkdesk_rules::commons::page::{self, Edit};
use forkdesk_rules::commons::seat_the_watchtower;
use forkdesk_rules::identity::WATCHTOWER;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::watchtower::{Check, PAGE, report};
use forkdesk_store::{Error, commons, identity, ledger};
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::time::Duration;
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

/// How far along the chain the watchtower has come.
#[derive(Default)]
struct Checked(tokio::sync::Mutex<Head>);

async fn keep_watch(desk: &Arc<Desk>) -> Result<()> {
    let looking = async {
        let checks = look(desk, &mut *desk.state::<Checked>().0.lock().await).await?;
        Ok(move |write: &mut Write<'_, '_>, _| act(write, &checks))
    };
    once_each_half_hour(desk, "watchtower", looking).await
}

/// Empty while the watchtower is off.
pub async fn look(desk: &Arc<Desk>, checked: &mut Head) -> Result<Vec<Check>> {
    let refusals = METRICS.refusals.swap(0, Ordering::Relaxed);
    let unasked = desk.store.read(commons::is_in_use).await?.then(Watchtower::default);
    let Some(wanted) = desk.config.watchtower.clone().or(unasked).filter(|wanted| wanted.enabled) else {
        return Ok(Vec::new());
    };
    let mut checks = Vec::new();
    for unit in &wanted.services {
        checks.push(service(unit).await);
    }
    for address in &wanted.ports {
        let is_open = matches!(timeout(PATIENCE, tokio::net::TcpStream::connect(address)).await, Ok(Ok(_)));
        checks.push(check(
            format!("port {address}"),
            is_open,
            if is_open { "it answers" } else { "it does not answer" },
        ));
    }
    checks.push(chain(desk, checked).await?);
    checks.push(check(
        "refusals",
        refusals <= wanted.refusals,
        format!("{refusals} for want of a right or over a rate, since the last check"),
    ));
    let reading = Arc::clone(desk);
    let rest = desk.store.read(move |db| {
        let budget = |it: Spend| {
            check(
                format!("{} tokens", it.provider.name()),
                it.cap == 0 || it.spent * 10 < it.cap * 9,
                format!("{} of {} spent today", it.spent, it.cap),
            )
        };
        Ok(machine(&reading, &wanted).into_iter().chain(resident::spend(db, &reading, now())?.into_iter().map(budget)))
    });
    checks.extend(rest.await?);
    Ok(checks)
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

async fn chain(desk: &Desk, checked: &mut Head) -> Result<Check> {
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
        let (data, disks) = (desk.data.canonicalize().ok()?, Disks::new_with_refreshed_list().ok()?);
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
        let (load, cores) = (System::load_average().ok()?.fifteen, std::thread::available_parallelism().ok()?.get());
        Some((
            load <= f64::from(wanted.load_per_core) * cores as f64,
            format!("{load:.1} on {cores} cores, over 15 minutes"),
        ))
    };
    [("disk", disk()), ("memory", memory()), ("load", load())].map(|(name, measured)| {
        let (is_well, found) = measured.unwrap_or((true, "it cannot be measured on this machine".into()));
        check(name, is_well, found)
    })
}

/// Retires idle visitors, keeps the page, and brings new trouble to the desk.
pub fn act(write: &mut Write<'_, '_>, checks: &[Check]) -> Result<()> {
    let (db, now) = (write.db, write.now);
    let idle = identity::visitors(db, now.plus(-limits::IDLE_SECONDS))?;
    if identity::get(db, WATCHTOWER)?.is_none() && !(checks.is_empty() && idle.is_empty()) {
        write.append(Actor::Desk, Change::from(seat_the_watchtower()))?;
    }
    let Some(tower) = identity::get(db, WATCHTOWER)?.filter(|tower| tower.revoked_at.is_none()) else { return Ok(()) };
    write.record_all(&tower, idle.into_iter().map(|visitor| Event::Retired { name: visitor.name }.into()).collect())?;

    let known = forkdesk_store::commons::page::find(db, PAGE)?;
    let pieces = known
        .as_ref()
        .map(|known| forkdesk_store::commons::page::pieces(db, known, known.version))
        .transpose()?
        .unwrap_or_default();
    // Anyone can append to the page, so only its own words tell it what it last saw.
    let last = pieces.first().filter(|piece| piece.by == WATCHTOWER).map(|piece| (piece.text.as_str(), piece.at));
    let Some(text) = report(checks, last, now).filter(|text| !text.is_empty()) else { return Ok(()) };
    let edit = if known.is_some() { Edit::Replace } else { Edit::Create };
    write.record(
        &tower,
        page::Write { name: PAGE.into(), text, key: None, version: None }.change(edit, known.as_ref())?,
    )?;
    let last_report = last.map_or("", |(text, _)| text);
    for check in checks.iter().filter(|check| !check.is_well && check.differs_from(last_report)) {
        trouble::raise(write, &check.name, check.title())?;
    }
    Ok(())
}
