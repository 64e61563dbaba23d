//! A thread of its own for the model, started when it is first needed.

use anyhow::{Context, Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::sync::OnceLock;
use tokio::sync::oneshot;

#[derive(Default)]
pub struct Worker(OnceLock<Result<ThreadPool, ThreadPoolBuildError>>);

impl Worker {
    /// Work that nobody waits for any more is skipped.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        // Without a handler, a panic would abort the desk.
        let start =
            || ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "model".into()).panic_handler(drop).build();
        let pool = self.0.get_or_init(start).as_ref().map_err(|error| anyhow!("cannot start a thread: {error}"))?;
        let (reply, outcome) = oneshot::channel();
        pool.spawn(move || {
            if !reply.is_closed() {
                let _ = reply.send(work());
            }
        });
        outcome.await.context("the model panicked")?
    }
}
