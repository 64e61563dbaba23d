//! The documents that one search may look at, and a memory of what it found in them.
//!
//! A search that someone asked for looks at everything. An offer beside a question does so by meaning. On a
//! large desk it follows each common word only so far back, so that a raise stays quick. Offers share their
//! memory until a decision changes.

use super::shelf::Shelf;
use super::{Meaning, Purpose, index};
use crate::core::prelude::*;
use forkdesk_embed::Vector;
use forkdesk_rules::precedent::rank::gist;
use forkdesk_rules::precedent::terms::terms;
use forkdesk_rules::precedent::{Document, Precedent};
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::search;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError};

/// How many of the latest documents an offer looks at for each word, on a large desk.
const HOLDERS: i64 = 100;
/// A desk with this many documents is large. An offer stops counting there, so a word seems no rarer as the desk grows.
const COUNTED: i64 = 2000;
/// Roughly the most that each part of the memory holds.
const BYTES: usize = 8 << 20;

/// What offers have found, as of one version of the decisions.
#[derive(Default)]
pub struct Memory {
    version: i64,
    totals: Memo<Scope, i64>,
    holders: Memo<(Scope, String), Vec<i64>>,
    documents: Memo<i64, Loaded>,
}

struct Memo<K, V>(Mutex<(HashMap<K, Arc<V>>, usize)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    fn get(&self, key: K, find: impl FnOnce() -> Result<V>, bytes: fn(&V) -> usize) -> Result<Arc<V>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(&key) {
            return Ok(Arc::clone(known));
        }
        let found = Arc::new(find()?);
        let mut held = lock();
        if held.1 > BYTES {
            *held = Default::default();
        }
        held.1 += 160 + bytes(&found);
        held.0.insert(key, Arc::clone(&found));
        Ok(found)
    }
}

/// A document, as the ledger has it.
pub struct Loaded {
    pub text: Document,
    /// These are shortened, and the latest comes first.
    pub decisions: Vec<Precedent>,
    pub gist: String,
    pub title_terms: BTreeSet<String>,
    other_terms: OnceLock<Vec<String>>,
}

impl Loaded {
    pub fn read(db: &dyn Db, doc: i64) -> Result<Self> {
        let (text, decisions) = precedent::whole(db, doc)?;
        Ok(Self {
            decisions: decisions.into_iter().map(Precedent::shortened).collect(),
            gist: gist(&text.title),
            title_terms: terms(&text.title).into_iter().collect(),
            other_terms: OnceLock::new(),
            text,
        })
    }

    pub fn has(&self, term: &String) -> bool {
        let others = || Vec::from_iter(BTreeSet::from_iter(terms(&format!("{} {}", self.text.answer, self.text.body))));
        self.title_terms.contains(term) || self.other_terms.get_or_init(others).binary_search(term).is_ok()
    }
}

pub struct Library<'a> {
    pub db: &'a dyn Db,
    pub scope: Scope,
    pub purpose: Purpose,
    memory: Arc<Memory>,
    shelf: &'a Shelf,
}

impl<'a> Library<'a> {
    pub fn open(db: &'a dyn Db, scope: &Scope, purpose: Purpose, meaning: &'a Meaning) -> Result<Self> {
        let shelf = &meaning.shelf;
        if purpose == Purpose::Search {
            return Ok(Self { db, scope: scope.clone(), purpose, memory: Arc::default(), shelf });
        }
        let version = index::version(db)?;
        let mut shared = meaning.memory.lock().unwrap_or_else(PoisonError::into_inner);
        if shared.version != version {
            *shared = Arc::new(Memory { version, ..Memory::default() });
        }
        Ok(Self { db, scope: scope.less_approvals(), purpose, memory: Arc::clone(&shared), shelf })
    }

    fn bound(&self, for_an_offer: i64) -> i64 {
        if self.purpose == Purpose::Search { i64::MAX } else { for_an_offer }
    }

    pub fn total(&self) -> Result<i64> {
        let count = || precedent::count(self.db, &self.scope, self.bound(COUNTED));
        self.memory.totals.get(self.scope.clone(), count, |_| 0).map(|total| *total)
    }

    fn most_holders(&self) -> Result<i64> {
        Ok(self.bound(if self.total()? < COUNTED { COUNTED } else { HOLDERS }))
    }

    /// The documents that have a term, latest first.
    pub fn holders(&self, term: &str) -> Result<Arc<Vec<i64>>> {
        let find = || search::holders(self.db, term, &self.scope, self.most_holders()?);
        self.memory.holders.get((self.scope.clone(), term.into()), find, |docs| docs.len() * 8)
    }

    /// How many documents a term with these holders counts as being in, which for an offer is the same on any desk.
    pub fn commonness(&self, holders: &[i64]) -> f32 {
        (holders.len() as i64).min(self.bound(HOLDERS)) as f32
    }

    /// The document before which nothing is known of a term with these holders.
    pub fn horizon(&self, holders: &[i64]) -> Result<i64> {
        let is_cut = holders.len() as i64 == self.most_holders()?;
        Ok(holders.last().copied().filter(|_| is_cut).unwrap_or(0))
    }

    pub fn nearest(&self, text: &Vector, wanted: usize) -> Result<Vec<i64>> {
        self.shelf.nearest(self.db, text, &self.scope, wanted)
    }

    pub fn document(&self, doc: i64) -> Result<Arc<Loaded>> {
        let load = || Loaded::read(self.db, doc);
        self.memory.documents.get(doc, load, |loaded| 2000 + 4 * (loaded.text.answer.len() + loaded.text.body.len()))
    }
}
