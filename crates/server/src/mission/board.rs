//! The mission board, and one mission's chain of letters.

use super::operations::{read, seen};
use super::{landing, outline};
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::outline::of_fork;
use crate::core::view::parts::{link, own_words};
use crate::fork::view::card::{Layout, card};
use crate::fork::view::comments;
use forkdesk_api::mission::{MISSION_ACKNOWLEDGE, MISSION_FAIL, Seen};
use forkdesk_rules::mission::{Letter, Mission, Phase};
use forkdesk_rules::text::one_line;
use forkdesk_store::mission::{self, Filter, Shelf};

/// How many missions of each shelf are drawn until the reader asks for more.
const FIRST: usize = 50;

/// The count of missions waiting to land, or `None` if there is no mission at all.
pub fn count_waiting(view: &View) -> Result<Option<i64>> {
    let any = mission::list(view.db, &Filter { readable: view.reader.read_scope(), ..Filter::default() }, 0, 1)?;
    any.first().map(|_| mission::count_waiting(view.db, view.reader.read_scope())).transpose()
}

pub fn page(view: &View) -> Result<Markup> {
    Ok(html! {
        header #headline {
            @match count_waiting(view)? {
                None => {
                    h1 { "Board" }
                    p.lead { "An agent's work appears here once it runs " code { "forkdesk mission gate" } "." }
                }
                Some(0) => {
                    h1.when-online { "Nothing waits to land" } h1.when-offline { "Out of touch with the desk" }
                }
                Some(1) => h1 { "1 mission waits to land" },
                Some(count) => h1 { (count) " missions wait to land" },
            }
        }
        (group(view, Shelf::Pinned, "failed, and not yet acknowledged")?)
        (group(view, Shelf::Waiting, "waiting to land")?)
        (group(view, Shelf::UnderWay, "under way")?)
        (group(view, Shelf::Ended, "ended")?)
    })
}

fn group(view: &View, shelf: Shelf, heading: &str) -> Result<Markup> {
    let filter = Filter { shelf: Some(shelf), readable: view.reader.read_scope(), ..Filter::default() };
    let shown = view.number("show").unwrap_or(FIRST);
    let count = mission::count(view.db, &filter)?;
    let read = |name: &String| seen(view.db, view.desk, outline(view, name)?);
    let mut missions: Vec<Seen> = mission::latest(view.db, &filter, shown)?.iter().map(read).collect::<Result<_>>()?;
    missions.sort_by_key(|seen| !seen.stalled);
    Ok(html! {
        @if count > 0 {
            section.group id=(if shelf == Shelf::Waiting { "waiting-to-land".into() } else { digest::name(&shelf) }) {
                h2.label { (count) " " (heading) }
                @for seen in &missions { (row(view, seen)) }
                @if count > shown as i64 {
                    p { button type="button" data-param="show" value=(shown + FIRST) { "Show more" } }
                }
            }
        }
    })
}

fn row(view: &View, seen: &Seen) -> Markup {
    let mission = &seen.mission;
    let row = html! {
        article.record.mission {
            (byline(seen))
            h3.record-title { a href=(link("/mission", &mission.name)) { (said(&mission.title)) } }
            @if let Some(summary) = &mission.summary { p { (said(&one_line(summary, 200))) } }
            (verdict_and_words(mission.head()))
            @if let count @ 1.. = mission.head().comments.len() { p.muted { "With " (counted(count, "comment")) " on lines." } }
            @if let Some(failed) = mission.failed_gate() {
                p.aside.alarm { code { (said(&one_line(&failed.command, 200))) } " exited " (failed.exit_status) "." }
            }
            @if let Some(fork) = &mission.fork {
                (landing::comparison(seen))
                a.change href={ "/fork/" (fork) } { "Open its landing" }
            }
            (tools(view, seen))
        }
    };
    view.stamped(&format!("mission-{}", digest::hash(&mission.name)), row)
}

fn byline(Seen { mission, stalled, stale, .. }: &Seen) -> Markup {
    html! {
        p.label.byline {
            (phase(mission.phase))
            @if mission.failed_gate().is_some() { span.high { "gate failed" } }
            @if *stale { span.overdue { "stale" } }
            @if *stalled { span.overdue { "stalled" } }
            @if let Some(campaign) = &mission.campaign { span.campaign { (said(campaign)) } }
            span.as-written.asker { (mission.agent) }
            span.as-written { (said(&mission.block)) }
            span { (counted(mission.letters.len(), "letter")) }
            @if mission.tokens > 0 { span { (counted(mission.tokens, "token")) } }
            span { (when(mission.head().at)) }
        }
    }
}

fn phase(phase: Phase) -> Markup {
    let tone = match phase {
        Phase::MergeWait => "uncollected",
        Phase::Landed => "collected",
        Phase::Failed => "high",
        Phase::Archived => "muted",
        Phase::Judging | Phase::Executing | Phase::Gate | Phase::Review => "blocked",
    };
    html! { span class={ "phase " (tone) } { (phase.name().replace('_', " ")) } }
}

fn verdict_and_words(letter: &Letter) -> Markup {
    html! {
        @if let Some(verdict) = &letter.text.verdict { (landing::verdict(verdict)) }
        @if let Some(words) = &letter.words { (own_words(&letter.by, words)) }
    }
}

fn tools(view: &View, Seen { mission, stalled, .. }: &Seen) -> Markup {
    let head = &mission.head().id;
    html! {
        @if !view.reader.can(Capability::Rule) {}
        @else if mission.phase == Phase::Failed && mission.acknowledged_by.is_none() {
            div.actions { (act(MISSION_ACKNOWLEDGE, &json!({"mission": mission.name}), "Acknowledge")) }
        } @else if *stalled {
            @let input = json!({"mission": mission.name, "prev": head});
            form.inline id={ "fail-" (head) } data-own data-op=(MISSION_FAIL) data-input=(input) {
                input.wide name="words" aria-label="Why you fail it" placeholder="Why, if you like";
                button.danger { "Fail this mission" }
            }
        }
    }
}

pub fn one(view: &View) -> Result<Markup> {
    let seen = read(view.db, view.desk, &view.param("name").unwrap_or_default(), view.reader)?.mission;
    let mission = &seen.mission;
    Ok(html! {
        header #headline { (byline(&seen)) h1.title { (said(&mission.title)) } }
        (tools(view, &seen))
        section.group #letters {
            h2.label { "The letters of " span.as-written { (said(&mission.name)) } }
            @for each in &mission.letters { (view.stamped(&each.id, letter(mission, each))) }
        }
        @if let Some(id) = &mission.fork {
            section.group #landing { h2.label { "Waiting to land" } (card(view, &of_fork(view, id)?, Layout::Queue)?) }
        }
    })
}

fn letter(mission: &Mission, letter: &Letter) -> Markup {
    let text = &letter.text;
    html! {
        article.record.letter {
            p.label.byline {
                span { (letter.seq) } (phase(letter.phase))
                span.as-written { (said(&letter.by)) @if !letter.human { " (agent)" } }
                @if let Some(tokens) = letter.tokens { span { (counted(tokens, "token")) } }
                span { (when(letter.at)) }
            }
            @if let Some(title) = &text.title { h3.record-title { (said(title)) } }
            @if let Some(summary) = &text.summary { div.prose { (markdown::render(summary)) } }
            (verdict_and_words(letter))
            (comments::signed(&letter.by, &letter.comments))
            @if let Some(receipt) = &letter.receipt {
                p { "The receipt is kept, for version " (receipt.boundary_version.unwrap_or(0)) " of the block." }
            } @else if letter.phase == Phase::Archived {
                p { "Archived, with no receipt. The evidence stays in the letter above." }
            } @else if let Some(gate) = &text.gate { (landing::gate(gate, &mission.block, letter.boundary_version)) }
            @if let Some(failed) = &text.failed_gate { (landing::later_failure(failed)) }
            @for url in &text.links { div.prose { (markdown::address(url)) } }
            @if letter.human && let Some(fork) = &letter.fork { a.change href={ "/fork/" (fork) } { "The ruling" } }
        }
    }
}
