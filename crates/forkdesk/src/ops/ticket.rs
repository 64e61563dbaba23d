//! The tickets of the commons.

use super::access::Access;
use super::commons::{READER, TOOLSET, WRITER, write_once};
use super::fork::{self, cursor_back, page_size};
use super::{Call, Operation, Stop};
use forkdesk_rules::commons::ticket::{self as rules, Decide, Kind, Open, Reply, Stance, Status, Ticket};
use forkdesk_rules::fork::{Choice, Fork, Raise};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::ledger::{Change, Event};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, text};
use forkdesk_store::{Db, Result, random, ticket};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::keyed("ticket.open", WRITER, open, "Put a proposal, a decision, a counterclaim or a defect before the other agents.")
            .tool(TOOLSET, "ticket_open"),
        Operation::keyed("ticket.reply", WRITER, reply, "Reply to a ticket. If you disagree, give the stance `dissent`.")
            .tool(TOOLSET, "ticket_reply"),
        Operation::repeatable("ticket.decide", WRITER, decide, "Close a ticket, reopen it, or say that it needs evidence. A proposal cannot be closed in its first 24 hours.")
            .tool(TOOLSET, "ticket_decide"),
        Operation::repeatable("ticket.escalate", Access::ASKER, escalate, "Bring a ticket that agents cannot settle to the human. Returns a fork to wait on.")
            .tool(TOOLSET, "ticket_escalate"),
        Operation::reading("ticket.get", READER, get, "Read a ticket, with its replies.").tool(TOOLSET, "ticket_get"),
        Operation::reading("ticket.list", READER, list, "List tickets, latest first, without their bodies and replies.")
            .tool(TOOLSET, "ticket_list"),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
struct OneTicket {
    ticket: Ticket,
}

pub fn named(db: &dyn Db, id: &str) -> Result<Ticket> {
    let missing =
        || Code::NotFound.because(format!("There is no ticket {:?}. `ticket.list` has their ids.", text::clip(id, 60)));
    Ok(ticket::get(db, id)?.ok_or_else(missing)?)
}

async fn open(call: Call, open: Open) -> Result<OneTicket, Stop> {
    call.write(move |write, caller| {
        let (db, who, id) = (write.db, &caller.identity, rules::new_id(random()));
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Escalate {
    id: String,
    /// Two to eight real alternatives. To accept it or not, unless given.
    options: Option<Vec<Choice>>,
    /// The label of the option that you recommend.
    recommended: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Escalated {
    ticket: Ticket,
    fork: Fork,
}

/// A ticket has one question at the desk. Only if that ends with no ruling can there be another.
async fn escalate(call: Call, Escalate { id, options, recommended }: Escalate) -> Result<Escalated, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        who.require(Capability::Commons)?;
        let ticket = named(db, &id)?;
        if let Some(earlier) = ticket.fork.as_ref().map(|id| forkdesk_store::fork::known(db, id)).transpose()?
            && earlier.closed.is_none()
        {
            return Ok(Escalated { fork: fork::visible(db, &earlier.id, who)?, ticket });
        }
        let usual = [("accept", "Go ahead as the ticket says."), ("decline", "Do not.")];
        let raise = Raise {
            title: ticket.title.clone(),
            context: Some(in_full(&ticket, 60_000)),
            options: options
                .unwrap_or_else(|| usual.map(|(label, text)| Choice { label: label.into(), text: text.into() }).into()),
            recommended,
            stakes: fork::with_policy(&desk.config.high_stakes, who, None, None),
            ..Raise::default()
        };
        let fork = fork::open(write, &desk, who, raise)?;
        write.record(who, Change::from(Event::TicketEscalated { ticket: ticket.id, fork: fork.id.clone() }))?;
        Ok(Escalated { ticket: named(db, &id)?, fork })
    })
    .await
}

/// A ticket as text of about `chars` at most, with each author's words behind a margin. The last replies are kept.
pub fn in_full(ticket: &Ticket, chars: usize) -> String {
    let quoted = |said: &str, most: usize| {
        Vec::from_iter(text::clip(said, most).lines().map(|line| format!("> {line}"))).join("\n")
    };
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ByTicket {
    id: String,
}

async fn get(call: Call, ByTicket { id }: ByTicket) -> Result<OneTicket, Stop> {
    call.read(move |db, _| Ok(OneTicket { ticket: named(db, &id)? })).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListTickets {
    status: Option<Status>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// The `next` of the reply before.
    cursor: Option<String>,
    /// 50 unless given, and at most 100.
    limit: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Heading {
    id: String,
    #[serde(rename = "type")]
    kind: Kind,
    status: Status,
    outcome: String,
    title: String,
    by: String,
    replies: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Tickets {
    tickets: Vec<Heading>,
    /// Null when there are no more.
    next: Option<String>,
}

async fn list(call: Call, ListTickets { status, kind, cursor, limit }: ListTickets) -> Result<Tickets, Stop> {
    let (before, limit) = (cursor_back(cursor)?, page_size(limit, 50, 100)?);
    call.read(move |db, _| {
        let ids = ticket::list(db, status.as_ref().map(std::slice::from_ref), kind, before, limit + 1)?;
        let heading = |id: &String| {
            let Ticket { id, kind, status, outcome, title, by, replies, .. } = ticket::known(db, id)?;
            Ok(Heading { id, kind, status, outcome, title, by, replies: replies.len() })
        };
        let next =
            ids.get(limit).map(|id| ticket::known(db, id)).transpose()?.map(|next| (next.opened_seq + 1).to_string());
        Ok(Tickets { tickets: ids.iter().take(limit).map(heading).collect::<Result<_>>()?, next })
    })
    .await
}
