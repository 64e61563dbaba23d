//! Orders the documents for a query, and leaves out those that do not bear on it. docs/search.md has the figures.

use super::library::Library;
use super::{Purpose, Query, failed};
use crate::core::prelude::*;
use forkdesk_embed::{Embedding, WIDTH, vector};
use forkdesk_store::{precedent, search};

/// The fewest documents that each of the two indexes puts forward.
pub const CANDIDATES: usize = 20;
/// How many of them an offer reads, without the model.
const READ: usize = 8;
/// A document that has this share of the query's terms is a hit, whatever the model thinks of it.
const LITERAL: f32 = 0.6;
/// A hit with this much of the best one's score may as well be the right one.
const RIVAL: f32 = 0.75;

impl Purpose {
    /// The share of the query's terms that the best document must have, without the model.
    fn least_share(self) -> f32 {
        if self == Self::Search { 0.35 } else { 0.5 }
    }

    /// What the best document must score, with the model.
    fn least_score(self) -> f32 {
        if self == Self::Search { 0.33 } else { 0.38 }
    }

    /// Nothing is shown unless the best hit is good enough. A search then shows more of the others than an offer does.
    fn shows(self, score: f32, best: f32, least: f32) -> bool {
        let is_good = score >= least;
        let is_rival = score >= best * RIVAL;
        best >= least && if self == Self::Search { is_good || is_rival } else { is_good && is_rival }
    }
}

/// The best come first.
pub fn documents(library: &Library, query: &Query, limit: usize) -> Result<Vec<i64>> {
    let purpose = library.purpose;
    let wanted = limit.max(CANDIDATES);
    let terms = Terms::find(library, &query.terms)?;
    let mut docs = match purpose {
        Purpose::Search => search::documents(library.db, &query.terms, &library.scope, wanted)?,
        Purpose::Offer => terms.likeliest(wanted),
    };
    match &query.embedding {
        None if purpose == Purpose::Offer => docs = by_reading(library, &terms, &docs[..docs.len().min(READ)])?,
        None => {
            let best = docs.iter().map(|doc| terms.share_in(*doc)).fold(0.0, f32::max);
            docs.retain(|doc| purpose.shows(terms.share_in(*doc), best, purpose.least_share()));
        }
        Some(embedding) => {
            let cosines = best_pieces(library, embedding)?;
            let nearest = best_first(cosines.iter().map(|(doc, cosine)| (*doc, *cosine)).collect());
            docs.extend(nearest.into_iter().take(wanted).map(|(doc, _)| doc));
            docs.sort_unstable();
            docs.dedup();
            docs = by_meaning(library, embedding, &terms, &cosines, &docs)?;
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
    let best = read.iter().map(|(_, share, _)| *share).fold(0.0, f32::max);
    read.retain(|(_, share, _)| library.purpose.shows(*share, best, least));
    let scored = read.into_iter().map(|(doc, share, in_title)| (doc, share + in_title)).collect();
    Ok(best_first(scored).into_iter().map(|(doc, _)| doc).collect())
}

/// A score is the mean of how near a document's best piece is to the query, and its words to the query's words.
fn by_meaning(
    library: &Library,
    embedding: &Embedding,
    terms: &Terms,
    cosines: &BTreeMap<i64, f32>,
    docs: &[i64],
) -> Result<Vec<i64>> {
    let purpose = library.purpose;
    let least = purpose.least_score();
    let mut scored = Vec::new();
    for &doc in docs {
        let share = terms.share_in(doc);
        let score = match cosines.get(&doc).zip(precedent::vector::words(library.db, doc)?) {
            Some((cosine, words)) => {
                let nearest = vector::nearest(&embedding.words, &words).map_err(failed)?;
                let score = (cosine + terms.mean(embedding.terms.iter().zip(nearest))) / 2.0;
                // The model is vague about identifiers and rare words, and never sees the end of a very long record.
                if share >= LITERAL { score.max(least + (share - LITERAL) / 2.0) } else { score }
            }
            None if share >= purpose.least_share() => least + (share - purpose.least_share()) / 2.0,
            None => continue,
        };
        scored.push((doc, score));
    }
    let scored = best_first(scored);
    let best = scored.first().map_or(0.0, |(_, best)| *best);
    Ok(scored.into_iter().filter(|(_, score)| purpose.shows(*score, best, least)).map(|(doc, _)| doc).collect())
}

/// Among equals the latest comes first.
fn best_first(mut scored: Vec<(i64, f32)>) -> Vec<(i64, f32)> {
    scored.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    scored
}

/// Each document's cosine with the query, by its nearest piece.
fn best_pieces(library: &Library, embedding: &Embedding) -> Result<BTreeMap<i64, f32>> {
    const AT_ONCE: usize = 256;
    let mut docs = Vec::new();
    let mut pieces = Vec::new();
    library.each_piece(|doc, piece| {
        docs.push(doc);
        pieces.extend_from_slice(&piece);
    })?;
    let mut best = BTreeMap::new();
    for (docs, pieces) in docs.chunks(AT_ONCE).zip(pieces.chunks(AT_ONCE * WIDTH)) {
        for (doc, cosine) in docs.iter().zip(vector::cosines(&embedding.whole, pieces).map_err(failed)?) {
            best.entry(*doc).and_modify(|best: &mut f32| *best = best.max(cosine)).or_insert(cosine);
        }
    }
    Ok(best)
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
        let all = (library.total()? + UNSEEN_DOCUMENTS) as f32;
        let find = |term: &'a String| {
            let holders = library.holders(term)?;
            let weight = (all / (holders.len() as f32 + 0.5)).ln();
            Ok((term, Term { weight, horizon: library.horizon(&holders), holders }))
        };
        terms.iter().map(find).collect::<Result<_>>().map(Self)
    }

    /// The documents that have the most weight of terms.
    fn likeliest(&self, limit: usize) -> Vec<i64> {
        let mut weighed = Vec::new();
        for term in self.0.values() {
            weighed.extend(term.holders.iter().map(|doc| (*doc, term.weight)));
        }
        weighed.sort_by_key(|(doc, _)| std::cmp::Reverse(*doc));
        let sum = |same: &[(i64, f32)]| (same[0].0, same.iter().map(|(_, weight)| weight).sum());
        let totals = weighed.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        best_first(totals).into_iter().take(limit).map(|(doc, _)| doc).collect()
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
