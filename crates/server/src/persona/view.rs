//! The personas, each one's page, and her public card.

use super::state::card_of;
use super::{play, proposal_view as proposals, reflection};
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{level, link, search_box};
use forkdesk_api::persona::play::Catalogue;
use forkdesk_api::persona::reflection::Memory;
use forkdesk_api::persona::{Card, PERSONA_CONFIGURE};
use forkdesk_rules::persona::proposal::Effect;
use forkdesk_rules::persona::{AssetKind, Persona};
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};
use forkdesk_store::search;
use serde::Serialize;

const FEW: usize = 10;

pub fn in_use(view: &View<'_>) -> Result<Option<i64>> {
    Ok((!persona::names(view.db)?.is_empty()).then_some(0))
}

fn spelled(name: &impl Serialize) -> String {
    digest::name(name).replace('_', " ")
}

pub fn page(view: &View<'_>) -> Result<Markup> {
    let thoughts = reflection::thoughts(view.db, None, 2 * FEW)?;
    Ok(html! {
        h1 { "Personas" }
        p.lead { "A persona is an agent with a character. She acts on her own within your policy, and the rest comes to the desk." }
        section.group #cast aria-label="Personas" {
            @for name in persona::names(view.db)? {
                @let persona = persona::get(view.db, &name, view.now)?;
                article.record.likeness id={ "persona-" (name) } {
                    img src={ (view.desk.cast().named(&name).art_path()) "/neutral" } alt="" width="64" height="64";
                    div { h2.record-title { a href=(link("/persona", &name)) { (name) } } p { (manner(&persona)) } }
                }
            }
        }
        @if !thoughts.is_empty() {
            section.group #bus {
                h2.label { "On the bus" }
                @for thought in &thoughts { div.remark { p.label { span.as-written { (thought.persona) } " · " (when(thought.at)) } p { (said(&thought.text)) } } }
            }
        }
    })
}

fn manner(persona: &Persona) -> Markup {
    html! { (said(&persona.mood)) ", in " (said(&persona.mode.replace('_', " "))) ", with energy " (persona.state.energy) }
}

pub fn one(view: &View<'_>) -> Result<Markup> {
    let (db, name) = (view.db, lookup::agent_named(view.db, &view.param("name").unwrap_or_default())?.name);
    let persona = persona::get(db, &name, view.now)?;
    let (state, moment) = (&persona.state, view.desk.moment(view.now));
    let latest = proposal::latest(db, &Filter::of(&name), view.number("show").unwrap_or(FEW))?;
    Ok(html! {
        header #headline data-presents=(view.desk.cast().named(&name).dressed_as(&persona).describe()) { h1 { (name) } p.lead { (manner(&persona)) } }
        section.group #bond {
            h2.label { "Your bond, as she reports it. It grants her nothing" }
            div.levels { @for (dimension, value) in &state.bond { (level(&spelled(dimension), *value, 100)) } }
            @if !state.milestones.is_empty() { p.after { "Milestones: " (state.milestones.join(", ")) "." } }
        }
        section.group #budgets {
            h2.label { "Left today. Budgets reset " (when(moment.day_ends)) }
            div.levels { @for (budget, allowance) in persona.allowances(view.desk.policy(), &moment) { (level(&spelled(&budget), allowance.left.into(), allowance.daily.into())) } }
        }
        (settings(view, &persona)?)
        @if !latest.is_empty() {
            section.group #proposals {
                h2.label { "Proposals" }
                @for proposal in &latest { (proposals::row(view, proposal)) }
                @if proposal::count(db, &Filter::of(&name))? > latest.len() as i64 { p { button type="button" data-param="show" value=(latest.len() + 50) { "Show more" } } }
            }
        }
        (memories(view, &name)?)
        (kept(view, "dreams", &reflection::kept(db, &name, Effect::Dream, FEW)?))
        (catalogue(view, &name)?)
        (company(view, &persona)?)
        section.group #card { h2.label { "Her public card" } (card(&card_of(db, view.desk, &name)?.card))
            p.muted.small { @if state.is_public { "Anyone who can reach the desk can read it at " a href={ "/card/" (name) } { "/card/" (name) } "." } @else { "It is not published. She can publish it if you give her the capability to govern." } }
        }
    })
}

fn settings(view: &View<'_>, Persona { name, state, .. }: &Persona) -> Result<Markup> {
    let (settings, skips) = (&state.settings, persona::skips(view.db, name)?);
    let switch = |field: &str, is_on: bool| {
        act(
            PERSONA_CONFIGURE,
            &json!({"name": name, field: !is_on}),
            &format!("Turn {field} {}", if is_on { "off" } else { "on" }),
        )
    };
    Ok(html! {
        @if view.reader().can(Capability::Manage) {
            section.group #settings {
                h2.label { "What you allow" }
                div.actions { (switch("noticing", settings.noticing)) (switch("photos", settings.photos)) }
                form.inline id={ "bonus-" (settings.bonus) } data-own data-op=(PERSONA_CONFIGURE) data-input=(json!({"name": name})) {
                    label { "Add " input type="number" name="bonus" data-as="number" min="-100" max="100" required value=(settings.bonus); " hundredths to her scores" }
                    button.quiet { "Sign the change" }
                }
                @if !skips.is_empty() { p.muted.small { "Her router was held back by: " (Vec::from_iter(skips.iter().map(|(skip, count)| format!("{} {count}", skip.replace('_', " ")))).join(", ")) "." } }
            }
        }
    })
}

fn memories(view: &View<'_>, name: &str) -> Result<Markup> {
    let count = proposal::count(view.db, &Filter::of(name).done(Effect::Remember))?;
    let found = match view.param("q") {
        Some(query) => search::recall(view.db, name, &query, FEW)?.into_iter().map(Memory::from).collect(),
        None => reflection::kept(view.db, name, Effect::Remember, FEW)?,
    };
    Ok(html! {
        @if count > 0 {
            section.group #memories {
                h2.label { "Memories that you approved: " (count) }
                form.filters #filters role="search" { (search_box(view, "Search her memories")) }
                (entries(view, "memory", &found))
            }
        }
    })
}

fn kept(view: &View<'_>, heading: &str, kept: &[Memory]) -> Markup {
    html! { @if !kept.is_empty() { section.group id=(heading) { h2.label { (heading) } (entries(view, heading, kept)) } } }
}

fn entries(view: &View<'_>, kind: &str, kept: &[Memory]) -> Markup {
    html! {
        @for each in kept {
            (view.stamped(&format!("{kind}-{}", each.id), html! {
                div.remark { p.label { (when(each.at)) } div.prose { (markdown::render(&each.content.summary)) } }
            }))
        }
    }
}

fn catalogue(view: &View<'_>, name: &str) -> Result<Markup> {
    let Catalogue { assets, pulls } = play::catalogue_of(view.db, name, FEW)?;
    let (photos, prizes): (Vec<_>, Vec<_>) = assets.iter().partition(|asset| asset.kind == AssetKind::Photo);
    Ok(html! {
        @if !assets.is_empty() {
            section.group #catalogue {
                h2.label { "Catalogue" }
                ul.inline { @for prize in prizes { li { (prize.id.replace('_', " ")) " " span.muted { (prize.rarity.as_deref().unwrap_or_default()) " " (spelled(&prize.kind)) } } } }
                div.photos {
                    @for (photo, made) in photos.iter().filter_map(|photo| Some((photo, photo.provenance.as_ref()?))) {
                        figure id={ "photo-" (photo.id) } data-own {
                            img data-photo=(photo.id) alt={ "A photo of " (name) };
                            figcaption.muted.small { "Made by " (made.executor) " with " (said(&made.made_with)) ", " (when(photo.at)) }
                        }
                    }
                }
                @if !pulls.is_empty() {
                    details #pulls { summary { (counted(pulls.len(), "recent pull")) }
                        @for pull in &pulls { p.small { (pull.prize.name.replace('_', " ")) " " span.muted { (pull.prize.rarity) ", " (when(pull.at)) } } }
                    }
                }
            }
        }
    })
}

fn company(view: &View<'_>, Persona { name, state, .. }: &Persona) -> Result<Markup> {
    let groups = play::bonds_of(view.db, view.desk, name)?.groups;
    Ok(html! {
        @if !groups.is_empty() || !state.relations.is_empty() {
            section.group #company {
                h2.label { "With the others" }
                @for (other, regard) in &state.relations { p { "Her regard for " a href=(link("/persona", other)) { (other) } " is " (format!("{regard:+}")) "." } }
                @for group in &groups { p { "The bond of " (group.members.join(", ")) " averages " (group.bond.values().sum::<i64>() / 7) "." } }
            }
        }
    })
}

pub fn card(Card { tagline, collection, .. }: &Card) -> Markup {
    html! {
        @if let Some(tagline) = tagline { p.lead { (said(tagline)) } }
        @if !collection.is_empty() { ul.inline { @for prize in collection { li { (prize) } } } }
    }
}
