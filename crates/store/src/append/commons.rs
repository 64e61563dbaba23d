//! Keeps the tables of pages, tickets and watches in step with the ledger.

use super::{identity, precedent};
use crate::commons::ticket;
use crate::engine::prelude::*;
use forkdesk_rules::commons::Watched;
use forkdesk_rules::commons::page::Edit;
use forkdesk_rules::identity::fold;

pub fn write_page(db: &dyn Db, entry: &Entry, page: &str, edit: &Edit, bytes: i64) -> Result<()> {
    let sql = match edit {
        Edit::Create => {
            "INSERT INTO pages (folded, name, version, changed_at, bytes, pieces) VALUES ($1, $2, $3, $4, $5, 1)
             ON CONFLICT DO NOTHING"
        }
        Edit::Append => {
            "UPDATE pages SET version = $3, changed_at = $4, bytes = bytes + $5, pieces = pieces + 1
             WHERE folded = $1 AND name = $2"
        }
        Edit::Replace => {
            "UPDATE pages SET version = $3, changed_at = $4, bytes = $5, pieces = 1 WHERE folded = $1 AND name = $2"
        }
    };
    if db.execute(sql, params![fold(page), page, entry.body.seq, entry.at(), bytes])? == 0 {
        return Err(entry.bad("creates a page that exists, or writes to one that does not").into());
    }
    identity::note_activity(db, entry)
}

pub fn project_ticket(db: &dyn Db, entry: &Entry, id: &TicketId) -> Result<()> {
    identity::note_activity(db, entry)?;
    let ticket = ticket::known(db, id)?;
    db.run(
        "INSERT INTO tickets (id, opened_seq, kind, opener, status) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (id) DO UPDATE SET status = $5",
        params![id, ticket.opened_seq, digest::name(&ticket.kind), ticket.by, digest::name(&ticket.status)],
    )?;
    if ticket.decisions.is_empty() {
        return Ok(());
    }
    let ticket = ticket::without_visitors(db, ticket)?;
    let is_precedent = ticket.status.is_closed() && ticket::is_lasting(db, &ticket.by)?;
    precedent::note_ticket(db, &ticket, is_precedent, entry.body.seq)
}

pub fn set_watch(db: &dyn Db, entry: &Entry, agent: &str, watched: &Watched, on: bool) -> Result<()> {
    let (topic, name) = match watched {
        Watched::Page(name) => ("page", name.as_str()),
        Watched::Ticket(id) => ("ticket", &**id),
        Watched::Proposals => ("proposals", ""),
    };
    let id = format!("{agent} {topic} {name}");
    if !on {
        return db.run("DELETE FROM watches WHERE id = $1", params![id]);
    }
    let sql = "INSERT INTO watches (id, agent, topic, name, seq) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    db.run(sql, params![id, agent, topic, name, entry.body.seq])
}
