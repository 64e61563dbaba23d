//! The page of agents.

use super::agent::seated;
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, checkbox, command, more, shown};
use crate::pause::{pause_everyone, pause_or_resume, pauses};
use crate::session::overview;
use forkdesk_api::address::DEFAULT_URL;
use forkdesk_api::identity::agent::{AGENT_ADD, AGENT_REVIVE, AGENT_REVOKE, AGENT_ROTATE, AGENT_UPDATE};
use forkdesk_rules::fork::Status;
use forkdesk_rules::identity::{Tenure, WATCHTOWER};
use forkdesk_store::fork::{self, Filter};
use std::cmp::Reverse;

pub fn page(view: &View) -> Result<Markup> {
    let agents = lookup::agents(view.db, view.reader)?;
    let (active, mut revoked): (Vec<_>, Vec<_>) = agents.into_iter().partition(|agent| agent.revoked_at.is_none());
    let shown = shown(view);
    revoked.sort_by_key(|agent| Reverse(agent.revoked_at));
    revoked.truncate(shown);
    let may_manage = view.reader.can(Capability::Manage);
    Ok(html! {
        h1 { "Agents" }
        p.lead { "An agent's token lets it ask, read, and use the " a href="/commons" { "commons" } ". "
            "It can never rule." }
        (pauses(view)?)
        (pause_everyone(view)?)
        section.group #active {
            h2.label { (counted(active.len(), "agent")) }
            @for agent in &active { (row(view, agent)?) }
        }
        @if may_manage { section.group #connect { h2.label { "Connect one" } (how_to_connect(view)) } }
        @if may_manage { section.group #by-hand {
            h2.label { "Or make a token by hand" }
            form.inline #add-agent data-op=(AGENT_ADD) data-own {
                input name="name" required maxlength="64" aria-label="The new agent's name"
                    placeholder="Name, such as ci" autocapitalize="off";
                button { "Make a token" }
            }
        } }
        @if !revoked.is_empty() {
            section.group #revoked {
                h2.label { "Retired" }
                @for agent in &revoked { div.actions {
                    span { (agent.name) " " span.muted { "retired " (when(agent.revoked_at.unwrap_or_default())) } }
                    @if may_manage { (act(AGENT_REVIVE, &json!({"name": agent.name}), "Revive")) }
                } }
                (more(revoked.len(), shown))
            }
        }
    })
}

fn row(view: &View, agent: &Identity) -> Result<Markup> {
    let name = &agent.name;
    let open = Filter { status: Some(Status::Open), owned_by: Some(name.clone()), ..Filter::default() };
    let open = fork::count(view.db, &view.readable(open))?;
    let sessions = overview::live(view)?.iter().filter(|overview| overview.session.agent == *name).count();
    let row = html! {
        article.record {
            h3.record-title { (name) }
            p.muted {
                @if agent.tenure == Tenure::Ephemeral { "A visitor · " }
                @if agent.tenure == Tenure::Role { "A role · " }
                @if agent.epoch > 1 { "Epoch " (agent.epoch) " · " }
                "Added " (when(agent.added_at)) " · " a href={ "/?agent=" (name) } { (counted(open, "open fork")) }
                @if sessions > 0 { " · " a href="/sessions" { (counted(sessions, "session")) } }
                " · " a href={ "/history?agent=" (name) } { "history" }
            }
            @if view.reader.can(Capability::Manage) { (controls(view, agent)?) }
        }
    };
    Ok(view.stamped(&format!("agent-{name}"), row))
}

fn controls(view: &View, agent: &Identity) -> Result<Markup> {
    let name = &agent.name;
    let named = json!({"name": name});
    let about = |capability| match capability {
        Capability::Ask => "Can ask",
        Capability::Read => "Can read others' questions and rulings",
        Capability::Govern => "Can read every persona's proposals, and publish a card",
        Capability::Execute => "Can carry out approved proposals",
        Capability::Commons => "Can read and write in the commons",
        Capability::Summon => "Can watch and summon",
        Capability::Replace => "Can replace pages",
        other => other.name(),
    };
    let is_changeable = agent.tenure != Tenure::Ephemeral && agent.name != WATCHTOWER;
    let is_seated = view.desk.config.resident(name).is_some_and(|resident| seated(view.db, resident).is_ok());
    let ask_to_rotate = format!("Give {name} a new token? The old one stops at once.");
    let ask_to_revoke = format!("Revoke {name}? Its open forks close, and its name is never given to another.");
    Ok(html! {
        @if is_changeable { details {
            summary { "What it can do" }
            form.inline data-op=(AGENT_UPDATE) data-input=(named) data-lists="capabilities" {
                @for can in Capability::OF_AGENTS { (checkbox("capabilities", can.name(), agent.can(can), about(can))) }
                button.quiet { "Sign the change" }
            }
        } }
        div.actions {
            @if name != WATCHTOWER { (pause_or_resume(view, name)?) }
            @if is_changeable && !is_seated { (act_with_care(AGENT_ROTATE, &named, "New token", &ask_to_rotate)) }
            (act_with_care(AGENT_REVOKE, &named, "Revoke", &ask_to_revoke))
        }
    })
}

pub fn how_to_connect(view: &View) -> Markup {
    let origin = view.desk.origin();
    let url = if origin == DEFAULT_URL { String::new() } else { format!(" --url {origin}") };
    let ask = command("forkdesk ask \"Tabs or spaces?\" -o tabs -o spaces --wait");
    html! {
        ol.steps {
            li {
                p { "Run this where the agent works. It finds Claude Code, Codex, OpenCode, Copilot CLI and Qwen Code." }
                (command(&format!("forkdesk up{url}")))
                p.after { "For a script or any other MCP client, run this instead." }
                (command(&format!("forkdesk connect{url}")))
            }
            li { p { "The desk asks you to let it in. Do so if the code matches the terminal's." } }
            li { p { "Give the agent some work, or ask yourself something:" } (ask) }
        }
    }
}
