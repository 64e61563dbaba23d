//! Orders the documents for a query, and leaves out those that do not bear on it. docs/search.md has the figures.

use super::library::Library;
use super::shelf::nearness;
use super::{Purpose, Query};
use crate::core::prelude::*;
use forkdesk_embed::{Embedding, Words};
use forkdesk_store::{precedent, search};

/// The fewest documents that each of the two indexes puts forward.
pub const CANDIDATES: usize = 20;
/// How many of them an offer reads, without the model.
const READ: usize = 10;
/// A document that has this share of the query's terms is a hit, whatever the model thinks of it.
const LITERAL: f32 = 0.6;
/// What a share of the query's terms is worth in a score. The model's scores lie close together.
const SHARE_IN_A_SCORE: f32 = 0.125;
/// A query that is vaguer than usual must score higher, by this share of the difference.
const FOR_VAGUENESS: f32 = 0.25;
const USUAL_VAGUENESS: f32 = 0.75;
/// A hit with this much of the best one's share may as well be the right one.
const RIVAL: f32 = 0.75;

impl Purpose {
    /// The share of the query's terms that the best document must have, without the model.
    fn least_share(self) -> f32 {
        if self == Self::Search { 0.35 } else { 0.5 }
    }

    /// Nothing is shown unless the best hit is good enough. A search then shows more of the others than an offer does.
    fn shows_share(self, share: f32, best: f32) -> bool {
        let is_good = share >= self.least_share();
        let is_rival = share >= best * RIVAL;
        best >= self.least_share() && if self == Self::Search { is_good || is_rival } else { is_good && is_rival }
    }

    /// What the best document must score with the model, and how far below that one the others may be.
    ///
    /// A needless hit costs a model a moment, and a human much more.
    fn least_score_and_margin(self) -> (f32, f32) {
        match self {
            Self::Search => (0.734, 0.08),
            Self::Offer => (0.741, 0.06),
            Self::Card => (0.768, 0.02),
        }
    }
}

/// The best come first.
pub fn documents(library: &Library, query: &Query, limit: usize) -> Result<Vec<i64>> {
    let purpose = library.purpose;
    let wanted = limit.max(CANDIDATES);
    let terms = Terms::find(library, &query.terms)?;
    let mut docs = match purpose {
        Purpose::Search => search::documents(library.db, &query.terms, &library.scope, wanted)?,
        Purpose::Offer | Purpose::Card => terms.likeliest(wanted),
    };
    match &query.embedding {
        None if purpose == Purpose::Search => {
            let best = docs.iter().map(|doc| terms.share_in(*doc)).fold(0.0, f32::max);
            docs.retain(|doc| purpose.shows_share(terms.share_in(*doc), best));
        }
        None => docs = by_reading(library, &terms, &docs[..docs.len().min(READ)])?,
        Some(embedding) => {
            docs.extend(library.nearest(&embedding.whole, wanted)?);
            docs.sort_unstable();
            docs.dedup();
            docs = by_meaning(library, embedding, &terms, &docs)?;
        }
    }
    docs.truncate(limit);
    Ok(docs)
}

/// An offer's index says nothing of a common word in an old document, so the document itself is asked.
fn by_reading(library: &Library, terms: &Terms, docs: &[i64]) -> Result<Vec<i64>> {
    let least = library.purpose.least_share();
    let mut read = Vec::new();
    for &doc in docs.iter().filter(|doc| terms.share(|_, term| term.is_in(**doc) || **doc < term.horizon) >= least) {
        let loaded = library.document(doc)?;
        let share = terms.share(|text, term| term.is_in(doc) || (doc < term.horizon && loaded.has(text)));
        read.push((doc, share, terms.share(|text, _| loaded.title_terms.contains(text))));
    }
    let most = read.iter().map(|(_, share, _)| *share).fold(0.0, f32::max);
    read.retain(|(_, share, _)| library.purpose.shows_share(*share, most));
    let scored = read.into_iter().map(|(doc, share, in_title)| (doc, share + in_title)).collect();
    Ok(best(scored, usize::MAX))
}

/// A score is mostly how near the document is to the query, and partly how near its words are to the query's.
fn by_meaning(library: &Library, embedding: &Embedding, terms: &Terms, docs: &[i64]) -> Result<Vec<i64>> {
    let (least, margin) = library.purpose.least_score_and_margin();
    let least = least + (embedding.vagueness - USUAL_VAGUENESS) * FOR_VAGUENESS;
    let mut scored = Vec::new();
    for &doc in docs {
        let share = terms.share_in(doc);
        let by_words = |needed: f32| if share >= needed { least + (share - needed) * SHARE_IN_A_SCORE } else { 0.0 };
        let score = match precedent::vector::of(library.db, doc)?.filter(|(pieces, _)| !pieces.is_empty()) {
            Some((pieces, words)) => {
                let words = Words::read(&pieces, &words);
                let each_word = embedding.words.iter().map(|(term, word)| (term, words.nearest_to(word)));
                let score = (3.0 * nearness(&embedding.whole, &pieces) + terms.mean(each_word)) / 4.0;
                // The model is vague about identifiers and rare words, and never sees the end of a very long record.
                score.max(by_words(LITERAL))
            }
            None => by_words(library.purpose.least_share()),
        };
        scored.push((doc, score));
    }
    let most = scored.iter().map(|(_, score)| *score).fold(0.0, f32::max);
    scored.retain(|(_, score)| most >= least && *score >= most - margin);
    Ok(best(scored, usize::MAX))
}

/// The best come first, and among equals the latest.
pub fn best(mut scored: Vec<(i64, f32)>, limit: usize) -> Vec<i64> {
    let order = |a: &(i64, f32), b: &(i64, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|(doc, _)| doc).collect()
}

/// Whether a document may have every one of these terms.
pub fn may_hold_all(library: &Library, wanted: &BTreeSet<String>) -> Result<bool> {
    let Terms(terms) = Terms::find(library, wanted)?;
    let Some(rarest) = terms.values().filter(|term| term.horizon == 0).min_by_key(|term| term.holders.len()) else {
        return Ok(true);
    };
    Ok(rarest.holders.iter().any(|doc| terms.values().all(|term| term.is_in(*doc) || *doc < term.horizon)))
}

struct Term {
    weight: f32,
    /// The documents that have the term, latest first, and back as far as `horizon`.
    holders: Arc<Vec<i64>>,
    horizon: i64,
}

impl Term {
    fn is_in(&self, doc: i64) -> bool {
        self.holders.binary_search_by(|holder| doc.cmp(holder)).is_ok()
    }
}

struct Terms<'a>(BTreeMap<&'a String, Term>);

impl<'a> Terms<'a> {
    /// A term weighs by its rarity among what the caller may read, so that other documents leave no trace.
    fn find(library: &Library, terms: &'a BTreeSet<String>) -> Result<Self> {
        // On a new desk, a word is not common for being in the only ruling.
        const UNSEEN_DOCUMENTS: i64 = 50;
        let all = (library.total + UNSEEN_DOCUMENTS) as f32;
        let find = |term: &'a String| {
            let holders = library.holders(term)?;
            let weight = (all / (library.commonness(&holders) + 0.5)).ln();
            Ok((term, Term { weight, horizon: library.horizon(&holders), holders }))
        };
        terms.iter().map(find).collect::<Result<_>>().map(Self)
    }

    /// The documents that have the most weight of terms.
    fn likeliest(&self, limit: usize) -> Vec<i64> {
        let mut totals = foldhash::HashMap::default();
        totals.reserve(self.0.values().map(|term| term.holders.len()).sum::<usize>().min(4096));
        for term in self.0.values() {
            term.holders.iter().for_each(|doc| *totals.entry(*doc).or_default() += term.weight);
        }
        best(Vec::from_iter(totals), limit)
    }

    fn share_in(&self, doc: i64) -> f32 {
        self.share(|_, term| term.is_in(doc))
    }

    fn share(&self, is_there: impl Fn(&String, &Term) -> bool) -> f32 {
        self.mean(self.0.iter().map(|(text, term)| (*text, f32::from(is_there(text, term)))))
    }

    fn mean<'t>(&self, values: impl Iterator<Item = (&'t String, f32)>) -> f32 {
        let weighed = values.filter_map(|(text, value)| self.0.get(text).map(|term| (term.weight, value)));
        let (sum, total) =
            weighed.fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value, total + weight));
        if total > 0.0 { sum / total } else { 0.0 }
    }
}
