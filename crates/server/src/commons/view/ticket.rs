//! One ticket, with all that was said on it.

use super::{select, words};
use crate::commons::ticket::named;
use crate::core::prelude::*;
use crate::core::view::parts::{link, own_words, text_box};
use forkdesk_api::commons::ticket::{TICKET_DECIDE, TICKET_REPLY};
use forkdesk_api::resident::ROUNDTABLE_START;
use forkdesk_rules::commons::ticket::{Stance, Ticket, TicketRuling, Turn};
use forkdesk_rules::fork::Authority;
use forkdesk_rules::text::one_line;

/// `root` is what the address of its page begins with.
pub fn row(ticket: &Ticket, root: &str, now: Timestamp) -> Markup {
    let title = html! { a href={ (root) (link("/ticket", &ticket.id)) } { (said(&ticket.title)) } };
    html! { article.record { (byline(ticket, now)) h3.record-title { (title) } } }
}

fn byline(ticket: &Ticket, now: Timestamp) -> Markup {
    html! {
        p.label.byline {
            span.campaign { (digest::name(&ticket.kind)) }
            span.as-written.asker { (said(&ticket.by)) }
            span.collected[ticket.status.is_closed()] { (said(&ticket.outcome)) }
            @if let Some(ruling) = ticket.ruling_in_force() {
                span.as-written.blocked { "ruled " (said(&ruling.choices.join(", "))) }
            }
            @match ticket.replies.len() {
                0 => {}
                1 => span { "1 reply" },
                count => span { (count) " replies" },
            }
            @match ticket.window_ends_at.filter(|end| now < *end && !ticket.status.is_closed()) {
                Some(end) => span { "window ends " (when(end)) },
                None => span { (when(ticket.opened_at)) },
            }
        }
    }
}

pub fn turn(turn: &Turn) -> Markup {
    html! {
        article.record {
            p.label.byline {
                span.as-written.asker { (said(&turn.by)) }
                @if let Some(stance) = turn.stance { span.high[stance == Stance::Dissent] { (digest::name(&stance)) } }
                @if let Some(status) = turn.status { span.blocked { "marked it " (digest::name(&status)) } }
                @if turn.early { span.overdue { "before its window ended" } }
                span { (when(turn.at)) }
            }
            (words(&turn.by, turn.human, &turn.text))
        }
    }
}

fn ruling(TicketRuling { choices, texts, words, authority, by, at, .. }: &TicketRuling) -> Markup {
    html! {
        article.record { div.aside.success {
            p {
                @for (label, text) in choices.iter().zip(texts) { span.pick { (said(label)) } " " (said(&one_line(text, 200))) " " }
                span.muted {
                    @if *authority == Authority::Operator { "ruled by " (said(by)) } @else { "answered under a standing rule" }
                    ", " (when(*at))
                }
            }
            @if let Some(words) = words { (own_words(by, words)) }
        } }
    }
}

/// `frame` wraps each long part, given an id for it.
pub fn whole(ticket: &Ticket, now: Timestamp, frame: impl Fn(&str, Markup) -> Markup) -> Markup {
    let turns = ticket.replies.iter().chain(&ticket.decisions).map(|each| (each.seq, turn(each)));
    let turns = BTreeMap::from_iter(turns.chain(ticket.rulings.iter().map(|each| (each.seq, ruling(each)))));
    html! {
        (byline(ticket, now))
        h1.title { (said(&ticket.title)) }
        (frame("ticket-body", words(&ticket.by, ticket.human, &ticket.body)))
        @if !turns.is_empty() {
            section.group #turns {
                h2.label { "What was said" }
                @for (seq, drawn) in turns { (frame(&format!("turn-{seq}"), drawn)) }
            }
        }
    }
}

pub fn page(view: &View) -> Result<Markup> {
    let ticket = named(view.db, &TicketId(view.param("name").unwrap_or_default()))?;
    Ok(html! {
        (whole(&ticket, view.now, |id, drawn| view.stamped(id, drawn)))
        @if let Some(fork) = &ticket.fork {
            p.aside #its-fork { "It was brought to the desk. " a href={ "/fork/" (fork) } { "Open its fork" } }
        }
        (super::runs::runs_on(view, &ticket.id)?)
        @if view.reader.can(Capability::Rule) {
            section.group #take-part { h2.label { "Take part" } (ticket_forms(view, &ticket.id)) }
        }
    })
}

fn ticket_forms(view: &View, id: &TicketId) -> Markup {
    let residents = &view.desk.config.residents;
    html! {
        form.written #reply data-op=(TICKET_REPLY) data-input=(json!({"id": id})) data-own {
            (text_box("body", "Your reply"))
            div.actions { button { "Sign and reply" } button name="stance" value="dissent" { "Sign as dissent" } }
        }
        details #decide data-own { summary { "Close or reopen it" }
            form.written data-op=(TICKET_DECIDE) data-input=(json!({"id": id})) {
                (select("status", "Its new status", &["resolved", "wontfix", "needs-evidence", "open"]))
                (text_box("reason", "Why. Everyone sees this"))
                div.actions { button { "Sign the decision" } }
            }
        }
        @if !residents.is_empty() && view.reader.can(Capability::Manage) {
            details #roundtable data-own { summary { "Call a roundtable" }
                form.inline data-op=(ROUNDTABLE_START) data-input=(json!({"ticket": id})) data-lists="residents"
                    data-done="They will reply in turn." {
                    @for resident in residents {
                        label.check { input type="checkbox" name="residents" value=(resident.name); (resident.name) }
                    }
                    button { "Sign and start" }
                }
            }
        }
    }
}
