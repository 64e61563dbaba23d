//! The page of agents.

use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, command};
use forkdesk_api::address::DEFAULT_URL;
use forkdesk_api::identity::agent::{AGENT_ADD, AGENT_REVIVE, AGENT_REVOKE, AGENT_ROTATE, AGENT_UPDATE};
use forkdesk_api::pause::PAUSE_SET;
use forkdesk_rules::fork::Status;
use forkdesk_rules::identity::{Tenure, WATCHTOWER};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::identity;

pub fn page(view: &View<'_>) -> Result<Markup> {
    let (active, mut revoked): (Vec<_>, Vec<_>) = identity::agents_known_to(view.db, &view.reader().read_scope())?
        .into_iter()
        .partition(|agent| agent.revoked_at.is_none());
    let shown = view.number("show").unwrap_or(30);
    revoked.sort_by_key(|agent| std::cmp::Reverse(agent.revoked_at));
    revoked.truncate(shown);
    let may_manage = view.reader().can(Capability::Manage);
    Ok(html! {
        h1 { "Agents" }
        p.lead { "An agent holds a token. With it, it can ask, read, and use the " a href="/commons" { "commons" } ". It can never rule." }
        (crate::pause::pauses(view)?)
        @if may_manage { div.actions { (act(PAUSE_SET, &json!({"paused": true}), "Pause every agent")) } }
        section.group #active { h2.label { (counted(active.len(), "agent")) } @for agent in &active { (row(view, agent)?) } }
        section.group #connect { h2.label { "Connect one" } (how_to_connect(view)) }
        @if may_manage { section.group #by-hand {
            h2.label { "Or make a token by hand" }
            form.inline #add-agent data-op=(AGENT_ADD) data-own {
                input name="name" required maxlength="64" aria-label="The new agent's name" placeholder="Name, such as ci" autocapitalize="off";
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
                (crate::core::view::parts::more(revoked.len(), shown))
            }
        }
    })
}

fn row(view: &View<'_>, agent: &Identity) -> Result<Markup> {
    let (name, named) = (&agent.name, json!({"name": agent.name}));
    let open = fork::count(
        view.db,
        &view.readable(Filter { status: Some(Status::Open), owned_by: Some(name.clone()), ..Filter::default() }),
    )?;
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
    let row = html! {
            article.record {
                h3.record-title { (name) }
                p.muted {
                    @match agent.tenure { Tenure::Ephemeral => "A visitor · ", Tenure::Role => "A role · ", Tenure::Persistent => {} }
                    @if agent.epoch > 1 { "Epoch " (agent.epoch) " · " }
                    "Added " (when(agent.added_at)) " · " a href={ "/?agent=" (name) } { (counted(open, "open fork")) }
                    " · " a href={ "/history?agent=" (name) } { "history" }
                }
                @if view.reader().can(Capability::Manage) {
                                    @if is_changeable { details { summary { "What it can do" }
                        form.inline data-op=(AGENT_UPDATE) data-input=(named) data-lists="capabilities" {
                            @for capability in Capability::OF_AGENTS {
                                label.check { input type="checkbox" name="capabilities" value=(capability.name()) checked[agent.can(capability)]; (about(capability)) }
                            }
                            button.quiet { "Sign the change" }
                        }
                    } }
                    div.actions {
                        @if agent.name != WATCHTOWER { (act(PAUSE_SET, &json!({"agent": name, "paused": true}), "Pause")) }
                        @if is_changeable && view.desk.config.resident(name).is_none_or(|resident| super::agent::seated(view.db, resident).is_err()) {
                            (act_with_care(AGENT_ROTATE, &named, "New token", &format!("Give {name} a new token? The old one stops at once.")))
                        }
                        (act_with_care(AGENT_REVOKE, &named, "Revoke", &format!("Revoke {name}? Its open forks close, and its name is never given to another.")))
                    }
                }
    }
        };
    Ok(view.stamped(&format!("agent-{name}"), row))
}

pub fn how_to_connect(view: &View<'_>) -> Markup {
    let origin = view.desk.origin();
    let url = if origin == DEFAULT_URL { String::new() } else { format!(" --url {origin}") };
    html! {
        ol.steps {
            li {
                p { "Run one of these where the agent works. The last is for scripts and any other MCP client." }
                @for harness in [" claude-code", " codex", ""] { (command(&format!("forkdesk connect{harness}{url}"))) }
            }
            li { p { "A pairing appears on the desk. Allow it if its code matches the terminal's." } }
            li { p { "Give the agent some work, or ask yourself something:" } (command("forkdesk ask \"Tabs or spaces?\" -o tabs -o spaces --wait")) }
        }
    }
}
