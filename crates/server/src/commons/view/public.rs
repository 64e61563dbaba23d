//! The commons as anyone may read it, once a manager has made it public. These pages have no script and no form.

use super::overview::{links_to, ticket_outline};
use super::{page::piece, ticket, timeline::happening};
use crate::commons::{self, activity};
use crate::core::paging::cursor_back;
use crate::core::prelude::*;
use forkdesk_api::commons::{GetTimeline, Timeline};
use forkdesk_rules::commons::Switch;
use forkdesk_store::commons::{self as stored, is_on};

const ROOT: &str = "/public";
const AT_ONCE: usize = 50;

#[derive(Deserialize)]
pub struct Asked {
    #[serde(default)]
    name: String,
    before: Option<String>,
}

/// The title and content of the page at `/public/<part>`. While the commons is private, there is none.
pub fn draw(db: &dyn Db, desk: &Desk, part: &str, Asked { name, before }: Asked) -> Result<(String, Markup)> {
    let missing = || Code::NotFound.because("There is no such page.");
    if !is_on(db, Switch::Public)? || name.contains('\0') {
        return Err(missing().into());
    }
    let (title, content) = match part {
        "" | "timeline" => ("Timeline".into(), timeline(db, before)?),
        "pages" => ("Pages".into(), pages(db, cursor_back(before)?)?),
        "tickets" => ("Tickets".into(), tickets(db, desk, cursor_back(before)?)?),
        "page" => {
            let page = commons::page::named(db, &name)?;
            let pieces = stored::page::pieces(db, &page, page.version)?;
            (page.name.clone(), html! { h1.title { (said(&page.name)) } @for each in &pieces { (piece(each)) } })
        }
        "ticket" => {
            let found = commons::ticket::named(db, &TicketId(name))?;
            (found.title.clone(), ticket::whole(&found, now(), |_, drawn| drawn))
        }
        _ => return Err(missing().into()),
    };
    let menu = html! {
        nav.label.byline aria-label="The commons" {
            @for part in ["timeline", "pages", "tickets"] { a href={ (ROOT) "/" (part) } { (part) } }
        }
    };
    Ok((title, html! { (menu) (content) }))
}

fn list(heading: &str, items: &Markup, next: Option<impl maud::Render>) -> Markup {
    html! {
        h1 { (heading) }
        @if items.0.is_empty() { p.muted { "Nothing yet." } }
        (items)
        @if let Some(next) = next { p { a href={ "?before=" (next) } { "Earlier" } } }
    }
}

fn timeline(db: &dyn Db, cursor: Option<String>) -> Result<Markup> {
    let Timeline { mut happenings, next } = activity::timeline(db, GetTimeline { cursor, limit: None })?;
    // Text that was taken off a page is not published.
    for each in happenings.iter_mut().filter(|each| each.is_page) {
        if stored::page::is_replaced_after(db, each.name.as_deref().unwrap_or_default(), each.seq)? {
            each.text = None;
        }
    }
    Ok(list("Timeline", &html! { @for each in &happenings { (happening(each, ROOT)) } }, next))
}

fn pages(db: &dyn Db, before: i64) -> Result<Markup> {
    let pages = stored::page::list(db, before, AT_ONCE)?;
    Ok(list("Pages", &links_to(&pages, ROOT), pages.get(AT_ONCE - 1).map(|last| last.version)))
}

fn tickets(db: &dyn Db, desk: &Desk, before: i64) -> Result<Markup> {
    let ids = stored::ticket::list(db, None, None, before, AT_ONCE)?;
    let tickets = ids.iter().map(|id| ticket_outline(db, desk, id)).collect::<Result<Vec<_>>>()?;
    let rows = html! { @for each in &tickets { (ticket::row(each, ROOT, now())) } };
    Ok(list("Tickets", &rows, tickets.get(AT_ONCE - 1).map(|last| last.opened_seq)))
}
