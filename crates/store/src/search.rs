//! The full-text index of ended forks and of records. It holds terms only, and no copy of the text.

use crate::Result;
use crate::db::{Conditions, Db, FromValue, params};
use crate::fork::Filter;
use crate::precedent::Scope;
use forkdesk_rules::fork::{Fork, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::precedent::Document;
use forkdesk_rules::precedent::terms::terms;
use std::collections::BTreeSet;

pub(crate) fn index(db: &dyn Db, doc: i64, Document { title, answer, body }: &Document) -> Result<()> {
    let [title, answer, body] = [title, answer, body].map(|text| terms(text).join(" "));
    db.run(
        "INSERT OR REPLACE INTO search (rowid, title, answer, body) VALUES ($1, $2, $3, $4)",
        params![doc, title, answer, body],
    )
}

pub(crate) fn index_fork(db: &dyn Db, fork: &Fork) -> Result<()> {
    if fork.status == Status::Open || !fork.makes_precedent() {
        Ok(())
    } else {
        index(db, fork.raised_seq, &Document::of(fork))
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
    find(db, "id FROM search CROSS JOIN forks ON raised_seq", filter.conditions(), terms, matching, skip, limit)
}

/// The documents that have any of the terms, best first.
pub fn documents(db: &dyn Db, terms: &BTreeSet<String>, scope: &Scope, limit: usize) -> Result<Vec<i64>> {
    find(db, "doc FROM search CROSS JOIN documents ON doc", scope.conditions(), terms, Match::Any, 0, limit)
}

/// How many documents in `scope` have the term, and which of `docs` do.
pub fn occurrences(db: &dyn Db, term: &str, scope: &Scope, docs: &[i64]) -> Result<(i64, Vec<i64>)> {
    let mut conditions = scope.conditions();
    conditions.and("search MATCH $", Some(format!("\"{term}\"")));
    let among: String = docs.iter().map(|doc| format!(", {doc}")).collect();
    let sql = format!(
        "SELECT count(*), json_group_array(doc) FILTER (WHERE doc IN (NULL{among}))
         FROM search CROSS JOIN documents ON doc = search.rowid WHERE {}",
        conditions.sql()
    );
    Ok(db.one(&sql, &conditions.params, |mut row| Ok((row.take()?, row.take_json()?)))?.unwrap_or_default())
}

/// Among equals the latest comes first.
fn find<T: FromValue>(
    db: &dyn Db,
    joined: &str,
    mut conditions: Conditions,
    terms: &BTreeSet<String>,
    matching: Match,
    skip: usize,
    limit: usize,
) -> Result<Vec<T>> {
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let quoted: Vec<String> = terms.iter().map(|term| format!("\"{term}\"")).collect();
    conditions.and("search MATCH $", Some(quoted.join(if let Match::Any = matching { " OR " } else { " AND " })));
    let sql = format!(
        "SELECT {joined} = search.rowid WHERE {} ORDER BY bm25(search, 4, 2, 1), search.rowid DESC LIMIT {limit} OFFSET {skip}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// Rewrites the index without the terms of deleted rows, which otherwise linger in it.
pub(crate) fn compact(db: &dyn Db) -> Result<()> {
    db.run("INSERT INTO search (search) VALUES ('optimize')", params![])
}

pub(crate) fn forget(db: &dyn Db, doc: i64) -> Result<()> {
    db.run("DELETE FROM search WHERE rowid = $1", params![doc])
}
