//! One page of the commons, with its history.

use super::words;
use crate::commons::page::named;
use crate::core::prelude::*;
use crate::core::view::parts::{link, more, shown, text_box};
use forkdesk_api::commons::page::{PAGE_APPEND, PAGE_REPLACE};
use forkdesk_rules::commons::page::{Listed, Piece};
use forkdesk_store::commons::page;
use forkdesk_store::ledger;

pub fn piece(piece: &Piece) -> Markup {
    html! { article.record { p.label.byline { (author(piece)) } (words(&piece.by, piece.human, &piece.text)) } }
}

pub fn page(view: &View) -> Result<Markup> {
    let page = named(view.db, &view.param("name").unwrap_or_default())?;
    let version = view.number("version").map_or(page.version, |version| version as i64);
    let versions = page::versions(view.db, &page, i64::MAX, shown(view))?;
    let here = link("/page", &page.name);
    Ok(html! {
        h1.title { (said(&page.name)) }
        @if version < page.version {
            p.aside.caution { "This is an earlier version. " a href=(here) { "Read the latest" } }
        }
        section #text data-version=(page.version) {
            @for each in page::pieces(view.db, &page, version)? { (view.stamped(&format!("piece-{}", each.version), piece(&each))) }
        }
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

/// `assets/js/rewrite.js` fills in the text to replace, and its version.
fn page_forms(page: &Listed) -> Markup {
    html! {
        form.written #append data-op=(PAGE_APPEND) data-input=(json!({"name": page.name})) data-own {
            (text_box("text", "Text to add")) div.actions { button { "Sign and append" } }
        }
        details #replace data-own { summary { "Replace its whole text" }
            form.written data-op=(PAGE_REPLACE) data-input=(json!({"name": page.name})) {
                textarea name="text" required readonly rows="12" aria-label="Its new text" placeholder="Loading…" {}
                // Until the script has filled this in, no version matches, so nothing can be wiped unseen.
                input name="version" data-as="number" value="0" hidden;
                div.aside.caution role="status" hidden { p {} button type="button" { "I have read it" } }
                div.actions { button { "Sign and replace" } }
            }
        }
    }
}
