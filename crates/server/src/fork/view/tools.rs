//! What she can do with a fork other than rule on it.

use crate::core::prelude::*;
use crate::core::view::parts::span;
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::fork::triage::{FORK_DECLINE, FORK_REVIEW, FORK_SNOOZE};
use forkdesk_api::pause::PAUSE_SET;
use forkdesk_api::standing::STANDING_ADD;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::standing::{Scope, suggest};
use forkdesk_rules::text::{Strictness, clip, reveal};
use forkdesk_rules::time::{DAY, HOUR};

pub fn tools(view: &View<'_>, fork: &Fork, precedents: &[Precedent]) -> Markup {
    if !view.reader().can(Capability::Rule) || fork.kind == Kind::Pairing {
        return html! {};
    }
    if fork.status != Status::Open {
        return html! { div.actions { (countersign(fork)) } @if fork.kind == Kind::Question && fork.ruling.is_some() {
            (review(fork))
            @if let Some(ruling) = fork.ruling.as_ref().filter(|_| fork.owner().is_none()) {
                details id={ "record-" (ruling.id) } data-own { summary { "Supersede it with a wider ruling of your own" } (crate::precedent::view::record_form(Some(&ruling.id))) }
            }
        } (keepsakes(view, fork)) };
    }
    let scope = suggest(fork).filter(|_| view.reader().can(Capability::Manage));
    html! {
        div.tools {
            @if let Some(scope) = scope { (always_allow(fork, scope)) }
            (put_aside(view, fork, (fork.kind == Kind::Question).then(|| decline(fork, precedents))))
        }
    }
}

/// What can be done with a fork without having read it.
pub fn while_unloaded(view: &View<'_>, fork: &Fork) -> Markup {
    let may_act = view.reader().can(Capability::Rule) && fork.kind != Kind::Pairing && fork.status == Status::Open;
    html! { @if may_act { div.tools { (put_aside(view, fork, None)) } } }
}

fn put_aside(view: &View<'_>, fork: &Fork, decline: Option<Markup>) -> Markup {
    let summary = match (decline.is_some(), fork.is_mirror()) {
        (true, true) => "Snooze or decline",
        (true, false) => "Snooze, decline or pause",
        (false, true) => "Snooze",
        (false, false) => "Snooze or pause",
    };
    html! {
        details id={ "more-" (fork.id) } {
            summary { (summary) }
            (snooze(fork))
            @if let Some(decline) = decline { (decline) }
            @if view.reader().can(Capability::Manage) && !fork.is_mirror() {
                div.actions {
                    @if let Some(session) = fork.content().session() {
                        (act(PAUSE_SET, &json!({"agent": fork.asker, "session": session, "paused": true}), "Pause this session"))
                    }
                    (act(PAUSE_SET, &json!({"agent": fork.asker, "paused": true}), &format!("Pause {}", fork.asker)))
                }
                (keepsakes(view, fork))
            }
        }
    }
}

fn keepsakes(view: &View<'_>, fork: &Fork) -> Markup {
    html! {
        @if !fork.is_erased() {
            div.actions {
                @if fork.ruling.is_some() { button.quiet type="button" data-receipt=(fork.id) { "Download the receipt" } }
                @if view.reader().can(Capability::Manage) { button.quiet type="button" data-erase=(fork.id) { "Erase this fork's text" } }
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

/// The forms are redrawn, since they quote `shown`. Their fields are not.
fn decline(fork: &Fork, precedents: &[Precedent]) -> Markup {
    let input = json!({"id": fork.id, "shown": fork.wording.shown});
    html! {
        form.inline id={ "decline-" (fork.id) } data-op=(FORK_DECLINE) data-input=(input) {
            input.wide data-own name="reason" required aria-label="Why you decline" placeholder="Why you will not rule on this";
            button { "Decline" }
        }
        form.inline id={ "duplicate-" (fork.id) } data-op=(FORK_DECLINE) data-input=(input) {
            select.wide data-own name="duplicate_of" required aria-label="The question that this repeats" data-others=(fork.id) {
                option value="" { "The question that this repeats" }
                @for hit in precedents.iter().filter(|hit| hit.in_force && hit.fork.is_some()) {
                    option value=[&hit.fork] { "Ruled: " (reveal(&clip(&hit.title, 90), Strictness::Prose)) }
                }
            }
            button { "Mark as a duplicate" }
        }
    }
}

/// `assets/js/triage.js` fills in the list of open forks that the rule would answer.
fn always_allow(fork: &Fork, scope: Scope) -> Markup {
    // What is `data-own` is never redrawn, so the id changes if a revision changes the suggestion.
    let id = format!("{}-{}", fork.id, digest::hash(digest::canonical(&scope)));
    let is_command = scope.command.is_some();
    let fixed = json!({"scope": {"effect": scope.effect, "agent": scope.agent, "tool": scope.tool}});
    html! {
        details id={ "always-" (id) } data-own {
            summary { "Always allow this" }
            form.rule data-op=(STANDING_ADD) data-input=(fixed) data-previews {
                p { "Let " (scope.agent.unwrap_or_default()) " use " code { (said(&scope.tool.unwrap_or_default())) }
                    @if scope.command.is_some() { " for one plain command that begins with:" }
                    @else if scope.directory.is_some() { " on files, other than hidden ones, inside:" }
                    @else { ", with any input." }
                }
                @for (name, label, value) in [("scope.command", "The command's first words", scope.command), ("scope.directory", "The directory", scope.directory)] {
                    @if let Some(value) = value { input.exact name=(name) value=(value) required aria-label=(label) spellcheck="false" autocapitalize="off"; }
                }
                div.actions {
                    @if is_command { label.check { input type="checkbox" name="scope.whole" data-as="flag" checked[scope.whole]; "With no further arguments" } }
                    @if let Some(campaign) = &scope.campaign {
                        label.check { input type="checkbox" name="scope.campaign" value=(campaign) checked; span { "Only in " (said(campaign)) } }
                    }
                    (lifetime())
                }
                div.aside.settles role="status" {}
                button { "Sign the rule" }
            }
        }
    }
}

pub fn countersign(fork: &Fork) -> Markup {
    html! {
        @if let Some(reported) = fork.awaits_countersignature() {
            @let input = json!({"id": fork.id, "shown": fork.wording.shown, "choices": reported.choices, "words": reported.words});
            (act(FORK_RULE, &input, "Countersign: I said this"))
        }
    }
}

fn review(fork: &Fork) -> Markup {
    html! {
        form.inline id={ "review-" (fork.id) } data-own data-op=(FORK_REVIEW) data-input=(json!({"id": fork.id})) {
            input type="date" name="at" data-as="time" required aria-label="The date of the review";
            button { "Bring it back for review" }
        }
        @if let Some(at) = fork.review_at {
            div.actions { span { "Its review is due " (when(at)) "." } (act(FORK_REVIEW, &json!({"id": fork.id}), "No review")) }
        }
    }
}

pub fn seconds(name: &str, label: &str, before: &str, choices: &[i64], usual: i64) -> Markup {
    html! {
        select name=(name) data-as="number" aria-label=(label) {
            @for choice in choices { option value=(choice) selected[*choice == usual] { (before) " " (span(*choice)) } }
        }
    }
}

pub fn lifetime() -> Markup {
    seconds(
        "expires_in",
        "How long the rule lasts",
        "For",
        &[HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY],
        30 * DAY,
    )
}
