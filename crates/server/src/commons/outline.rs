//! Tickets without their long texts, for lists.

use crate::core::prelude::*;
use crate::core::view::outline::{Outline, Outlines, known};
use forkdesk_rules::commons::ticket::Ticket;
use forkdesk_rules::ledger::Topic;
use forkdesk_store::commons::ticket::get;
use forkdesk_store::ledger::extent;

pub fn ticket(view: &View<'_>, id: &str) -> Result<Ticket> {
    let extent = || extent::of_subject(view.db, Topic::Ticket, id);
    let read = || Ok(get(view.db, id)?.map(Outline::whole));
    let found = view.desk.state::<Outlines<Ticket>>().get(id, extent, read, shorten_ticket)?;
    Ok(known(found, id)?.subject)
}

fn shorten_ticket(ticket: &mut Ticket) {
    ticket.body = String::new();
    ticket.replies.iter_mut().chain(&mut ticket.decisions).for_each(|turn| turn.text = String::new());
}
