//! Timed work. A job finds what is due in the store and does it in one transaction, so running it twice is harmless.

use crate::desk::{Desk, now};
use forkdesk_rules::ledger::Actor;
use forkdesk_store::{Result, fork, secret};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::MissedTickBehavior;

/// Runs until the desk closes.
pub async fn run(desk: Arc<Desk>) {
    let jobs = async {
        tokio::join!(
            every(Duration::from_millis(250), "expire forks", || expire_forks(&desk)),
            every(Duration::from_secs(5), "sweep memory", || sweep_memory(&desk)),
            every(Duration::from_secs(3600), "sweep secrets", || sweep_secrets(&desk)),
        )
    };
    tokio::select! {
        _ = jobs => {}
        () = desk.live.closed() => {}
    }
}

async fn every<F: Future<Output = Result<()>>>(period: Duration, name: &str, job: impl Fn() -> F) {
    let mut ticks = tokio::time::interval(period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut was_failing = false;
    loop {
        ticks.tick().await;
        let outcome = job().await;
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::error!(job = name, %error, "a timed job failed, and will keep trying");
        }
        was_failing = outcome.is_err();
    }
}

async fn expire_forks(desk: &Desk) -> Result<()> {
    if desk.store.read(|db| fork::due(db, now())).await?.is_empty() {
        return Ok(());
    }
    desk.store
        .write(|tx| {
            let now = now();
            for id in fork::due(tx.db, now)? {
                if let Some(change) = forkdesk_rules::fork::expire(&fork::known(tx.db, &id)?, now) {
                    tx.append(Actor::Desk, now, change, None)?;
                }
            }
            Ok(())
        })
        .await
}

async fn sweep_memory(desk: &Desk) -> Result<()> {
    desk.live.sweep(now());
    desk.throttle.sweep();
    Ok(())
}

async fn sweep_secrets(desk: &Desk) -> Result<()> {
    desk.store.write(|tx| secret::forget_expired(tx.db, now())).await
}
