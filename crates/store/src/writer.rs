//! The one writer. It takes every command that is queued, commits them together, and only then replies.

use crate::db::Db;
use crate::sqlite::Sqlite;
use crate::{Error, Result, Tx, schema, setting};
use forkdesk_rules::ledger::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;
use tokio::sync::oneshot;

/// Bounds how long the first command of a batch waits for the rest.
const BATCH: usize = 128;

pub trait Job: Send {
    fn run(&mut self, tx: &mut Tx<'_>) -> Result<()>;
    fn reply(self: Box<Self>, outcome: Result<()>);

    /// Whether the store's files are to be scrubbed before the reply.
    fn scrubs(&self) -> bool;
}

pub struct Command<F, T> {
    pub work: Option<F>,
    pub scrubs: bool,
    pub output: Option<T>,
    pub reply: oneshot::Sender<Result<T>>,
}

impl<F, T> Job for Command<F, T>
where
    F: FnOnce(&mut Tx<'_>) -> Result<T> + Send,
    T: Send,
{
    fn run(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        self.output = self.work.take().map(|work| work(tx)).transpose()?;
        Ok(())
    }

    fn scrubs(&self) -> bool {
        self.scrubs
    }

    fn reply(self: Box<Self>, outcome: Result<()>) {
        let output = self.output.ok_or_else(|| Error::Failed("the command did not run".into()));
        // A caller that has gone will learn the outcome by retrying.
        let _ = self.reply.send(outcome.and(output));
    }
}

pub fn run(sqlite: &Sqlite, queue: &Receiver<Box<dyn Job>>, committed: &dyn Fn(&[Entry])) {
    while let Ok(first) = queue.recv() {
        let mut batch: Vec<_> = std::iter::once(first).chain(queue.try_iter().take(BATCH - 1)).collect();
        let outcomes = match commit(sqlite, &mut batch) {
            Ok((outcomes, appended)) => {
                committed(&appended);
                outcomes
            }
            Err(error) => {
                if sqlite.in_transaction()
                    && let Err(error) = sqlite.script("ROLLBACK")
                {
                    tracing::error!(%error, "cannot roll back");
                }
                vec![Err(error); batch.len()]
            }
        };
        for (job, outcome) in batch.into_iter().zip(outcomes) {
            let outcome = outcome.and_then(|()| if job.scrubs() { scrub(sqlite) } else { Ok(()) });
            job.reply(outcome);
        }
    }
}

fn commit(sqlite: &Sqlite, batch: &mut [Box<dyn Job>]) -> Result<(Vec<Result<()>>, Vec<Entry>)> {
    let db: &dyn Db = sqlite;
    let (mut outcomes, mut appended) = (Vec::new(), Vec::<Entry>::new());
    db.run("BEGIN IMMEDIATE", &[])?;
    for job in batch {
        db.run("SAVEPOINT command", &[])?;
        let mut tx = Tx::new(db);
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run(&mut tx)))
            .unwrap_or_else(|_| Err(Error::Failed("the command panicked".into())));
        match &outcome {
            Ok(()) => appended.append(&mut tx.appended),
            // On a full disk SQLite may have dropped the whole transaction, earlier commands included.
            Err(error) if !sqlite.in_transaction() => return Err(error.clone()),
            Err(_) => db.run("ROLLBACK TO command", &[])?,
        }
        db.run("RELEASE command", &[])?;
        outcomes.push(outcome);
    }
    if let Some(last) = appended.last() {
        schema::note_understood(db, &last.hash)?;
    }
    db.run("COMMIT", &[])?;
    Ok((outcomes, appended))
}

/// Rewrites the store's files, so that deleted text is in no free page and no log. It cannot run in a transaction.
fn scrub(sqlite: &Sqlite) -> Result<()> {
    let db: &dyn Db = sqlite;
    sqlite.script("VACUUM")?;
    if db.value("PRAGMA wal_checkpoint(TRUNCATE)", &[])? != Some(false) {
        return Err(Error::Failed("a long read is keeping the old log open".into()));
    }
    setting::set(db, setting::SCRUB_OWED, None)
}
