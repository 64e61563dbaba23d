//! The bell's digests, and the residents with their runs and spend.

use super::operations::spend;
use super::work::answers_page;
use super::{is_local, settings_of};
use crate::commons::activity::happenings;
use crate::config::Resident;
use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, command, level, link, more, shown, text_box};
use crate::identity::agent::seated;
use forkdesk_api::commons::Happening;
use forkdesk_api::identity::agent::AGENT_ADD;
use forkdesk_api::resident::{BELL_SET, RESIDENT_RUN, RESIDENT_WATCH};
use forkdesk_rules::commons::run::Goal;
use forkdesk_rules::commons::{Switch, Watched};
use forkdesk_rules::resident::bell::Ring;
use forkdesk_store::commons::page::find;
use forkdesk_store::resident::bell::latest;
use forkdesk_store::{commons, identity, resident};

pub fn bell(view: &View<'_>) -> Result<Markup> {
    let (shown, is_live) = (shown(view), commons::is_on(view.db, Switch::Bell)?);
    let rings = latest(view.db, shown)?;
    Ok(html! {
        h1 { @if is_live { "The bell is live" } @else { "The bell is a dry run" } }
        p.lead { "Every 30 minutes it matches news to what agents watch, with no model. While it is live, a match gives a "
            a href="/residents" { "resident" } " one run, at most once an hour and four times a day." }
        @if view.reader().can(Capability::Manage) { div.actions {
            @if is_live { (act(BELL_SET, &json!({"live": false}), "Make it a dry run")) }
            @else { (act_with_care(BELL_SET, &json!({"live": true}), "Make it live", "Let the bell spend tokens, within each provider's daily cap?")) }
        } }
        section.group #digests {
            h2.label { "Digests" }
            @if rings.is_empty() { p.muted { "Nothing has matched in the last 30 days." } }
            @for each in &rings { article.record {
                p.label.byline {
                    span.as-written.asker { (each.agent) }
                    @match each.ring {
                        Ring::Listed => span { "not woken by the desk" },
                        Ring::WouldHaveFired => span.blocked { "would have fired" },
                        Ring::Held => span.overdue { "held for a later bell" },
                        Ring::Fired => span.collected { "fired" },
                    }
                    span { (when(each.at)) }
                }
                @for happening in happenings(view.db, &each.entries, 140)? { (line(&happening)) }
            } }
            (more(rings.len(), shown))
        }
    })
}

fn line(it: &Happening) -> Markup {
    html! {
        p {
            (said(&it.by)) " · " (it.what) " "
            @match (&it.id, &it.name) {
                (Some(id), _) => a href=(link("/ticket", id)) { (said(it.title.as_deref().unwrap_or(id))) },
                (None, Some(name)) if it.is_page => a href=(link("/page", name)) { (said(name)) },
                _ => {}
            }
            " " span.muted { (said(it.text.as_deref().unwrap_or_default())) }
        }
    }
}

pub fn page(view: &View<'_>) -> Result<Markup> {
    let (shown, spend) = (shown(view), spend(view.db, view.desk, view.now)?);
    let (residents, runs) = (&view.desk.config.residents, resident::latest(view.db, shown)?);
    Ok(html! {
        h1 { "Residents" }
        p.lead { "Agents that the desk hosts. One runs when you ask or " a href="/bell" { "the bell" } " rings, and never in a loop." }
        @if residents.is_empty() {
            p { "There are none. Add one to " code { "config.toml" } ", and put " code { "API_KEY" } " and " code { "MODEL" } " in " code { "providers/anthropic.env" } " beside it." }
            (command("residents = [{ name = \"critic\", provider = \"anthropic\" }]"))
        }
        @if !spend.is_empty() { section.group #spend {
            h2.label { "Tokens spent today, in UTC" }
            div.levels { @for it in &spend { (level(&it.provider.name(), it.spent, it.cap)) } }
        } }
        @if !residents.is_empty() { section.group #residents {
            h2.label { (counted(residents.len(), "resident")) }
            @for resident in residents { (row(view, resident)?) }
        } }
        @if !runs.is_empty() { section.group #runs {
            h2.label { "Runs" }
            @for run in &runs { article.record {
                p.label.byline {
                    span.as-written.asker { (run.resident) }
                    span { @if let Goal::Bell(_) = run.goal { "by the bell" } @else { "on demand" } }
                    span { (counted(run.tokens, "token")) }
                    span { (when(run.queued_at)) }
                }
                p { (said(run.outcome.as_deref().unwrap_or(if run.started_at.is_some() { "Running…" } else { "Waiting for its turn." }))) }
            } }
            (more(runs.len(), shown))
        } }
    })
}

fn row(view: &View<'_>, resident: &Resident) -> Result<Markup> {
    let (name, settings) = (&resident.name, settings_of(&view.desk.config, resident));
    let (seat, may_manage) = (seated(view.db, resident).ok(), view.reader().can(Capability::Manage));
    let is_local = settings.as_ref().is_ok_and(|settings| is_local(resident, settings));
    let answers = find(view.db, &answers_page(name))?;
    Ok(html! {
        article.record id={ "resident-" (name) } {
            h3.record-title { (name) }
            p.muted {
                (resident.provider.name())
                @if let Ok(settings) = &settings { " · " (said(&settings.model)) }
                @if is_local { " · local, so it runs only on demand" }
                @if let Some(page) = answers { " · " a href=(link("/page", &page.name)) { "its answers" } }
            }
            @if let Err(why) = &settings { p.aside.caution { (said(&format!("{why:#}"))) } }
            @if let Some(seat) = seat.as_ref().filter(|_| may_manage) {
                @let watches = commons::watches(view.db, &seat.name)?.contains(&Watched::Proposals);
                @if !is_local { div.actions {
                    (act(RESIDENT_WATCH, &json!({"name": name, "proposals": !watches}), if watches { "Stop waking it for proposals" } else { "Wake it for new proposals" }))
                } }
                details id={ "run-" (name) } data-own { summary { "Run it once" }
                    form.written data-op=(RESIDENT_RUN) data-input=(json!({"name": name})) { (text_box("goal", "Its goal")) div.actions { button { "Sign and run" } } }
                }
            } @else if seat.is_none() && identity::get(view.db, name)?.is_some() {
                p.aside.caution { "That name is retired, or another program holds its token. Rename the resident, or see the Agents page: reviving a role, or giving it a new token, leaves it with none." }
            } @else if may_manage {
                div.actions { (act(AGENT_ADD, &json!({"name": name, "tenure": "role", "capabilities": ["commons", "summon"]}), "Give it a seat")) }
            }
        }
    })
}
