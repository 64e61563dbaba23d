//! The parts of an approval's card that make it quick to decide: the call as its title, and its risks beneath.

use super::action;
use crate::core::prelude::*;
use crate::core::view::parts::exact;
use forkdesk_rules::call::programs::TABLE;
use forkdesk_rules::call::risk::Risk;
use forkdesk_rules::fork::Action;

/// The call, if the card takes this form. A plan is read like a question.
pub fn call_of(fork: &Fork) -> Option<&Action> {
    fork.content().action.as_ref().filter(|call| !action::is_plan(call))
}

/// The fork's own title, unless it says no more than the call does.
pub fn own_title(fork: &Fork) -> Option<&str> {
    let title = &fork.content().title;
    call_of(fork).is_none_or(|call| call.usual_title() != *title).then_some(title)
}

/// A title for the browser to keep. It names a call's programs, which the table has, and nothing that could be secret.
pub fn safe_title(fork: &Fork) -> String {
    let title = fork.content().title.clone();
    let Some(call) = own_title(fork).is_none().then(|| fork.content().call()).flatten() else { return title };
    let names = call.runs().filter(|run| !run.is_free()).map(|run| run.name.join(" "));
    let known = Vec::from_iter(names.filter(|name| TABLE.named(name).is_some()).take(3));
    if known.is_empty() { title } else { format!("{title}: {}", known.join(", ")) }
}

pub fn refusal(fork: &Fork) -> Markup {
    html! {
        @if let Some(reason) = fork.content().refusal() {
            ul.risks { li { "Auto mode refused this: " (said(reason)) } }
            p.muted.small { "The session has gone on. Allowing it tells the session to try again, once." }
        }
    }
}

pub fn risks(risks: &[Risk]) -> Markup {
    let mut reasons = Vec::from_iter(risks.iter().map(|risk| &risk.reason));
    reasons.dedup();
    html! { @if !risks.is_empty() { ul.risks aria-label="Risks" { @for reason in reasons { li { (reason) } } } } }
}

/// Text of a call, with the parts that its risks are about highlighted.
pub fn highlighted(text: &str, risks: &[Risk]) -> Markup {
    let is_word = |edge: Option<char>| edge.is_some_and(|edge| edge.is_alphanumeric() || "_-./".contains(edge));
    let mut spans = Vec::new();
    for part in risks.iter().map(|risk| risk.part.as_str()).filter(|part| !part.is_empty()) {
        let found = text.match_indices(part).map(|(at, _)| at..at + part.len());
        let stands_alone = |span: &std::ops::Range<usize>| {
            !is_word(text[..span.start].chars().next_back()) && !is_word(text[span.end..].chars().next())
        };
        spans.extend(found.filter(stands_alone).take(20));
    }
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    let mut done = 0;
    let mut pieces = Vec::new();
    for span in spans {
        if span.start >= done {
            pieces.push(html! { (exact(&text[done..span.start])) mark.risky { (exact(&text[span.clone()])) } });
            done = span.end;
        }
    }
    html! { @for piece in pieces { (piece) } (exact(&text[done..])) }
}
