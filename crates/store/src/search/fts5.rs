//! The index in SQLite.

use super::{Among, Index, Match};
use crate::engine::prelude::*;
use std::collections::BTreeSet;

/// This private-use character marks a decision. FTS5 takes it for a token, and no term can contain it.
const DECISION: &str = "\u{e000}";

pub struct Fts5;

impl Index for Fts5 {
    fn create(&self, db: &dyn Db) -> Result<()> {
        db.script("CREATE VIRTUAL TABLE search USING fts5 (title, answer, body, content = '', contentless_delete = 1)")
    }

    fn keep(&self, db: &dyn Db, doc: i64, mut fields: [Vec<String>; 3], among: Among) -> Result<()> {
        if among == Among::Decisions {
            fields[2].push(DECISION.into());
        }
        let [title, answer, body] = fields.map(|terms| terms.join(" "));
        db.run(
            "INSERT OR REPLACE INTO search (rowid, title, answer, body) VALUES ($1, $2, $3, $4)",
            params![doc, title, answer, body],
        )
    }

    fn forget(&self, db: &dyn Db, doc: i64) -> Result<()> {
        db.run("DELETE FROM search WHERE rowid = $1", params![doc])
    }

    fn all(&self) -> &'static str {
        "SELECT rowid FROM search"
    }

    fn holders(&self, term: &str, among: Among) -> (&'static str, String) {
        let query = match among {
            Among::Decisions => format!("\"{term}\" AND \"{DECISION}\""),
            Among::All => format!("\"{term}\""),
        };
        ("SELECT rowid AS found FROM search WHERE search MATCH $ ORDER BY rowid DESC", query)
    }

    fn scored(&self, terms: &BTreeSet<String>, matching: Match) -> (String, String) {
        let quoted: Vec<String> = terms.iter().map(|term| format!("\"{term}\"")).collect();
        let query = "SELECT rowid AS found, -bm25(search, 4, 2, 1) AS score FROM search WHERE search MATCH $";
        (query.into(), quoted.join(if let Match::Any = matching { " OR " } else { " AND " }))
    }
}
