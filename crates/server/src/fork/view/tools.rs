//! The controls on a card for everything other than ruling: snoozing, declining, pausing, reviewing and erasing.

use crate::core::prelude::*;
use crate::core::view::{Wanted, with_view};
use crate::precedent::view::record_form;
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::fork::triage::{FORK_DECLINE, FORK_REVIEW, FORK_SNOOZE};
use forkdesk_api::pause::PAUSE_SET;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::text::{Strictness, clip, reveal};
use forkdesk_rules::time::{DAY, HOUR};

/// `of_its_kind` are the folds that this kind of fork adds. `background` is what its card leaves out.
pub fn tools(
    view: &View,
    fork: &Fork,
    precedents: &[Precedent],
    of_its_kind: &Markup,
    background: Option<Markup>,
) -> Markup {
    let may_act = may_act_on(view, fork);
    if may_act && fork.status == Status::Open {
        let decline = (fork.kind == Kind::Question).then(|| decline(fork, precedents));
        return html! { div.tools { (of_its_kind) (put_aside(view, fork, decline, background)) } };
    }
    html! {
        @if let Some(background) = background { details id={ "background-" (fork.id) } { summary { "Background" } (background) } }
        @if may_act { div.actions { (countersign(fork)) } (review(fork)) (receipt_and_erasure(view, fork)) }
    }
}

/// What can be done with a fork without having read it.
pub fn while_unloaded(view: &View, fork: &Fork) -> Markup {
    let may_act = may_act_on(view, fork) && fork.status == Status::Open;
    html! { @if may_act { div.tools { (put_aside(view, fork, None, None)) } } }
}

fn may_act_on(view: &View, fork: &Fork) -> bool {
    view.reader.can(Capability::Rule) && fork.kind != Kind::Pairing
}

fn put_aside(view: &View, fork: &Fork, decline: Option<Markup>, background: Option<Markup>) -> Markup {
    let summary = match (decline.is_some(), fork.is_mirror()) {
        _ if background.is_some() => "Background and more",
        (true, true) => "Snooze or decline",
        (true, false) => "Snooze, decline or pause",
        (false, true) => "Snooze",
        (false, false) => "Snooze or pause",
    };
    html! {
        details id={ "more-" (fork.id) } {
            summary { (summary) }
            (background.unwrap_or_default())
            (snooze(fork))
            @if let Some(decline) = decline { (decline) }
            @if view.reader.can(Capability::Manage) && !fork.is_mirror() {
                div.actions {
                    @let pause_all = json!({"agent": fork.asker, "paused": true});
                    @if let Some(session) = fork.content().session() {
                        @let pause_one = json!({"agent": fork.asker, "session": session, "paused": true});
                        (act(PAUSE_SET, &pause_one, "Pause this session"))
                    }
                    (act(PAUSE_SET, &pause_all, &format!("Pause {}", fork.asker)))
                }
                (receipt_and_erasure(view, fork))
            }
        }
    }
}

fn receipt_and_erasure(view: &View, fork: &Fork) -> Markup {
    let may_erase = view.reader.can(Capability::Manage);
    let id = &fork.id;
    html! {
        @if !fork.is_erased() {
            div.actions {
                @if fork.ruling.is_some() { button.quiet type="button" data-receipt=(id) { "Download the receipt" } }
                @if may_erase { button.quiet type="button" data-erase=(id) { "Erase this fork's text" } }
            }
        }
    }
}

fn snooze(fork: &Fork) -> Markup {
    html! {
        form.actions data-op=(FORK_SNOOZE) data-input=(json!({"id": fork.id})) {
            span.label { "Snooze" }
            @for (seconds, label) in [(HOUR, "An hour"), (DAY, "A day"), (7 * DAY, "A week")] {
                button name="until" value=(seconds) data-as="from-now" { (label) }
            }
            button { "Until it changes" }
        }
        form.inline id={ "snooze-" (fork.id) } data-own data-op=(FORK_SNOOZE) data-input=(json!({"id": fork.id})) {
            input type="datetime-local" name="until" data-as="time" required aria-label="Snooze until";
            button { "Snooze until then" }
        }
    }
}

/// These forms are redrawn, since they quote `shown`, but their fields are not.
fn decline(fork: &Fork, precedents: &[Precedent]) -> Markup {
    let input = json!({"id": fork.id, "shown": fork.wording.shown});
    // Picking that option says no, and this button says nothing.
    let has_such_an_option = fork.content().options.iter().any(|option| option.label.eq_ignore_ascii_case("decline"));
    html! {
        form.inline id={ "decline-" (fork.id) } data-op=(FORK_DECLINE) data-input=(input) {
            input.wide data-own name="reason" required aria-label="Why you decline"
                placeholder="Why you will not rule on this";
            button { @if has_such_an_option { "Close it unanswered" } @else { "Decline" } }
        }
        form.inline id={ "duplicate-" (fork.id) } data-op=(FORK_DECLINE) data-input=(input) {
            select.wide data-own name="duplicate_of" required aria-label="The question that this repeats"
                data-others=(fork.id) {
                option value="" { "The question that this repeats" }
                @for hit in precedents.iter().filter(|hit| hit.in_force && hit.fork.is_some()) {
                    option value=[&hit.fork] { "Ruled: " (reveal(&clip(&hit.title, 90), Strictness::Prose)) }
                }
            }
            button { "Mark as a duplicate" }
        }
    }
}

/// Lists the open questions, one line each, to choose from when marking a duplicate.
pub async fn questions(call: Call, _: Nothing) -> Result<Value, Stop> {
    let line = |fork: &Fork| {
        let line = clip(&format!("{}: {}", fork.asker, fork.content().title), 100);
        json!({"id": fork.id, "line": reveal(&line, Strictness::Prose)})
    };
    let list = move |view: &View| Ok(json!({"questions": Vec::from_iter(view.open_questions()?.iter().map(line))}));
    with_view(call, Wanted::default(), None, list).await
}

pub fn countersign(fork: &Fork) -> Markup {
    let Some(answer) = fork.awaits_countersignature() else { return html! {} };
    let input = json!({"id": fork.id, "shown": fork.wording.shown, "choices": answer.choices, "words": answer.words});
    act(FORK_RULE, &input, "Countersign: I said this")
}

/// The ways to come back to a ruled question: a review later, or a wider ruling now.
fn review(fork: &Fork) -> Markup {
    let Some(ruling) = fork.ruling.as_ref().filter(|_| fork.kind == Kind::Question) else { return html! {} };
    let input = json!({"id": fork.id});
    html! {
        form.inline id={ "review-" (fork.id) } data-own data-op=(FORK_REVIEW) data-input=(input) {
            input type="date" name="at" data-as="time" required aria-label="The date of the review";
            button { "Bring it back for review" }
        }
        @if let Some(at) = fork.review_at {
            div.actions { span { "Its review is due " (when(at)) "." } (act(FORK_REVIEW, &input, "No review")) }
        }
        @if fork.owner().is_none() {
            details id={ "record-" (ruling.id) } data-own {
                summary { "Supersede it with a wider ruling of your own" }
                (record_form(Some(&ruling.id)))
            }
        }
    }
}
