//! Finds tickets through their table, and reads them from the ledger.

use crate::engine::prelude::*;
use crate::identity;
use crate::ledger::{self, subject};
use forkdesk_rules::commons::ticket::{Kind, Status, Ticket, TicketRuling};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::identity::Tenure;
use forkdesk_rules::ledger::Topic;

pub fn get(db: &dyn Db, id: &TicketId) -> Result<Option<Ticket>> {
    Ok(Ticket::fold(&subject::entries(db, Topic::Ticket, id)?)?)
}

/// The id came from a table, so its absence from the ledger is damage.
pub fn known(db: &dyn Db, id: &TicketId) -> Result<Ticket> {
    get(db, id)?.ok_or_else(|| Error::not_in_ledger(id))
}

/// Adds the rulings, which are stored with the forks that it was escalated to.
pub fn with_rulings(db: &dyn Db, mut ticket: Ticket) -> Result<Ticket> {
    for id in &ticket.forks {
        ticket.rulings.extend(TicketRuling::of(&crate::fork::known(db, id)?));
    }
    Ok(ticket)
}

/// The entry that opened a ticket, which has its type and title.
pub fn opening(db: &dyn Db, id: &TicketId) -> Result<Option<Entry>> {
    Ok(ledger::select(db, "seq = (SELECT opened_seq FROM tickets WHERE id = $1)", params![id])?.pop())
}

/// The ticket that was escalated to this fork, which happens in the entry after its raise.
pub fn escalated_to(db: &dyn Db, fork: &Fork) -> Result<Option<TicketId>> {
    let sql = "SELECT name FROM subject_entries WHERE seq = $1 AND what = 'ticket_escalated'";
    db.value(sql, params![fork.raised_seq + 1])
}

/// Lists the tickets that were opened before entry `before`, latest first.
pub fn list(
    db: &dyn Db,
    statuses: Option<&[Status]>,
    kind: Option<Kind>,
    before: i64,
    limit: usize,
) -> Result<Vec<TicketId>> {
    let mut conditions = Conditions::default();
    conditions
        .and_among("status", statuses.map(|statuses| statuses.iter().map(digest::name)))
        .and("kind = $", kind.as_ref().map(digest::name))
        .and("opened_seq < $", Some(before));
    let sql = format!("SELECT id FROM tickets WHERE {conditions} ORDER BY opened_seq DESC LIMIT {limit}");
    db.column(&sql, &conditions.params)
}

/// Whether this is a human, or an agent that is not just visiting.
pub(crate) fn is_lasting(db: &dyn Db, name: &str) -> Result<bool> {
    Ok(identity::get(db, name)?.is_some_and(|who| who.tenure != Tenure::Ephemeral))
}

/// Leaves out the decisions of visitors, who can neither make precedent nor unmake it.
pub(crate) fn without_visitors(db: &dyn Db, mut ticket: Ticket) -> Result<Ticket> {
    let mut kept = Vec::new();
    for decision in std::mem::take(&mut ticket.decisions) {
        if is_lasting(db, &decision.by)? {
            kept.push(decision);
        }
    }
    Ok(ticket.decided_only_by(kept))
}
