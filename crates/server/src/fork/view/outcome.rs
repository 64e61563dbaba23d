//! How a fork ended.

use super::action;
use crate::core::prelude::*;
use crate::core::view::parts::own_words;
use crate::mind::view as minds;
use crate::precedent::view::link_to;
use forkdesk_rules::fork::{Authority, How, Ruling};
use forkdesk_rules::text::clip;
use forkdesk_store::fork::collection;

pub fn ending(view: &View<'_>, fork: &Fork) -> Result<Markup> {
    Ok(html! {
        @if let Some(ruling) = &fork.ruling {
            div.aside.success {
                (verdict(ruling))
                p.label { (delivery(view, fork)?) }
                p.muted.small { "Ruling " code { (ruling.id) } @if let Some(key) = &ruling.key { ", signed by key " code { (clip(key, 13)) } } }
            }
        }
        @for ruling in fork.superseded.iter().rev() { div.aside.replaced { p.label { "Superseded" } (verdict(ruling)) } }
        @if fork.closed.is_some() { div.aside.caution { (closure(fork)) } }
    })
}

pub fn verdict(ruling: &Ruling) -> Markup {
    html! {
        p {
            @for label in &ruling.choices { span.pick { (said(label)) } " " }
            span.muted {
                @match ruling.authority {
                    Authority::Operator if ruling.cites.is_some() => { a href=[ruling.cites.as_ref().map(link_to)] { "As before" } ", by " (said(&ruling.by)) }
                    Authority::Operator if ruling.choices.is_empty() => { "Answered in words by " (said(&ruling.by)) }
                    Authority::Operator => { "ruled by " (said(&ruling.by)) }
                    Authority::Standing => { "by " (rule_link(ruling, "a standing rule")) }
                    Authority::Defaulted => { "the recommendation, taken " (rule_link(ruling, "by default")) }
                    Authority::Delegated => { "by the agent " (ruling.by) ", " (rule_link(ruling, "as a delegate")) }
                }
                ", " (when(ruling.at))
            }
        }
        @if let Some(citation) = &ruling.citation { p.muted { (said(citation)) } }
        @if let Some(title) = &ruling.title { p { strong { (said(title)) } } }
        @if let Some(reason) = &ruling.reason { p.reason { span.label { "Its reason" } " " (said(reason)) } }
        @if let Some(words) = &ruling.words { (own_words(&ruling.by, words)) }
        @if let Some(edit) = &ruling.action { p.label { "Allowed only as edited" } (action::show(edit)) }
        (minds::delivery(ruling.delivery.as_ref()))
    }
}

fn rule_link(ruling: &Ruling, text: &str) -> Markup {
    html! { a href={ "/rules#" @if let Some(rule) = &ruling.rule { (rule) } } { (text) } }
}

/// How a fork ended without a ruling: how, by whom and why.
pub fn closure(fork: &Fork) -> Markup {
    html! {
        @if let Some(closed) = &fork.closed {
            p {
                span.pick.none { (closed.how.describe()) } " "
                span.muted { @if closed.how == How::AnsweredElsewhere { "says " (closed.by) ", " } @else if closed.how != How::Expired { "by " (said(&closed.by)) ", " } (when(closed.at)) }
            }
            p.reason { (said(&closed.reason)) @if let Some(other) = &closed.see { " " a href={ "/fork/" (other) } { "See the other fork." } }
                @if let Some(earlier) = &closed.settled_by { " " a href=(link_to(earlier)) { "See that decision." } } }
            (minds::delivery(closed.delivery.as_ref()))
            @if let Some(reported) = fork.awaits_countersignature() {
                p {
                    span.label { "Unsigned, as the agent reports it" } " "
                    @for label in &reported.choices { span.pick.none { (said(label)) } " " }
                }
                @for option in reported.choices.iter().filter_map(|label| fork.content().option(label)) { p.reason { (said(&option.text)) } }
                @if let Some(words) = &reported.words { p.reason { "“" (said(words)) "”" } }
            }
        }
    }
}

/// Whether the ruling has reached its asker.
pub fn delivery(view: &View<'_>, fork: &Fork) -> Result<Markup> {
    let collected = collection::get(view.db, &fork.id)?;
    Ok(html! {
        @if let Some(redeemed) = fork.grant.as_ref().and_then(|grant| grant.redeemed_at) { span.collected { "used " (when(redeemed)) } }
        @else if !fork.has_an_asker() {}
        @else if fork.grant.is_some() && !fork.has_usable_grant(view.now) { span { "lapsed unused" } }
        @else if collected.seq >= fork.answered_seq() { span.collected { "collected " (when(collected.at)) } }
        @else { span.uncollected { "not collected yet" } }
    })
}

pub fn refused(fork: &Fork) -> Markup {
    html! {
        @for ruling in fork.refused.iter().rev() {
            div.aside.caution.refused { p.label { "This ruling is not in force" } (verdict(ruling)) }
        }
    }
}
