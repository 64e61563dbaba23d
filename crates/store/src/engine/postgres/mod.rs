//! The PostgreSQL driver. Round trips under the write lock limit how fast the desk writes, so a statement whose result
//! nobody reads is held back, and sent with the next one.

mod tls;
mod url;
mod value;

pub use url::DatabaseUrl;

use super::{Connection, Db, Engine, Row, Value};
use crate::{Error, Result};
use futures_util::TryStreamExt;
use futures_util::future::{BoxFuture, FutureExt, join, join_all, lazy, poll_fn};
use futures_util::stream::{self, BoxStream, StreamExt};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;
use tokio::task::unconstrained;
use tokio_postgres::{AsyncMessage, Client, SimpleQueryMessage, Statement};

/// Each write holds this advisory lock.
const WRITE_LOCK: i64 = 0x666f_726b_6465_736b;
/// Servers share this advisory lock, and a command that must be alone takes it for itself.
const SERVING_LOCK: i64 = WRITE_LOCK + 1;

const STATEMENTS: usize = 256;
const IN_FLIGHT: usize = 256;
const PATIENCE: Duration = Duration::from_secs(30);

/// Every query is written for an index. Plans are cached, so even a plan made on an empty table must use the index.
const SESSION: &str = "SET jit = off; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET client_min_messages = error;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// This runtime only watches sockets and timers. Each caller drives its own connection, and blocks as on SQLite.
static SOCKETS: LazyLock<Runtime> = LazyLock::new(|| {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(1).thread_name("postgres").enable_all().build().expect("a thread can be started")
});

pub struct Postgres {
    client: Arc<Client>,
    /// This is `None` once the connection is lost.
    socket: RefCell<Option<BoxStream<'static, Result<AsyncMessage, tokio_postgres::Error>>>>,
    is_notified: Cell<bool>,
    statements: RefCell<HashMap<String, Statement>>,
    in_flight: RefCell<Vec<BoxFuture<'static, Result<u64, tokio_postgres::Error>>>>,
    cursors: Cell<u64>,
    patience: Cell<Duration>,
}

impl Postgres {
    pub fn connect(url: &DatabaseUrl) -> Result<Self> {
        let db = Self::open(url)?;
        if url.keeps_sessions.get().is_none() {
            db.refuse_a_transaction_pooler(url)?;
            url.keeps_sessions.get_or_init(|| ());
        }
        db.script(SESSION)?;
        db.patience.set(Duration::MAX);
        Ok(db)
    }

    fn open(url: &DatabaseUrl) -> Result<Self> {
        let connected = within(PATIENCE, url.config.connect(url.tls.clone())).ok_or_else(silent)?;
        let (client, mut socket) = connected
            .map_err(|error| Error::Failed(format!("cannot connect to {url}: {}", tls::explain(causes(&error)))))?;
        Ok(Self {
            client: client.into(),
            socket: Some(stream::poll_fn(move |context| socket.poll_message(context)).boxed()).into(),
            is_notified: Cell::new(false),
            statements: RefCell::default(),
            in_flight: RefCell::default(),
            cursors: Cell::new(0),
            patience: Cell::new(PATIENCE),
        })
    }

    /// Such a pooler would hand the desk's settings and locks to its other clients, so this sets and prepares nothing.
    /// It shows itself by serving two connections from one process, or one connection from two.
    fn refuse_a_transaction_pooler(&self, url: &DatabaseUrl) -> Result<()> {
        let other = Self::open(url)?;
        let (ours, theirs) = (self.process()?, other.process()?);
        if ours != theirs && [other.process()?, self.process()?, self.process()?] == [theirs, ours.clone(), ours] {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "{url} is a pooler in transaction mode, and the desk needs a session of its own. Use the database's \
             direct URL, or a pooler in session mode"
        )))
    }

    /// The id of the process that serves the next statement.
    fn process(&self) -> Result<Option<String>> {
        let answer = self.wait(self.client.simple_query("SELECT pg_backend_pid()"))?;
        Ok(answer.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
            _ => None,
        }))
    }

    /// Gives the connection up when a statement gets no answer.
    pub fn impatient(self) -> Self {
        self.patience.set(PATIENCE);
        self
    }

    /// Connects for a server's writes. If the server freezes during a write, the database takes the lock back.
    pub fn writer(url: &DatabaseUrl) -> Result<Self> {
        let db = Self::connect(url)?.impatient();
        db.script("SET idle_in_transaction_session_timeout = '20s'")?;
        Ok(db)
    }

    pub fn keep_servers_away(&self) -> Result<()> {
        self.lock("pg_advisory_lock", "another forkdesk is serving this database; stop it first")
    }

    /// Waits a little, since the database takes a moment to notice a process that was killed.
    pub fn lock(&self, function: &str, if_held: &str) -> Result<()> {
        let sql = format!("SET lock_timeout = '2s'; SELECT {function}({SERVING_LOCK}); RESET lock_timeout");
        match self.wait(self.client.batch_execute(&sql).map(Ok))? {
            Err(error) if error.code() == Some(&tokio_postgres::error::SqlState::LOCK_NOT_AVAILABLE) => {
                Err(Error::Failed(if_held.into()))
            }
            other => Ok(other?),
        }
    }

    /// Sends what is queued, and hands out what has arrived.
    fn drive(&self, context: &mut Context<'_>) {
        let mut socket = self.socket.borrow_mut();
        while let Some(Poll::Ready(message)) = socket.as_mut().map(|socket| socket.poll_next_unpin(context)) {
            match message {
                Some(Ok(AsyncMessage::Notification(_))) => self.is_notified.set(true),
                Some(Ok(_)) => {}
                Some(Err(_)) | None => *socket = None,
            }
        }
    }

    /// Returns when a notification has come, the connection is lost, or the time is up.
    pub fn listen(&self, patience: Duration) {
        let notified = poll_fn(|context| {
            self.drive(context);
            if self.is_notified.take() || self.socket.borrow().is_none() { Poll::Ready(()) } else { Poll::Pending }
        });
        within(patience, notified);
    }

    /// Sends the request behind those in flight, and waits for them all.
    fn wait<T>(&self, request: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        let mut all = pin!(join(join_all(self.in_flight.take()), request));
        let driven = poll_fn(|context| {
            let progress = all.as_mut().poll(context);
            self.drive(context);
            progress
        });
        let Some((earlier, answer)) = within(self.patience.get(), driven) else {
            self.socket.take();
            return Err(silent());
        };
        earlier.into_iter().try_for_each(|outcome| outcome.map(drop))?;
        Ok(answer?)
    }

    fn prepare_once(&self, sql: &str, params: &[Value]) -> Result<Statement> {
        self.wait(self.client.prepare_typed(sql, &Vec::from_iter(params.iter().map(Value::postgres_type))))
    }

    fn prepare(&self, sql: &str, params: &[Value]) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.prepare_once(sql, params)?;
        let mut statements = self.statements.borrow_mut();
        if statements.len() == STATEMENTS {
            statements.clear();
        }
        statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }

    /// Returns how many rows there were.
    fn visit(&self, query: &Statement, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<usize> {
        let rows: Vec<_> = self.wait(async { self.client.query_raw(query, params).await?.try_collect().await })?;
        for row in &rows {
            let values: Result<Vec<Value>, _> = (0..row.len()).map(|column| row.try_get(column)).collect();
            visit(Row(values?.into_iter()))?;
        }
        Ok(rows.len())
    }
}

impl Db for Postgres {
    fn engine(&self) -> Engine {
        Engine::Postgres
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<usize> {
        let changed = self.wait(self.client.execute_raw(&self.prepare(sql, params)?, params))?;
        Ok(changed.try_into().unwrap_or(usize::MAX))
    }

    fn each(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        self.visit(&self.prepare(sql, params)?, params, visit).map(drop)
    }

    fn script(&self, sql: &str) -> Result<()> {
        // A queued statement may have failed, and that must be reported before a script can commit.
        self.settle()?;
        self.wait(self.client.batch_execute(sql))
    }

    fn scan(&self, sql: &str, params: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let cursor = format!("scan_{}", self.cursors.replace(self.cursors.get() + 1));
        let declare = self.prepare_once(&format!("DECLARE {cursor} NO SCROLL CURSOR FOR {sql}"), params)?;
        self.visit(&declare, params, visit)?;
        let fetch = self.prepare_once(&format!("FETCH 200 FROM {cursor}"), &[])?;
        while self.visit(&fetch, &[], visit)? > 0 {}
        self.script(&format!("CLOSE {cursor}"))
    }

    fn run(&self, sql: &str, params: &[Value]) -> Result<()> {
        if self.in_flight.borrow().len() == IN_FLIGHT {
            self.settle()?;
        }
        let client = Arc::clone(&self.client);
        let statement = self.prepare(sql, params)?;
        let params = params.to_vec();
        let mut request = async move { client.execute_raw(&statement, params).await }.boxed();
        // The first poll queues the request, and so fixes the order in which it is sent.
        match request.poll_unpin(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(outcome) => drop(outcome?),
            Poll::Pending => self.in_flight.borrow_mut().push(request),
        }
        Ok(())
    }
}

impl Connection for Postgres {
    fn begin_read(&self) -> Result<()> {
        self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])
    }

    fn begin_write(&self) -> Result<()> {
        // At this isolation level, each statement sees what the lock's last holder committed.
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
        self.run("SELECT pg_advisory_xact_lock($1)", &[Value::Integer(WRITE_LOCK)])
    }

    fn settle(&self) -> Result<()> {
        if self.in_flight.borrow().is_empty() { Ok(()) } else { self.wait(async { Ok(()) }) }
    }

    fn in_transaction(&self) -> bool {
        !self.is_lost()
    }

    fn is_lost(&self) -> bool {
        within(PATIENCE, lazy(|context| self.drive(context)));
        self.socket.borrow().is_none()
    }

    fn scrub(&self) -> Result<()> {
        // While a snapshot from before the redaction is open, VACUUM copies the old rows into the new files.
        let db: &dyn Db = self;
        let now = db.value::<String>("SELECT pg_current_xact_id()::xid::text", &[])?.map_or(Value::Null, Value::Text);
        let older = "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid()
                     AND (age(backend_xid) > age($1::xid)
                          OR (datname = current_database() AND age(backend_xmin) > age($1::xid)))";
        let began = Instant::now();
        while db.count(older, std::slice::from_ref(&now))? > 0 {
            if began.elapsed() > Duration::from_secs(1) {
                return Err(Error::Failed("a long read can still see what was erased".into()));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        // While VACUUM waits for a table's lock, every reader waits behind it, so the wait is kept short.
        self.script("SET lock_timeout = '1s'")?;
        let usual = self.patience.replace(Duration::MAX);
        let outcome = self.script("VACUUM (FULL, ANALYZE) parts, files, search, fork_words, embeddings, drafts, forks, sessions, session_texts");
        self.patience.set(usual);
        self.script("RESET lock_timeout").and(outcome)
    }
}

/// Tells every server, once this transaction commits, that a page might look different.
pub fn redraw_pages(db: &dyn Db) -> Result<()> {
    db.run("WITH moved AS (UPDATE pulse SET beats = beats + 1) SELECT pg_notify('forkdesk', '')", &[])
}

/// Returns `None` if the time ran out. It may be called from any thread, even one that another runtime owns.
fn within<T>(patience: Duration, work: impl Future<Output = T>) -> Option<T> {
    let _sockets = SOCKETS.enter();
    futures_executor::block_on(unconstrained(tokio::time::timeout(patience, work))).ok()
}

fn silent() -> Error {
    Error::Failed(format!("PostgreSQL gave no answer in {} seconds", PATIENCE.as_secs()))
}

fn causes(error: &tokio_postgres::Error) -> String {
    let first: &dyn std::error::Error = error;
    Vec::from_iter(std::iter::successors(Some(first), |error| error.source()).map(ToString::to_string)).join(": ")
}
