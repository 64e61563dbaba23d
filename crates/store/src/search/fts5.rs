//! The index in SQLite.

use super::{Index, Match};
use crate::Result;
use crate::db::{Db, params};
use std::collections::BTreeSet;

pub struct Fts5;

impl Index for Fts5 {
    fn create(&self, db: &dyn Db) -> Result<()> {
        db.script("CREATE VIRTUAL TABLE search USING fts5 (title, answer, body, content = '', contentless_delete = 1)")
    }

    fn keep(&self, db: &dyn Db, doc: i64, fields: [Vec<String>; 3]) -> Result<()> {
        let [title, answer, body] = fields.map(|terms| terms.join(" "));
        db.run(
            "INSERT OR REPLACE INTO search (rowid, title, answer, body) VALUES ($1, $2, $3, $4)",
            params![doc, title, answer, body],
        )
    }

    fn forget(&self, db: &dyn Db, doc: i64) -> Result<()> {
        db.run("DELETE FROM search WHERE rowid = $1", params![doc])
    }

    fn holders(&self, term: &str) -> (&'static str, String) {
        ("SELECT rowid AS found FROM search WHERE search MATCH $ ORDER BY rowid DESC", format!("\"{term}\""))
    }

    fn scored(&self, terms: &BTreeSet<String>, matching: Match) -> (String, String) {
        let quoted: Vec<String> = terms.iter().map(|term| format!("\"{term}\"")).collect();
        (
            "SELECT rowid AS found, -bm25(search, 4, 2, 1) AS score FROM search WHERE search MATCH $".into(),
            quoted.join(if let Match::Any = matching { " OR " } else { " AND " }),
        )
    }
}
