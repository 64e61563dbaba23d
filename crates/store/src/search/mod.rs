//! The full-text index of ended forks, records and memories. It holds words only, and no copy of the text.
//!
//! SQLite keeps it in FTS5, and PostgreSQL in a table of postings.

pub mod fragments;
mod fts5;
mod postings;

use crate::engine::prelude::*;
use crate::engine::{Engine, FromValue};
use crate::fork::{self, Filter};
use crate::persona::proposal;
use crate::precedent::{self, Scope};
use forkdesk_rules::fork::{Fork, Kind, Status};
use forkdesk_rules::persona::proposal::{Effect, Proposal};
use forkdesk_rules::precedent::Document;
use forkdesk_rules::precedent::rank::gist;
use forkdesk_rules::precedent::terms::{query_terms, terms};
use std::collections::BTreeSet;

/// What each engine does in its own way. Terms are letters and digits only.
trait Index {
    fn create(&self, db: &dyn Db) -> Result<()>;
    /// `fields` holds the terms of the title, the answer and the body.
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
enum Among {
    Decisions,
    All,
}

fn of(db: &dyn Db) -> &'static dyn Index {
    if db.engine() == Engine::Postgres { &postings::Postings } else { &fts5::Fts5 }
}

fn index(db: &dyn Db, doc: i64, Document { title, answer, body, .. }: &Document, among: Among) -> Result<()> {
    if db.engine() == Engine::Scratch {
        return Ok(());
    }
    let mut fields = [title, answer, body].map(|text| terms(text));
    fields[2].push(gist(title));
    of(db).keep(db, doc, fields, among)
}

pub(crate) fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    if db.engine() == Engine::Scratch || (fork.status == Status::Open && fork.reopened.is_none()) {
        return Ok(());
    }
    if fork.status == Status::Open {
        fragments::forget(db, fork)?;
        return forget(db, fork.raised_seq);
    }
    fragments::keep(db, fork)?;
    let among = if fork.kind == Kind::Question && fork.ruling.is_some() { Among::Decisions } else { Among::All };
    if fork.is_searched() { index(db, fork.raised_seq, &Document::of(fork), among) } else { Ok(()) }
}

pub(crate) fn index_record(db: &dyn Db, doc: i64) -> Result<()> {
    index(db, doc, &precedent::text_of(db, doc)?, Among::Decisions)
}

/// Does nothing unless the proposal has become a memory.
pub(crate) fn index_memory(db: &dyn Db, proposal: &Proposal) -> Result<()> {
    if !proposal.is_a_memory() {
        return Ok(());
    }
    index(db, proposal.opened_seq, &Document { body: proposal.content.text(), ..Document::default() }, Among::All)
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

/// Makes the index again from the tables and the ledger.
pub(crate) fn rebuild(db: &dyn Db) -> Result<()> {
    if db.engine() == Engine::Scratch {
        return Ok(());
    }
    db.script("DROP TABLE IF EXISTS search")?;
    of(db).create(db)?;
    fragments::create(db)?;
    db.scan("SELECT id FROM forks WHERE status <> 'open' ORDER BY raised_seq", params![], &mut |mut row| {
        index_fork(db, &fork::known(db, &row.take()?)?)
    })?;
    db.scan("SELECT id FROM proposals WHERE effect = 'remember'", params![], &mut |mut row| {
        index_memory(db, &proposal::known(db, &row.take()?)?)
    })?;
    db.scan("SELECT doc FROM documents WHERE entry IS NOT NULL", params![], &mut |mut row| {
        index_record(db, row.take()?)
    })
}

pub(crate) fn forget(db: &dyn Db, doc: i64) -> Result<()> {
    if db.engine() == Engine::Scratch { Ok(()) } else { of(db).forget(db, doc) }
}

/// Rewrites the index without the terms of deleted rows, which otherwise linger in FTS5.
pub(crate) fn compact(db: &dyn Db) -> Result<()> {
    if db.engine() == Engine::Sqlite {
        db.run("INSERT INTO search (search) VALUES ('optimize')", params![])?;
    }
    Ok(())
}

#[derive(Debug, Clone, Copy)]
pub enum Match {
    Any,
    All,
}

/// Searches the forks that have ended, best first.
pub fn forks(
    db: &dyn Db,
    terms: &BTreeSet<String>,
    matching: Match,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<ForkId>> {
    find(db, &FORKS, filter.conditions(), terms, matching, limit)
}

/// The documents that have any of the terms, best first.
pub fn documents(db: &dyn Db, terms: &BTreeSet<String>, scope: &Scope, limit: usize) -> Result<Vec<i64>> {
    find(db, &DOCUMENTS, scope.conditions(), terms, Match::Any, limit)
}

/// The latest documents in `scope` that have the term, up to `most`.
pub fn holders(db: &dyn Db, term: &str, scope: &Scope, most: i64) -> Result<Vec<i64>> {
    // This bounds the time spent on documents that are outside the scope.
    let looked_at = most.saturating_mul(20);
    let mut conditions = scope.conditions();
    let (query, value) = of(db).holders(term, if scope.approvals { Among::All } else { Among::Decisions });
    let query = conditions.bind(query, value);
    let sql = format!(
        "SELECT doc FROM ({query} LIMIT {looked_at}) AS hits CROSS JOIN documents WHERE doc = found AND {conditions}
         ORDER BY found DESC LIMIT {most}"
    );
    db.column(&sql, &conditions.params)
}

/// A table whose rows a search can return.
struct Source {
    table: &'static str,
    /// The column that is returned.
    id: &'static str,
    /// The column that holds the row's number in the index.
    doc: &'static str,
}

const FORKS: Source = Source { table: "forks", id: "id", doc: "raised_seq" };
const DOCUMENTS: Source = Source { table: "documents", id: "doc", doc: "doc" };
const PROPOSALS: Source = Source { table: "proposals", id: "id", doc: "opened_seq" };

/// Of rows with equal scores, the latest comes first.
fn find<T: FromValue>(
    db: &dyn Db,
    Source { table, id, doc }: &Source,
    mut conditions: Conditions,
    terms: &BTreeSet<String>,
    matching: Match,
    limit: usize,
) -> Result<Vec<T>> {
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let (query, value) = of(db).scored(terms, matching);
    let query = conditions.bind(&query, value);
    let sql = format!(
        "SELECT {id} FROM ({query}) AS hits CROSS JOIN {table} WHERE {doc} = found AND {conditions}
         ORDER BY score DESC, found DESC LIMIT {limit}"
    );
    db.column(&sql, &conditions.params)
}

/// Returns a persona's memories that have any of the words, best first.
pub fn recall(db: &dyn Db, persona: &str, query: &str, limit: usize) -> Result<Vec<Proposal>> {
    let conditions = proposal::Filter::of(persona).done(Effect::Remember).conditions();
    proposal::read_all(db, find(db, &PROPOSALS, conditions, &query_terms(query), Match::Any, limit)?)
}
