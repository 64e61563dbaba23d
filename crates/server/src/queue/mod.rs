//! The first page of the desk, which gathers what waits from every feature.

mod loose_ends;

use crate::core::prelude::*;
use crate::core::view::outline::{self, Outline};
use crate::core::view::parts::{choice, search_box};
use crate::fork::view::card::{Layout, card, is_blocked, readable};
use crate::fork::view::following;
use crate::identity::view::how_to_connect;
use crate::key::view::warn_of_only_key;
use crate::precedent::view::{followers, model};
use crate::{mind, pause, persona, session, setup, standing};
use forkdesk_rules::fork::Kind;
use forkdesk_rules::notice::OLD_SECONDS;
use forkdesk_rules::precedent::Document;
use forkdesk_store::fork::{self, Filter, Queued, draft};
use forkdesk_store::{identity, notice};
use loose_ends::Resurfaced;
use strum::VariantArray;

/// How many forks of each kind are drawn until the reader asks for more.
const FIRST: usize = 50;

pub fn feature() -> Feature {
    Feature { pages: vec![Page::new("/", "Desk", Menu::Always, page)], ..Feature::default() }
}

fn page(view: &View) -> Result<Markup> {
    let open = fork::queue(view.db, &view.readable(Filter::default()))?;
    let held = held(view, &open)?;
    let hidden = notice::hidden(view.db)?;
    let (with_askers, open): (Vec<_>, Vec<_>) = open.into_iter().partition(|queued| hidden.contains(&queued.id));
    let (snoozed, mut queue): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|queued| view.snoozes.contains_key(&queued.id));
    queue.sort_by_key(|queued| !is_blocked(view, &queued.id, queued.kind));
    let matching = filtered(view, &queue)?;
    let resurfaced = loose_ends::resurfaced(view)?;
    let unverified = mind::view::unverified(view)?;
    let is_filtered = ["q", "kind", "campaign", "agent", "old"].iter().any(|name| view.param(name).is_some());
    let progress = setup::view::progress(view)?;
    // Under a long queue a failure would be missed.
    let is_progress_first = progress.as_ref().is_some_and(|progress| progress.has_a_problem && queue.len() > 1);
    let progress = progress.map(|progress| progress.section);
    Ok(html! {
        (headline(view, &queue, snoozed.len(), unverified.len(), &resurfaced)?)
        (mind::view::outages(view))
        (pause::pauses(view)?)
        @if let Some(progress) = progress.as_ref().filter(|_| is_progress_first) { (progress) }
        @if !queue.is_empty() || is_filtered { (filters(view, &queue, is_filtered)) }
        @if is_filtered {
            p.muted #filtered { "Showing " (matching.len()) " of " (queue.len()) ". " a href="/" { "Show all" } }
        }
        @for &kind in Kind::VARIANTS { (group(view, kind, &matching, &held)?) }
        @if !is_filtered { (session::view::strip(view)?) }
        @if let Some(progress) = &progress { @if !is_progress_first { (progress) } } @else {
            @if queue.is_empty() && session::overview::live(view)?.is_empty() { (getting_started(view)?) }
            (standing::pack::reminder(view, queue.is_empty())?)
        }
        @if queue.is_empty() { (warn_of_only_key(view)) }
        (mind::view::claims(view, &unverified)?)
        (persona::proposal_view::pinned(view)?)
        (following::outdated(view)?)
        (loose_ends::with_askers(view, &with_askers)?)
        (loose_ends::snoozed(view, &snoozed)?)
        (following::settled(view)?)
        (loose_ends::ended(view, &resurfaced)?)
        (model::in_a_line(view))
    })
}

fn is_old(view: &View, queued: &Queued) -> bool {
    view.now >= queued.raised_at.plus(OLD_SECONDS)
}

fn filtered<'a>(view: &View, queue: &'a [Queued]) -> Result<Vec<&'a Queued>> {
    let kind = view.named::<Kind>("kind");
    let campaign = view.param("campaign");
    let agent = view.param("agent");
    let mut matching = Vec::new();
    for queued in queue {
        if kind.is_none_or(|kind| kind == queued.kind)
            && (view.param("old").is_none() || is_old(view, queued))
            && (campaign.is_none() || campaign == queued.campaign)
            && agent.as_ref().is_none_or(|agent| *agent == queued.asker)
            && matches_search(view, &queued.id)?
        {
            matching.push(queued);
        }
    }
    Ok(matching)
}

fn matches_search(view: &View, id: &ForkId) -> Result<bool> {
    let Some(search) = view.param("q") else { return Ok(true) };
    let fork = outline::fork(view, id)?;
    let Document { title, answer, body, .. } = Document::of(&fork);
    let all = [title, answer, body, fork.wording.campaign.unwrap_or_default(), fork.asker].join("\n").to_lowercase();
    Ok(search.to_lowercase().split_whitespace().all(|word| all.contains(word)))
}

/// The forks that ended while the reader was answering them. They stay until the draft is dealt with.
fn held(view: &View, queue: &[Queued]) -> Result<Vec<Outline<Fork>>> {
    let mut ids = draft::stranded(view.db, &view.reader.name)?;
    for id in view.wanted.hold.iter().chain(view.wanted.unsaved.iter().take(FIRST)) {
        if !ids.contains(id) && queue.iter().all(|queued| queued.id != *id) {
            ids.push(id.clone());
        }
    }
    let forks: Result<Vec<_>> = ids.iter().map(|id| readable(view, id)).collect();
    Ok(forks?.into_iter().flatten().collect())
}

fn headline(
    view: &View,
    queue: &[Queued],
    snoozed: usize,
    unverified: usize,
    resurfaced: &[Resurfaced],
) -> Result<Markup> {
    let old = queue.iter().filter(|queued| is_old(view, queued)).count();
    let outdated = followers::find_outdated(view)?.len();
    let settled = following::count_settled(view)?;
    let in_need = session::view::count_in_need(view)?;
    let sessions_in_need =
        html! { (counted(in_need, "session")) @if in_need == 1 { " needs you" } @else { " need you" } };
    Ok(html! {
        header #headline {
            @if !queue.is_empty() {
                button.quiet #show-filters type="button" aria-expanded="false" aria-controls="filters" { "Filter" }
            }
            @if !queue.is_empty() {
                h1 { (counted(queue.len(), "fork")) @if queue.len() == 1 { " waits" } @else { " wait" } }
            } @else if in_need > 0 { h1 { (sessions_in_need) } }
            @else if !mind::view::are_in_step(view) { h1 { "Out of touch with a mind" } }
            @else { h1.when-online { "Nothing waits" } h1.when-offline { "Out of touch with the desk" } }
            ul.inline.counts {
                @for &kind in Kind::VARIANTS {
                    @let count = queue.iter().filter(|queued| queued.kind == kind).count();
                    @if count > 0 { li { a href={ "#" (kind.name()) "s" } { (counted(count, kind.name())) } } }
                }
                @if in_need > 0 && !queue.is_empty() { li { a.in-need href="#sessions" { (sessions_in_need) } } }
                @if old > 0 { li { a.overdue href="/?old=1" { (old) " over a day old" } } }
                @if snoozed > 0 { li { a href="#snoozed" { (snoozed) " snoozed" } } }
                @if unverified > 0 { li { a.overdue href="#unverified" { (unverified) " unverified" } } }
                @if outdated > 0 { li { a.overdue href="#outdated" { (counted(outdated, "outdated answer")) } } }
                @if settled > 0 { li { a href="#settled" { (settled) " settled without you" } } }
                @for Resurfaced { anchor, count, heading, .. } in resurfaced {
                    li { a.overdue href={ "#" (anchor) } { (count) " " (heading) } }
                }
            }
        }
    })
}

fn filters(view: &View, queue: &[Queued], is_filtered: bool) -> Markup {
    html! {
        form.filters.folds-away[!is_filtered] #filters role="search" {
            (search_box(view, "Filter the queue"))
            (choice(view, "campaign", "Campaign", queue.iter().filter_map(|queued| queued.campaign.clone())))
            (choice(view, "agent", "Agent", queue.iter().map(|queued| queued.asker.clone())))
            (choice(view, "kind", "Kind", queue.iter().map(|queued| queued.kind.name().into())))
        }
    }
}

fn group(view: &View, kind: Kind, matching: &[&Queued], held: &[Outline<Fork>]) -> Result<Markup> {
    let shown = view.number("show").unwrap_or(FIRST);
    let waiting: Vec<&ForkId> = matching.iter().filter(|queued| queued.kind == kind).map(|queued| &queued.id).collect();
    let held: Vec<_> = held.iter().filter(|held| held.subject.kind == kind).collect();
    let heading = match (waiting.len(), held.len()) {
        (0, 0) => return Ok(html! {}),
        (0, drafts) => counted(drafts, "unsent draft"),
        (forks, _) => counted(forks, kind.name()),
    };
    // A card that has been in sight stays, however many now come before it.
    let was_seen = |id| view.wanted.hold.as_ref() == Some(id) || view.wanted.read.contains_key(id);
    let more = html! { "Show more: " (waiting.len().saturating_sub(shown)) " not drawn yet" };
    Ok(html! {
        section.group id={ (kind.name()) "s" } {
            h2.label { (heading) }
            @for fork in held { (card(view, fork, Layout::Queue)?) }
            @for (index, &id) in waiting.iter().enumerate() {
                @if index < shown || was_seen(id) { (card(view, &outline::of_fork(view, id)?, Layout::Queue)?) }
            }
            @if waiting.len() > shown { p { button type="button" data-param="show" value=(shown + FIRST) { (more) } } }
        }
    })
}

fn getting_started(view: &View) -> Result<Markup> {
    let is_new = !identity::agents(view.db)?.iter().any(Identity::may_have_forks) && view.desk.bridges().is_empty();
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
