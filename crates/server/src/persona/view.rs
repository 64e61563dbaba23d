//! The list of personas, each persona's page, and its public card.

use super::{play, proposal_view, reflection, state};
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{act_with_care, level, link, search_box};
use forkdesk_api::persona::play::{Asset, Catalogue, Group, Pull};
use forkdesk_api::persona::proposal::MEMORY_FORGET;
use forkdesk_api::persona::reflection::{Memory, Thought};
use forkdesk_api::persona::{Card, PERSONA_CONFIGURE};
use forkdesk_rules::persona::proposal::Effect;
use forkdesk_rules::persona::{AssetKind, Persona};
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};

const FEW: usize = 10;

pub fn in_use(view: &View) -> Result<Option<i64>> {
    Ok((!persona::names(view.db)?.is_empty()).then_some(0))
}

fn spelled(name: &impl Serialize) -> String {
    digest::name(name).replace('_', " ")
}

pub fn page(view: &View) -> Result<Markup> {
    let thoughts = reflection::thoughts(view.db, None, 2 * FEW)?;
    Ok(html! {
        h1 { "Personas" }
        p.lead { "A persona is an agent with a character. It acts alone within your policy, and asks you the rest." }
        section.group #cast aria-label="Personas" {
            @for name in persona::names(view.db)? {
                @let manner = manner(&persona::get(view.db, &name, view.now)?);
                article.record.likeness id={ "persona-" (name) } {
                    img src={ (view.desk.cast().named(&name).art_path()) "/neutral" } alt="" width="64" height="64";
                    div { h2.record-title { a href=(link("/persona", &name)) { (name) } } p { (manner) } }
                }
            }
        }
        @if !thoughts.is_empty() {
            section.group #bus {
                h2.label { "Their latest thoughts" }
                @for Thought { persona, text, at } in &thoughts {
                    div.remark { p.label { span.as-written { (persona) } " · " (when(*at)) } p { (said(text)) } }
                }
            }
        }
    })
}

fn manner(Persona { mood, mode, state, .. }: &Persona) -> Markup {
    html! { "Mood: " (said(mood)) " · Mode: " (said(&mode.replace('_', " "))) " · Energy: " (state.energy) }
}

pub fn one(view: &View) -> Result<Markup> {
    let name = lookup::agent_named(view.db, &view.param("name").unwrap_or_default())?.name;
    let persona = persona::get(view.db, &name, view.now)?;
    let shown = state::shown(view.db, view.desk, &name)?.persona;
    let presenter = view.desk.cast().named(&name).dressed_as(&persona);
    let dreams = reflection::kept(view.db, &name, Effect::Dream, FEW)?;
    Ok(html! {
        header #headline data-presents=(presenter.describe()) { h1 { (name) } p.lead { (manner(&persona)) } }
        section.group #bond {
            h2.label { "Your bond, as the persona reports it. It grants no permissions" }
            div.levels { @for (dimension, value) in &shown.bond { (level(&spelled(dimension), *value, 100)) } }
            @if !shown.milestones.is_empty() { p.after { "Milestones: " (shown.milestones.join(", ")) "." } }
        }
        section.group #budgets {
            h2.label { "Left today. Budgets reset " (when(shown.budgets_reset_at)) }
            div.levels {
                @for (budget, day) in &shown.budgets { (level(&spelled(budget), day.left.into(), day.daily.into())) }
            }
        }
        @if view.reader.can(Capability::Manage) { (settings(view, &persona)?) }
        (proposals(view, &name)?)
        (memories(view, &name)?)
        @if !dreams.is_empty() { section.group #dreams { h2.label { "dreams" } (entries(view, Effect::Dream, &dreams)) } }
        (catalogue(view, &name)?)
        (company(view, &persona)?)
        (public_card(&state::card_of(view.db, &name)?.card))
    })
}

fn settings(view: &View, persona @ Persona { name, state, .. }: &Persona) -> Result<Markup> {
    let skips = persona::skips(view.db, name)?;
    let skips = Vec::from_iter(skips.iter().map(|(skip, count)| format!("{} {count}", skip.replace('_', " "))));
    let switch = |field: &str, is_on: bool| {
        let label = format!("Turn {field} {}", if is_on { "off" } else { "on" });
        act(PERSONA_CONFIGURE, &json!({"name": name, field: !is_on}), &label)
    };
    let bonus = state.settings.bonus;
    Ok(html! {
        section.group #settings {
            h2.label { "What you allow" }
            div.actions { (switch("noticing", state.settings.noticing)) (switch("photos", state.settings.photos)) }
            @if state.settings.photos && let Some(why) = proposal_view::what_holds_up_photos(view, persona)? {
                p.aside.caution #photos-held { (why) }
            }
            @let input = json!({"name": name});
            form.inline id={ "bonus-" (bonus) } data-own data-op=(PERSONA_CONFIGURE) data-input=(input) {
                label { "Add " input type="number" name="bonus" data-as="number" min="-100" max="100" required
                    value=(bonus); " points out of 100 when its proposals are scored" }
                button.quiet { "Sign the change" }
            }
            @if !skips.is_empty() { p.muted.small { "Its router was held back by: " (skips.join(", ")) "." } }
        }
    })
}

fn proposals(view: &View, name: &str) -> Result<Markup> {
    let latest = proposal::latest(view.db, &Filter::of(name), view.number("show").unwrap_or(FEW))?;
    Ok(html! {
        @if !latest.is_empty() {
            section.group #proposals {
                h2.label { "Proposals" }
                @for proposal in &latest { (proposal_view::row(view, proposal)?) }
                @if proposal::count(view.db, &Filter::of(name))? > latest.len() as i64 {
                    p { button type="button" data-param="show" value=(latest.len() + 50) { "Show more" } }
                }
            }
        }
    })
}

fn memories(view: &View, name: &str) -> Result<Markup> {
    let count = proposal::count(view.db, &Filter::of(name).done(Effect::Remember))?;
    let found = match view.param("q") {
        Some(query) => reflection::recalled(view.db, name, &query, FEW)?,
        None => reflection::kept(view.db, name, Effect::Remember, FEW)?,
    };
    Ok(html! {
        @if count > 0 {
            section.group #memories {
                h2.label { "Memories that you approved: " (count) }
                form.filters #filters role="search" { (search_box(view, "Search its memories")) }
                (entries(view, Effect::Remember, &found))
            }
        }
    })
}

fn entries(view: &View, effect: Effect, kept: &[Memory]) -> Markup {
    let can_be_forgotten = effect == Effect::Remember && view.reader.can(Capability::Rule);
    let draw = |Memory { id, at, content, .. }: &Memory| {
        html! {
            div.remark {
                p.label { (when(*at)) }
                div.prose { (markdown::render(&content.summary)) }
                @if can_be_forgotten {
                    (act_with_care(MEMORY_FORGET, &json!({"id": id}), "Forget it", "This leaves the persona's memory and its search. The fork that approved it keeps the text, \
                        which the persona can look up until you erase it under Keys → Audit the ledger."))
                }
            }
        }
    };
    html! { @for memory in kept { (view.stamped(&format!("{}-{}", digest::name(&effect), memory.id), draw(memory))) } }
}

fn catalogue(view: &View, name: &str) -> Result<Markup> {
    let Catalogue { assets, pulls } = play::catalogue_of(view.db, name, FEW)?;
    let (photos, prizes): (Vec<_>, Vec<_>) = assets.iter().partition(|asset| asset.kind == AssetKind::Photo);
    Ok(html! {
        @if !assets.is_empty() {
            section.group #catalogue {
                h2.label { "Catalogue" }
                ul.inline { @for asset in prizes { (prize(asset)) } }
                div.photos { @for asset in photos { (photo(name, asset)) } }
                @if !pulls.is_empty() {
                    details #pulls {
                        summary { (counted(pulls.len(), "recent pull")) }
                        @for Pull { prize, at } in &pulls {
                            p.small { (spelled(&prize.name)) " " span.muted { (prize.rarity) ", " (when(*at)) } }
                        }
                    }
                }
            }
        }
    })
}

fn prize(Asset { id, kind, rarity, .. }: &Asset) -> Markup {
    html! { li { (spelled(id)) " " span.muted { (rarity.as_deref().unwrap_or_default()) " " (spelled(kind)) } } }
}

fn photo(persona: &str, Asset { id, at, provenance, .. }: &Asset) -> Markup {
    let Some(made) = provenance else { return html! {} };
    html! {
        figure id={ "photo-" (id) } data-own {
            img data-photo=(id) alt={ "A photo of " (persona) };
            figcaption.muted.small { "Made by " (made.executor) " with " (said(&made.made_with)) ", " (when(*at)) }
        }
    }
}

fn company(view: &View, Persona { name, state, .. }: &Persona) -> Result<Markup> {
    let groups = play::bonds_of(view.db, name)?.groups;
    Ok(html! {
        @if !groups.is_empty() || !state.relations.is_empty() {
            section.group #company {
                h2.label { "With the others" }
                @for (other, regard) in &state.relations {
                    p { "Its regard for " a href=(link("/persona", other)) { (other) } (format!(" is {regard:+}.")) }
                }
                @for Group { members, bond } in &groups {
                    p { "The bond of " (members.join(", ")) " averages " (bond.values().sum::<i64>() / 7) "." }
                }
            }
        }
    })
}

fn public_card(shown: &Card) -> Markup {
    let path = format!("/card/{}", shown.name);
    html! {
        section.group #card {
            h2.label { "Its public card" }
            (card(shown))
            p.muted.small {
                @if shown.public { "Anyone who can reach the desk can read it at " a href=(path) { (path) } "." }
                @else { "It is not published. The persona can publish it if you allow that under Agents." }
            }
        }
    }
}

pub fn card(Card { tagline, collection, .. }: &Card) -> Markup {
    html! {
        @if let Some(tagline) = tagline { p.lead { (said(tagline)) } }
        @if !collection.is_empty() { ul.inline { @for prize in collection { li { (prize) } } } }
    }
}
