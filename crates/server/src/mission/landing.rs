//! What a landing adds to its fork's card: the evidence, and the button that archives the mission.

use super::operations::seen;
use super::outline;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::parts::{exact, link};
use forkdesk_api::mission::Seen;
use forkdesk_rules::mission::Gate;
use forkdesk_store::mission;

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let waiting = waiting(view, fork)?;
    let archivable = waiting.as_ref().filter(|_| view.reader.can(Capability::Rule));
    let below_the_answer = archivable.map(|seen| archive(fork, seen)).unwrap_or_default();
    Ok(CardParts { above_the_answer: evidence(fork, waiting.as_ref()), below_the_answer, ..CardParts::default() })
}

/// The mission that waits on this fork, if it is an open landing.
fn waiting(view: &View, fork: &Fork) -> Result<Option<Seen>> {
    let mission = match &fork.content().evidence {
        Some(evidence) => Some(outline(view, &evidence.mission)?),
        // Erased evidence no longer names its mission.
        None => mission::waiting_on(view.db, &fork.id)?,
    };
    let waiting = mission.filter(|mission| mission.fork.as_ref() == Some(&fork.id));
    waiting.map(|mission| seen(view.db, view.desk, mission)).transpose()
}

fn evidence(fork: &Fork, waiting: Option<&Seen>) -> Markup {
    let evidence = fork.content().evidence.as_ref();
    let name = evidence.map(|evidence| &evidence.mission).or(waiting.map(|waiting| &waiting.mission.name));
    html! {
        @if let Some(evidence) = evidence { (gate(&evidence.gate, &evidence.block, Some(evidence.boundary_version))) }
        @if let Some(waiting) = waiting { (comparison(waiting)) }
        @if let Some(name) = name { p.small { a href=(link("/mission", name)) { "All the letters of " (said(name)) } } }
    }
}

pub fn gate(gate: &Gate, block: &str, version: Option<i64>) -> Markup {
    html! {
        div.call {
            p.label { "The gate, by the agent's own report. The desk did not run it" }
            pre.exact { (exact(&gate.command)) }
            dl.fields {
                dt { "exit status" } dd.high[gate.exit_status != 0] { (gate.exit_status) }
                dt { "log" } dd { (said(&gate.artifact_hash)) }
                @if let Some(version) = version { dt { "proved at" } dd { (said(block)) " v" (version) } }
            }
        }
    }
}

pub fn comparison(Seen { mission, boundary, stale, .. }: &Seen) -> Markup {
    html! {
        @if let Some((block, proved)) = boundary.as_ref().zip(mission.head().boundary_version) {
            div.aside.caution[*stale].success[!stale].comparison {
                p {
                    "Tested against version " (proved) " of the block, which is now at version " (block.version) ". "
                    @if *stale { "It cannot land without fresh evidence." }
                }
                p.muted.small { "Last synced " (when(block.synced_at)) "." }
            }
        }
    }
}

/// At a click, `assets/js/archive.js` reads the mission again and asks the human to confirm.
fn archive(fork: &Fork, Seen { mission, stale, .. }: &Seen) -> Markup {
    let letter = &mission.head().id;
    let facts = json!({"id": fork.id, "shown": fork.wording.shown, "mission": mission.name, "letter": letter});
    let label = if *stale { "Archive — superseded by newer boundary" } else { "Archive" };
    html! { p.set-aside { button.quiet type="button" data-archive=(facts) { (label) } } }
}
