//! The form that a human answers in. `assets/js/answer.js` owns its state, and nothing marked `data-own` is redrawn.

use super::form::fields;
use super::{action, approval, card};
use crate::attachment::view::{gallery_for_comments, picker};
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::fork::draft::can_be_kept;
use crate::precedent::view::guidelines;
use forkdesk_rules::fork::{ALLOW, Choice, DENY, Kind, LAND, MIND_WORDS_BYTES, Status};
use forkdesk_rules::mission::ARCHIVE;
use forkdesk_rules::text::{Strictness, clip, reveal};
use forkdesk_store::fork::draft::{self, Draft};

pub fn form(view: &View, fork: &Fork, draft: Option<&Draft>, is_marked: bool) -> Markup {
    let id = &fork.id;
    let content = fork.content();
    if content.newcomer.is_some() {
        // A request to join has forms of its own.
        return html! {};
    }
    let can_sign = view.reader.can(Capability::Rule)
        && (fork.kind != Kind::Pairing || view.reader.can(Capability::Manage))
        && can_be_kept(fork)
        && (fork.can_be_ruled() || fork.can_be_superseded());
    if !can_sign && draft.is_none() && view.wanted.hold.as_ref() != Some(id) && !view.wanted.unsaved.contains(id) {
        if approval::call_of(fork).is_some() || content.options.is_empty() {
            return html! {};
        }
        let options = html! { @for option in &content.options { div.option.fixed { (option_text(fork, option)) } } };
        return html! { div.choices { p.label { "Options" } div.pictured[has_pictures(fork)] { (options) } } };
    }
    let supersedes = fork.ruling.as_ref().map(|ruling| &ruling.id);
    let is_plan = content.action.as_ref().is_some_and(action::is_plan);
    let shown = &fork.wording.shown;
    let facts = json!({
        "id": id,
        "shown": shown,
        "basis": supersedes.map_or_else(|| shown.clone(), |ruling| format!("{shown} {ruling}")),
        "supersedes": supersedes,
        "ruledBy": fork.ruling.as_ref().map(|ruling| &ruling.by),
        "open": fork.status == Status::Open,
        "canSign": can_sign,
        "title": reveal(&clip(&approval::safe_title(fork), 160), Strictness::Prose),
        "isMarked": is_marked,
        "needsPasskey": view.signatory().must_be_present_for(fork),
        "lastReply": fork.remarks.iter().rfind(|remark| !remark.human).map(|remark| remark.seq),
        "awaitsReply": fork.unanswered_remark().is_some(),
        "needsPick": fork.kind != Kind::Question || fork.owner().is_some(),
        "takesExtras": takes_extras(fork),
        "wordsBytes": if fork.owner().is_some() { MIND_WORDS_BYTES } else { limits::WORDS_BYTES },
        "recommended": content.recommended,
        "draft": draft.map(digest::to_json),
        "draftVersion": draft::version(draft),
    });
    let takes_edits = content.source.as_ref().is_none_or(|source| !source.takes_no_edits);
    let editor = html! {
        @if let Some(call) = content.action.as_ref().filter(|_| takes_edits) {
            @let source = (call, fork.wording.revision);
            (view.costly(&card::fragment_id(fork), "editor", &source, || action::editor(fork, call)))
        }
    };
    if approval::call_of(fork).is_some() {
        return html! {
            form.answer.quick id={ "answer-" (id) } data-facts=(facts) autocomplete="off" {
                div.choices id={ "choices-" (id) } {
                    @for option in &content.options { input type="radio" name="choice" value=(option.label) hidden; }
                }
                (quick_controls(fork, takes_edits))
                div.unfolds id={ "editing-" (id) } { (editor) }
            }
        };
    }
    html! {
        form.answer id={ "answer-" (id) } data-facts=(facts) autocomplete="off" novalidate {
            div.choices id={ "choices-" (id) } {
                @if supersedes.is_some() && can_sign {
                    div.reconsider {
                        p.label #change { "Change your mind" }
                        p.muted.small { "A new ruling replaces the whole of the one above, its words included." }
                    }
                }
                @if !content.options.is_empty() { (options(fork)) }
                (fields(fork))
                @if is_plan {
                    label.check {
                        input type="checkbox" name="accept-edits"; "If allowed, accept its file edits without asking"
                    }
                }
                (editor)
            }
            (controls(view, fork))
        }
    }
}

/// Whether comments and files can go with an answer. A mind takes neither, and a pairing has nobody to tell.
fn takes_extras(fork: &Fork) -> bool {
    fork.has_an_asker() && fork.owner().is_none()
}

/// Such options stand side by side.
fn has_pictures(fork: &Fork) -> bool {
    let files = Vec::from_iter(fork.content().options.iter().flat_map(|option| &option.attachments));
    !files.is_empty() && files.iter().all(|file| file.is_an_image())
}

fn options(fork: &Fork) -> Markup {
    let multi = fork.content().multi;
    let offered = fork.content().options.iter().filter(|option| fork.kind != Kind::Landing || option.label != ARCHIVE);
    html! {
        fieldset.options.pair[fork.kind != Kind::Question].pictured[has_pictures(fork)] {
            @if multi { legend.label { "Pick any that apply" } } @else { legend.visually-hidden { "Pick one" } }
            @for (number, option) in (1..).zip(offered) {
                label.option {
                    input id={ "pick-" (fork.id) "-" (number) } type=(if multi { "checkbox" } else { "radio" })
                        name="choice" value=(option.label);
                    (option_text(fork, option))
                    kbd aria-hidden="true" { (number) }
                }
            }
        }
    }
}

fn option_text(fork: &Fork, option: &Choice) -> Markup {
    let content = fork.content();
    let is = |label: &Option<String>| label.as_ref() == Some(&option.label);
    let is_in_force = fork.ruling.as_ref().is_some_and(|ruling| ruling.choices.contains(&option.label));
    html! {
        div.option-text {
            p {
                span.option-label { (said(&option.label)) }
                @if fork.stale.is_some() && option.label == LAND { " " span.tag.barred { "needs fresh evidence" } }
                @if is_in_force { " " span.tag.in-force { "in force" } }
                @if is(&content.recommended) { " " span.tag.recommended { "recommended" } }
                @else if is(&content.lean) { " " span.tag { "the asker's lean" } }
            }
            @if !option.says_no_more_than_its_label() { div.prose { (markdown::render(&option.text)) } }
        }
        (gallery_for_comments(&fork.id, &option.attachments))
    }
}

fn controls(view: &View, fork: &Fork) -> Markup {
    let is_pairing = fork.kind == Kind::Pairing;
    let hint = match fork.kind {
        Kind::Question if fork.owner().is_some() => "Add your own words",
        Kind::Question if fork.content().takes_only_words() => "Your answer",
        Kind::Question => "Add your own words, or answer in words alone",
        _ => "Add words for the agent",
    };
    html! {
        div.controls id={ "controls-" (fork.id) } data-own {
            div {
                textarea name="words" rows="1" aria-label="Your own words" placeholder=(hint) hidden[is_pairing] {}
                p.aside.info.citing hidden {}
                ul.enclosed {}
                (guidelines::ticks_for_a_question(view, fork))
            }
            div.actions {
                button.primary data-act="sign" { "Sign" }
                button.undo type="button" data-act="undo" hidden { "Undo" }
                @if fork.has_an_asker() { button type="button" data-act="remark" { "Tell me more" } }
                button.quiet type="button" data-act="discard" hidden { "Discard" }
                @if fork.content().form.is_some() {
                    button.quiet type="button" data-act="sendValues" hidden { "Send the form too" }
                }
                @if takes_extras(fork) { (picker(true)) }
            }
            (notes())
        }
    }
}

/// An approval takes one tap. What is seldom needed unfolds below the buttons, so that they stay where they are.
fn quick_controls(fork: &Fork, takes_edits: bool) -> Markup {
    html! {
        div.controls id={ "quick-controls-" (fork.id) } data-own {
            div.actions {
                button type="button" data-act="decide" value=(ALLOW) aria-keyshortcuts="a" { "Allow" }
                button type="button" data-act="decide" value=(DENY) aria-keyshortcuts="d" { "Deny" }
                button.undo type="button" data-act="undo" hidden { "Undo" }
                button.quiet type="button" data-act="unfold" aria-expanded="false" {
                    @if takes_edits { "Words or edit" } @else { "Add words" }
                }
                span.break {}
                button.primary data-act="sign" hidden { "Sign" }
                button.quiet type="button" data-act="discard" hidden { "Discard" }
            }
            (notes())
            div.unfolds {
                textarea name="words" rows="1" aria-label="Your own words" placeholder="Add words for the agent" {}
                p.aside.info.citing hidden {}
                ul.enclosed {}
                div.actions { button type="button" data-act="remark" { "Tell me more" } (picker(false)) }
            }
        }
    }
}

fn notes() -> Markup {
    html! {
        div.notes {
            p.status role="status" {}
            div.aside.caution.moved hidden {
                p {}
                button type="button" data-act="acknowledge" {
                    span.when-cut { "Show the change" }
                    span.when-whole { "I have read it" }
                }
            }
        }
    }
}
