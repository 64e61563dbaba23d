//! Timed work. A job finds what is due in the store and does it in one transaction, so running it twice is harmless.

use crate::clock::{now, pace};
use crate::desk::Desk;
use crate::notice::{outbox, reminder};
use crate::ops::{Write, standing};
use crate::persona::govern;
use crate::{cluster, watchtower};
use forkdesk_rules::Timestamp;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::{Actor, Change};
use forkdesk_store::{Db, Result, collection, fork, interval, secret};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::MissedTickBehavior;

/// Runs until the desk closes.
pub async fn run(desk: Arc<Desk>) {
    let told = cluster::Told::default();
    let jobs = async {
        tokio::join!(
            every(pace(Duration::from_millis(250)), "expire forks", || append_due(&desk, due_expiries)),
            every(Duration::from_secs(1), "take defaults", || append_due(&desk, standing::due_defaults)),
            every(pace(Duration::from_secs(1)), "end proposals", || append_due(&desk, govern::due_lapses)),
            each_half_hour(&desk, "personas", crate::persona::pass),
            each_half_hour(&desk, "bell", crate::resident::bell::pass),
            keep_watch(&desk),
            every(pace(Duration::from_secs(1)), "start residents' runs", || crate::resident::start_due(&desk)),
            every(Duration::from_millis(500), "send notices", || outbox::send_due(&desk)),
            every(Duration::from_millis(500), "index by meaning", || crate::meaning::index_some(&desk)),
            every(Duration::from_secs(3), "remind", || reminder::remind(&desk)),
            every(Duration::from_secs(5), "sweep memory", || sweep_memory(&desk)),
            every(Duration::from_secs(60), "finish a redaction", || desk.store.scrub()),
            every(Duration::from_secs(3600), "sweep secrets", || sweep_secrets(&desk)),
            every(Duration::from_millis(200), "tell other servers", || cluster::share(&desk, &told)),
            crate::bridge::run(&desk),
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

/// Work for one interval, which is told when it last ran.
type Pass = fn(&mut Write<'_, '_>, &Desk, Option<Timestamp>) -> Result<()>;

async fn each_half_hour(desk: &Arc<Desk>, name: &'static str, pass: Pass) {
    every(pace(Duration::from_secs(5)), name, || async {
        if is_due(desk, name).await? { once(desk, name, pass).await } else { Ok(()) }
    })
    .await;
}

/// The checks are slow, so they are made before the writer's turn.
async fn keep_watch(desk: &Arc<Desk>) {
    const NAME: &str = "watchtower";
    let checked = tokio::sync::Mutex::default();
    every(pace(Duration::from_secs(5)), NAME, || async {
        if !is_due(desk, NAME).await? {
            return Ok(());
        }
        let checks = watchtower::look(desk, &mut *checked.lock().await).await?;
        once(desk, NAME, move |write, _, _| watchtower::act(write, &checks)).await
    })
    .await;
}

fn half_hour(at: Timestamp) -> i64 {
    at.seconds().div_euclid(30 * 60)
}

async fn is_due(desk: &Desk, name: &'static str) -> Result<bool> {
    Ok(desk.store.read(move |db| interval::done(db, name)).await?.is_none_or(|(done, _)| done < half_hour(now())))
}

/// Runs `work` unless this UTC half hour has had it. Its mark commits with it, so no retry or other server repeats it.
async fn once<F>(desk: &Arc<Desk>, name: &'static str, work: F) -> Result<()>
where
    F: FnOnce(&mut Write<'_, '_>, &Desk, Option<Timestamp>) -> Result<()> + Send + 'static,
{
    let working = Arc::clone(desk);
    let done = desk.store.write(move |tx| {
        let mut write = Write::by_the_desk(tx);
        let last = interval::done(write.db, name)?;
        if last.is_some_and(|(done, _)| done >= half_hour(write.now)) {
            return Ok(());
        }
        interval::mark(write.db, name, half_hour(write.now), write.now)?;
        work(&mut write, &working, last.map(|(_, at)| at))
    });
    done.await
}

/// Appends what `find` says is due. It looks first as a reader, so an idle desk never takes the writer's turn.
async fn append_due(desk: &Desk, find: fn(&dyn Db, Timestamp) -> Result<Vec<Change>>) -> Result<()> {
    if desk.store.read(move |db| find(db, now())).await?.is_empty() {
        return Ok(());
    }
    desk.store
        .write(move |tx| {
            let mut write = Write::by_the_desk(tx);
            find(write.db, write.now)?.into_iter().try_for_each(|change| write.append(Actor::Desk, change))
        })
        .await
}

fn due_expiries(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    let expire = |id: &ForkId| Ok(forkdesk_rules::fork::expire(&fork::known(db, id)?, now));
    fork::due(db, now)?.iter().filter_map(|id| expire(id).transpose()).collect()
}

async fn sweep_memory(desk: &Desk) -> Result<()> {
    desk.throttle.sweep();
    let spells = desk.live.sweep(now());
    if spells.is_empty() {
        return Ok(());
    }
    desk.store
        .write(move |tx| spells.iter().try_for_each(|(id, millis)| collection::add_blocked_time(tx.db, id, *millis)))
        .await
}

async fn sweep_secrets(desk: &Desk) -> Result<()> {
    desk.store.write(|tx| secret::forget_expired(tx.db, now())).await
}
