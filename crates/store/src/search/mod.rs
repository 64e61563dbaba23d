//! The full-text index of ended forks, records and memories. It holds words only, and no copy of the text.
//!
//! SQLite keeps it in FTS5, and PostgreSQL in a table of postings.

pub mod fragments;
mod fts5;
mod postings;

use crate::engine::prelude::*;
use crate::engine::{Engine, FromValue};
use crate::fork::Filter;
use crate::persona::proposal::{self, read_all};
use crate::precedent::Scope;
use forkdesk_rules::fork::{Fork, Kind, Status};
use forkdesk_rules::persona::proposal::{Effect, Proposal};
use forkdesk_rules::precedent::Document;
use forkdesk_rules::precedent::rank::gist;
use forkdesk_rules::precedent::terms::{query_terms, terms};
use std::collections::BTreeSet;

/// What each engine does in its own way. Terms are letters and digits only.
trait Index {
    fn create(&self, db: &dyn Db) -> Result<()>;
    /// The terms of the title, the answer and the body.
    fn keep(&self, db: &dyn Db, doc: i64, fields: [Vec<String>; 3], among: Among) -> Result<()>;
    /// A query for every document that it holds.
    fn all(&self) -> &'static str;
    fn forget(&self, db: &dyn Db, doc: i64) -> Result<()>;
    /// A query for `found`, latest first, and the value that it takes as `$`.
    fn holders(&self, term: &str, among: Among) -> (&'static str, String);
    /// A query for `found` and its `score`, and the value that it takes as `$`.
    fn scored(&self, terms: &BTreeSet<String>, matching: Match) -> (String, String);
}

/// Decisions are marked in the index, so that no number of tool calls or withdrawn forks can crowd them out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Among {
    Decisions,
    All,
}

fn of(db: &dyn Db) -> &'static dyn Index {
    if db.engine() == Engine::Postgres { &postings::Postings } else { &fts5::Fts5 }
}

pub(crate) fn index(db: &dyn Db, doc: i64, Document { title, answer, body }: &Document, among: Among) -> Result<()> {
    if db.engine() == Engine::Scratch {
        return Ok(());
    }
    let mut fields = [title, answer, body].map(|text| terms(text));
    fields[2].push(gist(title));
    of(db).keep(db, doc, fields, among)
}

pub(crate) fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    if fork.status == Status::Open || db.engine() == Engine::Scratch {
        return Ok(());
    }
    fragments::keep(db, fork)?;
    if fork.is_searched() { index(db, fork.raised_seq, &Document::of(fork), among(fork)) } else { Ok(()) }
}

fn among(fork: &Fork) -> Among {
    if fork.kind == Kind::Question && fork.ruling.is_some() { Among::Decisions } else { Among::All }
}

/// Checks that the index of `stored` has every document that the tables of `replay` call for.
pub(crate) fn check_whole(stored: &dyn Db, replay: &dyn Db) -> Result<()> {
    let damaged = |what: String| Error::Damaged(format!("the search index {what}; `forkdesk rebuild` mends it"));
    let searched = "SELECT raised_seq FROM forks WHERE status <> 'open' AND kind <> 'pairing' AND asker <> 'desk'
                    UNION ALL SELECT doc FROM documents
                    UNION ALL SELECT opened_seq FROM proposals WHERE effect = 'remember' AND state = 'executed'";
    let ended = "SELECT raised_seq FROM forks WHERE status <> 'open'";
    for (held, wanted) in [(of(stored).all(), searched), ("SELECT doc FROM fork_words", ended)] {
        let held =
            stored.column::<i64>(held, params![]).map_err(|error| damaged(format!("cannot be read ({error})")))?;
        let held = BTreeSet::from_iter(held);
        if let Some(missing) = replay.column::<i64>(wanted, params![])?.into_iter().find(|doc| !held.contains(doc)) {
            return Err(damaged(format!("lacks entry {missing}")));
        }
    }
    Ok(())
}

/// Leaves the index empty.
pub(crate) fn create_again(db: &dyn Db) -> Result<()> {
    db.script("DROP TABLE IF EXISTS search")?;
    of(db).create(db)?;
    fragments::create(db)
}

pub(crate) fn forget(db: &dyn Db, doc: i64) -> Result<()> {
    if db.engine() == Engine::Scratch { Ok(()) } else { of(db).forget(db, doc) }
}

/// Rewrites the index without the terms of deleted rows, which otherwise linger in FTS5.
pub(crate) fn compact(db: &dyn Db) -> Result<()> {
    if db.engine() == Engine::Sqlite {
        db.run("INSERT INTO search (search) VALUES ('optimize')", params![])
    } else {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Match {
    Any,
    All,
}

/// Ended forks, best first.
pub fn forks(
    db: &dyn Db,
    terms: &BTreeSet<String>,
    matching: Match,
    filter: &Filter,
    skip: usize,
    limit: usize,
) -> Result<Vec<ForkId>> {
    find(db, ["id", "forks WHERE raised_seq"], filter.conditions(), terms, matching, skip, limit)
}

/// The documents that have any of the terms, best first.
pub fn documents(db: &dyn Db, terms: &BTreeSet<String>, scope: &Scope, limit: usize) -> Result<Vec<i64>> {
    find(db, ["doc", "documents WHERE doc"], scope.conditions(), terms, Match::Any, 0, limit)
}

pub(crate) fn proposals(db: &dyn Db, query: &str, filter: &proposal::Filter<'_>, limit: usize) -> Result<Vec<String>> {
    find(db, ["id", "proposals WHERE opened_seq"], filter.conditions(), &query_terms(query), Match::Any, 0, limit)
}

/// The latest documents in `scope` that have the term, up to `most`.
pub fn holders(db: &dyn Db, term: &str, scope: &Scope, most: i64) -> Result<Vec<i64>> {
    // The time spent passing over what is outside the scope is bounded too.
    let looked_at = most.saturating_mul(20);
    let mut conditions = scope.conditions();
    let (query, value) = of(db).holders(term, if scope.approvals { Among::All } else { Among::Decisions });
    let query = conditions.bind(query, value);
    let sql = format!(
        "SELECT doc FROM ({query} LIMIT {looked_at}) AS hits CROSS JOIN documents WHERE doc = found AND {}
         ORDER BY found DESC LIMIT {most}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// Among equals the latest comes first.
fn find<T: FromValue>(
    db: &dyn Db,
    [column, joined]: [&str; 2],
    mut conditions: Conditions,
    terms: &BTreeSet<String>,
    matching: Match,
    skip: usize,
    limit: usize,
) -> Result<Vec<T>> {
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let (query, value) = of(db).scored(terms, matching);
    let query = conditions.bind(&query, value);
    let sql = format!(
        "SELECT {column} FROM ({query}) AS hits CROSS JOIN {joined} = found AND {}
         ORDER BY score DESC, found DESC LIMIT {limit} OFFSET {skip}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// Her memories that have any of the words, best first.
pub fn recall(db: &dyn Db, persona: &str, query: &str, limit: usize) -> Result<Vec<Proposal>> {
    read_all(db, proposals(db, query, &proposal::Filter::of(persona).done(Effect::Remember), limit)?)
}
