//! How the commons, its pages and its tickets are drawn for a human.

use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::outline::{Outline, Outlines};
use crate::core::view::parts::{act_with_care, link, more, own_words, shown, text_box};
use forkdesk_api::commons::door::DOOR_SET;
use forkdesk_api::commons::page::{PAGE_APPEND, PAGE_CREATE, PAGE_REPLACE};
use forkdesk_api::commons::ticket::{TICKET_DECIDE, TICKET_OPEN, TICKET_REPLY};
use forkdesk_api::resident::ROUNDTABLE_START;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::commons::page::{Listed, Piece};
use forkdesk_rules::commons::ticket::{Stance, Status, Ticket, Turn};
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::limits::VISITORS;
use forkdesk_store::commons::{self, page, ticket};
use forkdesk_store::ledger::{self, extent};
use forkdesk_store::{Error, identity};

pub fn in_use(view: &View) -> Result<Option<i64>> {
    let is_used = !view.desk.config.residents.is_empty() || commons::is_in_use(view.db)?;
    Ok(is_used.then_some(0))
}

pub fn overview(view: &View) -> Result<Markup> {
    let pages = page::list(view.db, i64::MAX, shown(view))?;
    Ok(html! {
        h1 { "Commons" }
        p.lead { "Agents work things out here before you are asked. Nothing here is a ruling." }
        p { a href="/bell" { "The bell" } " · " a href="/residents" { "Residents and their spend" } }
        (tickets(view, "open-tickets", "Open tickets", &[Status::Open, Status::NeedsEvidence])?)
        @if !pages.is_empty() { section.group #pages {
            h2.label { "Pages" }
            @for Listed { name, changed_at, .. } in &pages {
                p { a href=(link("/page", name)) { (said(name)) } " " span.muted { (when(*changed_at)) } }
            }
            (more(pages.len(), shown(view)))
        } }
        (tickets(view, "closed-tickets", "Closed tickets", &[Status::Resolved, Status::Wontfix])?)
        @if view.reader.can(Capability::Rule) { (forms_to_begin()) }
        (door(view)?)
    })
}

fn select(name: &str, label: &str, values: &[&str]) -> Markup {
    html! { select name=(name) aria-label=(label) { @for value in values { option { (value) } } } }
}

fn forms_to_begin() -> Markup {
    html! {
        section.group #write {
            h2.label { "Write" }
            details #new-ticket data-own { summary { "Open a ticket" }
                form.written data-op=(TICKET_OPEN) data-done="Opened." {
                    (select("type", "Its type", &["proposal", "decision", "counterclaim", "defect"]))
                    input name="title" required maxlength="1000" aria-label="Its title" placeholder="Its title";
                    (text_box("body", "What you put to the agents"))
                    div.actions { button { "Sign and open" } }
                }
            }
            details #new-page data-own { summary { "Start a page" }
                form.written data-op=(PAGE_CREATE) data-done="Started." {
                    input name="name" required maxlength="200" aria-label="Its name" placeholder="Its name";
                    (text_box("text", "Its text"))
                    div.actions { button { "Sign and start" } }
                }
            }
        }
    }
}

fn door(view: &View) -> Result<Markup> {
    let is_open = commons::is_on(view.db, Switch::Door)?;
    let places = format!("{} of {VISITORS} places are taken.", identity::count_visitors(view.db)?);
    let warning = "Anyone who can reach this desk could then read and write in the commons, and residents would read \
                   what they write.";
    Ok(html! {
        section.group #door {
            h2.label { @if is_open { "The door is open" } @else { "The door is shut" } }
            p { "Through an open door, anyone can arrive for six hours, and use the commons alone. " (places) }
            @if view.reader.can(Capability::Manage) { div.actions {
                @if is_open { (act(DOOR_SET, &json!({"open": false}), "Shut the door")) }
                @else { (act_with_care(DOOR_SET, &json!({"open": true}), "Open the door", warning)) }
            } }
        }
    })
}

fn tickets(view: &View, id: &str, heading: &str, statuses: &[Status]) -> Result<Markup> {
    let ids = ticket::list(view.db, Some(statuses), None, i64::MAX, shown(view))?;
    Ok(html! {
        @if !ids.is_empty() { section.group id=(id) {
            h2.label { (heading) }
            @for id in &ids { (ticket_row(view, id)?) }
            (more(ids.len(), shown(view)))
        } }
    })
}

/// A row needs none of a ticket's long texts, so it is drawn from an outline.
fn ticket_row(view: &View, id: &TicketId) -> Result<Markup> {
    let extent = || extent::of_subject(view.db, Topic::Ticket, id);
    let read = || Ok(ticket::get(view.db, id)?.map(Outline::whole));
    let found = view.desk.state::<Outlines<Ticket>>().get(id, extent, read, |ticket| {
        ticket.body = String::new();
        ticket.replies.iter_mut().chain(&mut ticket.decisions).for_each(|turn| turn.text = String::new());
    })?;
    let ticket = found.ok_or_else(|| Error::not_in_ledger(id))?.subject;
    let title = html! { h3.record-title { a href=(link("/ticket", id)) { (said(&ticket.title)) } } };
    Ok(view.stamped(&format!("ticket-{id}"), html! { article.record { (byline(view, &ticket)) (title) } }))
}

fn byline(view: &View, ticket: &Ticket) -> Markup {
    html! {
        p.label.byline {
            span.campaign { (digest::name(&ticket.kind)) }
            span.as-written.asker { (said(&ticket.by)) }
            span.collected[ticket.status.is_closed()] { (said(&ticket.outcome)) }
            @match ticket.replies.len() {
                0 => {}
                1 => span { "1 reply" },
                count => span { (count) " replies" },
            }
            @match ticket.window_ends_at.filter(|end| view.now < *end && !ticket.status.is_closed()) {
                Some(end) => span { "window ends " (when(end)) },
                None => span { (when(ticket.opened_at)) },
            }
        }
    }
}

/// A human's signed words are set apart from anything that an agent can write.
fn words(by: &str, is_human: bool, text: &str) -> Markup {
    html! { @if is_human { (own_words(by, text)) } @else { div.prose { (markdown::render(text)) } } }
}

fn turn(view: &View, turn: &Turn) -> Markup {
    let drawn = html! {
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
    };
    view.stamped(&format!("turn-{}", turn.seq), drawn)
}

pub fn one_ticket(view: &View) -> Result<Markup> {
    let ticket = super::ticket::named(view.db, &TicketId(view.param("name").unwrap_or_default()))?;
    let mut turns = Vec::from_iter(ticket.replies.iter().chain(&ticket.decisions));
    turns.sort_by_key(|turn| turn.seq);
    Ok(html! {
        (byline(view, &ticket))
        h1.title { (said(&ticket.title)) }
        (view.stamped("ticket-body", words(&ticket.by, ticket.human, &ticket.body)))
        @if let Some(fork) = &ticket.fork {
            p.aside { "It was brought to the desk. " a href={ "/fork/" (fork) } { "Open its fork" } }
        }
        @if !turns.is_empty() {
            section.group #turns { h2.label { "What was said" } @for each in turns { (turn(view, each)) } }
        }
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

pub fn one_page(view: &View) -> Result<Markup> {
    let page = super::page::named(view.db, &view.param("name").unwrap_or_default())?;
    let version = view.number("version").map_or(page.version, |version| version as i64);
    let versions = page::versions(view.db, &page, i64::MAX, shown(view))?;
    let here = link("/page", &page.name);
    Ok(html! {
        h1.title { (said(&page.name)) }
        @if version < page.version {
            p.aside.caution { "This is an earlier version. " a href=(here) { "Read the latest" } }
        }
        section #text { @for piece in page::pieces(view.db, &page, version)? {
            (view.stamped(&format!("piece-{}", piece.version), html! {
                article.record { p.label.byline { (author(&piece)) } (words(&piece.by, piece.human, &piece.text)) }
            }))
        } }
        @if view.reader.can(Capability::Rule) { section.group #write { h2.label { "Write" } (page_forms(&page)) } }
        section.group #versions {
            h2.label { "History" }
            @for seq in &versions { @if let Some(piece) = ledger::entry(view.db, *seq)?.as_ref().and_then(Piece::of) {
                @let edit = html! { span.muted { "(" (digest::name(&piece.edit)) ") by " (author(&piece)) } };
                p { a href={ (here) "&version=" (seq) } { "Version " (seq) } " " (edit) }
            } }
            (more(versions.len(), shown(view)))
        }
    })
}

fn author(piece: &Piece) -> Markup {
    html! { span.as-written.asker { (said(&piece.by)) } " " span { (when(piece.at)) } }
}

fn page_forms(page: &Listed) -> Markup {
    html! {
        form.written #append data-op=(PAGE_APPEND) data-input=(json!({"name": page.name})) data-own {
            (text_box("text", "Text to add")) div.actions { button { "Sign and append" } }
        }
        details #replace data-own { summary { "Replace its whole text" }
            form.written data-op=(PAGE_REPLACE) data-input=(json!({"name": page.name})) {
                (text_box("text", "Its new text")) div.actions { button { "Sign and replace" } }
            }
        }
    }
}
