//! Several servers on one store. They tell each other what only each one knows, and choose one for work that must
//! not be done twice at once. With a store of its own, a server hears of nobody and is always the one chosen.

use crate::core::prelude::*;
use forkdesk_store::{cluster, setting};
use std::collections::HashSet;
use tokio::sync::{Mutex, watch};
use tokio::time::{sleep, timeout};

const BLOCKED: &str = "blocked";
const ACTIVE: &str = "active";

/// What a server has said, or a lease that it holds, lapses after this long.
const LAPSE_SECONDS: i64 = 10;
const RENEWAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Cluster {
    /// When this server last told the others anything, and which humans were active then.
    last_told: Mutex<(Timestamp, BTreeSet<String>)>,
    /// What features want the other servers to know, as JSON by its subject.
    published: watch::Sender<BTreeMap<&'static str, String>>,
}

impl Cluster {
    pub fn publish(&self, subject: &'static str, value: &impl Serialize) {
        self.published.send_modify(|published| drop(published.insert(subject, digest::canonical(value))));
    }
}

/// The forks whose askers are waiting on them, at any server.
pub fn blocked(db: &dyn Db, desk: &Desk) -> Result<HashSet<ForkId>> {
    let elsewhere = cluster::told::<Vec<ForkId>>(db, BLOCKED, &desk.server, now())?;
    Ok(desk.live.blocked().into_iter().chain(elsewhere.into_iter().flatten()).collect())
}

/// The humans who are at a page, on any server.
pub fn active(db: &dyn Db, desk: &Desk) -> Result<BTreeSet<String>> {
    let elsewhere = cluster::told::<Vec<String>>(db, ACTIVE, &desk.server, now())?;
    Ok(desk.live.active(now()).into_iter().chain(elsewhere.into_iter().flatten()).collect())
}

/// Tells the others what has changed here, and now and then that nothing has.
pub async fn share(desk: &Desk) -> Result<()> {
    if !desk.store.is_shared() {
        return std::future::pending().await;
    }
    let mut last_told = desk.cluster.last_told.lock().await;
    let (told_at, told_active) = &*last_told;
    let has_changed = desk.live.take_owed_beat();
    let active = desk.live.active(now());
    if !has_changed && *told_active == active && now() < told_at.plus(RENEWAL.as_secs().cast_signed()) {
        return Ok(());
    }
    let mut subjects = desk.cluster.published.borrow().clone();
    subjects.insert(BLOCKED, digest::canonical(&desk.live.blocked()));
    subjects.insert(ACTIVE, digest::canonical(&active));
    let server = desk.server.clone();
    let shared = desk.store.write(move |tx| {
        let until = now().plus(LAPSE_SECONDS);
        subjects.iter().try_for_each(|(subject, value)| cluster::tell(tx.db, subject, &server, value, until))?;
        if cluster::forget_lapsed(tx.db, now())? || has_changed {
            tx.redraw_pages();
        }
        setting::get(tx.db, setting::PUBLIC_ORIGIN)
    });
    desk.chosen_origin.send_replace(shared.await.inspect_err(|_| desk.live.beat())?);
    *last_told = (now(), active);
    Ok(())
}

/// Runs `work` whenever this server holds its lease, and drops it well before another could take over.
pub async fn on_one_server<F: Future>(desk: &Desk, name: &'static str, work: impl Fn() -> F) {
    if !desk.store.is_shared() {
        return drop(work().await);
    }
    let holds = async || {
        let server = desk.server.clone();
        let leased = desk.store.write(move |tx| cluster::lease(tx.db, name, &server, now(), now().plus(LAPSE_SECONDS)));
        matches!(timeout(RENEWAL, leased).await, Ok(Ok(true)))
    };
    loop {
        if holds().await {
            let lost = async {
                while holds().await {
                    sleep(RENEWAL).await;
                }
            };
            tokio::select! {
                _ = work() => return,
                () = lost => {}
            }
        }
        sleep(RENEWAL).await;
    }
}
