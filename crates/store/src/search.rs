//! The full-text index of ended forks. It holds terms from `precedent::terms` only, and no copy of the text.

use crate::Result;
use crate::db::{Db, params};
use crate::fork::Filter;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::precedent::{Document, terms};
use std::collections::BTreeSet;

pub(crate) fn index(db: &dyn Db, fork: &Fork) -> Result<()> {
    let Document { title, answer, body } = Document::of(fork);
    let [title, answer, body] = [title, answer, body].map(|text| terms(&text).join(" "));
    db.run(
        "INSERT OR REPLACE INTO search (rowid, title, answer, body) VALUES ($1, $2, $3, $4)",
        params![fork.raised_seq, title, answer, body],
    )
}

#[derive(Debug, Clone, Copy)]
pub enum Match {
    Any,
    All,
}

/// Best first, and among equals the latest.
pub fn find(
    db: &dyn Db,
    terms: &BTreeSet<String>,
    matching: Match,
    filter: &Filter,
    skip: usize,
    limit: usize,
) -> Result<Vec<ForkId>> {
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let quoted: Vec<String> = terms.iter().map(|term| format!("\"{term}\"")).collect();
    let mut conditions = filter.conditions();
    conditions.and("search MATCH $", Some(quoted.join(if let Match::Any = matching { " OR " } else { " AND " })));
    let sql = format!(
        "SELECT id FROM search CROSS JOIN forks ON raised_seq = search.rowid WHERE {}
         ORDER BY bm25(search, 4, 2, 1), ended_seq DESC LIMIT {limit} OFFSET {skip}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// Rewrites the index without the terms of deleted rows, which otherwise linger in it.
pub(crate) fn compact(db: &dyn Db) -> Result<()> {
    db.run("INSERT INTO search (search) VALUES ('optimize')", params![])
}
