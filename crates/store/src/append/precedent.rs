//! Keeps the table of decisions in step with the ledger.

use crate::engine::prelude::*;
use crate::precedent::{text_of, vector};
use crate::{search, setting};
use forkdesk_rules::commons::ticket::Ticket;
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::RulingId;

/// Outdates whatever was worked out from a document.
fn changed(db: &dyn Db, doc: i64, version: i64) -> Result<()> {
    vector::forget(db, doc)?;
    setting::set(db, setting::PRECEDENT_VERSION, Some(&version.to_string()))
}

/// Notes that entry `version` changed a ruled fork.
pub(crate) fn note_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    if fork.kind != Kind::Approval {
        changed(db, fork.raised_seq, version)?;
    }
    db.run(
        "INSERT INTO documents (doc, id, kind, campaign, asker, version, entry, replaced_by)
         VALUES ($1, $2, $3, $4, $5, $6, NULL, NULL) ON CONFLICT (doc) DO UPDATE SET version = $6",
        params![fork.raised_seq, fork.id, fork.kind.name(), fork.wording.campaign, fork.asker, version],
    )
}

/// For a fork whose only ruling a mind refused.
pub(crate) fn forget_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    changed(db, fork.raised_seq, version)?;
    search::forget(db, fork.raised_seq)?;
    db.run("DELETE FROM documents WHERE doc = $1", params![fork.raised_seq])
}

/// One that a human has superseded stays, so that closing it again cannot put it back in force.
pub(crate) fn note_ticket(db: &dyn Db, ticket: &Ticket, is_precedent: bool, version: i64) -> Result<()> {
    let doc = ticket.opened_seq;
    if is_precedent {
        let sql = "INSERT INTO documents (doc, id, kind, campaign, asker, version, entry, replaced_by)
            VALUES ($1, $2, 'ticket', NULL, NULL, $3, $1, NULL) ON CONFLICT DO NOTHING";
        db.run(sql, params![doc, ticket.id, version])?;
    } else if db.execute("DELETE FROM documents WHERE doc = $1 AND replaced_by IS NULL", params![doc])? > 0 {
        changed(db, doc, version)?;
        return search::forget(db, doc);
    }
    note_record(db, &RulingId(ticket.id.0.clone()), version)
}

/// Notes that entry `version` changed a record, and indexes it again.
pub(crate) fn note_record(db: &dyn Db, id: &RulingId, version: i64) -> Result<()> {
    let Some(doc) = db.value("UPDATE documents SET version = $2 WHERE id = $1 RETURNING doc", params![id, version])?
    else {
        return Ok(());
    };
    changed(db, doc, version)?;
    search::index(db, doc, &text_of(db, doc)?, search::Among::Decisions)
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let (seq, Some((id, campaign))) = (entry.body.seq, entry.body.event.record()) else { return Ok(()) };
    if let Event::RecordVouched { .. } = entry.body.event {
        return note_record(db, id, seq);
    }
    let mut kind = "imported";
    if let Event::RulingRecorded { supersedes, .. } = &entry.body.event {
        kind = "recorded";
        db.run("UPDATE documents SET replaced_by = $2 WHERE id = $1", params![supersedes, id])?;
    }
    let changed = db.execute(
        "INSERT INTO documents (doc, id, kind, campaign, asker, version, entry, replaced_by)
         VALUES ($1, $2, $3, $4, NULL, $1, $1, NULL)
         ON CONFLICT (id) DO UPDATE SET entry = $1 WHERE $3 = 'imported' AND documents.kind = 'imported'",
        params![seq, id, kind, campaign],
    )?;
    if changed == 0 {
        return Err(entry.bad("takes the id of another decision").into());
    }
    note_record(db, id, seq)
}
