//! Whether the desk is well: its store shows no damage, and its timed jobs get their work done.

use super::lock;
use crate::core::prelude::*;
use forkdesk_rules::time::MINUTE;
use futures_util::FutureExt;
use std::panic::AssertUnwindSafe;
use std::sync::Mutex;

pub const DAMAGED: &str = "The desk's store is damaged. Its owner should stop the desk and run `forkdesk rebuild`, \
                           which mends it or says what cannot be mended.";

/// A job may fail for this long, as when a database restarts, before that counts as trouble.
const PATIENCE_SECONDS: i64 = MINUTE;

/// The jobs whose last run failed, each with the time from which that counts as trouble.
#[derive(Default)]
pub struct Health(Mutex<BTreeMap<&'static str, Timestamp>>);

impl Health {
    /// Runs a job once, and notes how it went. A panic ends this run only.
    pub async fn supervise(&self, job: &'static str, run: impl Future<Output = Result<()>>) {
        let (error, patience) = match AssertUnwindSafe(run).catch_unwind().await {
            Ok(Ok(())) => return self.clear(job),
            Ok(Err(error)) => (error.to_string(), PATIENCE_SECONDS),
            Err(_) => ("it panicked".into(), 0),
        };
        lock(&self.0).entry(job).or_insert_with(|| {
            tracing::error!(job, error, "a timed job failed, and will keep trying");
            now().plus(patience)
        });
    }

    pub fn clear(&self, job: &str) {
        lock(&self.0).remove(job);
    }

    /// The first job that is in trouble, and a sentence that says so.
    pub fn failing_job(&self) -> Option<(&'static str, String)> {
        let job = *lock(&self.0).iter().find(|(_, from)| now() >= **from)?.0;
        Some((job, format!("The desk's job \"{job}\" keeps failing. The server's log says why.")))
    }
}
