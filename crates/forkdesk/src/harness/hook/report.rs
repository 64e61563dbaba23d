//! Tells the desk what the session is doing. A report that does not get through is kept, and joins the next.

use super::event::Name;
use super::scratch::{Lock, Mark};
use super::{Call, bell, transcript};
use crate::prelude::*;
use forkdesk_api::session::{Mail, SESSION_REPORT};
use forkdesk_rules::fork::Source;
use forkdesk_rules::session::{Doing, Place, Report, State};

const UNSENT: &str = "unsent";

/// What the event in hand says of the session.
pub fn of_event(call: &Call) -> Report {
    let event = &call.event;
    let message = event.text("last_assistant_message");
    let doing = match event.hook_event_name {
        // Compaction can come in the middle of a turn.
        Name::SessionStart if event.is_a_compaction() => None,
        Name::SessionStart => Some(State::Idle.into()),
        Name::Stop => Some(Doing { subagents: event.background_subagents(), ..State::Idle.into() }),
        Name::StopFailure => {
            let why = message.map(String::from).or(event.text("error").map(|code| code.replace('_', " ")));
            let why = why.and_then(|why| source::name(&why, limits::LINE_CHARS));
            Some(Doing { failure: why.or(Some("The harness gave no reason.".into())), ..State::Failed.into() })
        }
        Name::Interrupt => Some(Doing { deaf: call.adapter.traits().is_deaf_when_interrupted, ..stopped() }),
        Name::SessionEnd => Some(State::Ended.into()),
        _ => Some(State::Working.into()),
    };
    let prompt = event.text("prompt").filter(|prompt| !transcript::is_injected(prompt) && !bell::is_ours(prompt));
    // A turn that ends without a word has finished all the same.
    let message = message.or((event.hook_event_name == Name::Stop).then_some(""));
    Report { doing, title: title(call), prompt: prompt.map(fit), message: message.map(fit), ..of(call, None) }
}

/// The same for the end of a turn, of which some harnesses leave the last message to the transcript.
pub async fn of_the_end(call: &Call) -> Report {
    let report = of_event(call);
    if !call.event.field("last_assistant_message").is_null() || !call.adapter.traits().writes_late {
        return report;
    }
    let written = transcript::last_message(call).await;
    Report { message: written.as_deref().map(fit).or(report.message), ..report }
}

/// A report of where the session is, and what it has begun to do.
pub fn of(call: &Call, doing: Option<Doing>) -> Report {
    let Source { repository, branch, directory, .. } = call.source();
    Report { doing, place: Some(Place { campaign: repository, branch, directory }), ..blank(call, call.began) }
}

/// The same from a hook that has run for long, and no longer knows where the session is.
pub fn later(call: &Call, doing: Doing, at: jiff::Timestamp) -> Report {
    Report { doing: Some(doing), ..blank(call, at) }
}

fn blank(call: &Call, at: jiff::Timestamp) -> Report {
    Report {
        session: call.event.session_id.clone(),
        harness: Some(call.harness),
        at: Some(at.as_millisecond()),
        ..Report::default()
    }
}

pub fn stopped() -> Doing {
    Doing { stopped: true, ..State::Idle.into() }
}

fn title(call: &Call) -> Option<String> {
    let given = call.event.text("session_title").map(String::from);
    if given.is_some() {
        call.scratch.set(Mark::IsNamed);
    }
    let may_look = call.event.hook_event_name == Name::Stop && !call.scratch.has(Mark::IsNamed);
    let title = given.or_else(|| may_look.then(|| transcript::title(&call.event))?)?;
    source::name(&title, limits::LABEL_CHARS)
}

/// A text that is too long keeps its end, where a message has its conclusion.
fn fit(text: &str) -> String {
    const CUT: &str = "\n\n[…]\n\n";
    let text = text.replace('\0', "\u{fffd}");
    if text.len() <= limits::MESSAGE_BYTES {
        return text;
    }
    let half = (limits::MESSAGE_BYTES - CUT.len()) / 2;
    [&text[..text.floor_char_boundary(half)], CUT, &text[text.ceil_char_boundary(text.len() - half)..]].concat()
}

/// Adds a report to what is yet to be sent.
pub fn keep(call: &Call, report: Report) -> Report {
    let _turn = call.scratch.hold(Lock::Reporting);
    let whole = match unsent(call) {
        Some(other) if other.at > report.at => other.after(report),
        Some(other) => report.after(other),
        None => report,
    };
    call.scratch.keep(UNSENT, &whole);
    whole
}

pub async fn send(call: &Call, report: Report) -> Result<Mail> {
    send_kept(call, keep(call, report)).await
}

pub fn unsent(call: &Call) -> Option<Report> {
    call.scratch.kept(UNSENT)
}

pub async fn send_unsent(call: &Call) -> Result<()> {
    let Some(unsent) = unsent(call) else { return Ok(()) };
    send_kept(call, unsent).await.map(drop)
}

pub async fn send_kept(call: &Call, report: Report) -> Result<Mail> {
    let sent = call.client().await?.call(SESSION_REPORT, &report).await;
    if !sent.as_ref().is_err_and(Failure::is_passing) {
        let _turn = call.scratch.hold(Lock::Reporting);
        if unsent(call) == Some(report) {
            call.scratch.forget(UNSENT);
        }
    }
    Ok(sent?)
}
