//! The bell's digests, and the residents with their runs and spend.

use super::work::answers_page;
use super::{is_local, settings_of, spend};
use crate::commons::activity::happenings;
use crate::commons::view::runs::{line, run_row};
use crate::config::Resident;
use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, command, level, link, more, shown, text_box};
use crate::identity::agent::seated;
use forkdesk_api::identity::agent::AGENT_ADD;
use forkdesk_api::resident::{BELL_SET, RESIDENT_RUN, RESIDENT_WATCH};
use forkdesk_rules::commons::run::Run;
use forkdesk_rules::commons::{Switch, Watched};
use forkdesk_rules::identity::fold;
use forkdesk_rules::resident::bell::Ring;
use forkdesk_store::resident::bell::Digest;
use forkdesk_store::{commons, identity, resident};

pub fn bell(view: &View) -> Result<Markup> {
    let is_live = commons::is_on(view.db, Switch::Bell)?;
    let digests = resident::bell::latest(view.db, shown(view))?;
    let warning = "Let the bell spend tokens, within each provider's daily cap?";
    Ok(html! {
        h1 { @if is_live { "The bell is live" } @else { "The bell is a dry run" } }
        p.lead {
            "Every 30 minutes it matches news to what agents watch, with no model. While it is live, a match gives a "
            a href="/residents" { "resident" } " one run, at most once an hour and four times a day."
        }
        @if view.reader.can(Capability::Manage) { div.actions {
            @if is_live { (act(BELL_SET, &json!({"live": false}), "Make it a dry run")) }
            @else { (act_with_care(BELL_SET, &json!({"live": true}), "Make it live", warning)) }
        } }
        section.group #digests {
            h2.label { "Digests" }
            @if digests.is_empty() { p.muted { "Nothing has matched in the last 30 days." } }
            @for Digest { agent, ring, at, entries } in &digests { article.record {
                p.label.byline {
                    span.as-written.asker { (agent) }
                    @match ring {
                        Ring::Listed => span { "not woken by the desk" },
                        Ring::WouldHaveFired => span.blocked { "would have fired" },
                        Ring::Held => span.overdue { "held for a later bell" },
                        Ring::Fired => span.collected { "fired" },
                    }
                    span { (when(*at)) }
                }
                @for happening in happenings(view.db, entries, 140)? { (line(&happening)) }
            } }
            (more(digests.len(), shown(view)))
        }
    })
}

pub fn page(view: &View) -> Result<Markup> {
    let residents = &view.desk.config.residents;
    let spend = spend(view.db, &view.desk.config, view.now)?;
    let runs = resident::latest(view.db, None, shown(view))?;
    // A resident's latest run, and any that has not ended, is shown where the next is asked for.
    let mut seen = BTreeSet::new();
    let (current, earlier): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(|run| {
        view.desk.config.resident(&run.resident).is_some() && (seen.insert(&run.resident) | run.outcome.is_none())
    });
    Ok(html! {
        h1 { "Residents" }
        p.lead { "Agents that the desk hosts. One runs when you ask or " a href="/bell" { "the bell" }
            " rings, and never in a loop." }
        @if residents.is_empty() {
            p { "There are none. Add one to " code { "config.toml" } ", and put " code { "API_KEY" } " and "
                code { "MODEL" } " in " code { "providers/anthropic.env" } " beside it." }
            (command("residents = [{ name = \"critic\", provider = \"anthropic\" }]"))
        }
        @if !spend.is_empty() { section.group #spend {
            h2.label { "Tokens spent today, in UTC" }
            div.levels { @for today in &spend { (level(&today.provider.name(), today.spent, today.cap)) } }
        } }
        @if !residents.is_empty() { section.group #residents {
            h2.label { (counted(residents.len(), "resident")) }
            @for resident in residents {
                (row(view, resident)?)
                @for run in current.iter().filter(|run| fold(&run.resident) == fold(&resident.name)) { div.aside { (run_row(view, run)?) } }
            }
        } }
        @if !earlier.is_empty() { section.group #runs {
            h2.label { "Earlier runs" }
            @for run in earlier { (run_row(view, run)?) }
            (more(runs.len(), shown(view)))
        } }
    })
}

fn row(view: &View, resident: &Resident) -> Result<Markup> {
    let name = &resident.name;
    let settings = settings_of(&view.desk.config, resident);
    let seat = seated(view.db, resident).ok();
    let may_manage = view.reader.can(Capability::Manage);
    let is_local = settings.as_ref().is_ok_and(|settings| is_local(resident, settings));
    let answers = commons::page::find(view.db, &answers_page(name))?;
    Ok(html! {
        article.record id={ "resident-" (name) } {
            h3.record-title { (name) }
            p.muted {
                (resident.provider.name())
                @if let Ok(settings) = &settings { " · " (said(&settings.model)) }
                @if is_local { " · local, so it runs only on demand" }
                @if let Some(page) = answers { " · " a href=(link("/page", &page.name)) { "its answers" } }
            }
            @if let Some(why) = settings.as_ref().err().filter(|_| view.reader.can(Capability::Manage)) { p.aside.caution { (said(&format!("{why:#}"))) } }
            @if may_manage && let Some(seat) = &seat {
                @if !is_local { (wake_button(view, name, seat)?) }
                details id={ "run-" (name) } data-own { summary { "Run it once" }
                    form.written data-op=(RESIDENT_RUN) data-input=(json!({"name": name})) {
                        (text_box("goal", "Its goal")) div.actions { button { "Sign and run" } }
                    }
                }
            } @else if seat.is_none() && identity::get(view.db, name)?.is_some() {
                p.aside.caution { "That name is retired, or another program holds its token. Rename the resident, or "
                    "see the Agents page: reviving a role, or giving it a new token, leaves it with none." }
            } @else if may_manage {
                @let role = json!({"name": name, "tenure": "role", "capabilities": ["commons", "summon"]});
                div.actions { (act(AGENT_ADD, &role, "Give it a seat")) }
            }
        }
    })
}

fn wake_button(view: &View, name: &str, seat: &Identity) -> Result<Markup> {
    let watches = commons::watches(view.db, &seat.name)?.contains(&Watched::Proposals);
    let label = if watches { "Stop waking it for proposals" } else { "Wake it for new proposals" };
    Ok(html! { div.actions { (act(RESIDENT_WATCH, &json!({"name": name, "proposals": !watches}), label)) } })
}
