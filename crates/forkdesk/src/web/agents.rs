//! The page of agents.

use super::parts::{act, act_with_care, counted, when};
use super::queue::how_to_connect;
use super::view::View;
use forkdesk_rules::commons::WATCHTOWER;
use forkdesk_rules::fork::Status;
use forkdesk_rules::identity::{Capability, Identity, Tenure};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Result, identity};
use maud::{Markup, html};
use serde_json::json;

pub fn page(view: &View<'_>) -> Result<Markup> {
    let (active, mut revoked): (Vec<_>, Vec<_>) =
        identity::agents_known_to(view.db, view.reader())?.into_iter().partition(|agent| agent.revoked_at.is_none());
    let shown = view.number("show").unwrap_or(30);
    revoked.sort_by_key(|agent| std::cmp::Reverse(agent.revoked_at));
    revoked.truncate(shown);
    let may_manage = view.reader().can(Capability::Manage);
    Ok(html! {
        h1 { "Agents" }
        p.lead { "An agent holds a token. With it, it can ask, read, and use the " a href="/commons" { "commons" } ". It can never rule." }
        (super::loose_ends::pauses(view)?)
        @if may_manage { div.actions { (act("pause.set", &json!({"paused": true}), "Pause every agent")) } }
        section.group #active { h2.label { (counted(active.len(), "agent")) } @for agent in &active { (row(view, agent)?) } }
        section.group #connect { h2.label { "Connect one" } (how_to_connect(view)) }
        @if may_manage { section.group #by-hand {
            h2.label { "Or make a token by hand" }
            form.inline #add-agent data-op="agent.add" data-own {
                input name="name" required maxlength="64" aria-label="The new agent's name" placeholder="Name, such as ci" autocapitalize="off";
                button { "Make a token" }
            }
        } }
        @if !revoked.is_empty() {
            section.group #revoked {
                h2.label { "Retired" }
                @for agent in &revoked { div.actions {
                    span { (agent.name) " " span.muted { "retired " (when(agent.revoked_at.unwrap_or_default())) } }
                    @if may_manage { (act("agent.revive", &json!({"name": agent.name}), "Revive")) }
                } }
                (super::commons::more(revoked.len(), shown))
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
                        form.inline data-op="agent.update" data-input=(named) data-lists="capabilities" {
                            @for capability in Capability::OF_AGENTS {
                                label.check { input type="checkbox" name="capabilities" value=(capability.name()) checked[agent.can(capability)]; (about(capability)) }
                            }
                            button.quiet { "Sign the change" }
                        }
                    } }
                    div.actions {
                        @if agent.name != WATCHTOWER { (act("pause.set", &json!({"agent": name, "paused": true}), "Pause")) }
                        @if is_changeable && view.desk.config.resident(name).is_none_or(|resident| crate::resident::seated(view.db, resident).is_err()) {
                            (act_with_care("agent.rotate", &named, "New token", &format!("Give {name} a new token? The old one stops at once.")))
                        }
                        (act_with_care("agent.revoke", &named, "Revoke", &format!("Revoke {name}? Its open forks close, and its name is never given to another.")))
                    }
                }
    }
        };
    Ok(view.stamped(&format!("agent-{name}"), row))
}
