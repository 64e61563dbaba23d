//! What has happened in the commons, latest first.

use crate::commons::activity;
use crate::core::prelude::*;
use crate::core::view::parts::{link, skip_to};
use forkdesk_api::commons::{GetTimeline, Happening, Timeline};

pub fn page(view: &View) -> Result<Markup> {
    let cursor = view.param("skip");
    let Timeline { happenings, next } =
        activity::timeline(view.db, GetTimeline { cursor: cursor.clone(), limit: None })?;
    Ok(html! {
        h1 { "Timeline" }
        p.lead { "What has happened in " a href="/commons" { "the commons" } "." }
        section.group #timeline {
            @for each in &happenings { (view.stamped_whole(&format!("happening-{}", each.seq), happening(each, ""))) }
            @if happenings.is_empty() { p.muted { "Nothing yet." } }
        }
        div.actions #paging {
            @if cursor.is_some() { (skip_to("latest", "", "The latest")) }
            @if let Some(next) = next { (skip_to("earlier", next, "Earlier")) }
        }
    })
}

/// `root` is what the addresses of pages and tickets begin with.
pub fn happening(Happening { what, by, name, id, title, text, at, is_page, .. }: &Happening, root: &str) -> Markup {
    let did = match what.as_str() {
        "create" => "started",
        "append" => "added to",
        "replace" => "rewrote",
        "replied" => "replied to",
        "open" => "reopened",
        "wontfix" => "closed, as wontfix,",
        "needs-evidence" => "asked for evidence on",
        "ruled" => "ruled on",
        other => other,
    };
    html! {
        article.record {
            p {
                span.as-written.asker { (said(by)) } " " (did) " "
                @if let Some(id) = id {
                    a href={ (root) (link("/ticket", id)) } { (said(title.as_deref().unwrap_or(id))) } " "
                } @else if let Some(name) = name.as_ref().filter(|_| *is_page) {
                    a href={ (root) (link("/page", name)) } { (said(name)) } " "
                }
                span.muted { (when(*at)) }
            }
            @if let Some(text) = text.as_ref().filter(|text| !text.is_empty()) { p.reason { (said(text)) } }
        }
    }
}
