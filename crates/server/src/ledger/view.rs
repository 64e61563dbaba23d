//! The ledger, entry by entry, and the way to erase a secret from it. `assets/js/redact.js` does the erasing.

use crate::core::prelude::*;
use crate::core::view::parts::{exact, skip_to};
use forkdesk_rules::ledger::Entry;
use forkdesk_rules::text::clip;
use forkdesk_store::ledger;

const PAGE: i64 = 40;
const PART_CHARS: usize = 4000;
/// The fields that can say what an entry is about.
const SUBJECTS: [&str; 8] = ["fork", "name", "record", "rule", "mission", "block", "persona", "proposal"];

pub fn page(view: &View) -> Result<Markup> {
    let head = ledger::head(view.db)?;
    let last = view.number("skip").map_or(head.seq, |skip| head.seq - skip as i64);
    let entries = ledger::range(view.db, last - PAGE + 1, last)?;
    let skipped = head.seq - last;
    Ok(html! {
        h1 { "Audit" }
        p.lead { "The ledger's head is " code { (head.seq) ":" (head.hash) } ". This page comes from the desk, "
            "so for proof run " code { "forkdesk export" } " and " code { "forkdesk verify" } "." }
        section.group #erase {
            h2.label { "Erase a leaked secret" }
            form.inline #find-secret data-own autocomplete="off" {
                input.wide name="text" required minlength="4" aria-label="The secret" spellcheck="false"
                    autocapitalize="off" placeholder="The secret, or a part of it"
                    data-if-invalid="Give 4 characters or more of the secret, not counting spaces around it.";
                button { "Find it" }
            }
            p.muted.small { "Each text that holds it is erased whole. "
                "Change the secret too: agents, backups and exports have seen it." }
        }
        section.group #entries {
            h2.label { "Entries, latest first" }
            @for entry in entries.iter().rev() { (view.stamped(&format!("entry-{}", entry.body.seq), row(entry))) }
        }
        div.actions {
            @if skipped > 0 { (skip_to("earlier-page", (skipped - PAGE).max(0), "Later entries")) }
            @if last > PAGE { (skip_to("later-page", skipped + PAGE, "Earlier entries")) }
        }
    })
}

fn row(entry: &Entry) -> Markup {
    let body = &entry.body;
    let event = digest::to_json(&body.event);
    let kind = event["type"].as_str().unwrap_or_default().replace('_', " ");
    let part = |name: &str, text: &str| html! { dt { (name) } dd { pre.exact { (exact(&clip(text, PART_CHARS))) } } };
    html! {
        details.entry {
            summary {
                code { (body.seq) } " " span.campaign { (kind) }
                " by " (said(body.actor.name())) ", " (when(entry.at()))
                @if let Some(name) = SUBJECTS.iter().find_map(|field| event[field].as_str()) { " " code { (name) } }
                @if body.signer.is_some() { " " span.tag.in-force { "signed" } }
                @if entry.parts.len() < body.parts.len() { " " span.tag.high { "redacted" } }
            }
            @if let Some(fork) = body.event.fork() { p { a href={ "/fork/" (fork) } { "Open " (fork) } } }
            dl.fields {
                dt { "hash" } dd { (entry.hash) }
                (part("body", &entry.text))
                @for name in body.parts.keys() { (part(name, &entry.text_of(name).unwrap_or_default())) }
            }
        }
    }
}
