//! Documents as vectors, for search by meaning. What the bytes mean is the caller's business.

use super::Scope;
use crate::engine::prelude::*;

/// The `piece` of the row that holds a document's words. Every indexed document has one.
const WORDS: i64 = -1;

/// Tool calls are many and are not prose, so they are left to full text.
const PENDING: &str = "FROM documents WHERE kind <> 'approval' AND NOT EXISTS
    (SELECT 1 FROM vectors WHERE vectors.doc = documents.doc AND piece = $1)";

/// Lists the documents that have no vectors, each with its version, with the last to change first.
pub fn pending(db: &dyn Db, limit: usize) -> Result<Vec<(i64, i64)>> {
    let sql = format!("SELECT doc, version {PENDING} ORDER BY version DESC LIMIT {limit}");
    db.pairs(&sql, params![WORDS])
}

pub fn count_pending(db: &dyn Db) -> Result<i64> {
    db.count(&format!("SELECT count(*) {PENDING}"), params![WORDS])
}

/// Does nothing if the document has changed since `version`, so that erased text cannot come back as vectors.
pub fn keep(db: &dyn Db, doc: i64, version: i64, pieces: &[Vec<u8>], words: &[u8]) -> Result<()> {
    let sql = "INSERT INTO vectors (doc, piece, version, vector)
               SELECT doc, $3, version, $4 FROM documents WHERE doc = $1 AND version = $2
               ON CONFLICT (doc, piece) DO NOTHING";
    db.run(sql, params![doc, version, WORDS, words.to_vec()])?;
    (0_i64..).zip(pieces).try_for_each(|(piece, vector)| db.run(sql, params![doc, version, piece, vector]))
}

/// Visits the pieces of the documents in `scope`, latest first, up to `most` of them.
pub fn each_piece(db: &dyn Db, scope: &Scope, most: i64, mut visit: impl FnMut(i64, Vec<u8>)) -> Result<()> {
    let conditions = scope.conditions();
    let sql = format!(
        "SELECT documents.doc, vector FROM documents CROSS JOIN vectors
         WHERE vectors.doc = documents.doc AND piece > {WORDS} AND {conditions}
         ORDER BY documents.doc DESC LIMIT {most}"
    );
    db.each(&sql, &conditions.params, &mut |mut row| {
        visit(row.take()?, row.take()?);
        Ok(())
    })
}

pub fn words(db: &dyn Db, doc: i64) -> Result<Option<Vec<u8>>> {
    db.value("SELECT vector FROM vectors WHERE doc = $1 AND piece = $2", params![doc, WORDS])
}

/// Those of `docs` that are in `scope` and have vectors now.
pub fn indexed_among(db: &dyn Db, docs: &[i64], scope: &Scope) -> Result<Vec<i64>> {
    let mut conditions = scope.conditions();
    conditions.and_among("documents.doc", Some(docs)).and("piece = $", Some(WORDS));
    let sql = format!(
        "SELECT documents.doc FROM documents CROSS JOIN vectors WHERE vectors.doc = documents.doc AND {conditions}"
    );
    db.column(&sql, &conditions.params)
}

/// The head of the queue of questions, each with the last entry that changed it.
pub fn open_questions(db: &dyn Db, limit: usize) -> Result<Vec<(ForkId, i64)>> {
    let sql = format!(
        "SELECT id, (SELECT max(seq) FROM fork_entries WHERE fork = id) FROM forks
         WHERE status = 'open' AND kind = 'question' ORDER BY position NULLS LAST, raised_seq LIMIT {limit}"
    );
    db.pairs(&sql, params![])
}

/// Deletes the vectors of a document whose text has changed or was erased.
pub(crate) fn forget(db: &dyn Db, doc: i64) -> Result<()> {
    db.run("DELETE FROM vectors WHERE doc = $1", params![doc])
}
