//! Finds tickets through their table, and reads them from the ledger.

use crate::engine::prelude::*;
use crate::identity;
use crate::ledger::subject;
use forkdesk_rules::commons::ticket::{Kind, Status, Ticket};
use forkdesk_rules::id::TicketId;
use forkdesk_rules::identity::Tenure;
use forkdesk_rules::ledger::Topic;

pub fn get(db: &dyn Db, id: &str) -> Result<Option<Ticket>> {
    Ok(Ticket::fold(&subject::entries(db, Topic::Ticket, id)?)?)
}

/// For an id that came from a table.
pub fn known(db: &dyn Db, id: &str) -> Result<Ticket> {
    get(db, id)?.ok_or_else(|| Error::Damaged(format!("{id} is in a table and not in the ledger")))
}

/// The entry that opened a ticket, which has its type and title.
pub fn opening(db: &dyn Db, id: &str) -> Result<Option<Entry>> {
    Ok(crate::ledger::select(db, "seq = (SELECT opened_seq FROM tickets WHERE id = $1)", params![id])?.pop())
}

/// The last to be opened come first, from those opened before entry `before`.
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
    db.column(
        &format!("SELECT id FROM tickets WHERE {} ORDER BY opened_seq DESC LIMIT {limit}", conditions.sql()),
        &conditions.params,
    )
}

pub(crate) fn returns(db: &dyn Db, name: &str) -> Result<bool> {
    Ok(identity::get(db, name)?.is_some_and(|who| who.tenure != Tenure::Ephemeral))
}

/// A ticket as precedent has it. A passer-by can neither make precedent nor unmake it.
pub(crate) fn without_visitors(db: &dyn Db, mut ticket: Ticket) -> Result<Ticket> {
    let mut kept = Vec::new();
    for decision in std::mem::take(&mut ticket.decisions) {
        kept.extend(returns(db, &decision.by)?.then_some(decision));
    }
    Ok(ticket.decided_only_by(kept))
}
