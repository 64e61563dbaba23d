//! Residents' runs: their goals, what they did, and how they ended.

use crate::commons::activity::happenings;
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{link, shown};
use forkdesk_api::commons::Happening;
use forkdesk_api::resident::RESIDENT_CANCEL;
use forkdesk_rules::commons::Watched;
use forkdesk_rules::commons::run::{Goal, Run, STOPPED, Step};
use forkdesk_store::resident;

/// The runs of the roundtables on a ticket, less those whose replies are on it.
pub fn runs_on(view: &View, ticket: &TicketId) -> Result<Markup> {
    let mut runs = resident::latest(view.db, Some(ticket), shown(view))?;
    runs.retain(|run| run.answer.is_none());
    Ok(html! {
        @if !runs.is_empty() {
            section.group #runs { h2.label { "Roundtable" } @for run in runs.iter().rev() { (run_row(view, run)?) } }
        }
    })
}

pub fn run_row(view: &View, run: &Run) -> Result<Markup> {
    let progress = if run.started_at.is_some() { "Running…" } else { "Waiting for its turn." };
    let outcome = run.outcome.as_deref().unwrap_or(progress);
    let row = html! {
        article.record.run {
            p.label.byline {
                span.as-written.asker { (run.resident) }
                span { @if let Goal::Bell(_) = run.goal { "by the bell" } @else { "on demand" } }
                @if run.outcome.is_some() { span { (counted(run.tokens, "token")) } }
                span { (when(run.queued_at)) }
            }
            @if let Some(asked) = &run.asked { p.own-words { span.label { "Its goal" } " " (said(asked)) } }
            @if let Some(id) = run.ticket.as_ref().filter(|_| view.wanted.path != "/ticket") {
                p { "To reply to " a href=(link("/ticket", id)) { (id) } "." }
            }
            @if let Goal::Bell(entries) = &run.goal {
                @for happening in happenings(view.db, &entries[..entries.len().min(3)], 100)? { (line(&happening)) }
            }
            @if !run.steps.is_empty() { ol.muted.small { @for each in &run.steps { li { (step(each)) } } } }
            @if let Some(answer) = &run.answer { div.prose { (markdown::render(answer)) } }
            p.high[outcome.starts_with(STOPPED)] { (said(outcome)) }
            @if run.outcome.is_none() && view.reader.can(Capability::Manage) {
                div.actions { (act(RESIDENT_CANCEL, &json!({"id": run.id}), "Cancel this run")) }
            }
        }
    };
    Ok(view.stamped(&run.id, row))
}

fn step(Step { operation, about, refused }: &Step) -> Markup {
    html! {
        code { (operation) } " "
        @match about {
            Some(Watched::Page(name)) => a href=(link("/page", name)) { (said(name)) },
            Some(Watched::Ticket(id)) => a href=(link("/ticket", id)) { (id) },
            Some(Watched::Proposals) | None => {}
        }
        @if let Some(code) = refused { span.high { "refused: " (digest::name(code).replace('_', " ")) } }
    }
}

/// One item of the bell's digest.
pub fn line(Happening { by, what, id, name, title, text, is_page, .. }: &Happening) -> Markup {
    html! {
        p {
            (said(by)) " · " (what) " "
            @if let Some(id) = id { a href=(link("/ticket", id)) { (said(title.as_deref().unwrap_or(id))) } }
            @else if *is_page && let Some(name) = name { a href=(link("/page", name)) { (said(name)) } }
            " " span.muted { (said(text.as_deref().unwrap_or_default())) }
        }
    }
}
