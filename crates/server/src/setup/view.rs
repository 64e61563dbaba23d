//! The choices of a set-up, which `assets/js/setup.js` signs, and how it went.

use crate::core::prelude::*;
use crate::core::view::parts::{checkbox, span};
use crate::standing::pack;
use forkdesk_rules::pairing;
use forkdesk_rules::setup::{Found, Line, Offer};
use forkdesk_rules::standing::Scope;
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{identity, setup};

const RESTARTING: &str = "It is being set to start whenever you log in. That takes a few seconds.";

pub fn page(view: &View) -> Result<Markup> {
    let id = view.param("id").unwrap_or_default();
    if setup::get(view.db, &id, view.now)?.is_some_and(|setup| setup.is_restarting_the_desk()) {
        return Ok(html! { h1 data-restarting { "The desk is restarting" } p.lead { (RESTARTING) } });
    }
    let Some(offer) = open_offer(view.db, &id, view.now)? else {
        return Ok(html! {
            h1 { "This set-up has ended" }
            p.lead {
                "If a newer " code { "forkdesk up" } " is waiting in a terminal, open its link. Otherwise "
                a href="/" { "go to the desk" } ", or run " code { "forkdesk up --choose" } " to change something."
            }
        });
    };
    let form = html! {
        form #setup .stacked {
            (choices(view.db, &offer, !pack::is_signed_for(view, None), view.param("ticked").as_deref(), view.now)?)
            div.actions { button.primary { "Set it up" } button.quiet name="skip" { "Not now" } }
        }
    };
    Ok(html! {
        h1 { "Set up this machine" }
        p.lead {
            "Go on only if you ran " code { "forkdesk up" } " yourself, and it shows the code "
            strong { (pairing::code(&offer.id)) } "."
        }
        div data-own { (form) }
    })
}

/// An offer from which nobody has chosen yet.
pub fn open_offer(db: &dyn Db, id: &str, now: Timestamp) -> Result<Option<Offer>> {
    Ok(setup::get(db, id, now)?.filter(|setup| setup.chosen.is_none()).map(|setup| setup.offer))
}

/// The fields of the form. The page that claims a desk has them too. `ticked` lists those of an earlier try.
pub fn choices(
    db: &dyn Db,
    offer: &Offer,
    offers_the_pack: bool,
    ticked: Option<&str>,
    now: Timestamp,
) -> Result<Markup> {
    let is_ticked = |name: &str, usually| ticked.map_or(usually, |ticked| ticked.split(',').any(|it| it == name));
    let found = &offer.harnesses;
    let is_the_first_time = !found.iter().any(Found::is_connected);
    let can_practise = found.iter().any(|found| found.can_practise && found.problem.is_none());
    let choice = |name, value: &str, usually, what: &str, more: Markup| {
        checkbox(name, value, is_ticked(name, usually), html! { span { strong { (what) } " " span.muted { (more) } } })
    };
    Ok(html! {
        input type="hidden" name="setup" value=(offer.id);
        fieldset.group #harnesses {
            legend.label { "Connect your agents" }
            @for found in found { (harness(db, found, is_ticked(found.harness.name(), found.starts_ticked()), now)?) }
            @if found.is_empty() {
                p { "None of Claude Code, Codex, OpenCode, Copilot CLI and Qwen Code was found. Install one, and run "
                    code { "forkdesk up" } " again. For anything else, use " code { "forkdesk connect" } "." }
            }
        }
        fieldset.group #extras {
            legend.label { "If you like" }
            @if can_practise {
                (choice("practice", "on", is_the_first_time, "Ask me a practice question.",
                    html! { "The first agent above that can do so runs one short session, on your own account." }))
            }
            @if offers_the_pack {
                (choice("pack", &json!(Scope::everyday()).to_string(), false, "Allow everyday work without asking.", html! {
                    "For " (span(limits::RULE_SECONDS)) ", any agent may read, edit, build, test and commit inside its "
                    "project. Running tests runs its code. The network, installs, pushes and secrets still ask."
                }))
            }
            @if offer.can_keep_running {
                (choice("keep_running", "on", false, "Keep the desk running.",
                    html! { "It starts whenever you log in, and needs no terminal." }))
                dialog #restart aria-labelledby="restart-title" {
                    h2 #restart-title { "The desk is restarting" }
                    p role="status" { (RESTARTING) }
                }
            }
            (choice("phone", "on", false, "Set up my phone next.", html! { "It takes an HTTPS address and a QR code." }))
        }
    })
}

fn harness(db: &dyn Db, found: &Found, is_ticked: bool, now: Timestamp) -> Result<Markup> {
    let title = html! { strong { (found.harness.title()) } " " };
    if !found.can_be_ticked() {
        return Ok(html! {
            p.found {
                (title)
                @if let Some(problem) = &found.problem { span.problem { (said(problem)) } }
                @else { span.collected { "is connected." } }
            }
        });
    }
    let newcomer = newcomer(db, found, now)?;
    let new_name = newcomer.as_ref().and_then(|added| added["name"].as_str()).filter(|it| *it != found.harness.name());
    Ok(html! {
        label.check {
            input type="checkbox" name="harnesses" value=(found.harness.name()) checked[is_ticked]
                data-agent=[&newcomer];
            span {
                (title)
                span.muted {
                    @if let Some(other) = &found.other_desk { "uses the desk at " (said(other)) " now. Moving it here " }
                    @else { "· Connecting it " }
                    @if found.files.is_empty() { "takes a new token" }
                    @for (index, file) in found.files.iter().enumerate() {
                        @if index == 0 { "changes " } @else { " and " } code { (said(file)) }
                    }
                    @if let Some(name) = new_name { ". It joins as " code { (name) } ", since its usual name is taken" }
                }
            }
        }
    })
}

/// The input of the `agent.add` that lets a harness in, unless it is in already.
fn newcomer(db: &dyn Db, found: &Found, now: Timestamp) -> Result<Option<Value>> {
    let Some(token_hash) = &found.token_hash else { return Ok(None) };
    if matches!(secret::find(db, token_hash, now)?, Some((Purpose::Token, _))) {
        return Ok(None);
    }
    let usual = found.harness.name();
    let mut name = usual.to_owned();
    for number in 2.. {
        if identity::get(db, &name)?.is_none() {
            break;
        }
        name = format!("{usual}-{number}");
    }
    Ok(Some(json!({"name": name, "token_hash": token_hash})))
}

pub struct Progress {
    pub has_a_problem: bool,
    pub section: Markup,
}

/// What `up` has done with the reader's choices, for a few minutes.
pub fn progress(view: &View) -> Result<Option<Progress>> {
    let setups = setup::live(view.db, view.now)?;
    let latest = setups.iter().rfind(|setup| setup.is_shown_to(&view.reader.name, view.now));
    Ok(latest.map(|setup| Progress {
        has_a_problem: setup.lines.iter().any(|line| line.is_a_problem),
        section: html! {
            section.group #set-up {
                h2.label { "From " span.as-written { "forkdesk up" } }
                @if setup.lines.is_empty() { p.muted { "Waiting to hear from it. Its terminal says how far it is." } }
                @for Line { text, is_a_problem } in &setup.lines { p.problem[*is_a_problem] { (with_code(text)) } }
                p.muted.after {
                    "Next: " a href="/remote" { "answer from your phone" }
                    @if !pack::is_signed_for(view, None) { ", " a href="/rules/everyday" { "allow everyday work" } }
                    ", or " a href="/agents" { "connect another agent" } "."
                }
            }
        },
    }))
}

/// A terminal's line, in which backticks mark what to type.
fn with_code(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 0 { (said(part)) } @else { code { (said(part)) } } } }
}
