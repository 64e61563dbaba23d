//! The one writer. It takes every command that is queued, commits them together, and only then replies.

use super::{Heard, Listener};
use crate::engine::Connection;
use crate::engine::postgres::{self, Postgres};
use crate::engine::prelude::*;
use crate::engine::remembering::Remembering;
use crate::{Location, Tx, schema, setting};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;
use std::time::Duration;
use tokio::sync::oneshot;

/// Bounds how long the first command of a batch waits for the rest.
const BATCH: usize = 128;
/// After so many commits, the next lull is used to fold SQLite's log into the store, so that no caller waits for that.
const COMMITS_TO_FOLD: usize = 32;
const LULL: Duration = Duration::from_millis(2);

pub trait Job: Send {
    fn run(&mut self, tx: &mut Tx) -> Result<()>;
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
    F: FnOnce(&mut Tx) -> Result<T> + Send,
    T: Send,
{
    fn run(&mut self, tx: &mut Tx) -> Result<()> {
        if let Some(work) = self.work.take() {
            self.output = Some(work(tx)?);
        }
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

pub struct Writer {
    pub location: Location,
    pub connection: Box<dyn Connection>,
    pub listener: Listener,
}

impl Writer {
    pub fn run(mut self, queue: &Receiver<Box<dyn Job>>) {
        let mut commits = 0;
        while let Some(first) = self.next(queue, &mut commits) {
            let mut batch: Vec<_> = std::iter::once(first).chain(queue.try_iter().take(BATCH - 1)).collect();
            let outcomes = self.reconnect().and_then(|()| self.commit(&mut batch)).unwrap_or_else(|error| {
                self.roll_back();
                vec![Err(error); batch.len()]
            });
            for (job, outcome) in batch.into_iter().zip(outcomes) {
                let outcome = outcome.and_then(|()| if job.scrubs() { self.scrub() } else { Ok(()) });
                job.reply(outcome);
            }
        }
    }

    fn next(&self, queue: &Receiver<Box<dyn Job>>, commits: &mut usize) -> Option<Box<dyn Job>> {
        *commits += 1;
        if *commits > COMMITS_TO_FOLD && matches!(self.location, Location::Folder(_)) {
            if let Ok(job) = queue.recv_timeout(LULL) {
                return Some(job);
            }
            *commits = 0;
            // If the checkpoint fails, the log still holds everything.
            let _ = self.connection.script("PRAGMA wal_checkpoint(PASSIVE)");
        }
        queue.recv().ok()
    }

    fn reconnect(&mut self) -> Result<()> {
        if let Location::Postgres(url) = &self.location
            && self.connection.is_lost()
        {
            self.connection = Box::new(Postgres::writer(url)?);
        }
        Ok(())
    }

    fn commit(&self, batch: &mut [Box<dyn Job>]) -> Result<Vec<Result<()>>> {
        let is_shared = matches!(self.location, Location::Postgres(_));
        let remembering = Remembering::new(&*self.connection);
        let db: &dyn Db = if is_shared { &remembering } else { &*self.connection };
        self.connection.begin_write()?;
        if is_shared {
            schema::check_writable(db)?;
        }
        let mut tx = Tx::new(db);
        let outcomes = batch.iter_mut().map(|job| self.attempt(&mut **job, &mut tx)).collect::<Result<_>>()?;
        if let Some(head) = &tx.head {
            schema::note_understood(db, &head.hash)?;
        }
        if is_shared && tx.redraws_pages {
            postgres::redraw_pages(db)?;
        }
        // After a failure, PostgreSQL takes a COMMIT for a rollback, and `settle` reports the failure.
        db.run("COMMIT", &[])?;
        self.connection.settle()?;
        if !is_shared && tx.redraws_pages {
            (self.listener)(Heard { forks: &tx.forks, pulse: None });
        }
        Ok(outcomes)
    }

    /// The inner error is the command's own. The outer one ends the batch.
    fn attempt(&self, job: &mut dyn Job, batch: &mut Tx) -> Result<Result<()>> {
        let db = batch.db;
        db.run("SAVEPOINT command", &[])?;
        let mut tx = Tx { head: batch.head.clone(), ..Tx::new(db) };
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run(&mut tx)))
            .unwrap_or_else(|_| Err(Error::Failed("the command panicked".into())));
        let outcome = outcome.and(self.connection.settle());
        match &outcome {
            Ok(()) => {
                batch.head = tx.head;
                batch.redraws_pages |= tx.redraws_pages;
                batch.forks.append(&mut tx.forks);
            }
            // On a full disk SQLite may have dropped the whole transaction, earlier commands included.
            Err(error) if !self.connection.in_transaction() => return Err(error.clone()),
            Err(_) => db.run("ROLLBACK TO command", &[])?,
        }
        db.run("RELEASE command", &[])?;
        Ok(outcome)
    }

    fn roll_back(&self) {
        let _ = self.connection.settle();
        if self.connection.in_transaction()
            && let Err(error) = self.connection.script("ROLLBACK")
        {
            tracing::error!(%error, "cannot roll back");
        }
    }

    /// Another server may redact during the scrub, so the mark is cleared only if it has not changed.
    fn scrub(&self) -> Result<()> {
        let owed = setting::get(&*self.connection, setting::SCRUB_OWED)?;
        self.connection.scrub()?;
        setting::clear_if(&*self.connection, setting::SCRUB_OWED, owed.as_deref())
    }
}
