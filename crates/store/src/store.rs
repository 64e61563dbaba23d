//! An open store: one writer thread, and a few connections for reading.

use crate::db::Db;
use crate::sqlite::{self, Sqlite};
use crate::writer::{self, Command, Job};
use crate::{Error, Result, Tx, key, ledger, random, schema, search, setting};
use forkdesk_rules::ledger::{Actor, Entry, Event};
use forkdesk_rules::{Timestamp, digest};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;
use tokio::sync::{Semaphore, oneshot};

const READERS: usize = 4;

pub struct Store {
    pub desk_id: String,
    /// These two are as they were at opening.
    pub recoveries: Vec<Timestamp>,
    pub public_origin: Option<String>,
    // Fields drop in this order, so the writer closes last and can fold the log into the main file.
    readers: Arc<Readers>,
    queue: mpsc::Sender<Box<dyn Job>>,
    _writer: Joined,
}

struct Readers {
    folder: PathBuf,
    idle: Mutex<Vec<Sqlite>>,
    turns: Arc<Semaphore>,
}

struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take().filter(|thread| thread.thread().id() != std::thread::current().id()) {
            let _ = thread.join();
        }
    }
}

impl Store {
    /// Opens the desk in `folder`, or starts one. `committed` hears of each batch of entries once it is on disk.
    pub fn open(folder: &Path, now: Timestamp, committed: impl Fn(&[Entry]) + Send + 'static) -> Result<Self> {
        let lock = sqlite::lock(folder)?;
        let sqlite = Sqlite::open_for_writing(folder)?;
        sqlite.script("BEGIN IMMEDIATE")?;
        schema::migrate(&sqlite)?;
        if ledger::head(&sqlite)?.seq == 0 {
            let opened = Event::DeskOpened { desk: digest::encode(random::<16>()) };
            Tx::new(&sqlite).append(Actor::Desk, now, opened.into(), None)?;
        }
        let (desk_id, recoveries) = (ledger::desk_id(&sqlite)?, key::recoveries(&sqlite)?);
        let public_origin = setting::get(&sqlite, setting::PUBLIC_ORIGIN)?;
        sqlite.script("COMMIT")?;

        let (queue, jobs) = mpsc::channel();
        let writer = std::thread::spawn(move || {
            writer::run(&sqlite, &jobs, &committed);
            drop((sqlite, lock));
        });
        let readers =
            Readers { folder: folder.into(), idle: Mutex::default(), turns: Arc::new(Semaphore::new(READERS)) };
        Ok(Self {
            desk_id,
            recoveries,
            public_origin,
            readers: Arc::new(readers),
            queue,
            _writer: Joined(Some(writer)),
        })
    }

    /// Runs `work` alone, and returns once what it wrote is on disk.
    pub async fn write<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static,
    {
        self.submit(work, false).await
    }

    /// Finishes a redaction, if one is unfinished, by removing its text from the index, the free pages and the log.
    pub async fn scrub(&self) -> Result<()> {
        if self.read(|db| setting::get(db, setting::SCRUB_OWED)).await?.is_none() {
            return Ok(());
        }
        self.submit(|tx| search::compact(tx.db), true).await
    }

    async fn submit<T, F>(&self, work: F, scrubs: bool) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&mut Tx<'_>) -> Result<T> + Send + 'static,
    {
        let (reply, outcome) = oneshot::channel();
        self.queue.send(Box::new(Command { work: Some(work), scrubs, output: None, reply })).map_err(stopped)?;
        outcome.await.map_err(stopped)?
    }

    /// Runs `work` on one snapshot, beside the writer.
    pub async fn read<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    {
        let readers = Arc::clone(&self.readers);
        let turn = Arc::clone(&readers.turns).acquire_owned().await.map_err(stopped)?;
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = || readers.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let reused = idle().pop();
            let sqlite = reused.map_or_else(|| Sqlite::open_for_reading(&readers.folder), Ok)?;
            sqlite.execute("BEGIN", &[])?;
            let outcome = work(&sqlite);
            if sqlite.execute("ROLLBACK", &[]).is_ok() {
                idle().push(sqlite);
            }
            outcome
        });
        task.await.map_err(stopped)?
    }
}

fn stopped(_: impl std::error::Error) -> Error {
    Error::Failed("the store stopped before it answered".into())
}
