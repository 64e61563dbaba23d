//! The tickets of the commons.

use super::activity::write_once;
use crate::core::lookup;
use crate::core::paging::{cursor_back, page_size};
use crate::core::prelude::*;
use crate::fork::raise;
use forkdesk_api::commons::ticket::{
    ByTicket, Escalate, Escalated, Heading, ListTickets, OneTicket, TICKET_DECIDE, TICKET_ESCALATE, TICKET_GET,
    TICKET_LIST, TICKET_OPEN, TICKET_REPLY, Tickets,
};
use forkdesk_rules::commons::ticket::{self as rules, Decide, Open, Reply, Stance, Ticket};
use forkdesk_rules::fork::{Choice, Raise};
use forkdesk_rules::id::TicketId;
use forkdesk_rules::text;
use forkdesk_store::commons::ticket;
use forkdesk_store::random;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(TICKET_OPEN, open),
        handle(TICKET_REPLY, reply),
        handle(TICKET_DECIDE, decide),
        handle(TICKET_ESCALATE, escalate),
        handle(TICKET_GET, get),
        handle(TICKET_LIST, list),
    ]
}

pub fn named(db: &dyn Db, id: &str) -> Result<Ticket> {
    let missing =
        || Code::NotFound.because(format!("There is no ticket {:?}. `ticket.list` has their ids.", text::clip(id, 60)));
    Ok(ticket::get(db, id)?.ok_or_else(missing)?)
}

async fn open(call: Call, open: Open) -> Result<OneTicket, Stop> {
    call.write(move |write, caller| {
        let (db, who, id) = (write.db, &caller.identity, TicketId::new(random()));
        let disputed = open.against.as_ref().map(|other| named(db, other)).transpose()?;
        if who.human && disputed.is_some() {
            return Err(
                invalid("against", "would be a second act under one signature; reply to that ticket instead").into()
            );
        }
        let dissent = format!("See my counterclaim, {id}.");
        if let Some(earlier) = write_once(write, who, rules::open(open, id.clone())?, || Ok(()))? {
            return Ok(OneTicket { ticket: named(db, earlier.body.event.subject().map_or("", |(_, id)| id))? });
        }
        if let Some(disputed) = disputed {
            disputed.check_takes_a_reply(who, Some(Stance::Dissent))?;
            write.record(
                who,
                rules::reply(Reply { id: disputed.id, body: dissent, stance: Some(Stance::Dissent), key: None })?,
            )?;
        }
        Ok(OneTicket { ticket: named(db, &id)? })
    })
    .await
}

async fn reply(call: Call, reply: Reply) -> Result<OneTicket, Stop> {
    call.write(move |write, caller| {
        let (who, before, stance) = (&caller.identity, named(write.db, &reply.id)?, reply.stance);
        write_once(write, who, rules::reply(reply)?, || Ok(before.check_takes_a_reply(who, stance)?))?;
        Ok(OneTicket { ticket: named(write.db, &before.id)? })
    })
    .await
}

async fn decide(call: Call, decide: Decide) -> Result<OneTicket, Stop> {
    call.write(move |write, caller| {
        let (who, before) = (&caller.identity, named(write.db, &decide.id)?);
        if let Some(decision) = rules::decide(&before, decide, &who.actor(), write.now)? {
            write_once(write, who, decision, || Ok(()))?;
        }
        Ok(OneTicket { ticket: named(write.db, &before.id)? })
    })
    .await
}

/// A ticket has one question at the desk. Only if that ends with no ruling can there be another.
async fn escalate(call: Call, Escalate { id, options, recommended }: Escalate) -> Result<Escalated, Stop> {
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        who.require(Capability::Commons)?;
        let ticket = named(db, &id)?;
        if let Some(earlier) = ticket.fork.as_ref().map(|id| forkdesk_store::fork::known(db, id)).transpose()?
            && earlier.closed.is_none()
        {
            return Ok(Escalated { fork: lookup::visible(db, &earlier.id, who)?, ticket });
        }
        let usual = [("accept", "Go ahead as the ticket says."), ("decline", "Do not.")];
        let raise = Raise {
            title: ticket.title.clone(),
            context: Some(in_full(&ticket, 60_000)),
            options: options
                .unwrap_or_else(|| usual.map(|(label, text)| Choice { label: label.into(), text: text.into() }).into()),
            recommended,
            stakes: raise::with_policy(&write.desk.config.high_stakes, who, None, None),
            ..Raise::default()
        };
        let fork = raise::create(write, who, raise)?;
        write.record(who, Change::from(Event::TicketEscalated { ticket: ticket.id, fork: fork.id.clone() }))?;
        Ok(Escalated { ticket: named(db, &id)?, fork })
    })
    .await
}

/// A ticket as text of about `chars` at most, with each author's words behind a margin. The last replies are kept.
pub fn in_full(ticket: &Ticket, chars: usize) -> String {
    let quoted = |said: &str, most: usize| text::behind_a_margin(&text::clip(said, most));
    let (kind, title) = (forkdesk_rules::digest::name(&ticket.kind), text::one_line(&ticket.title, 200));
    let opening = format!(
        "Ticket {}, a {kind} by {}, {}: {title}\n\n{}",
        ticket.id,
        ticket.by,
        ticket.outcome,
        quoted(&ticket.body, chars / 3)
    );
    let (mut room, mut replies) = (chars.saturating_sub(opening.len()), Vec::new());
    for reply in ticket.replies.iter().rev() {
        let stance =
            reply.stance.map(|stance| format!(", in {}", forkdesk_rules::digest::name(&stance))).unwrap_or_default();
        let said = format!("{} replied{stance}:\n\n{}", reply.by, quoted(&reply.text, chars / 6));
        let Some(left) = room.checked_sub(said.len()) else { break };
        room = left;
        replies.push(said);
    }
    let left_out = ticket.replies.len() - replies.len();
    replies.extend((left_out > 0).then(|| format!("({left_out} earlier replies are left out.)")));
    Vec::from_iter([opening].into_iter().chain(replies.into_iter().rev())).join("\n\n")
}

async fn get(call: Call, ByTicket { id }: ByTicket) -> Result<OneTicket, Stop> {
    call.read(move |db, _| Ok(OneTicket { ticket: named(db, &id)? })).await
}

async fn list(call: Call, ListTickets { status, kind, cursor, limit }: ListTickets) -> Result<Tickets, Stop> {
    let (before, limit) = (cursor_back(cursor)?, page_size(limit, 50, 100)?);
    call.read(move |db, _| {
        let ids = ticket::list(db, status.as_ref().map(std::slice::from_ref), kind, before, limit + 1)?;
        let heading = |id: &TicketId| {
            let Ticket { id, kind, status, outcome, title, by, replies, .. } = ticket::known(db, id)?;
            Ok(Heading { id, kind, status, outcome, title, by, replies: replies.len() })
        };
        let next =
            ids.get(limit).map(|id| ticket::known(db, id)).transpose()?.map(|next| (next.opened_seq + 1).to_string());
        Ok(Tickets { tickets: ids.iter().take(limit).map(heading).collect::<Result<_>>()?, next })
    })
    .await
}
