//! Sessions as lines: the strip on the desk, and the page that lists them all.

use super::overview::{self, Overview};
use crate::core::prelude::*;
use crate::core::view::parts::{for_how_long, more, shown};
use crate::pause;
use forkdesk_rules::session::instruction::Delivery;
use forkdesk_rules::session::{Harness, State};
use forkdesk_rules::text::{Strictness, reveal};
use forkdesk_store::session::{self, instruction};
use std::cmp::Reverse;

/// How many lines the strip has.
const IN_THE_STRIP: usize = 12;

pub fn count_for_the_menu(view: &View) -> Result<Option<i64>> {
    let in_need = count_in_need(view)?.try_into().unwrap_or(i64::MAX);
    Ok(session::exist(view.db)?.then_some(in_need))
}

pub fn count_in_need(view: &View) -> Result<usize> {
    Ok(overview::live(view)?.iter().filter(|overview| overview.needs_a_human()).count())
}

pub fn strip(view: &View) -> Result<Markup> {
    let live = overview::live(view)?;
    let mut drawn = Vec::from_iter(live.iter().enumerate());
    drawn.sort_by_key(|(_, overview)| {
        (!overview.needs_a_human(), overview.state == State::Idle, Reverse(overview.since))
    });
    drawn.truncate(IN_THE_STRIP);
    drawn.sort_by_key(|(place, _)| *place);
    Ok(html! {
        @if !live.is_empty() {
            section.group #sessions {
                h2.label { (counted(live.len(), "session")) }
                @for (_, overview) in &drawn { (line(view, overview)?) }
                @if live.len() > drawn.len() { p.after { a href="/sessions" { "All sessions" } } }
            }
        }
    })
}

pub fn page(view: &View) -> Result<Markup> {
    let live = overview::live(view)?;
    let mut ended = Overview::of_all(view.db, session::all(view.db, None)?, view.reader, &view.blocked, view.now)?;
    ended.retain(|overview| overview.state == State::Ended);
    ended.sort_by_key(|overview| Reverse(overview.since));
    let shown = shown(view);
    ended.truncate(shown);
    Ok(html! {
        h1 { "Sessions" }
        (pause::pauses(view)?)
        section.group #live {
            h2.label { (live.len()) " open" }
            @for overview in live.iter() { (line(view, overview)?) }
            @if live.is_empty() {
                p.muted {
                    "Each conversation in a " a href="/agents" { "connected" } " Claude Code or Codex appears here."
                }
            }
        }
        @if !live.is_empty() { (pause::pause_everyone(view)?) }
        @if !ended.is_empty() {
            section.group #ended {
                h2.label { "Ended" }
                @for overview in &ended { (line(view, overview)?) }
                (more(ended.len(), shown))
            }
        }
    })
}

fn line(view: &View, overview: &Overview) -> Result<Markup> {
    let session = &overview.session;
    let handle = session.handle();
    let why = match view.memo(|| instruction::last_deliveries(view.db))?.get(&handle) {
        Some(Delivery::Queued) if session.is_at_rest() => Some("Your instruction has not reached it."),
        Some(Delivery::Undeliverable) if overview.state == State::Ended => {
            Some("Your last instruction never reached it.")
        }
        _ => session.doing.failure.as_deref().or(session.question.as_deref()).filter(|_| overview.needs_a_human()),
    };
    let has_other_agents = overview::live(view)?.iter().any(|other| other.session.agent != session.agent);
    let line = html! {
        a.session href={ "/session/" (handle) } {
            span.place {
                span.campaign { (said(session.project().unwrap_or(&session.agent))) }
                @if let Some(branch) = &session.place.branch { " " (said(branch)) }
            }
            span.gist {
                @match session.subject() {
                    Some(subject) => span.subject { (said(subject)) },
                    None => span.subject.muted { "No prompt yet" },
                }
                @if let Some(why) = why { span.why title=(reveal(why, Strictness::Prose)) { (said(why)) } }
            }
            span.state {
                @if has_other_agents { span.whose.label.as-written { (session.agent) " · " } }
                (state(overview))
            }
        }
    };
    Ok(view.stamped_whole(&format!("session-{handle}"), line))
}

/// Its state in a word or two, and for how long. It has colour only where a human is needed.
pub fn state(overview: &Overview) -> Markup {
    let session = &overview.session;
    let is_in_need = overview.needs_a_human();
    let has_a_fork = !is_in_need && overview.state != State::Working && !overview.open_forks.is_empty();
    let word = match overview.state {
        State::Working if overview.is_paused() && session.harness.map(Harness::can_be_stopped) == Some(false) => {
            "calls refused"
        }
        State::Working if overview.is_paused() => "stopping",
        State::Working => "working",
        State::Waiting if is_in_need => "asks in its terminal",
        State::Waiting => "waits on a fork",
        State::Idle if is_in_need => "asks you",
        State::Idle if overview.is_paused() => "paused",
        State::Idle if has_a_fork => "has a fork open",
        State::Idle if session.doing.stopped => "stopped",
        State::Idle if session.is_unread => "finished",
        State::Idle => "idle",
        State::Failed => "failed",
        State::Ended if overview.is_lost() => "out of touch",
        State::Ended if session.doing.failure.is_some() => "failed",
        State::Ended => "ended",
    };
    let has_failed = is_in_need && overview.state == State::Failed;
    html! {
        span.state.label.has-a-fork[has_a_fork].in-need[is_in_need].has-failed[has_failed] {
            (word) " " (for_how_long(overview.since))
        }
    }
}
