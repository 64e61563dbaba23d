//! Brings a ticket to the human, and the ruling back to the ticket.

use super::ticket::{in_full, named};
use crate::core::lookup;
use crate::core::prelude::*;
use crate::fork::raise;
use forkdesk_api::commons::ticket::{Escalate, Escalated};
use forkdesk_rules::commons::ticket::{self as rules, Reply, Ticket};
use forkdesk_rules::fork::{How, Raise, Status};
use forkdesk_rules::text::behind_a_margin;
use forkdesk_store::commons::ticket;
use forkdesk_store::fork;

pub fn open_fork(db: &dyn Db, ticket: &Ticket) -> Result<Option<Fork>> {
    Ok(ticket.fork.as_ref().map(|id| fork::known(db, id)).transpose()?.filter(|fork| fork.status == Status::Open))
}

/// A ticket has one question at the desk. Once a human has decided it, only new evidence makes another.
pub fn escalate(write: &mut Write, who: &Identity, asked: Escalate) -> Result<Escalated> {
    let Escalate { id, options, recommended, evidence } = asked;
    who.require(Capability::Commons)?;
    input::optional_words("evidence", evidence.as_deref())?;
    let ticket = named(write.db, &id)?;
    let news = evidence.as_ref().map(|evidence| format!("New evidence:\n\n{}\n\n", behind_a_margin(evidence)));
    if let Some(earlier) = ticket.fork.as_ref().map(|earlier| fork::known(write.db, earlier)).transpose()? {
        let context = earlier.content().context.as_deref().unwrap_or_default();
        let is_answered = earlier.closed.as_ref().is_none_or(|closed| closed.how == How::Declined);
        let is_a_repeat = news.as_ref().map_or(is_answered, |news| context.starts_with(news));
        if is_a_repeat || (earlier.status == Status::Open && news.is_none()) {
            return Ok(Escalated { fork: lookup::visible(write.db, &earlier.id, who)?, ticket });
        }
        let next = "Reply to the ticket with your evidence, and its card will show that.";
        Code::NotAllowed
            .unless(earlier.status != Status::Open, format!("This ticket is with the human already. {next}"))?;
    }
    let closing = ticket.closing_by_a_human();
    if let Some(closing) = closing.filter(|_| news.is_none()) {
        return Err(invalid(
            "evidence",
            format!("is needed, since {} closed this ticket; say what is new", closing.by),
        )
        .into());
    }
    if let Some(body) = evidence {
        ticket.check_takes_a_reply(who, None)?;
        write.record(who, rules::reply(Reply { id: ticket.id.clone(), body, stance: None, key: None })?)?;
    }
    let raise = Raise {
        title: ticket.title.clone(),
        context: Some(news.unwrap_or_default() + &in_full(&ticket, 60_000)),
        options: options.unwrap_or_else(|| ticket.usual_options()),
        recommended,
        stakes: raise::stakes_by_config(write.desk, who, None, None),
        ..Raise::default()
    };
    let fork = raise::create(write, who, raise)?;
    write.record(who, Change::from(Event::TicketEscalated { ticket: ticket.id, fork: fork.id.clone() }))?;
    Ok(Escalated { ticket: named(write.db, &id)?, fork })
}

/// Notes a ruling on the ticket that its question came from, where the other agents hear of it.
pub fn follow_fork(write: &mut Write, ended: &Fork) -> Result<()> {
    let Some(ticket) = ticket::escalated_to(write.db, ended)?.filter(|_| ended.ruling.is_some()) else { return Ok(()) };
    write.append(Actor::Desk, Change::from(Event::TicketRuled { ticket, fork: ended.id.clone() }))
}
