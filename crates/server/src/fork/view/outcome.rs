//! How a fork ended.

use super::{action, comments, form};
use crate::attachment::view::gallery;
use crate::core::prelude::*;
use crate::core::view::parts::own_words;
use crate::mind;
use crate::precedent::view::{followers, link_to};
use forkdesk_rules::fork::{Authority, How, Ruling};
use forkdesk_rules::text::clip;
use forkdesk_store::fork::collection;

pub fn ending(view: &View, fork: &Fork) -> Result<Markup> {
    Ok(html! {
        @if let Some(ruling) = &fork.ruling {
            div.aside.success {
                (verdict(fork, ruling))
                p.label { (delivery(view, fork)?) }
                p.muted.small {
                    "Ruling " code { (ruling.id) }
                    @if let Some(key) = &ruling.key { ", signed by key " code { (clip(key, 13)) } }
                }
            }
        }
        (superseded(fork))
        @if fork.closed.is_some() { div.aside.caution { (closure(fork)) } (followers::followed(view, fork)?) }
    })
}

pub fn superseded(fork: &Fork) -> Markup {
    let latest_first = fork.superseded.iter().rev();
    html! { @for old in latest_first { div.aside.replaced { p.label { "Superseded" } (verdict(fork, old)) } } }
}

pub fn verdict(fork: &Fork, ruling: &Ruling) -> Markup {
    html! {
        p {
            @for label in &ruling.choices { span.pick { (said(label)) } " " }
            @if ruling.action.is_some() { "as edited, " }
            span.muted { (authority(ruling)) ", " (when(ruling.at)) }
        }
        @if let Some(citation) = &ruling.citation { p.muted { (said(citation)) } }
        @if let Some(title) = &ruling.title { p { strong { (said(title)) } } }
        @if let Some(reason) = &ruling.reason { p.reason { span.label { "Its reason" } " " (said(reason)) } }
        @if let Some(values) = &ruling.values { (form::filled_in(fork, values)) }
        @if let Some(words) = &ruling.words { (own_words(&ruling.by, words)) }
        (comments::signed(&ruling.by, &ruling.comments))
        (gallery(&ruling.id, &ruling.attachments))
        @if let Some(edit) = &ruling.action { p.label { "Allowed only as edited" } (action::show(edit)) }
        (mind::view::delivery(ruling.delivery.as_ref()))
    }
}

fn authority(ruling: &Ruling) -> Markup {
    let rule_link = |text| html! { a href={ "/rules#" @if let Some(rule) = &ruling.rule { (rule) } } { (text) } };
    match (ruling.authority, &ruling.cites) {
        (Authority::Operator, Some(id)) => html! { a href=(link_to(id)) { "As before" } ", by " (said(&ruling.by)) },
        (Authority::Operator, _)
            if ruling.choices.is_empty() && (ruling.values.is_some() || ruling.words.is_none()) =>
        {
            html! { "Answered by " (said(&ruling.by)) }
        }
        (Authority::Operator, _) if ruling.choices.is_empty() => html! { "Answered in words by " (said(&ruling.by)) },
        (Authority::Operator, _) => html! { "ruled by " (said(&ruling.by)) },
        (Authority::Standing, _) => html! { "by " (rule_link("a standing rule")) },
        (Authority::Defaulted, _) => html! { "the recommendation, taken " (rule_link("by default")) },
        (Authority::Delegated, _) => html! { "by the agent " (ruling.by) ", " (rule_link("as a delegate")) },
    }
}

/// How a fork ended without a ruling: how, by whom and why.
pub fn closure(fork: &Fork) -> Markup {
    let Some(closed) = &fork.closed else { return html! {} };
    let by = html! {
        @if closed.how == How::AnsweredElsewhere { "says " (closed.by) ", " }
        @else if closed.how == How::Settled { "says " (said(&closed.by)) ", " }
        @else if closed.how != How::Expired { "by " (said(&closed.by)) ", " }
    };
    html! {
        p { span.pick.none { (closed.how.describe()) } " " span.muted { (by) (when(closed.at)) } }
        p.reason {
            (said(&closed.reason))
            @if let Some(other) = &closed.see { " " a href={ "/fork/" (other) } { "See the other fork." } }
            @if let Some(earlier) = closed.settled_by.as_ref().filter(|_| closed.how != How::Settled) {
                " " a href=(link_to(earlier)) { "See that decision." }
            }
        }
        (mind::view::delivery(closed.delivery.as_ref()))
        @if let Some(reported) = fork.awaits_countersignature() {
            @let options = reported.choices.iter().filter_map(|label| fork.content().option(label));
            p {
                span.label { "Unsigned, as the agent reports it" } " "
                @for label in &reported.choices { span.pick.none { (said(label)) } " " }
            }
            @for option in options { p.reason { (said(&option.text)) } }
            @if let Some(words) = &reported.words { p.reason { "“" (said(words)) "”" } }
        }
    }
}

/// Whether the ruling has reached its asker.
pub fn delivery(view: &View, fork: &Fork) -> Result<Markup> {
    let collected = collection::get(view.db, &fork.id)?;
    let redeemed_at = fork.grant.as_ref().and_then(|grant| grant.redeemed_at);
    Ok(html! {
        @if let Some(at) = redeemed_at { span.collected { "used " (when(at)) } }
        @else if !fork.has_an_asker() {}
        @else if fork.grant.is_some() && !fork.has_usable_grant(view.now) { span { "lapsed unused" } }
        @else if collected.seq >= fork.answered_seq() { span.collected { "collected " (when(collected.at)) } }
        @else { span.uncollected { "not collected yet" } }
    })
}

pub fn refused(fork: &Fork) -> Markup {
    html! {
        @for ruling in fork.refused.iter().rev() {
            div.aside.caution.refused { p.label { "This ruling is not in force" } (verdict(fork, ruling)) }
        }
    }
}
