//! Keeps the table of pages in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::commons::page::Edit;
use forkdesk_rules::identity::fold;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::PageWritten { page, edit, bytes, .. } = &entry.body.event else { return Ok(()) };
    let sql = match edit {
        Edit::Create => {
            "INSERT INTO pages (folded, name, version, changed_at, bytes, pieces)
            VALUES ($1, $2, $3, $4, $5, 1) ON CONFLICT DO NOTHING"
        }
        Edit::Append => {
            "UPDATE pages SET version = $3, changed_at = $4, bytes = bytes + $5, pieces = pieces + 1 WHERE folded = $1 AND name = $2"
        }
        Edit::Replace => {
            "UPDATE pages SET version = $3, changed_at = $4, bytes = $5, pieces = 1 WHERE folded = $1 AND name = $2"
        }
    };
    match db.execute(sql, params![fold(page), page, entry.body.seq, entry.at(), bytes])? {
        0 => Err(entry.bad("creates a page that exists, or writes to one that does not").into()),
        _ => Ok(()),
    }
}
