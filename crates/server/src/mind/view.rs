//! What the page says of Huginn minds: whether they answer, what reached them, and what they claim in a human's name.

use super::{Bridge, Contact, Reach};
use crate::core::prelude::*;
use crate::precedent::view::link_to;
use crate::precedent::view::{record, vouch_buttons};
use forkdesk_rules::fork::{Delivery, MIND_WORDS_BYTES, Status};
use forkdesk_rules::id::RulingId;
use forkdesk_store::mind;
use forkdesk_store::precedent::{self, Scope};

const SHOWN: usize = 20;

/// Whether an empty queue is known to be empty.
pub fn are_in_step(view: &View) -> bool {
    view.desk.bridges().iter().all(|bridge| reach(view, bridge.instance()) == Reach::InStep)
}

pub fn outages(view: &View) -> Markup {
    html! {
        @for name in view.desk.bridges().iter().map(Bridge::instance) {
            @if reach(view, name) == Reach::Unread { p.muted { "Reading the mind " (name) "…" } }
            @for (number, (id, why)) in contact(view, name).unwrap_or_default().refused_disownings.iter().enumerate() {
                @if view.reader.campaigns.is_none() {
                    div.aside.caution.refused-disowning id={ "disowning-" (name) "-" (number) } {
                        p {
                            "The mind " (name) " refused your disowning of " a href=(link_to(&RulingId(id.clone()))) { "a ruling" }
                            ". It is not in force here, but it still is there."
                        }
                        p.reason { (said(why)) }
                    }
                }
            }
            @if let Reach::Lost { since, why, is_only_its_socket } = reach(view, name) {
                div.aside.caution.unreachable id={ "mind-" (name) } {
                    @if is_only_its_socket {
                        p { "The mind " (name) " answers, but its socket does not. Rulings wait here until that is back." }
                    } @else {
                        p { "The mind " (name) " is unreachable. "
                            "Its questions are as last known, and rulings wait here until it is back." }
                    }
                    p.muted.small { "Noticed " (when(since)) ": " (said(&why)) "." }
                }
            }
        }
    }
}

/// Returns `None` if it is not known, and the page then treats the mind as unread, never as in step.
fn contact(view: &View, instance: &str) -> Option<Contact> {
    view.memo(|| super::contacts(view.db, view.desk)).ok()?.get(instance).cloned()
}

fn reach(view: &View, instance: &str) -> Reach {
    contact(view, instance).unwrap_or_default().reach
}

/// The name of the persona of the mind that a fork belongs to.
pub fn persona(view: &View, fork: &Fork) -> Option<String> {
    contact(view, &fork.mind.as_ref()?.instance)?.persona
}

/// What a fork's byline says of its mind.
pub fn state(view: &View, fork: &Fork) -> Markup {
    let Some(link) = fork.owner() else { return html! {} };
    let is_bridged = view.desk.bridges().iter().any(|bridge| bridge.instance() == link.instance);
    let is_lost = matches!(reach(view, &link.instance), Reach::Lost { .. });
    html! {
        @if let Some(day) = &link.asked_on { span { "asked " (said(day)) } }
        @if !is_bridged || is_lost { span.overdue { (link.instance) " is unreachable" } }
    }
}

/// What a human should know about the mind before they sign.
pub fn terms(fork: &Fork) -> Markup {
    let Some(link) = &fork.mind else { return html! {} };
    let ending = if fork.is_mirror() { "." } else { ", so those stay at this desk." };
    html! {
        @if let Some(Delivery::Refused { reason }) = &fork.delivery {
            div.aside.caution {
                p { "The mind " (link.instance) " refused this question, so it is kept at this desk alone." }
                p.reason { (said(reason)) }
            }
        } @else if fork.status == Status::Open || fork.ruling.is_some() {
            p.muted.small.mind-terms {
                "Your ruling goes to the mind " (link.instance) ", which takes one option and up to " (MIND_WORDS_BYTES)
                " bytes of your words. Huginn has no remarks" (ending)
            }
        }
    }
}

pub fn delivery(delivery: Option<&Delivery>) -> Markup {
    match delivery {
        None => html! {},
        Some(Delivery::Pending) => html! {
            p.delivery { span.pick.none { "pending" } " " span.muted { "The mind has not admitted this yet." } }
        },
        Some(Delivery::Admitted { receipt }) => html! {
            p.delivery.muted.small { "Admitted to the mind, with receipt " code { (said(receipt)) } }
        },
        Some(Delivery::Refused { reason }) => html! {
            p.delivery.reason { span.pick.none { "refused by the mind" } " " (said(reason)) }
        },
    }
}

/// The documents that claim a human's authority, and that no human has countersigned or disowned.
pub fn unverified(view: &View) -> Result<Vec<i64>> {
    mind::unverified(view.db, &Scope::of(view.reader.read_scope()))
}

pub fn claims(view: &View, docs: &[i64]) -> Result<Markup> {
    Ok(html! {
        @if !docs.is_empty() {
            section.group #unverified {
                h2.label { (counted(docs.len(), "unverified ruling")) }
                p.muted.record { "These claim your authority in a mind, and this desk did not sign them. "
                    "In Huginn any writer can make that claim." }
                @for doc in docs.iter().take(SHOWN) {
                    @for decision in precedent::decisions(view.db, *doc)? {
                        (view.stamped(&format!("claim-{}", decision.id), html! {
                            article.record { (record(&decision, 32 * 1024)) (vouch_buttons(view, &decision)) }
                        }))
                    }
                }
            }
        }
    })
}
