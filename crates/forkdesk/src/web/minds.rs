//! What the page says of Huginn minds: whether they answer, what reached them, and what they claim in her name.

use super::parts::{act, act_with_care, counted, said, when};
use super::view::View;
use super::{outcome, precedent as decisions};
use crate::bridge::Reach;
use forkdesk_rules::claim::Verdict;
use forkdesk_rules::fork::{Delivery, Fork, MIND_WORDS_BYTES, Status};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::precedent::Precedent;
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{Result, mind};
use maud::{Markup, html};
use serde_json::json;

const SHOWN: usize = 20;

/// Whether an empty queue is known to be empty.
pub fn are_in_step(view: &View<'_>) -> bool {
    view.desk.bridges.iter().all(|bridge| reach(view, bridge.instance()) == Reach::InStep)
}

pub fn outages(view: &View<'_>) -> Markup {
    html! {
        @for bridge in &view.desk.bridges {
            @if reach(view, bridge.instance()) == Reach::Unread { p.muted { "Reading the mind " (bridge.instance()) "…" } }
            @if let Reach::Lost { since, why } = reach(view, bridge.instance()) {
                div.aside.caution.unreachable id={ "mind-" (bridge.instance()) } {
                    p { "The mind " (bridge.instance()) " is unreachable. Its questions are as last known, and rulings wait here until it is back." }
                    p.muted.small { "Noticed " (when(since)) ": " (said(&why)) "." }
                }
            }
        }
    }
}

fn reach(view: &View<'_>, instance: &str) -> Reach {
    view.minds.get(instance).map(|contact| contact.reach.clone()).unwrap_or_default()
}

/// The name of the persona of the mind that a fork belongs to.
pub fn persona(view: &View<'_>, fork: &Fork) -> Option<String> {
    view.minds.get(&fork.mind.as_ref()?.instance)?.persona.clone()
}

/// For a fork's byline.
pub fn state(view: &View<'_>, fork: &Fork) -> Markup {
    let Some(link) = fork.owner() else { return html! {} };
    let is_bridged = view.desk.bridges.iter().any(|bridge| bridge.instance() == link.instance);
    html! {
        @if let Some(day) = &link.asked_on { span { "asked " (said(day)) } }
        @if !is_bridged || matches!(reach(view, &link.instance), Reach::Lost { .. }) { span.overdue { (link.instance) " is unreachable" } }
    }
}

/// What she should know before she signs.
pub fn terms(fork: &Fork) -> Markup {
    let Some(link) = &fork.mind else { return html! {} };
    html! {
        @if let Some(Delivery::Refused { reason }) = &fork.delivery {
            div.aside.caution { p { "The mind " (link.instance) " refused this question, so it is kept at this desk alone." } p.reason { (said(reason)) } }
        } @else if fork.status == Status::Open || fork.ruling.is_some() {
            p.muted.small.mind-terms {
                "Your ruling goes to the mind " (link.instance) ", which takes one option and up to " (MIND_WORDS_BYTES) " bytes of your words. "
                @if fork.is_mirror() { "Huginn has no remarks." } @else { "Huginn has no remarks, so those stay at this desk." }
            }
        }
    }
}

pub fn delivery(delivery: Option<&Delivery>) -> Markup {
    html! {
        @match delivery {
            None => {}
            Some(Delivery::Pending) => p.delivery { span.pick.none { "pending" } " " span.muted { "The mind has not admitted this yet." } },
            Some(Delivery::Admitted { receipt }) => p.delivery.muted.small { "Admitted to the mind, with receipt " code { (said(receipt)) } },
            Some(Delivery::Refused { reason }) => p.delivery.reason { span.pick.none { "refused by the mind" } " " (said(reason)) },
        }
    }
}

pub fn refused(fork: &Fork) -> Markup {
    html! {
        @for ruling in fork.refused.iter().rev() {
            div.aside.caution.refused { p.label { "This ruling is not in force" } (outcome::verdict(ruling)) }
        }
    }
}

pub fn vouch_buttons(view: &View<'_>, decision: &Precedent) -> Markup {
    let awaits_her = decision
        .claim
        .as_ref()
        .filter(|claim| claim.verdict == Verdict::Unverified && decision.superseded_by.is_none());
    html! {
        @if let Some(claim) = awaits_her.filter(|_| view.reader().can(Capability::Rule)) {
            @let input = |stands: bool| json!({"id": decision.id, "shown": claim.shown, "stands": stands});
            div.actions {
                (act("precedent.vouch", &input(true), "Countersign: I ruled this"))
                (act_with_care("precedent.vouch", &input(false), "Disown it", "Disown it? The mind is told, and any question that it answered is asked again."))
            }
        }
    }
}

/// The documents that await her word.
pub fn unverified(view: &View<'_>) -> Result<Vec<i64>> {
    mind::unverified(view.db, &Scope::of(view.reader()))
}

pub fn claims(view: &View<'_>, docs: &[i64]) -> Result<Markup> {
    Ok(html! {
        @if !docs.is_empty() {
            section.group #unverified {
                h2.label { (counted(docs.len(), "unverified ruling")) }
                p.muted.record { "These claim your authority in a mind, and this desk did not sign them. In Huginn any writer can make that claim." }
                @for doc in docs.iter().take(SHOWN) {
                    @for decision in precedent::decisions(view.db, *doc)? {
                        (view.stamped(&format!("claim-{}", decision.id), html! {
                            article.record { (decisions::record(&decision, 32 * 1024)) (vouch_buttons(view, &decision)) }
                        }))
                    }
                }
            }
        }
    })
}
