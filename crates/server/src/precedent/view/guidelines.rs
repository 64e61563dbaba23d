//! Guidelines: the ticks that make one, the buttons that change one, and the list of them.

use super::record;
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::{checkbox, command};
use crate::precedent::brief::{in_force, left_out};
use forkdesk_api::precedent::GUIDELINE_SET;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::brief::SESSION_BYTES;
use forkdesk_rules::precedent::guideline::{Guideline, check_may_change};
use forkdesk_rules::text::clip;
use forkdesk_store::precedent::{self, Scope};

/// The second tick shows once the first is ticked. `assets/js/answer.js` takes the last of those that are.
pub fn ticks_for_a_question(view: &View, fork: &Fork) -> Markup {
    let is_offered = fork.kind == Kind::Question && fork.makes_precedent() && fork.status == Status::Open;
    let tick = |guideline: Guideline, label: Markup| checkbox("guideline", guideline.name(), false, label);
    html! {
        @if is_offered {
            span.guideline title="Every session is told a guideline when it starts" {
                @if let Some(campaign) = &fork.wording.campaign {
                    (tick(Guideline::Campaign, html! { span { "Guideline for " (said(&clip(campaign, 20))) } }))
                    @if view.reader.has_campaign(None) {
                        (tick(Guideline::Everywhere, html! { "and everywhere else" }))
                    }
                } @else {
                    (tick(Guideline::Everywhere, html! { "Guideline everywhere" }))
                }
            }
        }
    }
}

pub fn ticks_for_a_record() -> Markup {
    html! {
        (checkbox("guideline", Guideline::Campaign.name(), false, "Make it a guideline for its campaign"))
        (checkbox("guideline", Guideline::Everywhere.name(), false, "Make it a guideline everywhere"))
    }
}

fn reach(decision: &Precedent, is_left_out: bool) -> Markup {
    html! {
        p.small.muted[!is_left_out].overdue[is_left_out] {
            @match (decision.guideline, &decision.campaign) {
                _ if is_left_out => {
                    "This does not fit in the " (SESSION_BYTES) " bytes that a session is told. Shorten or retire some."
                }
                (Some(Guideline::Campaign), Some(campaign)) => { "Every session in " (said(campaign)) " is told this." }
                (Some(_), _) => "Every session, in any campaign, is told this.",
                (None, _) => "Sessions are told a guideline when they start.",
            }
        }
    }
}

fn buttons(view: &View, decision: &Precedent) -> Markup {
    let set = |guideline: Option<Guideline>, label| {
        act(GUIDELINE_SET, &json!({"id": decision.id, "guideline": guideline}), label)
    };
    let (here, everywhere) = match decision.guideline {
        None => ("Make it a guideline for its campaign", "Make it a guideline everywhere"),
        Some(_) => ("Limit it to its campaign", "Extend it everywhere"),
    };
    let is_not = |guideline| decision.guideline != Some(guideline);
    html! {
        @if view.reader.can(Capability::Rule) && check_may_change(decision, view.reader).is_ok() {
            div.actions {
                @if decision.campaign.is_some() && is_not(Guideline::Campaign) {
                    (set(Some(Guideline::Campaign), here))
                }
                @if view.reader.has_campaign(None) && is_not(Guideline::Everywhere) {
                    (set(Some(Guideline::Everywhere), everywhere))
                }
                @if decision.guideline.is_some() { (set(None, "Retire the guideline")) }
            }
        }
    }
}

/// Says whether a decision is a guideline, with the ways to change that.
pub fn controls(view: &View, decision: &Precedent) -> Result<Markup> {
    let fork = decision.fork.as_ref().map(|id| outline::fork(view, id)).transpose()?;
    let can_be_one = decision.in_force && decision.is_a_humans() && fork.is_none_or(|fork| fork.kind == Kind::Question);
    let is_left_out = decision.guideline.is_some()
        && left_out(view.db, view.reader, decision.campaign.clone())?.contains(&decision.id);
    Ok(html! {
        @if can_be_one && (decision.guideline.is_some() || view.reader.can(Capability::Rule)) {
            div.aside.info[decision.guideline.is_some()] id={ "guideline-" (decision.id) } {
                p.label { @if decision.guideline.is_some() { "A guideline" } @else { "Not a guideline" } }
                (reach(decision, is_left_out))
                @if decision.guideline.is_some() { p.muted.small { "A ruling that supersedes it takes its place." } }
                (buttons(view, decision))
            }
        }
    })
}

pub fn controls_of_a_fork(view: &View, fork: &Fork) -> Result<Markup> {
    let Some(ruling) = fork.ruling.as_ref().filter(|_| fork.kind == Kind::Question) else { return Ok(html! {}) };
    let decision = precedent::get(view.db, &ruling.id, &Scope::of(view.reader.read_scope()))?;
    decision.map_or(Ok(html! {}), |decision| controls(view, &decision))
}

pub fn list(view: &View, scope: &Scope) -> Result<Markup> {
    let mut guidelines = Vec::new();
    for doc in precedent::guidelines(view.db, scope)? {
        guidelines.extend(in_force(view.db, doc)?);
    }
    let mut lacking = BTreeSet::new();
    for campaign in BTreeSet::from_iter(guidelines.iter().map(|guideline| guideline.campaign.clone())) {
        lacking.extend(left_out(view.db, view.reader, campaign)?);
    }
    Ok(html! {
        @if !guidelines.is_empty() {
            details #guidelines {
                summary {
                    (counted(guidelines.len(), "guideline"))
                    @if !lacking.is_empty() { span.overdue { ", with no room for " (lacking.len()) } }
                }
                @for guideline in &guidelines {
                    article.record {
                        (record(guideline, 300))
                        (reach(guideline, lacking.contains(&guideline.id)))
                        (buttons(view, guideline))
                    }
                }
                p.muted.small { "For an agent that has no hooks, keep them in a file that it reads:" }
                (command("forkdesk brief --write AGENTS.md"))
            }
        }
    })
}
