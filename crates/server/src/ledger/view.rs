//! The ledger, entry by entry, and the way to erase a secret from it. `assets/js/redact.js` does the erasing.

use crate::core::prelude::*;
use crate::core::view::parts::exact;
use forkdesk_rules::ledger::Entry;
use forkdesk_rules::text::clip;
use forkdesk_store::ledger;

const PAGE: i64 = 40;
const PART_CHARS: usize = 4000;

pub fn page(view: &View<'_>) -> Result<Markup> {
    let head = ledger::head(view.db)?;
    let last = view.number("skip").map_or(head.seq, |skip| head.seq - skip as i64);
    let entries = ledger::range(view.db, last - PAGE + 1, last)?;
    let skipped = head.seq - last;
    Ok(html! {
        h1 { "Audit" }
        p.lead { "The ledger's head is " code { (head.seq) ":" (head.hash) } ". This page comes from the desk, so for proof run "
            code { "forkdesk export" } " and " code { "forkdesk verify" } "." }
        section.group #erase {
            h2.label { "Erase a leaked secret" }
            form.inline #find-secret data-own autocomplete="off" {
                input.wide name="text" required minlength="4" aria-label="The secret" placeholder="The secret, or a part of it" spellcheck="false" autocapitalize="off";
                button { "Find it" }
            }
            p.muted.small { "Each text that holds it is erased whole. Change the secret too: agents, backups and exports have seen it." }
        }
        section.group #entries {
            h2.label { "Entries, latest first" }
            @for entry in entries.iter().rev() { (view.stamped(&format!("entry-{}", entry.body.seq), row(entry))) }
        }
        div.actions {
            @if skipped > 0 { button #earlier-page type="button" data-param="skip" value=((skipped - PAGE).max(0)) { "Later entries" } }
            @if last > PAGE { button #later-page type="button" data-param="skip" value=(skipped + PAGE) { "Earlier entries" } }
        }
    })
}

fn row(entry: &Entry) -> Markup {
    let (body, event) = (&entry.body, digest::to_json(&entry.body.event));
    html! {
        details.entry {
            summary {
                code { (body.seq) } " " span.campaign { (event["type"].as_str().unwrap_or_default().replace('_', " ")) }
                " by " (said(body.actor.name())) ", " (when(entry.at()))
                @if let Some(subject) = ["fork", "name", "record", "rule", "mission", "block", "persona", "proposal"].iter().find_map(|field| event[field].as_str()) { " " code { (subject) } }
                @if body.signer.is_some() { " " span.tag.in-force { "signed" } }
                @if entry.parts.len() < body.parts.len() { " " span.tag.high { "redacted" } }
            }
            @if let Some(fork) = body.event.fork() { p { a href={ "/fork/" (fork) } { "Open " (fork) } } }
            dl.fields {
                dt { "hash" } dd { (entry.hash) }
                dt { "body" } dd { pre.exact { (exact(&clip(&entry.text, PART_CHARS))) } }
                @for name in body.parts.keys() { dt { (name) } dd { pre.exact { (exact(&clip(&entry.text_of(name).unwrap_or_default(), PART_CHARS))) } } }
            }
        }
    }
}
