//! Timed work. A job finds what is due in the store and does it in one transaction, so running it twice is harmless.

use crate::clock::{now, pace};
use crate::deadlines::{self, append_due};
use crate::desk::Desk;
use crate::notice::{outbox, reminder};
use crate::ops::{Write, standing};
use crate::persona::govern;
use crate::{bridge, cluster, health, trouble, watchtower};
use forkdesk_rules::Timestamp;
use forkdesk_store::{Result, collection, interval, secret, verify};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::MissedTickBehavior;

const SECOND: Duration = Duration::from_secs(1);

/// Runs until the desk closes.
pub async fn run(desk: Arc<Desk>) {
    let desk = &desk;
    let told = cluster::Told::default();
    let jobs = async {
        tokio::join!(
            every(desk, pace(SECOND / 4), "expire forks", || deadlines::expire_forks(desk)),
            every(desk, pace(SECOND), "remember the time", || deadlines::remember_the_time(desk)),
            every(desk, SECOND, "take defaults", || append_due(desk, standing::due_defaults)),
            every(desk, pace(SECOND), "end proposals", || append_due(desk, govern::due_lapses)),
            each_half_hour(desk, "personas", crate::persona::pass),
            each_half_hour(desk, "bell", crate::resident::bell::pass),
            keep_watch(desk),
            every(desk, pace(SECOND), "start residents' runs", || crate::resident::start_due(desk)),
            every(desk, SECOND / 2, "send notices", || outbox::send_due(desk)),
            every(desk, SECOND / 2, "index by meaning", || crate::meaning::index_some(desk)),
            every(desk, 3 * SECOND, "remind", || reminder::remind(desk)),
            every(desk, 5 * SECOND, "sweep memory", || sweep_memory(desk)),
            every(desk, 20 * SECOND, "finish a redaction", || desk.scrub()),
            every(desk, 3600 * SECOND, "sweep secrets", || sweep_secrets(desk)),
            every(desk, SECOND / 5, "tell other servers", || cluster::share(desk, &told)),
            bridge_the_minds(desk),
            every(desk, SECOND, "report trouble", || report_trouble(desk)),
            check_pages_daily(desk),
        )
    };
    tokio::select! {
        _ = jobs => {}
        () = desk.live.closed() => {}
    }
}

async fn every<F: Future<Output = Result<()>>>(desk: &Desk, period: Duration, name: &'static str, job: impl Fn() -> F) {
    let mut ticks = tokio::time::interval(period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        desk.health.supervise(name, async { job().await }).await;
    }
}

/// The bridges run for as long as the desk does, unless one panics. Then they are all started again.
async fn bridge_the_minds(desk: &Arc<Desk>) {
    const NAME: &str = "bridge the minds";
    while !desk.bridges.is_empty() {
        desk.health
            .supervise(NAME, async {
                bridge::run(desk).await;
                Ok(())
            })
            .await;
        tokio::time::sleep(5 * SECOND).await;
        desk.health.supervise(NAME, async { Ok(()) }).await;
    }
}

async fn report_trouble(desk: &Desk) -> Result<()> {
    if desk.store.has_seen_damage() {
        return trouble::report(desk, "damage", health::DAMAGED.into()).await;
    }
    match desk.health.failing_job() {
        Some((job, title)) => trouble::report(desk, job, title).await,
        None => Ok(()),
    }
}

/// Finds damage that no query has met yet. The first check waits, so as not to slow the start.
async fn check_pages_daily(desk: &Desk) {
    tokio::time::sleep(600 * SECOND).await;
    every(desk, 86_400 * SECOND, "check the store", || desk.store.read(verify::check_pages)).await;
}

/// Work for one interval, which is told when it last ran.
type Pass = fn(&mut Write<'_, '_>, &Desk, Option<Timestamp>) -> Result<()>;

async fn each_half_hour(desk: &Arc<Desk>, name: &'static str, pass: Pass) {
    every(desk, pace(5 * SECOND), name, || async {
        if is_due(desk, name).await? { once(desk, name, pass).await } else { Ok(()) }
    })
    .await;
}

/// The checks are slow, so they are made before the writer's turn.
async fn keep_watch(desk: &Arc<Desk>) {
    const NAME: &str = "watchtower";
    let checked = tokio::sync::Mutex::default();
    every(desk, pace(5 * SECOND), NAME, || async {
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
