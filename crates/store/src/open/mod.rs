//! An open store: one writer thread, and a few connections for reading.

mod follow;
pub mod location;
mod writer;

use crate::engine::postgres::Postgres;
use crate::engine::prelude::*;
use crate::engine::sqlite::{self, Sqlite};
use crate::engine::wanted::WhileWanted;
use crate::engine::{Connection, Engine};
use crate::{Location, Tx, key, ledger, schema, search, setback, setting};
use follow::Follower;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;
use tokio::sync::{Semaphore, oneshot};
use writer::{Command, Job, Writer};

const READERS: usize = 4;

pub struct Store {
    pub desk_id: String,
    /// `recoveries`, `public_origin` and `latest_time` are read once, when the store is opened.
    pub recoveries: Vec<Timestamp>,
    pub public_origin: Option<String>,
    pub latest_time: Timestamp,
    has_seen_damage: AtomicBool,
    // Fields drop in this order, so the writer closes last and can fold the log into the main file.
    readers: Arc<Readers>,
    queue: mpsc::Sender<Box<dyn Job>>,
    _writer: Joined,
}

/// What a commit changed, by this server or another.
pub struct Heard<'a> {
    pub forks: &'a [ForkId],
    /// A count of changes that all the servers of a shared store agree on.
    pub pulse: Option<i64>,
}

pub(crate) type Listener = Arc<dyn Fn(Heard<'_>) + Send + Sync>;

struct Readers {
    location: Location,
    idle: Mutex<Vec<Box<dyn Connection>>>,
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
    /// Opens the desk in `location`, or starts one. `listener` hears of each batch of entries once it is on disk.
    pub fn open(
        location: &Location,
        now: Timestamp,
        listener: impl Fn(Heard<'_>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let listener: Listener = Arc::new(listener);
        let mut lock = None;
        let mut follower = None;
        let mut connection: Box<dyn Connection> = match location {
            Location::Folder(folder) => {
                lock = Some(sqlite::lock(folder)?);
                Box::new(Sqlite::open_for_writing(folder, schema::check_understood)?)
            }
            Location::Postgres(url) => {
                follower = Some(Follower::connect(url)?);
                Box::new(Postgres::connect(url)?)
            }
        };
        let db: &dyn Db = &*connection;
        connection.begin_write()?;
        if db.engine() == Engine::Postgres {
            schema::check_understood(db)?;
        }
        schema::migrate(db)?;
        schema::check_writable(db)?;
        if ledger::head(db)?.seq == 0 {
            Tx::new(db).open_desk("", now)?;
        }
        schema::note_understood(db, &ledger::head(db)?.hash)?;
        let desk_id = ledger::desk_id(db)?;
        let recoveries = key::recoveries(db)?;
        let public_origin = setting::get(db, setting::PUBLIC_ORIGIN)?;
        let latest_time = setback::latest_time(db)?;
        db.script("COMMIT")?;

        if let (Some(mut follower), Location::Postgres(url)) = (follower, location) {
            // The first connection had no timeout, since migrations may take long. The writer's connection has one.
            connection = Box::new(Postgres::writer(url)?);
            follower.catch_up(&*listener)?;
            let listener = Arc::downgrade(&listener);
            std::thread::spawn(move || follower.run(&listener));
        }
        let (queue, jobs) = mpsc::channel();
        let writer = Writer { location: location.clone(), connection, listener };
        let writer = std::thread::spawn(move || {
            writer.run(&jobs);
            drop(lock);
        });
        let readers =
            Readers { location: location.clone(), idle: Mutex::default(), turns: Arc::new(Semaphore::new(READERS)) };
        Ok(Self {
            desk_id,
            recoveries,
            public_origin,
            latest_time,
            has_seen_damage: AtomicBool::default(),
            readers: Arc::new(readers),
            queue,
            _writer: Joined(Some(writer)),
        })
    }

    /// Whether other servers may be serving this desk too.
    pub fn is_shared(&self) -> bool {
        matches!(self.readers.location, Location::Postgres(_))
    }

    /// Whether any read or write has met damage since the store was opened.
    pub fn has_seen_damage(&self) -> bool {
        self.has_seen_damage.load(Ordering::Relaxed)
    }

    fn noting_damage<T>(&self, outcome: Result<T>) -> Result<T> {
        if let Err(Error::Damaged(problem)) = &outcome
            && !self.has_seen_damage.swap(true, Ordering::Relaxed)
        {
            tracing::error!(problem, "the store is damaged");
        }
        outcome
    }

    /// Runs `work` alone, and returns once what it wrote is on disk.
    pub async fn write<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&mut Tx) -> Result<T> + Send + 'static,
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
        F: FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    {
        let (reply, outcome) = oneshot::channel();
        self.queue.send(Box::new(Command { work: Some(work), scrubs, output: None, reply })).map_err(stopped)?;
        self.noting_damage(outcome.await.map_err(stopped)?)
    }

    /// Runs `work` on one snapshot, beside the writer. If the caller goes away, its next query fails, which ends it.
    pub async fn read<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    {
        let readers = Arc::clone(&self.readers);
        let turn = Arc::clone(&readers.turns).acquire_owned().await.map_err(stopped)?;
        let waiting = Arc::new(());
        let caller = Arc::downgrade(&waiting);
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            readers.read(|db| work(&WhileWanted { db, caller }))
        });
        self.noting_damage(task.await.map_err(stopped)?)
    }

    /// Reads a few rows on the caller's thread, since SQLite finds them faster than another thread can wake.
    pub async fn read_inline<T, F>(&self, work: F) -> Result<T>
    where
        T: Send + 'static,
        F: FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    {
        if self.is_shared() { self.read(work).await } else { self.noting_damage(self.readers.read(work)) }
    }
}

impl Readers {
    fn read<T>(&self, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = std::iter::from_fn(|| idle().pop()).find(|connection| !connection.is_lost());
        let connection = reused.map_or_else(|| self.location.reader(), Ok)?;
        connection.begin_read()?;
        let outcome = work(&*connection);
        if connection.run("ROLLBACK", &[]).is_ok() && !connection.is_lost() {
            idle().push(connection);
        }
        outcome
    }
}

fn stopped(_: impl std::error::Error) -> Error {
    Error::Failed("the store stopped before it answered".into())
}
