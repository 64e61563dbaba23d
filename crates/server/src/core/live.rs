//! Who is waiting for what, right now. Nothing here outlives the process.

use super::lock;
use crate::core::prelude::*;
use forkdesk_store::Heard;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::sync::watch;
use tokio::time::Instant;

/// An agent that polls still counts as blocked for this long between two waits.
const BETWEEN_WAITS_SECONDS: i64 = 30;

pub struct Live {
    forks: Mutex<HashMap<ForkId, Watched>>,
    /// Until when each human counts as at the desk, by their name and each of their open pages.
    active: Mutex<HashMap<(String, String), Timestamp>>,
    /// This number rises whenever a page might look different.
    pulse: watch::Sender<i64>,
    /// On a shared store the store keeps the pulse, and this flag says that it should rise.
    owed_beat: Option<AtomicBool>,
    closing: watch::Sender<bool>,
}

#[derive(Default)]
struct Watched {
    changed: watch::Sender<()>,
    parked_askers: usize,
    asker_left: Option<Timestamp>,
    blocked_since: Timestamp,
}

impl Watched {
    fn is_blocked(&self) -> bool {
        self.parked_askers > 0 || self.asker_left.is_some()
    }

    fn is_wanted(&self) -> bool {
        self.is_blocked() || self.changed.receiver_count() > 0
    }
}

impl Live {
    pub fn new(is_shared: bool) -> Self {
        Self {
            forks: Mutex::default(),
            active: Mutex::default(),
            // Starting from the time keeps the pulse rising across a restart.
            pulse: watch::Sender::new(now().millis * 1000),
            owed_beat: is_shared.then(AtomicBool::default),
            closing: watch::Sender::default(),
        }
    }

    /// Wakes the waiters of the forks that changed, and no others.
    pub fn hear(&self, heard: &Heard<'_>) {
        let forks = lock(&self.forks);
        for watched in heard.forks.iter().filter_map(|id| forks.get(id)) {
            watched.changed.send_replace(());
        }
        self.pulse.send_modify(|pulse| *pulse = heard.pulse.unwrap_or(*pulse + 1));
    }

    pub fn beat(&self) {
        match &self.owed_beat {
            Some(owed) => owed.store(true, Ordering::Relaxed),
            None => self.pulse.send_modify(|pulse| *pulse += 1),
        }
    }

    pub fn take_owed_beat(&self) -> bool {
        self.owed_beat.as_ref().is_some_and(|owed| owed.swap(false, Ordering::Relaxed))
    }

    pub fn pulse(&self) -> watch::Receiver<i64> {
        self.pulse.subscribe()
    }

    /// How many pages and sessions are waiting for the pulse to rise.
    pub fn pulse_listeners(&self) -> u32 {
        self.pulse.receiver_count().try_into().unwrap_or(u32::MAX)
    }

    /// Call this before reading the fork, so that no change can fall between the two.
    pub fn watch(&self, id: &ForkId) -> Watch<'_> {
        let changed = lock(&self.forks).entry(id.clone()).or_default().changed.subscribe();
        Watch { live: self, id: id.clone(), changed, parked: false }
    }

    /// The forks whose askers are waiting on them.
    pub fn blocked(&self) -> HashSet<ForkId> {
        lock(&self.forks).iter().filter(|(_, watched)| watched.is_blocked()).map(|(id, _)| id.clone()).collect()
    }

    /// Forgets askers that left and did not come back. Returns how many milliseconds each was blocked.
    pub fn sweep(&self, now: Timestamp) -> Vec<(ForkId, i64)> {
        let mut spells = Vec::new();
        lock(&self.forks).retain(|id, watched| {
            if let Some(left) = watched.asker_left.take_if(|left| now >= left.plus(BETWEEN_WAITS_SECONDS))
                && !watched.is_blocked()
            {
                spells.push((id.clone(), left.millis - watched.blocked_since.millis));
                self.beat();
            }
            watched.is_wanted()
        });
        spells
    }

    pub fn set_active(&self, human: &str, page: &str, until: Timestamp) {
        lock(&self.active).insert((human.into(), page.into()), until);
    }

    /// The humans who have lately touched a page, and not left it.
    pub fn active(&self, now: Timestamp) -> BTreeSet<String> {
        let mut active = lock(&self.active);
        active.retain(|_, until| now < *until);
        active.keys().map(|(human, _)| human.clone()).collect()
    }

    /// Makes every wait return, so that the server can stop.
    pub fn close(&self) {
        self.closing.send_replace(true);
    }

    pub async fn closed(&self) {
        let _ = self.closing.subscribe().wait_for(|closing| *closing).await;
    }
}

pub struct Watch<'a> {
    live: &'a Live,
    id: ForkId,
    changed: watch::Receiver<()>,
    parked: bool,
}

impl Watch<'_> {
    /// Shows the fork's asker as blocked until this is dropped.
    pub fn park_asker(&mut self) {
        if !std::mem::replace(&mut self.parked, true)
            && let Some(watched) = lock(&self.live.forks).get_mut(&self.id)
        {
            if !watched.is_blocked() {
                watched.blocked_since = now();
                self.live.beat();
            }
            watched.parked_askers += 1;
        }
    }

    pub async fn changed(&mut self) {
        let _ = self.changed.changed().await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if self.parked
            && let Some(watched) = lock(&self.live.forks).get_mut(&self.id)
        {
            watched.parked_askers -= 1;
            watched.asker_left = Some(now());
        }
    }
}

const USUAL_SECONDS: f64 = 30.0;
const LONGEST_SECONDS: f64 = 3600.0;

pub fn deadline(timeout: Option<f64>) -> Result<Instant, Refusal> {
    let span = Duration::try_from_secs_f64(timeout.unwrap_or(USUAL_SECONDS).min(LONGEST_SECONDS));
    Ok(Instant::now() + span.map_err(|_| invalid("timeout", format!("must be from 0 to {LONGEST_SECONDS} seconds")))?)
}

/// Whether `woken` came before the deadline, and before the desk began to close.
pub async fn in_time(desk: &Desk, deadline: Instant, woken: impl Future) -> bool {
    tokio::select! {
        biased;
        _ = woken => true,
        () = tokio::time::sleep_until(deadline) => false,
        () = desk.live.closed() => false,
    }
}
