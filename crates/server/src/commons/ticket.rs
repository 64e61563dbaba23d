//! The tickets of the commons.

use super::activity::write_once;
use super::escalation;
use crate::core::paging::{cursor_back, page_size};
use crate::core::prelude::*;
use forkdesk_api::commons::ticket::*;
use forkdesk_rules::commons::ticket::{self as rules, Decide, Open, Reply, Stance, Ticket};
use forkdesk_rules::text;
use forkdesk_store::commons::ticket;
use forkdesk_store::fork::snooze;

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(TICKET_OPEN, open),
        handle_write(TICKET_REPLY, reply),
        handle_write(TICKET_DECIDE, decide),
        handle_write(TICKET_ESCALATE, escalation::escalate),
        handle_read(TICKET_GET, get),
        handle_read(TICKET_LIST, list),
    ]
}

pub fn named(db: &dyn Db, id: &TicketId) -> Result<Ticket> {
    let missing =
        || Code::NotFound.because(format!("There is no ticket {:?}. `ticket.list` has their ids.", text::clip(id, 60)));
    ticket::with_rulings(db, ticket::get(db, id)?.ok_or_else(missing)?)
}

fn open(write: &mut Write, who: &Identity, open: Open) -> Result<OneTicket> {
    let disputed = open.against.as_ref().map(|other| named(write.db, other)).transpose()?;
    if who.human && disputed.is_some() {
        let problem = "is for agents, since your signature covers only one act; reply to that ticket instead";
        return Err(invalid("against", problem).into());
    }
    let id = TicketId::new(random());
    if let Some(earlier) = write_once(write, who, rules::open(open, id.clone())?, || Ok(()))? {
        let earlier = earlier.body.event.subject().map_or("", |(_, id)| id);
        return Ok(OneTicket { ticket: named(write.db, &TicketId(earlier.into()))? });
    }
    if let Some(disputed) = disputed {
        let stance = Some(Stance::Dissent);
        disputed.check_takes_a_reply(who, stance)?;
        let body = format!("See my counterclaim, {id}.");
        write.record(who, rules::reply(Reply { id: disputed.id.clone(), body, stance, key: None })?)?;
        wake_for_dissent(write.db, &disputed)?;
    }
    Ok(OneTicket { ticket: named(write.db, &id)? })
}

fn reply(write: &mut Write, who: &Identity, reply: Reply) -> Result<OneTicket> {
    let before = named(write.db, &reply.id)?;
    let may_reply = before.check_takes_a_reply(who, reply.stance);
    let is_dissent = reply.stance == Some(Stance::Dissent);
    if write_once(write, who, rules::reply(reply)?, || Ok(may_reply?))?.is_none() && is_dissent {
        wake_for_dissent(write.db, &before)?;
    }
    Ok(OneTicket { ticket: named(write.db, &before.id)? })
}

fn wake_for_dissent(db: &dyn Db, ticket: &Ticket) -> Result<()> {
    ticket.fork.iter().try_for_each(|fork| snooze::wake_for_all(db, fork))
}

fn decide(write: &mut Write, who: &Identity, decide: Decide) -> Result<OneTicket> {
    let before = named(write.db, &decide.id)?;
    let closes_it = decide.status.is_closed();
    if let Some(decision) = rules::decide(&before, decide, &who.actor(), write.now)? {
        write_once(write, who, decision, || Ok(()))?;
        if closes_it && let Some(open) = escalation::open_fork(write.db, &before)? {
            write.append(Actor::Desk, rules::end_its_fork(open, who)?)?;
        }
    }
    Ok(OneTicket { ticket: named(write.db, &before.id)? })
}

/// A ticket as text of about `chars` at most, with each author's words behind a margin. The last replies are kept.
pub fn in_full(ticket: &Ticket, chars: usize) -> String {
    let quoted = |said: &str, most: usize| text::behind_a_margin(&text::clip(said, most));
    let Ticket { id, by, outcome, .. } = ticket;
    let kind = digest::name(&ticket.kind);
    let title = text::one_line(&ticket.title, 200);
    let opening = format!("Ticket {id}, a {kind} by {by}, {outcome}: {title}\n\n{}", quoted(&ticket.body, chars / 3));
    let closing =
        ticket.closing().map(|turn| format!("\n\n{} closed it:\n\n{}", turn.by, quoted(&turn.text, chars / 12)));
    let ruling = ticket
        .rulings
        .last()
        .map(|ruling| format!("\n\n{} ruled:\n\n{}", ruling.by, quoted(&ruling.gist(), chars / 12)));
    let opening = opening + &closing.unwrap_or_default() + &ruling.unwrap_or_default();
    let mut room = chars.saturating_sub(opening.len());
    let mut replies = String::new();
    for (number, reply) in ticket.replies.iter().enumerate().rev() {
        let stance = reply.stance.map(|stance| format!(", in {}", digest::name(&stance))).unwrap_or_default();
        let said = format!("{} replied{stance}:\n\n{}", reply.by, quoted(&reply.text, chars / 6));
        if said.len() > room {
            return format!("{opening}\n\n({} earlier replies are left out.){replies}", number + 1);
        }
        room -= said.len();
        replies = format!("\n\n{said}{replies}");
    }
    opening + &replies
}

fn get(Read { db, .. }: Read, ByTicket { id }: ByTicket) -> Result<OneTicket> {
    Ok(OneTicket { ticket: named(db, &id)? })
}

fn list(Read { db, .. }: Read, ListTickets { status, kind, cursor, limit }: ListTickets) -> Result<Tickets> {
    let before = cursor_back(cursor)?;
    let limit = page_size(limit, 50, 100)?;
    let ids = ticket::list(db, status.as_ref().map(std::slice::from_ref), kind, before, limit + 1)?;
    let heading = |id: &TicketId| {
        let Ticket { id, kind, status, outcome, title, by, replies, .. } = ticket::known(db, id)?;
        Ok(Heading { id, kind, status, outcome, title, by, replies: replies.len() })
    };
    let following = ids.get(limit).map(|id| ticket::known(db, id)).transpose()?;
    let next = following.map(|ticket| (ticket.opened_seq + 1).to_string());
    Ok(Tickets { tickets: ids.iter().take(limit).map(heading).collect::<Result<_>>()?, next })
}
