//! The index in PostgreSQL: a row for each term of each document, weighed as BM25 would.
//!
//! PostgreSQL's own text search cannot give a term's latest documents without finding them all.

use super::{Among, Index, Match};
use crate::engine;
use crate::engine::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use unicode_normalization::UnicodeNormalization;

/// How much a term counts in the title, the answer and the body.
const FIELD_WEIGHTS: [f64; 3] = [4.0, 2.0, 1.0];
/// Stands for the mean length of a document, which would otherwise change every weight with every ruling.
const USUAL_TERMS: f64 = 150.0;

pub struct Postings;

/// Removes accents, as FTS5 does.
pub(super) fn plain(term: &str) -> String {
    term.nfd().filter(|mark| !('\u{300}'..='\u{36f}').contains(mark)).nfc().collect()
}

impl Index for Postings {
    fn create(&self, db: &dyn Db) -> Result<()> {
        engine::define(
            db,
            "CREATE TABLE search (
                 term TEXT NOT NULL, doc BIGINT NOT NULL, weight REAL NOT NULL, decision BIGINT NOT NULL,
                 PRIMARY KEY (term, doc)
             );
             CREATE INDEX search_decisions ON search (term, doc) WHERE decision = 1;
             CREATE INDEX search_by_doc ON search (doc)",
        )?;
        engine::keep_unsampled(db, "search", "term")
    }

    fn keep(&self, db: &dyn Db, doc: i64, fields: [Vec<String>; 3], among: Among) -> Result<()> {
        let mut counts = BTreeMap::<String, f64>::new();
        for (terms, weight) in fields.iter().zip(FIELD_WEIGHTS) {
            for term in terms {
                *counts.entry(plain(term)).or_default() += weight;
            }
        }
        let saturation = 0.3 + 0.9 * fields.iter().map(Vec::len).sum::<usize>() as f64 / USUAL_TERMS;
        let weights = Vec::from_iter(counts.values().map(|count| format!("{:.4}", count / (count + saturation))));
        self.forget(db, doc)?;
        db.run(
            "INSERT INTO search (term, doc, weight, decision)
             SELECT unnest(string_to_array($2, ' ')), $1, unnest(string_to_array($3, ' '))::real, $4",
            params![doc, Vec::from_iter(counts.into_keys()).join(" "), weights.join(" "), among == Among::Decisions],
        )
    }

    fn forget(&self, db: &dyn Db, doc: i64) -> Result<()> {
        db.run("DELETE FROM search WHERE doc = $1", params![doc])
    }

    fn all(&self) -> &'static str {
        "SELECT DISTINCT doc FROM search"
    }

    fn holders(&self, term: &str, among: Among) -> (&'static str, String) {
        let query = match among {
            Among::Decisions => "SELECT doc AS found FROM search WHERE term = $ AND decision = 1 ORDER BY doc DESC",
            Among::All => "SELECT doc AS found FROM search WHERE term = $ ORDER BY doc DESC",
        };
        (query, plain(term))
    }

    fn scored(&self, terms: &BTreeSet<String>, matching: Match) -> (String, String) {
        let terms = Vec::from_iter(BTreeSet::from_iter(terms.iter().map(|term| plain(term))));
        let least = if let Match::All = matching { terms.len() } else { 1 };
        let query = format!(
            "SELECT doc AS found, sum(weight * ln(1 + (SELECT max(doc) FROM search)::float / holders)) AS score
             FROM (SELECT doc, weight, count(*) OVER (PARTITION BY term) AS holders
                   FROM search WHERE term = ANY (string_to_array($, ' '))) AS postings
             GROUP BY doc HAVING count(*) >= {least}"
        );
        (query, terms.join(" "))
    }
}
