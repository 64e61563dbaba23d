//! Finds the documents that bear on a text: by its words, and by its meaning too if there is a model.

mod cards;
pub mod download;
mod index;
mod library;
mod memory;
mod pieces;
mod query;
mod rank;
mod shelf;

pub use index::index_some;
pub use library::Loaded;
pub use query::{Query, Ranked};

use crate::core::lock;
use crate::core::prelude::*;
use cards::Cards;
use download::Download;
use forkdesk_api::precedent::{Method, SearchStatus};
use forkdesk_embed::{Embedding, Model, Worker, files};
use forkdesk_store::precedent::{Scope, vector};
use library::Library;
use memory::Memory;
use shelf::Shelf;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, timeout_at};

/// How many texts may wait for the model. That is far more than all of a team's agents ask at once.
const MOST_IN_LINE: usize = 100;
/// How long a text waits for the model, and for the latest decisions to be indexed.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Meaning {
    folders: Vec<PathBuf>,
    state: watch::Sender<State>,
    /// Asking and indexing have a worker each, so that a caller never waits behind a long record.
    asking: Worker,
    indexing: Worker,
    in_line: Semaphore,
    /// Cuts the indexer's rest short.
    wanted: Notify,
    download: Mutex<Download>,
    shelf: Shelf,
    cards: RwLock<Cards>,
    memory: Mutex<Arc<Memory>>,
    /// The ledger's head when there was last nothing left to index.
    caught_up_to: AtomicI64,
    /// The version of the decisions when all had last been indexed.
    all_indexed_at: AtomicI64,
    /// Their version when the latest of them had, with perhaps a backlog left.
    latest_indexed_at: watch::Sender<i64>,
}

enum State {
    Absent,
    Loading,
    Ready(Arc<Model>),
    Broken(files::Found),
}

impl State {
    /// For when the model's files have just been checked. Returns whether that is news.
    fn expect_a_model(&mut self) -> bool {
        let is_news = matches!(self, Self::Absent | Self::Broken(_));
        if is_news {
            *self = Self::Loading;
        }
        is_news
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Someone searched for the decisions.
    Search,
    /// The decisions are offered to an asker with its question.
    Offer,
    /// They are shown to a human beside a question.
    Card,
}

impl Meaning {
    /// Reads no file. The model is loaded by [`index_some`].
    pub fn open(data: &Path) -> Self {
        let folders = files::folders(Some(data));
        let is_there = files::find(&folders).is_some_and(|found| !found.is_an_earlier_model());
        if let Some(folder) = files::named_folder().filter(|_| !is_there) {
            tracing::warn!(
                folder = %folder.display(),
                "FORKDESK_MODEL_DIR lacks the model, so search goes by full text; run `forkdesk model fetch`"
            );
        }
        Self {
            state: watch::Sender::new(if is_there { State::Loading } else { State::Absent }),
            folders,
            asking: Worker::default(),
            indexing: Worker::default(),
            in_line: Semaphore::new(MOST_IN_LINE),
            wanted: Notify::new(),
            download: Mutex::default(),
            shelf: Shelf::default(),
            cards: RwLock::default(),
            memory: Mutex::default(),
            caught_up_to: AtomicI64::new(-1),
            all_indexed_at: AtomicI64::new(-1),
            latest_indexed_at: watch::Sender::new(-1),
        }
    }

    /// The best come first, with strong matches before the rest.
    pub fn rank(
        &self,
        db: &dyn Db,
        query: &Query,
        scope: &Scope,
        purpose: Purpose,
        limit: usize,
    ) -> Result<Vec<Ranked>> {
        let library = Library::open(db, scope, purpose, self)?;
        query.judge(&library, &rank::documents(&library, query, limit)?, limit)
    }

    /// Ranks the documents for a card on the page, by full text until the model has reached that card.
    pub fn related_to_open(&self, db: &dyn Db, fork: &Fork, scope: &Scope, limit: usize) -> Result<Vec<Ranked>> {
        let query = Query::of(fork);
        let related = self.cards().of(fork).and_then(|card| card.related.clone());
        let Some(mut docs) = related else { return self.rank(db, &query, scope, Purpose::Card, limit) };
        let readable = vector::pieces_among(db, &docs, scope)?;
        docs.retain(|doc| readable.iter().any(|(found, _)| found == doc));
        docs.truncate(limit);
        query.judge(&Library::open(db, scope, Purpose::Card, self)?, &docs, limit)
    }

    /// Those of `others` that seem to ask what `fork` does.
    pub fn similar_open<'a>(&self, fork: &Fork, others: &'a [Fork]) -> Vec<&'a Fork> {
        self.cards().similar(fork, others)
    }

    pub fn status(&self, db: &dyn Db) -> Result<SearchStatus> {
        if !self.has_a_model() {
            return Ok(SearchStatus { method: Method::FullText, pending: 0 });
        }
        Ok(SearchStatus {
            method: Method::Hybrid,
            pending: vector::count_pending(db, self.all_indexed_at.load(Relaxed))?,
        })
    }

    pub fn download(&self) -> Download {
        lock(&self.download).clone()
    }

    /// Whether one is loaded, or about to be.
    pub fn has_a_model(&self) -> bool {
        matches!(*self.state.borrow(), State::Loading | State::Ready(_))
    }

    fn model(&self) -> Option<Arc<Model>> {
        if let State::Ready(model) = &*self.state.borrow() { Some(Arc::clone(model)) } else { None }
    }

    async fn embed(&self, worker: &Worker, text: &str) -> Option<Embedding> {
        let model = self.model()?;
        let text = text.to_owned();
        let embedding = worker.run(move || model.question(&text)).await;
        embedding.inspect_err(|error| tracing::error!(%error, "cannot embed a question")).ok()?
    }

    fn cards(&self) -> RwLockReadGuard<'_, Cards> {
        self.cards.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn cards_mut(&self) -> RwLockWriteGuard<'_, Cards> {
        self.cards.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives a query its vectors, if there is a model. A ruling that was made a moment ago is indexed meanwhile.
pub async fn prepare(desk: &Desk, query: Query) -> Query {
    let meaning = desk.meaning();
    if !meaning.has_a_model() {
        return query;
    }
    let Ok(_place) = meaning.in_line.try_acquire() else { return Query { missed_the_model: true, ..query } };
    let indexed = async {
        let version = desk.store.read(forkdesk_store::precedent::versions).await.map_or(0, |versions| versions.latest);
        let mut latest = meaning.latest_indexed_at.subscribe();
        if *latest.borrow() < version && meaning.model().is_some() {
            meaning.wanted.notify_one();
            let _ = latest.wait_for(|latest| *latest >= version).await;
        }
    };
    let deadline = Instant::now() + PATIENCE;
    let mut state = meaning.state.subscribe();
    if timeout_at(deadline, state.wait_for(|state| !matches!(state, State::Loading))).await.is_err() {
        return Query { missed_the_model: true, ..query };
    }
    let embedding = meaning.embed(&meaning.asking, &query.asked.title);
    let (embedding, indexed) = tokio::join!(timeout_at(deadline, embedding), timeout_at(deadline, indexed));
    Query { missed_the_model: embedding.is_err() || indexed.is_err(), embedding: embedding.ok().flatten(), ..query }
}
