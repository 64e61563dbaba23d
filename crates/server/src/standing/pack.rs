//! The everyday pack: the form that signs it, and the page that lists what it holds.

use super::view::lifetime;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use forkdesk_api::standing::STANDING_ADD;
use forkdesk_rules::call::programs::{Does, EDITION, Program, TABLE};
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::standing::Scope;
use forkdesk_store::fork::{self, Filter};

/// Whether the pack is in force for this agent or, with none, for every agent.
pub fn is_signed_for(view: &View, agent: Option<&str>) -> bool {
    let is_for_it = |scope: &Scope| scope.is_about_calls_of(agent.unwrap_or_default(), None, None);
    view.rules.iter().any(|rule| rule.scope.is_todays_pack() && is_for_it(&rule.scope))
}

/// A pairing's card offers the pack. Until the agent is let in, it can be signed only for any agent.
pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let is_wanted = (fork.status == Status::Open || fork.is_allowed()) && !is_signed_for(view, Some(&fork.asker));
    if !is_wanted || !view.reader.can(Capability::Manage) {
        return Ok(CardParts::default());
    }
    let form = offer(view, &fork.id, fork.is_allowed().then_some(&fork.asker))?;
    let below_the_answer = html! { div.aside.info { p.label { "Fewer approvals, if you like" } (form) } };
    Ok(CardParts { below_the_answer, ..CardParts::default() })
}

/// The offer stays in the queue for a while after a pairing. Later it is only a folded line in an empty queue.
pub fn reminder(view: &View, is_queue_empty: bool) -> Result<Markup> {
    if !view.reader.can(Capability::Manage) {
        return Ok(html! {});
    }
    let raised_after = Some(view.now.plus(-2 * limits::PAIRING_SECONDS));
    let lately = Filter { kind: Some(Kind::Pairing), status: Some(Status::Ruled), raised_after, ..Filter::default() };
    for id in fork::ended(view.db, &lately, 0, 1)? {
        let pairing = fork::known(view.db, &id)?;
        if pairing.is_allowed() && !is_signed_for(view, Some(&pairing.asker)) {
            let form = offer(view, "newcomer", Some(&pairing.asker))?;
            return Ok(
                html! { section.group #newcomer { h2.label { "Fewer approvals from " (pairing.asker) } (form) } },
            );
        }
    }
    if !is_queue_empty || view.rules.iter().any(|rule| rule.scope.is_todays_pack()) || view.askers()?.is_empty() {
        return Ok(html! {});
    }
    Ok(
        html! { details #everyday { summary { "Let agents do everyday work without asking" } (offer(view, "queue", None)?) } },
    )
}

/// `place` tells this form from any other on the page.
pub fn offer(view: &View, place: &str, chosen: Option<&str>) -> Result<Markup> {
    Ok(html! { (summary()) p { a href="/rules/everyday" { "See all that it holds" } } (form(view, place, chosen)?) })
}

fn summary() -> Markup {
    html! {
        p { "The everyday pack lets an agent read, search, edit, build, test, lint, format and commit inside the project "
            "that it is in, and in the temporary folder. " strong { "Running tests runs the agent's code." } }
        p.muted { "These still ask: the network, installs, pushes, inline scripts, secrets, CI and agent configuration, "
            "git's hooks, and a manifest's scripts." }
    }
}

fn form(view: &View, place: &str, chosen: Option<&str>) -> Result<Markup> {
    let agents = view.askers()?;
    let form = html! {
        form.inline data-op=(STANDING_ADD) data-input=(json!({"scope": Scope::everyday()}))
            data-done="The everyday pack is signed." data-previews {
            select name="scope.agent" aria-label="Whom the pack is for" {
                option value="" { "Any agent" }
                @for agent in agents.iter().filter(|agent| agent.revoked_at.is_none()) {
                    option selected[chosen == Some(&agent.name)] { (agent.name) }
                }
            }
            (lifetime())
            div.settles data-own role="status" {}
            button { "Sign the everyday pack" }
        }
    };
    // A redraw must not put the choice back to any agent.
    Ok(view.stamped_whole(&format!("pack-for-{place}"), form))
}

pub fn page(view: &View) -> Result<Markup> {
    let groups = [
        (Does::Read, "Reading and searching"),
        (Does::Filter, "Printing and filtering"),
        (Does::Edit, "Editing"),
        (Does::Build, "Building, testing, linting and formatting"),
        (Does::Commit, "Committing"),
    ];
    let wrappers = TABLE.programs.iter().filter(|program| program.wraps.is_some() && program.does != Does::Ask);
    Ok(html! {
        h1 { "The everyday pack" }
        section.group #about {
            (summary())
            @if is_signed_for(view, None) { p.after { "It is in force for any agent. " a href="/rules" { "See the rules" } } }
            @else if view.reader.can(Capability::Manage) { (form(view, "page", None)?) }
            p.muted.small.after { "Your signature covers this content, by its hash " code { (*EDITION) } ". "
                "If a later release changes it, the pack answers nothing until you sign it again." }
        }
        section.group #names {
            h2.label { "Files and names" }
            p { "The file tools can read any file in the project that is not marked, and edit most. A command is covered only with "
                "the flags that are listed under it." }
            (names("Tasks, as in npm run or make, whose names begin or end with", &TABLE.names.tasks))
            (names("Tasks whose names say no more than", &TABLE.names.whole_tasks))
            (names("Hidden files that can be edited", &TABLE.files.ordinary_hidden))
            (names("What can be deleted", &format!("{} {}", TABLE.files.output, TABLE.files.disposable)))
            (names("Variables that can be set", &TABLE.names.settings))
        }
        @for (does, heading) in groups {
            section.group {
                h2.label { (heading) }
                @for program in TABLE.programs.iter().filter(|each| each.does == does) { (entry(program)) }
            }
        }
        section.group { h2.label { "Wrappers around those" } @for program in wrappers { (entry(program)) } }
    })
}

fn names(heading: &str, listed: &str) -> Markup {
    html! { details { summary { (heading) } p { code { (listed) } } } }
}

fn entry(program: &Program) -> Markup {
    let flags = Vec::from_iter(
        program
            .all_flags()
            .into_iter()
            .filter(|flag| !flag.ends_with("=ask"))
            .map(|flag| flag.split('=').next().unwrap_or(flag)),
    );
    html! {
        details {
            summary { code { (program.names) } }
            p.muted.small {
                @match flags[..] { [] => "With no flags.", ["*"] => "With any flag.", _ => code { (flags.join(" ")) } }
            }
        }
    }
}
