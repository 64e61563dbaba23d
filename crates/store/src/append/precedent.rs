//! Keeps the table of decisions in step with the ledger.

use crate::engine::prelude::*;
use crate::precedent::vector;
use crate::{search, setting};
use forkdesk_rules::commons::ticket::Ticket;
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::precedent::guideline::Guideline;

/// Drops the vectors of a document, and marks every cached search as out of date.
fn invalidate(db: &dyn Db, doc: i64, version: i64) -> Result<()> {
    vector::forget(db, doc)?;
    note_version(db, version)
}

fn note_version(db: &dyn Db, version: i64) -> Result<()> {
    setting::set(db, setting::PRECEDENT_REVISED, Some(&version.to_string()))?;
    setting::set(db, setting::PRECEDENT_VERSION, Some(&version.to_string()))
}

/// Makes the decision in a document a guideline or, with none, retires it.
pub fn set_guideline(db: &dyn Db, document: &str, guideline: Option<Guideline>, version: i64) -> Result<()> {
    db.run("DELETE FROM guidelines WHERE doc = (SELECT doc FROM documents WHERE id = $1)", params![document])?;
    if let Some(guideline) = guideline {
        let sql = "INSERT INTO guidelines (doc, reach) SELECT doc, $2 FROM documents WHERE id = $1";
        db.run(sql, params![document, guideline.name()])?;
    }
    note_version(db, version)
}

/// Notes that entry `version` changed a ruled fork.
pub fn note_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    let is_new = fork.ruling.as_ref().is_some_and(|ruling| ruling.seq == version)
        && fork.superseded.is_empty()
        && fork.refused.is_empty();
    match fork.kind {
        Kind::Approval => {}
        Kind::Question if is_new => setting::set(db, setting::PRECEDENT_VERSION, Some(&version.to_string()))?,
        _ => invalidate(db, fork.raised_seq, version)?,
    }
    let sql = "INSERT INTO documents (doc, id, kind, campaign, asker, version) VALUES ($1, $2, $3, $4, $5, $6)
               ON CONFLICT (doc) DO UPDATE SET version = $6";
    db.run(sql, params![fork.raised_seq, fork.id, fork.kind.name(), fork.wording.campaign, fork.asker, version])
}

/// A fork stops being precedent when a mind refuses its only ruling.
pub fn forget_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    invalidate(db, fork.raised_seq, version)?;
    search::forget(db, fork.raised_seq)?;
    db.run("DELETE FROM documents WHERE doc = $1", params![fork.raised_seq])
}

/// A ticket that a human has superseded keeps its row, so that closing it again cannot put it back in force.
pub fn note_ticket(db: &dyn Db, ticket: &Ticket, is_precedent: bool, version: i64) -> Result<()> {
    let doc = ticket.opened_seq;
    if is_precedent {
        let sql = "INSERT INTO documents (doc, id, kind, version, entry) VALUES ($1, $2, 'ticket', $3, $1)
                   ON CONFLICT DO NOTHING";
        db.run(sql, params![doc, ticket.id, version])?;
    } else if db.execute("DELETE FROM documents WHERE doc = $1 AND replaced_by IS NULL", params![doc])? > 0 {
        invalidate(db, doc, version)?;
        return search::forget(db, doc);
    }
    note_record(db, &ticket.id, version)
}

/// Notes that entry `version` changed a record, and indexes it again.
pub fn note_record(db: &dyn Db, id: &str, version: i64) -> Result<()> {
    let sql = "UPDATE documents SET version = $2 WHERE id = $1 RETURNING doc";
    let Some(doc) = db.value(sql, params![id, version])? else { return Ok(()) };
    invalidate(db, doc, version)?;
    search::index_record(db, doc)
}

/// Adds a ruling that a human recorded, or adds or replaces an imported record.
pub fn add_record(db: &dyn Db, entry: &Entry, id: &RulingId, campaign: Option<&str>) -> Result<()> {
    let seq = entry.body.seq;
    let mut kind = "imported";
    if let Event::RulingRecorded { supersedes, .. } = &entry.body.event {
        kind = "recorded";
        db.run("UPDATE documents SET replaced_by = $2 WHERE id = $1", params![supersedes, id])?;
        let inherit = "UPDATE guidelines SET doc = $2 WHERE doc = (SELECT doc FROM documents WHERE id = $1)";
        db.run(inherit, params![supersedes, seq])?;
    }
    let changed = db.execute(
        "INSERT INTO documents (doc, id, kind, campaign, version, entry) VALUES ($1, $2, $3, $4, $1, $1)
         ON CONFLICT (id) DO UPDATE SET entry = $1 WHERE $3 = 'imported' AND documents.kind = 'imported'",
        params![seq, id, kind, campaign],
    )?;
    if changed == 0 {
        return Err(entry.bad("takes the id of another decision").into());
    }
    if let Event::RulingRecorded { guideline: guideline @ Some(_), .. } = entry.body.event {
        set_guideline(db, id, guideline, seq)?;
    }
    note_record(db, id, seq)
}
