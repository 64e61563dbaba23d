//! Ends what has run out of time, and keeps it ended when the clock goes back.
//!
//! The desk follows its clock in both directions, since one that was wrongly far ahead must not stop it for years. It
//! remembers the latest time that it saw. If the clock is found behind that, it ends everything that was due by then.

use crate::core::prelude::*;
use forkdesk_rules::fork::expire;
use forkdesk_rules::time::MINUTE;
use forkdesk_store::{fork, secret, setback, standing};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// The job saves the time this often. A call does so only if the job is far behind, as when the clock has leapt.
const SAVE_SECONDS: i64 = MINUTE;

/// The latest time that the desk has seen, and the latest that is on disk, in milliseconds.
pub struct Latest {
    seen: AtomicI64,
    saved: AtomicI64,
}

impl Latest {
    pub fn new(saved: Timestamp) -> Self {
        Self { seen: saved.millis.into(), saved: saved.millis.into() }
    }

    fn saved(&self) -> Timestamp {
        Timestamp { millis: self.saved.load(Relaxed) }
    }
}

/// Call this before deciding anything by the time. If the store fails here, so will the write that follows.
pub async fn follow_the_clock(desk: &Arc<Desk>) {
    // This is read before the clock, so that another thread's later reading is not taken for a setback.
    let reached = Timestamp { millis: desk.latest.seen.load(Relaxed) };
    let now = now();
    if now < reached {
        let _ = set_back(desk, reached, now).await;
        return;
    }
    desk.latest.seen.fetch_max(now.millis, Relaxed);
    if now >= desk.latest.saved().plus(2 * SAVE_SECONDS) {
        let _ = save(desk, now).await;
    }
}

/// Saves the time now and then, and as soon as a rule has lapsed, in case the clock is behind at the next start.
pub async fn remember_the_time(desk: &Arc<Desk>) -> Result<()> {
    follow_the_clock(desk).await;
    let saved = desk.latest.saved();
    let now = now();
    let is_due = now >= saved.plus(SAVE_SECONDS)
        || desk.store.read(move |db| standing::any_expired_between(db, saved, now)).await?;
    if is_due { save(desk, now).await } else { Ok(()) }
}

async fn save(desk: &Arc<Desk>, now: Timestamp) -> Result<()> {
    desk.latest.saved.store(now.millis, Relaxed);
    desk.store.write(move |tx| setback::save_time(tx.db, now)).await
}

async fn set_back(desk: &Arc<Desk>, reached: Timestamp, now: Timestamp) -> Result<()> {
    let noted = desk.write(move |write| {
        write.now = reached;
        append_all(write, due_expiries)?;
        for find in write.desk.features.list.iter().filter_map(|feature| feature.lapses) {
            append_all(write, find)?;
        }
        secret::forget_expired(write.db, reached)?;
        setback::note(write.db, reached)?;
        setback::save_time(write.db, now)
    });
    noted.await?;
    tracing::warn!(seconds = reached.seconds_since(now), "the clock went back");
    desk.latest.seen.store(now.millis, Relaxed);
    desk.latest.saved.store(now.millis, Relaxed);
    Ok(())
}

/// Shows an unused grant as lapsed if it lapsed before the clock went back.
pub fn keep_lapsed(db: &dyn Db, fork: &mut Fork) -> Result<()> {
    let now = now();
    if fork.has_usable_grant(now)
        && let (Some(grant), Some(ruling)) = (&mut fork.grant, &fork.ruling)
        && setback::has_passed(db, ruling.seq, grant.lapses_at)?
    {
        // By the clock as it is now, the true moment is still to come.
        grant.lapses_at = now.plus(-MINUTE);
    }
    Ok(())
}

/// Finds the entries that are due at a time, or the first few hundred of them.
pub type FindDue = fn(&dyn Db, Timestamp) -> Result<Vec<Change>>;

/// Appends what `find` says is due. It looks first as a reader, so that an idle desk does not take the writer's turn.
pub async fn append_due(desk: &Arc<Desk>, find: FindDue) -> Result<()> {
    follow_the_clock(desk).await;
    if desk.store.read(move |db| find(db, now())).await?.is_empty() {
        return Ok(());
    }
    desk.write(move |write| append_all(write, find)).await
}

fn append_all(write: &mut Write, find: FindDue) -> Result<()> {
    loop {
        let due = find(write.db, write.now)?;
        if due.is_empty() {
            return Ok(());
        }
        due.into_iter().try_for_each(|change| write.append(Actor::Desk, change))?;
    }
}

pub async fn expire_forks(desk: &Arc<Desk>) -> Result<()> {
    append_due(desk, due_expiries).await
}

fn due_expiries(db: &dyn Db, now: Timestamp) -> Result<Vec<Change>> {
    let mut due = Vec::new();
    for id in fork::due(db, now)? {
        due.extend(expire(&fork::known(db, &id)?, now));
    }
    Ok(due)
}
