//! The documents that one search may look at.
//!
//! A search that someone asked for looks at everything. An offer beside a question does so by meaning. On a
//! large desk it follows each common word only so far back, so that a raise stays quick. Offers share a memory.

use super::memory::{COUNTED, HOLDERS, Memory, most_holders};
use super::shelf::Shelf;
use super::{Meaning, Purpose};
use crate::core::prelude::*;
use forkdesk_embed::Vector;
use forkdesk_rules::precedent::rank::gist;
use forkdesk_rules::precedent::terms::terms;
use forkdesk_rules::precedent::{Document, Precedent};
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::search;
use std::sync::OnceLock;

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
    /// How many documents there are.
    pub total: i64,
    memory: Arc<Memory>,
    shelf: &'a Shelf,
}

impl<'a> Library<'a> {
    pub fn open(db: &'a dyn Db, scope: &Scope, purpose: Purpose, meaning: &'a Meaning) -> Result<Self> {
        let (scope, memory, counted) = match purpose {
            Purpose::Search => (scope.clone(), Arc::default(), i64::MAX),
            Purpose::Offer | Purpose::Card => (scope.less_approvals(), Memory::shared(db, &meaning.memory)?, COUNTED),
        };
        let total = *memory.totals.get(scope.clone(), || precedent::count(db, &scope, counted), |_| 0)?;
        Ok(Self { db, scope, purpose, total, memory, shelf: &meaning.shelf })
    }

    fn bound(&self, for_an_offer: i64) -> i64 {
        if self.purpose == Purpose::Search { i64::MAX } else { for_an_offer }
    }

    fn most_holders(&self) -> i64 {
        self.bound(most_holders(self.total))
    }

    /// The documents that have a term, latest first.
    pub fn holders(&self, term: &str) -> Result<Arc<Vec<i64>>> {
        let find = || search::holders(self.db, term, &self.scope, self.most_holders());
        self.memory.holders.get((self.scope.clone(), term.into()), find, |docs| docs.len() * 8)
    }

    /// How many documents a term with these holders counts as being in, which for an offer is the same on any desk.
    pub fn commonness(&self, holders: &[i64]) -> f32 {
        (holders.len() as i64).min(self.bound(HOLDERS)) as f32
    }

    /// The document before which nothing is known of a term with these holders.
    pub fn horizon(&self, holders: &[i64]) -> i64 {
        let is_cut = holders.len() as i64 == self.most_holders();
        holders.last().copied().filter(|_| is_cut).unwrap_or(0)
    }

    pub fn nearest(&self, text: &Vector, wanted: usize) -> Result<Vec<i64>> {
        self.shelf.nearest(self.db, text, &self.scope, wanted)
    }

    pub fn document(&self, doc: i64) -> Result<Arc<Loaded>> {
        self.memory.document(self.db, doc)
    }
}
