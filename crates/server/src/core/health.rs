//! Whether the desk is well: its store shows no damage, and its timed jobs get their work done.

use crate::core::prelude::*;
use forkdesk_rules::time::MINUTE;
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const DAMAGED: &str = "The desk's store is damaged. Its owner should stop the desk and run `forkdesk rebuild`, which \
                           mends it or says what cannot be mended.";

/// A job may fail for this long, as when a database restarts, before that counts as trouble.
const PATIENCE_SECONDS: i64 = MINUTE;

/// The jobs whose last run failed, each with the time from which that counts as trouble.
#[derive(Default)]
pub struct Health(Mutex<BTreeMap<&'static str, Timestamp>>);

impl Health {
    fn failures(&self) -> MutexGuard<'_, BTreeMap<&'static str, Timestamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a job once, and notes how it went. A panic ends this run only.
    pub async fn supervise(&self, job: &'static str, run: impl Future<Output = forkdesk_store::Result<()>>) {
        let (error, patience) = match AssertUnwindSafe(run).catch_unwind().await {
            Ok(Ok(())) => return self.clear(job),
            Ok(Err(error)) => (error.to_string(), PATIENCE_SECONDS),
            Err(_) => ("it panicked".into(), 0),
        };
        self.failures().entry(job).or_insert_with(|| {
            tracing::error!(job, error, "a timed job failed, and will keep trying");
            now().plus(patience)
        });
    }

    pub fn clear(&self, job: &str) {
        self.failures().remove(job);
    }

    /// The first job that is in trouble, and a sentence that says so.
    pub fn failing_job(&self) -> Option<(&'static str, String)> {
        let job = *self.failures().iter().find(|(_, from)| now() >= **from)?.0;
        Some((job, format!("The desk's job \"{job}\" keeps failing. The server's log says why.")))
    }
}
