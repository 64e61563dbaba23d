//! Finds ended forks by any part of a word or a name, which the index of stemmed terms cannot do.
//!
//! Each fork has one short row of its distinct words. A search reads those rows, latest first, until its page is full.

use super::postings::plain;
use crate::engine;
use crate::engine::prelude::*;
use crate::fork::Filter;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::precedent::Document;
use std::collections::HashSet;

/// This bounds what a search reads. The words of a longer fork that do not fit are found only whole.
const ROW_BYTES: usize = 1900;
const WORD_CHARS: usize = 100;
const MOST_FRAGMENTS: usize = 32;

pub(super) fn create(db: &dyn Db) -> Result<()> {
    db.script("DROP TABLE IF EXISTS fork_words")?;
    engine::define(db, "CREATE TABLE fork_words (doc INTEGER PRIMARY KEY, words TEXT NOT NULL)")?;
    engine::keep_unsampled(db, "fork_words", "words")
}

/// Splits text into lower-case words without accents. They hold only letters and digits, so none is a LIKE pattern.
fn words(text: &str) -> impl Iterator<Item = String> {
    let is_gap = |character: char| !character.is_alphanumeric();
    let clipped = |word: &str| word.chars().take(WORD_CHARS).collect::<String>().to_lowercase();
    text.split(is_gap).filter(|word| !word.is_empty()).map(move |word| plain(&clipped(word)))
}

pub(super) fn keep(db: &dyn Db, fork: &Fork) -> Result<()> {
    let mut names = vec![&fork.asker, &fork.id.0];
    names.extend(&fork.wording.campaign);
    names.extend(fork.ruling.iter().chain(&fork.superseded).map(|ruling| &ruling.by));
    names.extend(fork.closed.iter().map(|closed| &closed.by));
    names.extend(fork.remarks.iter().map(|remark| &remark.by));
    let Document { title, answer, body, .. } = Document::of(fork);

    let mut seen = HashSet::new();
    let mut row = String::new();
    for word in names.into_iter().chain([&title, &answer, &body]).flat_map(|text| words(text)) {
        if row.len() + word.len() > ROW_BYTES {
            break;
        }
        if seen.insert(word.clone()) {
            row.push_str(&word);
            row.push(' ');
        }
    }
    let sql = "INSERT INTO fork_words (doc, words) VALUES ($1, $2) ON CONFLICT (doc) DO UPDATE SET words = $2";
    db.run(sql, params![fork.raised_seq, row])
}

pub(super) fn forget(db: &dyn Db, fork: &Fork) -> Result<()> {
    db.run("DELETE FROM fork_words WHERE doc = $1", params![fork.raised_seq])
}

/// The forks that hold every word of `query`, whole or as part of another. The last raised come first.
pub fn forks(db: &dyn Db, query: &str, filter: &Filter, limit: usize) -> Result<Vec<ForkId>> {
    let fragments: Vec<String> = words(query).take(MOST_FRAGMENTS).collect();
    if fragments.is_empty() {
        return Ok(Vec::new());
    }
    let mut conditions = filter.conditions();
    for fragment in fragments {
        conditions.and("words LIKE $", Some(format!("%{fragment}%")));
    }
    let sql = format!(
        "SELECT id FROM fork_words CROSS JOIN forks WHERE raised_seq = doc AND {conditions}
         ORDER BY doc DESC LIMIT {limit}"
    );
    db.column(&sql, &conditions.params)
}
