//! Documents as vectors, for search by meaning. What the bytes mean is the caller's business.

use super::Scope;
use crate::engine::prelude::*;
use crate::setting;

/// Tool calls are many and are not prose, so they are left to full text.
const PENDING: &str = "FROM documents WHERE version > $1 AND kind <> 'approval'
    AND NOT EXISTS (SELECT 1 FROM embeddings WHERE embeddings.doc = documents.doc)";

/// Lists the documents that have no vectors, each with its version. Rulings come before imports, and the latest first.
/// Those whose version is `since` or less are known to have theirs.
pub fn pending(db: &dyn Db, since: i64, limit: usize) -> Result<Vec<(i64, i64)>> {
    let sql = format!("SELECT doc, version {PENDING} ORDER BY kind = 'imported', version DESC LIMIT {limit}");
    db.pairs(&sql, params![since])
}

pub fn count_pending(db: &dyn Db, since: i64) -> Result<i64> {
    db.count(&format!("SELECT count(*) {PENDING}"), params![since])
}

/// Deletes all vectors unless `method` made them, so that every document is pending again.
pub fn keep_only_those_of(db: &dyn Db, method: &str) -> Result<()> {
    if setting::get(db, setting::EMBEDDED_BY)?.as_deref() == Some(method) {
        return Ok(());
    }
    forget_all(db)?;
    setting::set(db, setting::EMBEDDED_BY, Some(method))
}

pub(crate) fn forget_all(db: &dyn Db) -> Result<()> {
    db.run("DELETE FROM embeddings", params![])
}

pub fn last_batch(db: &dyn Db) -> Result<i64> {
    Ok(setting::get(db, setting::EMBEDDED_BATCH)?.and_then(|batch| batch.parse().ok()).unwrap_or(0))
}

/// Does nothing if the document has changed since `version`, so that erased text cannot come back as vectors.
pub fn keep(db: &dyn Db, doc: i64, version: i64, pieces: Vec<u8>, words: Vec<u8>) -> Result<()> {
    let batch = last_batch(db)? + 1;
    setting::set(db, setting::EMBEDDED_BATCH, Some(&batch.to_string()))?;
    let sql = "INSERT INTO embeddings (doc, batch, pieces, words)
               SELECT doc, $3, $4, $5 FROM documents WHERE doc = $1 AND version = $2 ON CONFLICT (doc) DO NOTHING";
    db.run(sql, params![doc, version, batch, pieces, words])
}

/// Visits the pieces of each document that was indexed after `batch`.
pub fn each_since(db: &dyn Db, batch: i64, mut visit: impl FnMut(i64, Vec<u8>)) -> Result<()> {
    db.scan("SELECT doc, pieces FROM embeddings WHERE batch > $1", params![batch], &mut |mut row| {
        visit(row.take()?, row.take()?);
        Ok(())
    })
}

/// The vectors of a document's pieces, and those of its words.
pub fn of(db: &dyn Db, doc: i64) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    Ok(db.pairs("SELECT pieces, words FROM embeddings WHERE doc = $1", params![doc])?.pop())
}

/// The pieces of those of `docs` that are in `scope` and have vectors now.
pub fn pieces_among(db: &dyn Db, docs: &[i64], scope: &Scope) -> Result<Vec<(i64, Vec<u8>)>> {
    let mut conditions = scope.conditions();
    conditions.and_among("documents.doc", Some(docs));
    let sql = format!(
        "SELECT documents.doc, pieces FROM documents CROSS JOIN embeddings
         WHERE embeddings.doc = documents.doc AND {conditions}"
    );
    db.pairs(&sql, &conditions.params)
}

/// The pieces of the documents that were indexed last.
pub fn latest_pieces(db: &dyn Db, limit: usize) -> Result<Vec<Vec<u8>>> {
    db.column(&format!("SELECT pieces FROM embeddings ORDER BY batch DESC LIMIT {limit}"), params![])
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
    db.run("DELETE FROM embeddings WHERE doc = $1", params![doc])
}
