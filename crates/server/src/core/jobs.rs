//! Timed work. A job finds what is due in the store and does it in one transaction, so running it twice is harmless.

use super::{cluster, deadlines, health, trouble};
use crate::core::prelude::*;
use forkdesk_api::clock::pace;
use forkdesk_store::fork::collection;
use forkdesk_store::upkeep::verify;
use forkdesk_store::{interval, secret};
use futures_util::future::{BoxFuture, join_all};
use tokio::time::{MissedTickBehavior, sleep};

pub const SECOND: Duration = Duration::from_secs(1);

type Work = fn(&Arc<Desk>) -> BoxFuture<'_, Result<()>>;

pub struct Job {
    name: &'static str,
    work: Work,
    period: Duration,
    first_after: Duration,
    is_lasting: bool,
}

impl Job {
    pub fn every(period: Duration, name: &'static str, work: Work) -> Self {
        Self { name, work, period, first_after: Duration::ZERO, is_lasting: false }
    }

    /// Work that goes on for as long as the desk runs. If it panics, it is started again.
    pub fn lasting(name: &'static str, work: Work) -> Self {
        Self { is_lasting: true, ..Self::every(5 * SECOND, name, work) }
    }

    async fn repeat(&self, desk: &Arc<Desk>) {
        sleep(self.first_after).await;
        let mut ticks = tokio::time::interval(self.period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            desk.health.supervise(self.name, (self.work)(desk)).await;
            if self.is_lasting {
                // A lasting job never returns with a success, so its failure is cleared after a while.
                sleep(self.period).await;
                desk.health.clear(self.name);
            }
        }
    }
}

/// Runs the core's jobs and those of every feature, until the desk closes.
pub async fn run(desk: Arc<Desk>) {
    let check_store =
        Job::every(86_400 * SECOND, "check the store", |desk| Box::pin(desk.store.read(verify::check_pages)));
    let sweep_secrets: Work = |desk| Box::pin(desk.store.write(|tx| secret::forget_expired(tx.db, now())));
    let own = [
        Job::every(pace(SECOND / 4), "expire forks", |desk| Box::pin(deadlines::expire_forks(desk))),
        Job::every(pace(SECOND), "remember the time", |desk| Box::pin(deadlines::remember_the_time(desk))),
        Job::every(5 * SECOND, "sweep memory", |desk| Box::pin(sweep_memory(desk))),
        Job::every(20 * SECOND, "finish a redaction", |desk| Box::pin(desk.scrub())),
        Job::every(3600 * SECOND, "sweep secrets", sweep_secrets),
        Job::every(SECOND / 5, "tell other servers", |desk| Box::pin(cluster::share(desk))),
        Job::every(SECOND, "report trouble", |desk| Box::pin(report_trouble(desk))),
        // This reads every page of the store, so it waits rather than slow the start.
        Job { first_after: 600 * SECOND, ..check_store },
    ];
    let mut running = Vec::new();
    for job in own.iter().chain(desk.features.list.iter().flat_map(|feature| &feature.jobs)) {
        running.push(job.repeat(&desk));
    }
    tokio::select! {
        _ = join_all(running) => {}
        () = desk.live.closed() => {}
    }
}

/// Does some work once in each UTC half hour, however many servers there are and whatever is retried.
///
/// `prepare` runs before the write, so it may be slow. The work that it returns is told when it last ran.
pub async fn once_each_half_hour<F>(
    desk: &Arc<Desk>,
    name: &'static str,
    prepare: impl Future<Output = Result<F>>,
) -> Result<()>
where
    F: FnOnce(&mut Write, Option<Timestamp>) -> Result<()> + Send + 'static,
{
    let half_hour = |at: Timestamp| at.seconds().div_euclid(30 * 60);
    let is_done = move |last: Option<(i64, Timestamp)>, at| last.is_some_and(|(done, _)| done >= half_hour(at));
    if is_done(desk.store.read(move |db| interval::done(db, name)).await?, now()) {
        return Ok(());
    }
    let work = prepare.await?;
    desk.write(move |write| {
        let last = interval::done(write.db, name)?;
        if is_done(last, write.now) {
            return Ok(());
        }
        interval::mark(write.db, name, half_hour(write.now), write.now)?;
        work(write, last.map(|(_, at)| at))
    })
    .await
}

async fn report_trouble(desk: &Arc<Desk>) -> Result<()> {
    if desk.store.has_seen_damage() {
        return trouble::report(desk, "damage", health::DAMAGED.into()).await;
    }
    let Some((job, title)) = desk.health.failing_job() else { return Ok(()) };
    trouble::report(desk, job, title).await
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
