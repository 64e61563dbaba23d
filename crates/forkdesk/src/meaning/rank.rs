//! Orders the documents for a query, and leaves out those that do not bear on it. docs/search.md has the figures.

use super::bert::WIDTH;
use super::model::Embedding;
use super::{Purpose, Query, failed, vector};
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{Db, Result, search};
use std::collections::{BTreeMap, BTreeSet};

/// The fewest documents that each of the two indexes puts forward.
const CANDIDATES: usize = 20;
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

    /// Nothing is shown unless the best is good enough. Beside it, a search is generous and an offer is not.
    fn shows(self, score: f32, best: f32, least: f32) -> bool {
        let (is_good, is_rival) = (score >= least, score >= best * RIVAL);
        best >= least && if self == Self::Search { is_good || is_rival } else { is_good && is_rival }
    }
}

/// Best first.
pub fn documents(db: &dyn Db, query: &Query, scope: &Scope, purpose: Purpose, limit: usize) -> Result<Vec<i64>> {
    let wanted = limit.max(CANDIDATES);
    let mut docs = search::documents(db, &query.terms, scope, wanted)?;
    match &query.embedding {
        None if docs.is_empty() => {}
        None => {
            let terms = Terms::find(db, &query.terms, scope, &docs)?;
            let best = docs.iter().map(|doc| terms.share_in(*doc)).fold(0.0, f32::max);
            docs.retain(|doc| purpose.shows(terms.share_in(*doc), best, purpose.least_share()));
        }
        Some(embedding) => {
            let cosines = best_pieces(db, embedding, scope)?;
            let nearest = best_first(cosines.iter().map(|(doc, cosine)| (*doc, *cosine)).collect());
            docs.extend(nearest.into_iter().take(wanted).map(|(doc, _)| doc));
            docs.sort_unstable();
            docs.dedup();
            let terms = Terms::find(db, &query.terms, scope, &docs)?;
            docs = by_meaning(db, embedding, &terms, &cosines, &docs, purpose)?;
        }
    }
    docs.truncate(limit);
    Ok(docs)
}

/// A score is the mean of how near a document's best piece is to the query, and its words to the query's words.
fn by_meaning(
    db: &dyn Db,
    embedding: &Embedding,
    terms: &Terms<'_>,
    cosines: &BTreeMap<i64, f32>,
    docs: &[i64],
    purpose: Purpose,
) -> Result<Vec<i64>> {
    let (least, mut scored) = (purpose.least_score(), Vec::new());
    for &doc in docs {
        let share = terms.share_in(doc);
        let score = match cosines.get(&doc).zip(forkdesk_store::vector::words(db, doc)?) {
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
fn best_pieces(db: &dyn Db, embedding: &Embedding, scope: &Scope) -> Result<BTreeMap<i64, f32>> {
    const AT_ONCE: usize = 256;
    let (mut docs, mut pieces) = (Vec::new(), Vec::new());
    forkdesk_store::vector::each_piece(db, scope, |doc, piece| {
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

/// Each of a query's terms, with its weight and the candidates that have it.
struct Terms<'a>(BTreeMap<&'a String, (f32, Vec<i64>)>);

impl<'a> Terms<'a> {
    /// A term weighs by its rarity among what the caller may read, so that other documents leave no trace.
    fn find(db: &dyn Db, terms: &'a BTreeSet<String>, scope: &Scope, docs: &[i64]) -> Result<Self> {
        // On a new desk, a word is not common for being in the only ruling.
        const UNSEEN_DOCUMENTS: i64 = 50;
        let all = (precedent::count(db, scope)? + UNSEEN_DOCUMENTS) as f32;
        let find = |term: &'a String| {
            let (count, holders) = search::occurrences(db, term, scope, docs)?;
            Ok((term, ((all / (count as f32 + 0.5)).ln(), holders)))
        };
        terms.iter().map(find).collect::<Result<_>>().map(Self)
    }

    fn share_in(&self, doc: i64) -> f32 {
        self.mean(self.0.iter().map(|(term, (_, holders))| (*term, f32::from(holders.contains(&doc)))))
    }

    fn mean<'t>(&self, values: impl Iterator<Item = (&'t String, f32)>) -> f32 {
        let weighed = values.filter_map(|(term, value)| self.0.get(term).map(|(weight, _)| (weight, value)));
        let (sum, total) =
            weighed.fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value, total + weight));
        if total > 0.0 { sum / total } else { 0.0 }
    }
}
