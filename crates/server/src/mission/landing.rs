//! What a landing adds to its fork's card: the evidence, and the button that archives the mission.

use super::operations::seen;
use super::outline;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{exact, link, revealed};
use crate::fork::view::outcome;
use forkdesk_api::mission::Seen;
use forkdesk_rules::fork::Status;
use forkdesk_rules::mission::{Commit, Decision, Evidence, Gate, Size, Verdict, Work, short_id};
use forkdesk_rules::text::Strictness;
use forkdesk_store::{fork, mission};

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let waiting = waiting(view, fork)?;
    let archivable = waiting.as_ref().filter(|_| view.reader.can(Capability::Rule));
    let below_the_answer = archivable.map(|seen| archive(fork, seen)).unwrap_or_default();
    let above_the_files = html! {
        @if let Some(waiting) = waiting.as_ref().filter(|waiting| waiting.stale) { (comparison(waiting)) }
        @if let Some(evidence) = &fork.content().evidence { (at_a_glance(evidence)) }
        @if let Some(waiting) = &waiting { (sent_back(view, waiting)?) }
        @if let Some(evidence) = &fork.content().evidence { (what_would_land(evidence, fork.status == Status::Open)) }
    };
    Ok(CardParts {
        above_the_files,
        above_the_answer: evidence(fork, waiting.as_ref()),
        below_the_answer,
        tools: html! {},
    })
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

/// What the human asked for when they last sent this work back.
fn sent_back(view: &View, Seen { mission, .. }: &Seen) -> Result<Markup> {
    let rework = mission.letters.iter().rfind(|letter| letter.ruling.is_some()).and_then(|letter| letter.fork.as_ref());
    let Some(id) = rework else { return Ok(html! {}) };
    let earlier = fork::known(view.db, id)?;
    Ok(html! {
        details.since-read id={ "sent-back-" (id) } open {
            summary { "It was sent back before" }
            @if let Some(ruling) = &earlier.ruling { (outcome::verdict(&earlier, ruling)) }
        }
    })
}

fn at_a_glance(Evidence { gate, failed_gate, .. }: &Evidence) -> Markup {
    html! {
        p.at-a-glance {
            @if failed_gate.is_some() { span.high { "Its last gate failed" } } @else { span.added { "Its gate passed" } }
            @if let Some(Size { files, added, removed }) = gate.work.as_ref().and_then(|work| work.size) {
                " · " (counted(files as usize, "file")) " " span.added { "+" (added) } " " span.removed { "−" (removed) }
            }
        }
    }
}

fn what_would_land(Evidence { gate, verdict: given, links, .. }: &Evidence, is_open: bool) -> Markup {
    html! {
        @if let Some(given) = given { (verdict(given)) }
        @for url in links { div.prose { (markdown::address(url)) } }
        @if let Some(work @ Work { commits, more_commits, .. }) = &gate.work {
            div.call {
                p.label {
                    @if commits.is_empty() { "No new commits" } @else { (counted(commits.len() + *more_commits as usize, "commit")) }
                    " · " span.as-written { (said(&work.describe())) }
                }
                ul.commits {
                    @for Commit { id, subject } in commits { li { code { (short_id(id)) } " " (said(subject)) } }
                    @if *more_commits > 0 { li.muted { "and " (more_commits) " earlier" } }
                }
            }
            @if is_open { @for doubt in doubts(work) { p.aside.caution { (said(&doubt)) } } }
        }
    }
}

/// What the diff and the check leave out.
fn doubts(Work { onto, is_behind, unseen_commits, other_blocks, .. }: &Work) -> impl Iterator<Item = String> {
    let onto = onto.as_deref().unwrap_or("its target");
    let (unseen, others) = (counted(*unseen_commits as usize, "earlier commit"), other_blocks.join(", "));
    [
        is_behind.then(|| {
            format!("{onto} has changes to the block that this commit lacks, so the two were not checked together.")
        }),
        (*unseen_commits > 0).then(|| format!("It builds on {unseen} on {onto}, not pushed and not shown here.")),
        (!others.is_empty()).then(|| {
            format!("It also changes {others}, outside its block. A change there on {onto} will not make it stale.")
        }),
    ]
    .into_iter()
    .flatten()
}

pub fn verdict(Verdict { decision, line }: &Verdict) -> Markup {
    html! {
        p {
            span.muted { "The agent's verdict: " }
            span.pick.none[*decision != Decision::Approve] { (digest::name(decision)) } " " (said(line))
        }
    }
}

fn evidence(fork: &Fork, waiting: Option<&Seen>) -> Markup {
    let evidence = fork.content().evidence.as_ref();
    let name = evidence.map(|evidence| &evidence.mission).or(waiting.map(|waiting| &waiting.mission.name));
    html! {
        @if let Some(evidence) = evidence {
            (gate(&evidence.gate, &evidence.block, Some(evidence.boundary_version)))
            @if let Some(failed) = &evidence.failed_gate { (later_failure(failed)) }
        }
        @if let Some(waiting) = waiting.filter(|waiting| !waiting.stale) { (comparison(waiting)) }
        @if let Some(name) = name { p.small { a href=(link("/mission", name)) { "All the letters of " (said(name)) } } }
    }
}

pub fn gate(gate: &Gate, block: &str, version: Option<i64>) -> Markup {
    let has_failed = gate.exit_status != 0;
    html! {
        div.call.aside[has_failed].alarm[has_failed] {
            p.label {
                @if has_failed { "The gate failed" } @else { "The gate passed" }
                ", by the agent's own report. The desk did not run it"
            }
            (check(gate, version.map(|version| format!("{block} v{version}"))))
        }
    }
}

pub fn later_failure(failed: &Gate) -> Markup {
    html! {
        div.call.aside.alarm {
            p.label { "A later gate exited " (failed.exit_status) ". The pass above is older" }
            (check(failed, None))
        }
    }
}

fn check(Gate { command, exit_status, artifact_hash, log_end, work }: &Gate, boundary: Option<String>) -> Markup {
    html! {
        pre.exact { (exact(command)) }
        @if let Some(end) = log_end { div.log-end tabindex="0" role="group" aria-label="The end of its log" {
            pre { (revealed(end, Strictness::Prose)) }
        } }
        details open[*exit_status != 0] {
            summary { "Its exit status, commit and log" }
            dl.fields {
                dt { "exit status" } dd { span.high[*exit_status != 0] { (exit_status) } }
                @if let Some(work) = work { dt { "commit" } dd { (said(&work.describe())) } }
                @if let Some(boundary) = boundary { dt { "block" } dd { (said(&boundary)) } }
                dt { "log" } dd { (said(artifact_hash)) }
            }
        }
    }
}

pub fn comparison(Seen { mission, boundary, stale, why_stale, .. }: &Seen) -> Markup {
    let has_failed = mission.failed_gate().is_some();
    html! {
        @if let Some((block, proved)) = boundary.as_ref().zip(mission.head().boundary_version) {
            div.aside.caution[*stale].success[!stale && !has_failed].comparison {
                @if let Some(why) = why_stale { p { strong { "Stale. " } (said(why)) " It cannot land without fresh evidence." } }
                p.small {
                    "Tested against version " (proved) " of the block, which is now at version " (block.version) ". "
                    span.muted { "Last synced " (when(block.synced_at)) "." }
                }
            }
        }
    }
}

/// At a click, `assets/js/archive.js` reads the mission again and asks the human to confirm.
fn archive(fork: &Fork, Seen { mission, boundary, .. }: &Seen) -> Markup {
    let letter = &mission.head().id;
    let facts = json!({"id": fork.id, "shown": fork.wording.shown, "mission": mission.name, "letter": letter});
    let label = if mission.has_an_old_version(boundary.as_ref()) {
        "Archive — superseded by newer boundary"
    } else {
        "Archive"
    };
    html! { p.set-aside { button.quiet type="button" data-archive=(facts) { (label) } } }
}
