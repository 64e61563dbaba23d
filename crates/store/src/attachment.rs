//! The bytes of attachments. A file is kept once, for as long as an entry names it or someone has yet to sign it.

use crate::engine::prelude::*;
use forkdesk_rules::digest;
use forkdesk_rules::fork::attachments_of;

const PIECE_BYTES: usize = 256 * 1024;

/// Keeps a file that `owner` has sent. Returns whether that is news, as far as `owner` can know.
pub fn upload(db: &dyn Db, owner: &str, hash: &str, bytes: &[u8], now: Timestamp) -> Result<bool> {
    let is_news = !is_upload_of(db, owner, hash)?;
    let sql = "INSERT INTO uploads (owner, hash, bytes, at) VALUES ($1, $2, $3, $4)
               ON CONFLICT (hash, owner) DO UPDATE SET at = $4";
    db.run(sql, params![owner, hash, bytes.len() as i64, now])?;
    // Sending a file again mends a copy that is damaged.
    if stored(db, hash)?.is_none() {
        db.run("DELETE FROM files WHERE hash = $1", params![hash])?;
        for (piece, data) in (0_i64..).zip(bytes.chunks(PIECE_BYTES)) {
            db.run("INSERT INTO files (hash, piece, data) VALUES ($1, $2, $3)", params![hash, piece, data.to_vec()])?;
        }
    }
    Ok(is_news)
}

pub fn is_upload_of(db: &dyn Db, owner: &str, hash: &str) -> Result<bool> {
    Ok(db.count("SELECT count(*) FROM uploads WHERE hash = $1 AND owner = $2", params![hash, owner])? > 0)
}

/// The bytes that `owner` has sent and no entry names.
pub fn unsigned_bytes(db: &dyn Db, owner: &str) -> Result<i64> {
    let sql = "SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM uploads
               WHERE owner = $1 AND NOT EXISTS (SELECT 1 FROM file_uses WHERE file_uses.hash = uploads.hash)";
    db.count(sql, params![owner])
}

/// `None` unless the store has the very bytes that `hash` names.
pub(crate) fn stored(db: &dyn Db, hash: &str) -> Result<Option<Vec<u8>>> {
    let bytes = db.column::<Vec<u8>>("SELECT data FROM files WHERE hash = $1 ORDER BY piece", params![hash])?.concat();
    Ok((digest::hash(&bytes) == hash).then_some(bytes))
}

/// For a file that an entry or an upload names.
pub fn bytes(db: &dyn Db, hash: &str) -> Result<Vec<u8>> {
    let damaged = || Error::Damaged(format!("the attachment with the hash {hash} is altered or missing"));
    stored(db, hash)?.ok_or_else(damaged)
}

/// The entries that name a file, latest first.
pub fn uses(db: &dyn Db, hash: &str) -> Result<Vec<i64>> {
    db.column("SELECT seq FROM file_uses WHERE hash = $1 ORDER BY seq DESC", params![hash])
}

/// The files that entries name.
pub(crate) fn in_use(db: &dyn Db) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT hash FROM file_uses", params![])
}

pub(crate) fn note_uses(db: &dyn Db, entry: &Entry) -> Result<()> {
    let seq = entry.body.seq;
    let sql = "INSERT INTO file_uses (id, hash, seq) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
    attachments_of(entry)?
        .iter()
        .try_for_each(|file| db.run(sql, params![format!("{seq} {}", file.hash), file.hash, seq]))
}

/// For an entry that has lost parts. The files that only those parts named go with them.
pub(crate) fn note_erasure(db: &dyn Db, erased: &Entry) -> Result<()> {
    let named: Vec<String> = db.column("SELECT hash FROM file_uses WHERE seq = $1", params![erased.body.seq])?;
    db.run("DELETE FROM file_uses WHERE seq = $1", params![erased.body.seq])?;
    note_uses(db, erased)?;
    for hash in named {
        db.run(&format!("DELETE FROM uploads WHERE hash = $1 AND {IN_NO_DRAFT}"), params![hash])?;
        delete_if_unwanted(db, &hash)?;
    }
    Ok(())
}

/// A hash has no character that means anything to LIKE, but for `_`, which matches itself too.
const IN_NO_DRAFT: &str = "NOT EXISTS (SELECT 1 FROM drafts WHERE draft LIKE '%' || uploads.hash || '%')";

/// The files that were sent up to `time`, and that no draft holds.
pub fn idle_uploads(db: &dyn Db, time: Timestamp) -> Result<Vec<(String, String)>> {
    db.pairs(&format!("SELECT hash, owner FROM uploads WHERE at <= $1 AND {IN_NO_DRAFT}"), params![time])
}

/// Forgets those uploads, and deletes the files that nothing else keeps.
pub fn sweep(db: &dyn Db, time: Timestamp) -> Result<()> {
    for (hash, owner) in idle_uploads(db, time)? {
        db.run("DELETE FROM uploads WHERE hash = $1 AND owner = $2", params![hash, owner])?;
        delete_if_unwanted(db, &hash)?;
    }
    Ok(())
}

fn delete_if_unwanted(db: &dyn Db, hash: &str) -> Result<()> {
    let sql = "DELETE FROM files WHERE hash = $1
               AND NOT EXISTS (SELECT 1 FROM file_uses WHERE hash = $1) AND NOT EXISTS (SELECT 1 FROM uploads WHERE hash = $1)";
    db.run(sql, params![hash])
}
