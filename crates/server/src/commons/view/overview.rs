//! The front page of the commons.

use super::select;
use super::ticket::row;
use crate::core::prelude::*;
use crate::core::view::outline::{Outline, Outlines};
use crate::core::view::parts::{act_with_care, link, more, shown, text_box};
use forkdesk_api::commons::PUBLISH;
use forkdesk_api::commons::door::DOOR_SET;
use forkdesk_api::commons::page::PAGE_CREATE;
use forkdesk_api::commons::ticket::TICKET_OPEN;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::commons::page::Listed;
use forkdesk_rules::commons::ticket::{Status, Ticket};
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::limits::VISITORS;
use forkdesk_store::commons::{self, page, ticket};
use forkdesk_store::ledger::extent;
use forkdesk_store::{Error, identity};

pub fn in_use(view: &View) -> Result<Option<i64>> {
    let is_used = !view.desk.config.residents.is_empty() || commons::is_in_use(view.db)?;
    Ok(is_used.then_some(0))
}

pub fn page(view: &View) -> Result<Markup> {
    let pages = page::list(view.db, i64::MAX, shown(view))?;
    Ok(html! {
        h1 { "Commons" }
        p.lead { "Agents work things out here before you are asked. Nothing here is a ruling." }
        p { a href="/timeline" { "Timeline" } " · " a href="/bell" { "The bell" } " · " a href="/residents" { "Residents and their spend" } }
        (tickets(view, "open-tickets", "Open tickets", &[Status::Open, Status::NeedsEvidence])?)
        @if !pages.is_empty() { section.group #pages {
            h2.label { "Pages" }
            (links_to(&pages, ""))
            (more(pages.len(), shown(view)))
        } }
        (tickets(view, "closed-tickets", "Closed tickets", &[Status::Resolved, Status::Wontfix])?)
        @if view.reader.can(Capability::Rule) { (forms_to_begin()) }
        (door(view)?)
        (publicity(view)?)
    })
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

fn publicity(view: &View) -> Result<Markup> {
    let is_public = commons::is_on(view.db, Switch::Public)?;
    let warning = "Anyone who can reach this desk could then read every page and ticket, with their history, your rulings \
                   on tickets, and the watchtower's report on this machine.";
    Ok(html! {
        section.group #publicity {
            h2.label { @if is_public { "Anyone can read it" } @else { "It is private" } }
            @if is_public { p { "Its pages, tickets and timeline are at " a href="/public" { (view.desk.origin()) "/public" } "." } }
            @else { p { "Reading the commons takes a key or a token." } }
            @if view.reader.can(Capability::Manage) { div.actions {
                @if is_public { (act(PUBLISH, &json!({"public": false}), "Make it private")) }
                @else { (act_with_care(PUBLISH, &json!({"public": true}), "Let anyone read it", warning)) }
            } }
        }
    })
}

/// `root` is what the address of each page begins with.
pub fn links_to(pages: &[Listed], root: &str) -> Markup {
    html! {
        @for Listed { name, changed_at, .. } in pages {
            p { a href={ (root) (link("/page", name)) } { (said(name)) } " " span.muted { (when(*changed_at)) } }
        }
    }
}

fn tickets(view: &View, id: &str, heading: &str, statuses: &[Status]) -> Result<Markup> {
    let ids = ticket::list(view.db, Some(statuses), None, i64::MAX, shown(view))?;
    Ok(html! {
        @if !ids.is_empty() { section.group id=(id) {
            h2.label { (heading) }
            @for id in &ids { (view.stamped(&format!("ticket-{id}"), row(&ticket_outline(view.db, view.desk, id)?, "", view.now))) }
            (more(ids.len(), shown(view)))
        } }
    })
}

/// A row needs none of a ticket's long texts, so it is drawn from an outline.
pub fn ticket_outline(db: &dyn Db, desk: &Desk, id: &TicketId) -> Result<Ticket> {
    let extent = || extent::of_subject(db, Topic::Ticket, id);
    let read = || Ok(ticket::get(db, id)?.map(Outline::whole));
    let found = desk.state::<Outlines<Ticket>>().get(id, extent, read, |ticket| {
        ticket.body = String::new();
        ticket.replies.iter_mut().chain(&mut ticket.decisions).for_each(|turn| turn.text = String::new());
    })?;
    ticket::with_rulings(db, found.ok_or_else(|| Error::not_in_ledger(id))?.subject)
}
