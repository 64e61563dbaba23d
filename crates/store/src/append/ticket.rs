//! Keeps the table of tickets in step with the ledger.

use super::precedent;
use crate::commons::ticket::{known, returns, without_visitors};
use crate::engine::prelude::*;
use forkdesk_rules::ledger::Topic;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Some((Topic::Ticket, id)) = entry.body.event.subject() else { return Ok(()) };
    let ticket = known(db, id)?;
    db.run(
        "INSERT INTO tickets (id, opened_seq, kind, opener, status)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET status = $5",
        params![id, ticket.opened_seq, digest::name(&ticket.kind), ticket.by, digest::name(&ticket.status)],
    )?;
    if ticket.decisions.is_empty() {
        return Ok(());
    }
    let ticket = without_visitors(db, ticket)?;
    let is_precedent = ticket.status.is_closed() && returns(db, &ticket.by)?;
    precedent::note_ticket(db, &ticket, is_precedent, entry.body.seq)
}
