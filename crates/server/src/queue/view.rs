//! The desk: everything that waits, and what was lately recorded.

use super::loose_ends::{self, Resurfaced};
use crate::core::prelude::*;
use crate::core::view::outline::{self, Outline};
use crate::core::view::parts::{choice, search_box};
use crate::fork::view::card::{Layout, card, is_blocked, readable};
use crate::identity::view::how_to_connect;
use crate::mind::view as minds;
use crate::pause;
use forkdesk_rules::fork::Kind;
use forkdesk_rules::notice::OLD_SECONDS;
use forkdesk_store::fork::{self, Filter, Queued, draft};
use forkdesk_store::identity;
use strum::VariantArray;

/// How many forks of each kind are drawn until she asks for more.
const FIRST: usize = 50;

pub fn page(view: &View<'_>) -> Result<Markup> {
    let open = fork::queue(view.db, &view.readable(Filter::default()))?;
    let held = held(view, &open)?;
    let (snoozed, mut queue): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|queued| view.snoozes.contains_key(&queued.id));
    queue.sort_by_key(|queued| !is_blocked(view, &queued.id, queued.kind));
    let matching = filtered(view, &queue)?;
    let resurfaced = loose_ends::resurfaced(view)?;
    let unverified = minds::unverified(view)?;
    let is_filtered = ["q", "kind", "campaign", "agent", "old"].iter().any(|name| view.param(name).is_some());
    Ok(html! {
        (headline(view, &queue, snoozed.len(), unverified.len(), &resurfaced))
        (minds::outages(view))
        (pause::pauses(view)?)
        @if !queue.is_empty() || is_filtered { (filters(view, &queue)) }
        @if is_filtered {
            p.muted #filtered { "Showing " (matching.len()) " of " (queue.len()) ". " a href="/" { "Show all" } }
        }
        @for kind in Kind::VARIANTS.iter().copied() { (group(view, kind, &matching, &held)?) }
        @if queue.is_empty() { (getting_started(view)?) }
        (minds::claims(view, &unverified)?)
        (crate::persona::proposal_view::pinned(view)?)
        (loose_ends::snoozed(view, &snoozed)?)
        (loose_ends::ended(view, &resurfaced)?)
    })
}

fn is_old(view: &View<'_>, queued: &Queued) -> bool {
    view.now >= queued.raised_at.plus(OLD_SECONDS)
}

fn filtered<'a>(view: &View<'_>, queue: &'a [Queued]) -> Result<Vec<&'a Queued>> {
    let (kind, campaign, agent) = (view.named::<Kind>("kind"), view.param("campaign"), view.param("agent"));
    let text = view.param("q").map(|text| text.to_lowercase());
    let mut matching = Vec::new();
    for queued in queue {
        let fits = kind.is_none_or(|kind| kind == queued.kind)
            && (view.param("old").is_none() || is_old(view, queued))
            && (campaign.is_none() || campaign == queued.campaign)
            && agent.as_ref().is_none_or(|agent| *agent == queued.asker);
        if fits
            && text
                .as_ref()
                .map_or(Ok(true), |text| outline::fork(view, &queued.id).map(|fork| mentions(&fork, text)))?
        {
            matching.push(queued);
        }
    }
    Ok(matching)
}

fn mentions(fork: &Fork, text: &str) -> bool {
    let document = forkdesk_rules::precedent::Document::of(fork);
    let campaign = fork.wording.campaign.clone().unwrap_or_default();
    let all = [document.title, document.answer, document.body, campaign, fork.asker.clone()].join("\n").to_lowercase();
    text.split_whitespace().all(|word| all.contains(word))
}

/// Forks that ended under her hands. They stay until she has dealt with her draft.
fn held(view: &View<'_>, queue: &[Queued]) -> Result<Vec<Outline<Fork>>> {
    let mut ids = draft::stranded(view.db, &view.reader().name)?;
    for id in view.wanted.hold.iter().chain(view.wanted.unsaved.iter().take(FIRST)) {
        if !ids.contains(id) && queue.iter().all(|queued| queued.id != *id) {
            ids.push(id.clone());
        }
    }
    let forks: Result<Vec<_>> = ids.iter().map(|id| readable(view, id)).collect();
    Ok(forks?.into_iter().flatten().collect())
}

fn headline(view: &View<'_>, queue: &[Queued], snoozed: usize, unverified: usize, resurfaced: &[Resurfaced]) -> Markup {
    let counts =
        Kind::VARIANTS.iter().copied().map(|kind| (kind, queue.iter().filter(|queued| queued.kind == kind).count()));
    let old = queue.iter().filter(|queued| is_old(view, queued)).count();
    html! {
        header #headline {
            @if queue.is_empty() && !minds::are_in_step(view) { h1 { "Out of touch with a mind" } }
            @else if queue.is_empty() { h1.when-online { "Nothing waits" } h1.when-offline { "Out of touch with the desk" } }
            @else { h1 { (counted(queue.len(), "fork")) @if queue.len() == 1 { " waits" } @else { " wait" } } }
            ul.inline.counts {
                @for (kind, count) in counts { @if count > 0 { li { a href={ "#" (kind.name()) "s" } { (counted(count, kind.name())) } } } }
                @if old > 0 { li { a.overdue href="/?old=1" { (old) " over a day old" } } }
                @if snoozed > 0 { li { a href="#snoozed" { (snoozed) " snoozed" } } }
                @if unverified > 0 { li { a.overdue href="#unverified" { (unverified) " unverified" } } }
                @for kind in resurfaced { li { a.overdue href={ "#" (kind.anchor) } { (kind.count) " " (kind.heading) } } }
            }
        }
    }
}

fn filters(view: &View<'_>, queue: &[Queued]) -> Markup {
    html! {
        form.filters #filters role="search" {
            (search_box(view, "Filter the queue"))
            (choice(view, "campaign", "Campaign", queue.iter().filter_map(|queued| queued.campaign.clone())))
            (choice(view, "agent", "Agent", queue.iter().map(|queued| queued.asker.clone())))
            (choice(view, "kind", "Kind", queue.iter().map(|queued| queued.kind.name().into())))
        }
    }
}

fn group(view: &View<'_>, kind: Kind, matching: &[&Queued], held: &[Outline<Fork>]) -> Result<Markup> {
    let shown = view.number("show").unwrap_or(FIRST);
    let waiting: Vec<_> = matching.iter().filter(|queued| queued.kind == kind).collect();
    let held: Vec<_> = held.iter().filter(|held| held.subject.kind == kind).collect();
    // A card that has been in sight stays, however many now come before it.
    let is_drawn = |(place, queued): &(usize, &&&Queued)| {
        *place < shown || view.wanted.hold.as_ref() == Some(&queued.id) || view.wanted.read.contains_key(&queued.id)
    };
    Ok(html! {
        @if !waiting.is_empty() || !held.is_empty() {
            section.group id={ (kind.name()) "s" } {
                h2.label { @if waiting.is_empty() { (counted(held.len(), "unsent draft")) } @else { (counted(waiting.len(), kind.name())) } }
                @for fork in held { (card(view, fork, Layout::Queue)?) }
                @for (_, queued) in waiting.iter().enumerate().filter(is_drawn) {
                    (card(view, &outline::of_fork(view, &queued.id)?, Layout::Queue)?)
                }
                @if waiting.len() > shown {
                    p { button type="button" data-param="show" value=(shown + FIRST) { "Show more: " (waiting.len() - shown) " not drawn yet" } }
                }
            }
        }
    })
}

fn getting_started(view: &View<'_>) -> Result<Markup> {
    let is_new = !identity::agents(view.db)?.iter().any(forkdesk_rules::identity::Identity::may_have_forks)
        && view.desk.bridges().is_empty();
    Ok(html! {
        @if is_new {
            p.lead.when-online { "When an agent needs a decision, it appears here, and your ruling wakes it." }
            section.group #connect { h2.label { "Connect your first agent" } (how_to_connect(view)) }
        } @else {
            p.lead.when-online { "New forks appear here as agents raise them." }
            details #connect-more { summary { "Connect another agent" } (how_to_connect(view)) }
        }
    })
}
