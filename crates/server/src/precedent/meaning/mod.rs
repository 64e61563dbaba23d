//! Finds the documents that bear on a text: by its words, and by its meaning too if there is a model.

mod cards;
mod index;
mod library;
mod pieces;
mod rank;

pub use index::index_some;
pub use library::Loaded;

use crate::core::prelude::*;
use cards::Cards;
use forkdesk_api::precedent::{Method, SearchStatus};
use forkdesk_embed::{Embedding, Model, Worker, files};
use forkdesk_rules::fork::{Choice, Raise};
use forkdesk_rules::precedent::rank::{Asked, gist, is_strong};
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::Error;
use forkdesk_store::precedent::{Scope, vector};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use library::{Library, Memory};
use std::cell::LazyCell;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicI64;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use tokio::sync::watch;
use tokio::time::timeout;

/// How many raises may use the model. The rest go by full text.
const RAISES: Quota = Quota::per_second(NonZeroU32::new(10).unwrap()).allow_burst(NonZeroU32::new(30).unwrap());
const RAISE_PATIENCE: Duration = Duration::from_millis(300);
const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

pub struct Meaning {
    folders: Vec<PathBuf>,
    state: watch::Sender<State>,
    /// Asking and indexing have a worker each, so that a caller never waits behind a long record.
    asking: Worker,
    indexing: Worker,
    raises: DefaultDirectRateLimiter,
    cards: RwLock<Cards>,
    memory: Mutex<Arc<Memory>>,
    /// The ledger's head when there was last nothing left to index.
    caught_up_to: AtomicI64,
}

enum State {
    Absent,
    Loading,
    Ready(Arc<Model>),
    Broken(files::Found),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Someone searched for the decisions.
    Search,
    /// The decisions are offered beside a question, unasked.
    Offer,
}

pub struct Query {
    asked: Asked,
    terms: BTreeSet<String>,
    embedding: Option<Embedding>,
}

impl Query {
    fn new(asked: Asked) -> Self {
        Self { terms: query_terms(&asked.title), asked, embedding: None }
    }

    fn of(fork: &Fork) -> Self {
        let content = fork.content();
        Self::asking(&content.title, &content.context, &content.options, &fork.wording.campaign)
    }

    /// Returns `None` for a tool call, and for a title that will be refused.
    pub fn of_raise(raise: &Raise) -> Option<Self> {
        let is_question = raise.action.is_none() && input::short("title", &raise.title, limits::TITLE_CHARS).is_ok();
        let campaign = raise.campaign.clone().filter(|campaign| !campaign.is_empty());
        is_question.then(|| Self::asking(&raise.title, &raise.context, &raise.options, &campaign))
    }

    fn asking(title: &str, context: &Option<String>, options: &[Choice], campaign: &Option<String>) -> Self {
        Self::new(Asked {
            title: title.into(),
            context: context.clone().unwrap_or_default(),
            options: options.iter().map(|option| format!("{}\n", option.text)).collect(),
            campaign: campaign.clone(),
        })
    }

    /// Whether ranking it needs no arithmetic on vectors.
    pub fn is_light(&self) -> bool {
        self.embedding.is_none()
    }

    /// Puts the strong matches first, whether or not they are among `docs`.
    fn judge(&self, library: &Library, docs: &[i64], limit: usize) -> Result<Vec<Ranked>> {
        let gist = LazyCell::new(|| gist(&self.asked.title));
        let mut rare_terms = 0;
        for term in &self.terms {
            rare_terms += usize::from(library.horizon(&library.holders(term)?) == 0);
        }
        // Without the model, a title with rare words has been found by them already, so its namesakes add nothing.
        let namesakes = if rare_terms >= 2 && self.is_light() && library.purpose == Purpose::Offer {
            Arc::default()
        } else {
            library.holders(&gist)?
        };
        let others = namesakes.iter().take(rank::CANDIDATES).filter(|doc| !docs.contains(doc));
        let mut ranked = Vec::new();
        for &doc in docs.iter().chain(others) {
            let earlier = library.document(doc)?;
            let is_strong_in = |campaign: Option<&str>| is_strong(&self.asked, &earlier.text, campaign);
            let strong = earlier.gist == *gist
                && earlier.decisions.iter().all(|decision| is_strong_in(decision.campaign.as_deref()));
            if strong || docs.contains(&doc) {
                ranked.push(Ranked { strong, earlier });
            }
        }
        ranked.sort_by_key(|ranked| !ranked.strong);
        ranked.truncate(limit);
        Ok(ranked)
    }
}

pub struct Ranked {
    pub strong: bool,
    pub earlier: Arc<Loaded>,
}

impl Meaning {
    /// Reads no file. The model is loaded by [`index_some`].
    pub fn open(data: &Path) -> Self {
        let folders = files::folders(Some(data));
        let is_there = files::find(&folders).is_some();
        if let Some(folder) = files::named_folder().filter(|_| !is_there) {
            tracing::warn!(
                folder = %folder.display(),
                "FORKDESK_MODEL_DIR has no model.safetensors, so search goes by full text; run `forkdesk model fetch`"
            );
        }
        Self {
            state: watch::Sender::new(if is_there { State::Loading } else { State::Absent }),
            folders,
            asking: Worker::default(),
            indexing: Worker::default(),
            raises: RateLimiter::direct(RAISES),
            cards: RwLock::default(),
            memory: Mutex::default(),
            caught_up_to: AtomicI64::new(-1),
        }
    }

    /// Embeds the text of a search that someone asked for.
    pub async fn prepare(&self, text: &str) -> Query {
        self.with_embedding(Query::new(Asked { title: text.into(), ..Asked::default() }), SEARCH_PATIENCE).await
    }

    /// Embeds a raise's question only if that is quick, since its asker is waiting for the reply.
    pub async fn hurry(&self, query: Query) -> Query {
        if self.raises.check().is_ok() { self.with_embedding(query, RAISE_PATIENCE).await } else { query }
    }

    async fn with_embedding(&self, query: Query, patience: Duration) -> Query {
        let embedding = timeout(patience, async {
            let _ = self.state.subscribe().wait_for(|state| !matches!(state, State::Loading)).await;
            self.embed(&self.asking, &query.asked.title).await
        });
        Query { embedding: embedding.await.ok().flatten(), ..query }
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
        let library = Library::open(db, scope, purpose, &self.memory)?;
        query.judge(&library, &rank::documents(&library, query, limit)?, limit)
    }

    /// Ranks the documents for a card on the page, by full text until the model has reached that card.
    pub fn related_to_open(&self, db: &dyn Db, fork: &Fork, scope: &Scope, limit: usize) -> Result<Vec<Ranked>> {
        let query = Query::of(fork);
        let related = self.cards().of(fork).and_then(|card| card.related.clone());
        let Some(mut docs) = related else { return self.rank(db, &query, scope, Purpose::Offer, limit) };
        let readable = vector::indexed_among(db, &docs, scope)?;
        docs.retain(|doc| readable.contains(doc));
        docs.truncate(limit);
        query.judge(&Library::open(db, scope, Purpose::Offer, &self.memory)?, &docs, limit)
    }

    /// Those of `others` that seem to ask what `fork` does.
    pub fn similar_open<'a>(&self, fork: &Fork, others: &'a [Fork]) -> Vec<&'a Fork> {
        self.cards().similar(fork, others)
    }

    pub fn status(&self, db: &dyn Db) -> Result<SearchStatus> {
        if matches!(*self.state.borrow(), State::Absent | State::Broken(_)) {
            return Ok(SearchStatus { method: Method::FullText, pending: 0 });
        }
        Ok(SearchStatus { method: Method::Hybrid, pending: vector::count_pending(db)? })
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

/// Arithmetic on vectors fails only if a stored one has the wrong size.
fn failed(error: forkdesk_embed::Error) -> Error {
    Error::Damaged(format!("a stored vector cannot be used: {error}"))
}
