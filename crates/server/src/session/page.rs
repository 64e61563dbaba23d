//! One session in full: what it last said, the way to reply or stop it, its instructions and its forks.

use super::overview::Overview;
use super::view::state;
use crate::attachment::view::{gallery, picker};
use crate::core::prelude::*;
use crate::core::view::parts::{exact, own_words};
use crate::core::view::{markdown, outline};
use crate::fork::view::card::{Layout, card, readable};
use crate::fork::view::history;
use crate::pause;
use forkdesk_api::pause::PAUSE_SET;
use forkdesk_api::session::{INSTRUCTION_TAKE_BACK, SESSION_DISMISS, SESSION_TELL};
use forkdesk_rules::session::State;
use forkdesk_rules::session::instruction::{self, Delivery, Instruction};
use forkdesk_rules::text::clip;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::session::{self, Texts};

const ENDED_FORKS: usize = 10;
/// A longer prompt is folded, since the message below it is what the reader came for.
const SHORT_PROMPT_CHARS: usize = 300;

pub fn page(view: &View) -> Result<Markup> {
    let handle = view.wanted.path.rsplit('/').next().unwrap_or_default();
    let Some(overview) = Overview::find(view.db, handle, view.reader, &view.blocked)? else {
        return Ok(html! {
            h1 { "There is no such session" }
            p { "A session is kept for a week. See " a href="/sessions" { "the others" } "." }
        });
    };
    let Texts { prompt, message } = session::texts(view.db, handle)?;
    let session = &overview.session;
    // A harness that fails gives its error as the last message.
    let message = message.filter(|message| !message.is_empty() && session.doing.state != State::Failed);
    let instructions = overview.instructions(view.db, view.now)?;
    Ok(html! {
        (heading(&overview))
        (open_forks(view, &overview)?)
        @if let Some(prompt) = &prompt { (view.stamped("last-prompt", last_prompt(prompt))) }
        @if let Some(message) = &message {
            (view.stamped("last-message", html! {
                p.label { "Its last message" @if session.is_past_its_message { ", from an earlier turn" } }
                div.prose { (markdown::render(message)) }
            }))
        }
        @if let Some(failure) = &session.doing.failure {
            div.aside.alarm #failure { p.label { "It failed" } p { (said(failure)) } }
        }
        @if view.reader.can(Capability::Rule) { (reply(view, &overview)) (steering(view, &overview, &instructions)) }
        @if !instructions.is_empty() {
            section.group #instructions {
                h2.label { "Instructions, the latest first" }
                @for instruction in instructions.iter().rev() { (row(view, instruction)) }
            }
        }
        (ended_forks(view, &overview)?)
        p.muted.small.after #about-session {
            "Session " code { (exact(&session.id)) } " of " (session.agent)
            @if let Some(directory) = &session.place.directory { ", in " code { (exact(directory)) } }
            ". All but your instructions is the agent's own report."
        }
    })
}

fn heading(overview: &Overview) -> Markup {
    let session = &overview.session;
    html! {
        header #session-heading {
            p.label.byline {
                @if let Some(project) = session.project() { span.campaign { (said(project)) } }
                @if let Some(branch) = &session.place.branch { span.as-written { (said(&clip(branch, 60))) } }
                span.as-written { (session.agent) }
                (state(overview))
                @if overview.needs_a_human() && session.question.is_some() { a href="#reply" { "Reply" } }
            }
            h1.title { (said(&clip(session.subject().unwrap_or("No prompt yet"), 120))) }
        }
    }
}

fn last_prompt(prompt: &str) -> Markup {
    let text = html! { p.reason { (said(prompt)) } };
    html! {
        div.aside.quiet {
            p.label { "The last prompt in its terminal" }
            @if prompt.chars().count() <= SHORT_PROMPT_CHARS { (text) } @else {
                details { summary { (said(&clip(prompt, 100))) } (text) }
            }
        }
    }
}

fn open_forks(view: &View, overview: &Overview) -> Result<Markup> {
    // A card stays while it is being typed in.
    let held = view.wanted.hold.iter().filter(|id| overview.open_forks.iter().all(|fork| fork.id != **id));
    let mut cards = Vec::new();
    for id in held.chain(overview.open_forks.iter().map(|fork| &fork.id)) {
        if let Some(outline) = readable(view, id)? {
            cards.push(card(view, &outline, Layout::Queue)?);
        }
    }
    Ok(html! {
        @if !cards.is_empty() {
            section.group #open-forks { h2.label { (counted(cards.len(), "open fork")) } @for card in cards { (card) } }
        }
    })
}

fn ended_forks(view: &View, overview: &Overview) -> Result<Markup> {
    let session = &overview.session;
    let own = Filter { asker: Some(session.agent.clone()), session: Some(session.id.clone()), ..Filter::default() };
    let by_hand = Filter { not_authority: Some(forkdesk_rules::fork::Authority::Standing), ..own };
    let ids = fork::ended(view.db, &view.readable(by_hand), 0, ENDED_FORKS)?;
    Ok(html! {
        @if !ids.is_empty() {
            section.group #recorded {
                h2.label { "Its latest forks" }
                @for id in &ids { (history::row(view, &outline::fork(view, id)?, html! {})?) }
            }
        }
    })
}

/// The form stays when the session ends, so that nothing typed in it is lost.
fn reply(view: &View, overview: &Overview) -> Markup {
    let session = &overview.session;
    let named = json!({"agent": session.agent, "session": session.id});
    let prospect = match instruction::obstacle(session, overview.is_paused(), view.now) {
        Some(obstacle) => obstacle,
        None if session.is_at_rest() => "This wakes it.",
        None if overview.state == State::Waiting => "It will hear this once it has its answer.",
        None => "It will hear this after the step that it is on.",
    };
    let has_ended = session.doing.state == State::Ended;
    html! {
        div #reply .has-ended[has_ended] {
            form #tell data-op=(SESSION_TELL) data-input=(named) {
                textarea #instruction name="words" required rows="2" data-own data-conversation
                    aria-label="An instruction for this session" placeholder="Reply, or tell it what to do" {}
                input #instruction-files name="attachments" hidden data-own data-conversation data-as="json";
                ul.enclosed #instruction-enclosed data-own {}
                div.actions { button.primary disabled[has_ended] { "Sign and send" } (picker(false)) }
            }
            p.muted.small #prospect { (prospect) }
        }
    }
}

/// The button that pauses or resumes comes first, so that no other ever takes its place.
fn steering(view: &View, overview: &Overview, instructions: &[Instruction]) -> Markup {
    let session = &overview.session;
    let named = json!({"agent": session.agent, "session": session.id});
    let was_cut_short = (session.doing.stopped && overview.state == State::Idle) || overview.state == State::Failed;
    let can_carry_on = was_cut_short
        && !overview.is_paused()
        && session.can_be_woken(view.now)
        && !instructions.iter().any(|instruction| instruction.delivery.is_pending());
    let carry_on = json!({"agent": session.agent, "session": session.id, "words": "Carry on."});
    let switch = view.reader.can(Capability::Manage).then(|| switch(overview)).flatten();
    html! {
        div #steering {
            div.actions {
                @if let Some((button, _)) = &switch { (button) }
                @if can_carry_on { (act(SESSION_TELL, &carry_on, "Tell it to carry on")) }
                @if overview.needs_a_human() && session.is_at_rest() { (act(SESSION_DISMISS, &named, "Dismiss")) }
            }
            @if let Some((_, effect)) = switch { p.muted.small { (effect) } }
        }
    }
}

/// The button that pauses or resumes, and what it will really do in this harness.
fn switch(overview: &Overview) -> Option<(Markup, String)> {
    let session = &overview.session;
    if let Some(widest) = overview.pauses.iter().min_by_key(|pause| (pause.agent.is_some(), pause.session.is_some())) {
        let label = match (&widest.agent, &widest.session) {
            (None, _) => "Resume every agent".into(),
            (Some(agent), None) => format!("Resume all of {agent}"),
            (Some(_), Some(_)) => "Resume".into(),
        };
        let effect = match overview.state {
            _ if overview.pauses.len() > 1 => "More than one pause holds it. This lifts the widest.",
            State::Ended => "It is paused, and would still be if it were opened again.",
            _ => "It is paused. Resuming lets it work again, and starts nothing.",
        };
        return Some((pause::resume(widest, &label), effect.into()));
    }
    let (label, effect) = match (overview.state, session.harness) {
        (State::Ended, _) => return None,
        (State::Idle | State::Failed, _) => ("Pause", "A pause would keep anything from starting a turn in it.".into()),
        (_, Some(harness)) => {
            (if harness.can_be_stopped() { "Stop" } else { "Refuse its calls" }, harness.on_a_pause())
        }
        (_, None) => ("Pause", "A pause would keep it from asking anything more.".into()),
    };
    Some((act(PAUSE_SET, &json!({"agent": session.agent, "session": session.id, "paused": true}), label), effect))
}

fn row(view: &View, instruction: &Instruction) -> Markup {
    let Instruction { id, by, at, words, attachments, delivery, obstacle, changed_at } = instruction;
    let status = match (delivery, obstacle) {
        (Delivery::Queued, None) => html! { span { "queued" } },
        (Delivery::Queued, Some(_)) => html! { span.in-need { "queued, cannot be delivered yet" } },
        (Delivery::Taken, _) => html! { span { "with its hook" } },
        (Delivery::Delivered, _) => html! { span.collected { "delivered " (when(*changed_at)) } },
        (Delivery::TakenBack, _) => html! { span { "taken back" } },
        (Delivery::Undeliverable, _) => html! { span.high { "cannot be delivered" } },
    };
    let row = html! {
        article.record.instruction {
            p.label.byline { span { "sent " (when(*at)) } (status) }
            (own_words(by, words))
            (gallery(id, attachments))
            @if let Some(obstacle) = obstacle { p.muted.small { (said(obstacle)) } }
            @if *delivery == Delivery::Queued && view.reader.can(Capability::Rule) {
                div.actions { (act(INSTRUCTION_TAKE_BACK, &json!({"id": id}), "Take it back")) }
            }
        }
    };
    view.stamped(&format!("instruction-{id}"), row)
}
