//! Pages. The table says which there are; what one says is read from its entries.

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::commons::page::{Listed, Piece};
use forkdesk_rules::identity::fold;

const SELECT: &str = "SELECT name, version, changed_at, bytes, pieces FROM pages";

fn read(mut row: Row) -> Result<Listed> {
    Ok(Listed {
        name: row.take()?,
        version: row.take()?,
        changed_at: row.take()?,
        bytes: row.take()?,
        pieces: row.take()?,
    })
}

/// Names are compared without case.
pub fn find(db: &dyn Db, name: &str) -> Result<Option<Listed>> {
    db.one(&format!("{SELECT} WHERE folded = $1"), params![fold(name)], read)
}

/// Lists the pages that last changed before entry `before`, latest first.
pub fn list(db: &dyn Db, before: i64, limit: usize) -> Result<Vec<Listed>> {
    db.all(&format!("{SELECT} WHERE version < $1 ORDER BY version DESC LIMIT {limit}"), params![before], read)
}

/// Returns what made up the page at `version`: its last whole text, and the appends since.
pub fn pieces(db: &dyn Db, page: &Listed, version: i64) -> Result<Vec<Piece>> {
    let condition =
        "seq IN (SELECT seq FROM subject_entries WHERE topic = 'page' AND name = $1 AND seq <= $2 AND seq >= (
        SELECT max(seq) FROM subject_entries WHERE topic = 'page' AND name = $1 AND seq <= $2 AND what <> 'append'))";
    Ok(ledger::select(db, condition, params![page.name, version])?.iter().filter_map(Piece::of).collect())
}

/// Lists a page's versions before entry `before`, latest first.
pub fn versions(db: &dyn Db, page: &Listed, before: i64, limit: usize) -> Result<Vec<i64>> {
    let sql = format!(
        "SELECT seq FROM subject_entries WHERE topic = 'page' AND name = $1 AND seq < $2
         ORDER BY seq DESC LIMIT {limit}"
    );
    db.column(&sql, params![page.name, before])
}

pub fn is_replaced_after(db: &dyn Db, name: &str, version: i64) -> Result<bool> {
    let sql =
        "SELECT count(*) FROM subject_entries WHERE topic = 'page' AND name = $1 AND seq > $2 AND what = 'replace'";
    Ok(db.count(sql, params![name, version])? > 0)
}
