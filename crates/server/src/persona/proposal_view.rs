//! How a proposal is drawn: on its fork's card, on its persona's page, and pinned to the desk.

use crate::core::feature::CardParts;
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::parts::{exact, indented, link};
use crate::core::view::{markdown, outline};
use crate::fork::view::outcome;
use forkdesk_api::persona::proposal::{PROPOSAL_DISMISS, PROPOSAL_LIST};
use forkdesk_rules::persona::Persona;
use forkdesk_rules::persona::proposal::{DecidedBy, Decision, Effect, Judgement, Proposal, State, Terms};
use forkdesk_store::persona;
use forkdesk_store::persona::proposal::{self, Filter};

const PINNED: usize = 30;
const NO_EXECUTOR: &str =
    "It needs an executor, and no agent is one. Give an agent the capability “execute”, under Agents.";

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let Some(proposed) = &fork.content().proposal else { return Ok(CardParts::default()) };
    let proposal = proposal::known(view.db, &proposed.id)?;
    let above_the_answer = html! {
        (payload(proposed.payload.as_ref()))
        div.aside.info {
            @let has_moved_on = proposal.state != State::Evaluated;
            p.label { (proposed.kind.replace('_', " ")) @if has_moved_on { " · " (state(proposal.state)) } }
            p { "If approved: " (proposed.effect.describe()) }
            (hold_up(view, &proposal)?)
            @if let Some(decision) = &proposal.decision { (why(&proposal.id, decision)) }
        }
    };
    Ok(CardParts { above_the_answer, ..CardParts::default() })
}

fn payload(payload: Option<&Value>) -> Markup {
    html! { @if let Some(payload) = payload { div.call { pre.exact { (exact(&indented(payload))) } } } }
}

fn state(state: State) -> Markup {
    let name = digest::name(&state).replace('_', " ");
    let is_done = state == State::Executed;
    html! { span.collected[is_done].high[state == State::Failed].uncollected[!state.is_final()] { (name) } }
}

fn why(id: &str, Decision { verdict, by, rule, terms }: &Decision) -> Markup {
    if *terms == Terms::default() {
        return html! { p.muted.small { "The router noticed this, and always asks." } };
    }
    let Terms { weight, modifier, mode, risk, cooldown, budget, bonus, caution, score, .. } = terms;
    let verdict = match verdict {
        Judgement::Allow => "Allowed",
        Judgement::Ask => "Brought to you",
        Judgement::Suppress => "Suppressed",
    };
    let by = match by {
        DecidedBy::Rule => format!("the rule “{}”", rule.as_deref().unwrap_or_default()),
        DecidedBy::Model => "the local model".into(),
        DecidedBy::Score => format!("its score of {score}"),
    };
    html! {
        details id={ "why-" (id) } {
            summary { (verdict) " by " (by) }
            p.small {
                "weight " (weight) " × modifier " (modifier) " × mode " (mode) " − risk " (risk)
                " − cooldown " (cooldown) " − budget " (budget) " + your bonus " (bonus) " − caution " (caution)
                " = " strong { (score) }
            }
            p.muted.small {
                "A score is allowed from " (terms.allow_from) ", and suppressed below " (terms.suppress_below) "."
            }
        }
    }
}

/// Why a persona would get no photo now, if it would not.
pub fn what_holds_up_photos(view: &View, persona: &Persona) -> Result<Option<String>> {
    let blocked = persona.check_can_have_photos(view.desk.policy()).err().map(|refusal| refusal.message);
    Ok(blocked.or(lacks_an_executor(view)?.then(|| NO_EXECUTOR.into())))
}

fn lacks_an_executor(view: &View) -> Result<bool> {
    let can_execute = |agent: &Identity| agent.revoked_at.is_none() && agent.can(Capability::Execute);
    Ok(!lookup::agents(view.db, view.reader)?.iter().any(can_execute))
}

/// Why a photo, or other work for an executor, is blocked or still waits.
fn hold_up(view: &View, proposal: &Proposal) -> Result<Markup> {
    let Proposal { opening, state, .. } = proposal;
    let is_pending = matches!(state, State::Evaluated | State::Approved);
    let why = if !is_pending || !opening.effect.is_leased() {
        None
    } else if opening.effect == Effect::Photo {
        what_holds_up_photos(view, &persona::get(view.db, &opening.persona, view.now)?)?
    } else {
        lacks_an_executor(view)?.then(|| NO_EXECUTOR.into())
    };
    Ok(html! {
        @if let Some(why) = why { p.overdue { (why) } }
        @else if *state == State::Approved { p.muted { "It waits for an executor to claim it." } }
        @if let Some(due) = proposal.due_at.filter(|_| *state == State::Approved) { p.muted.small { "It expires " (when(due)) "." } }
        @if let Some(lease) = proposal.lease.as_ref().filter(|_| *state == State::Executing) {
            p.muted { (lease.executor) " is at work on it. Its lease ends " (when(lease.until)) "." }
        }
    })
}

pub fn row(view: &View, proposal: &Proposal) -> Result<Markup> {
    let decided = proposal.fork.as_ref().map(|id| outline::fork(view, id)).transpose()?;
    let Proposal { id, opening, content, .. } = proposal;
    let addressee = opening.to.as_ref().filter(|to| **to != opening.persona);
    let reason = proposal.history.last().and_then(|last| last.reason.as_ref());
    let open_fork = proposal.fork.as_ref().filter(|_| proposal.state == State::Evaluated);
    let may_dismiss = proposal.is_pinned() && view.reader.can(Capability::Rule);
    let row = html! {
        article.record.proposal {
            p.label.byline {
                span { (opening.kind.replace('_', " ")) } (state(proposal.state))
                a.as-written href=(link("/persona", &opening.persona)) { (opening.persona) }
                @if let Some(to) = addressee { span.as-written { "to " (to) } }
                @if let Some(lease) = &proposal.lease { span.as-written { "leased to " (lease.executor) } }
                span { (when(proposal.moved_at())) }
            }
            div.prose { (markdown::render(&content.summary)) }
            (payload(content.payload.as_ref()))
            @if let Some(reason) = reason { p.reason.muted { (said(reason)) } }
            @if let Some(fork @ Fork { ruling: Some(ruling), .. }) = &decided { (outcome::verdict(fork, ruling)) }
            (hold_up(view, proposal)?)
            @if let Some(decision) = &proposal.decision { (why(id, decision)) }
            @if let Some(fork) = open_fork { a.change href={ "/fork/" (fork) } { "Rule on it" } }
            @if may_dismiss { div.actions { (act(PROPOSAL_DISMISS, &json!({"id": id}), "Dismiss")) } }
        }
    };
    Ok(view.stamped(&format!("proposal-{id}"), row))
}

pub fn pinned(view: &View) -> Result<Markup> {
    let filter = Filter { pinned: true, ..Filter::default() };
    let count = if PROPOSAL_LIST.allows(view.reader) { proposal::count(view.db, &filter)? } else { 0 };
    Ok(html! {
        @if count > 0 {
            section.group #from-personas {
                h2.label { (count) " from your personas. The desk sends none of these anywhere" }
                @for proposal in &proposal::latest(view.db, &filter, PINNED)? { (row(view, proposal)?) }
            }
        }
    })
}
