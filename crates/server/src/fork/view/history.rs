//! Every fork that has ended.

use super::outcome::{closure, delivery, refused, superseded, verdict};
use super::{action, approval};
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::{asker, choice, exact, labelled_choice, search_box, skip_to};
use crate::precedent::view::{followers, recorded_since};
use forkdesk_api::clock::{on_the_clock, since, zone};
use forkdesk_rules::fork::{Authority, Kind, Status};
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::ledger;
use forkdesk_store::search::{self, Match, fragments};
use std::collections::HashSet;
use strum::VariantArray;

const PAGE: usize = 40;
const ANY_RULE: &str = "any rule";
const SETTLED: &str = "settled";

pub fn page(view: &View) -> Result<Markup> {
    let mut filter = view.readable(Filter {
        status: view.named("status"),
        kind: view.named("kind"),
        campaign: view.param("campaign"),
        asker: view.param("agent"),
        authority: view.named("by"),
        ..Filter::default()
    });
    if view.param("by").as_deref() == Some(ANY_RULE) {
        filter.status = Some(Status::Ruled);
        filter.not_authority = Some(Authority::Operator);
    }
    filter.settled = (view.param("status").as_deref() == Some(SETTLED)).then_some(true);
    let zone = zone(view.wanted.zone.as_deref());
    let start = view.param("since").map(|text| since(&text, view.now, zone.clone())).transpose();
    if let Ok(Some(start)) = start {
        filter.since_entry = Some(ledger::first_since(view.db, start)?);
    }
    let first_day = start.as_ref().ok().and_then(|start| Some(on_the_clock((*start)?, zone).date()));
    let skip = view.number("skip").unwrap_or(0);
    let ids = match view.param("q") {
        Some(query) => matching(view.db, &query, &filter, skip + PAGE + 1)?.into_iter().skip(skip).collect(),
        None => fork::ended(view.db, &filter, skip, PAGE + 1)?,
    };
    let campaigns = fork::campaigns(view.db)?.into_iter().filter(|name| view.reader.has_campaign(Some(name)));
    let endings = [Status::Ruled, Status::Withdrawn, Status::Expired].map(|status| status.name().into());
    let deciders = [
        (Authority::Operator.name(), "A human"),
        (Authority::Standing.name(), "A rule on calls"),
        (Authority::Defaulted.name(), "A default"),
        (Authority::Delegated.name(), "A delegate"),
        (ANY_RULE, "Any standing rule"),
    ];
    let nothing = if view.wanted.query.is_empty() { "No fork has ended yet." } else { "Nothing matches." };
    Ok(html! {
        h1 { "History" }
        form.filters #filters role="search" {
            (search_box(view, "Search history"))
            (choice(view, "campaign", "Campaign", campaigns))
            (choice(view, "agent", "Agent", view.askers()?.into_iter().map(|agent| agent.name)))
            (choice(view, "kind", "Kind", Kind::VARIANTS.iter().map(|kind| kind.name().into())))
            (choice(view, "status", "Ending", endings.into_iter().chain([SETTLED.into()])))
            (labelled_choice(view, "by", "Decided by", deciders.map(|(by, label)| (by.into(), label.into())).into()))
            label.since {
                span.muted { "Since" }
                input #filter-since data-own type="date" name="since" value=[first_day];
            }
        }
        @if let Err(problem) = start { p.problem { "That is no time to start from: " (problem) "." } }
        @if let (Some(entry), 0, None) = (filter.since_entry, skip, view.param("q")) {
            (recorded_since(view, filter.campaign.clone(), entry)?)
        }
        section.group #ended aria-label="Forks that ended" {
            @for id in ids.iter().take(PAGE) { (row(view, &outline::fork(view, id)?, html! {})?) }
            @if ids.is_empty() { p.muted { (nothing) } }
        }
        div.actions {
            @if skip > 0 { (skip_to("earlier-page", skip.saturating_sub(PAGE), "Previous page")) }
            @if ids.len() > PAGE { (skip_to("later-page", skip + PAGE, "Next page")) }
        }
    })
}

/// The forks that have every word whole come first, then those that have each as a part of a word or a name. If there
/// are none of either, it gives the nearest.
fn matching(db: &dyn Db, query: &str, filter: &Filter, limit: usize) -> Result<Vec<ForkId>> {
    let terms = query_terms(query);
    let mut found = search::forks(db, &terms, Match::All, filter, limit)?;
    if found.len() < limit {
        let whole: HashSet<ForkId> = found.iter().cloned().collect();
        found.extend(fragments::forks(db, query, filter, limit)?.into_iter().filter(|id| !whole.contains(id)));
        found.truncate(limit);
    }
    if found.is_empty() { search::forks(db, &terms, Match::Any, filter, limit) } else { Ok(found) }
}

/// An ended fork, folded to what was decided.
pub fn row(view: &View, fork: &Fork, buttons: Markup) -> Result<Markup> {
    let link = format!("/fork/{}", fork.id);
    let can_change = fork.can_be_superseded() && view.reader.can(Capability::Rule);
    let row = html! {
        article.record {
            p.label.byline {
                @if let Some(campaign) = &fork.wording.campaign { span.campaign { (said(campaign)) } }
                span { (asker(view, fork)?) }
                @if fork.kind != Kind::Question { span { (fork.kind.name()) } }
                @if !fork.superseded.is_empty() { span { "mind changed" } }
                @if fork.ruling.is_some() { (delivery(view, fork)?) }
            }
            @let gist = fork.content().action.as_ref().map(|action| html! { code { (exact(&action::gist(action))) } });
            @match approval::own_title(fork) {
                Some(title) => { p.record-title { a href=(link) { (said(title)) } } @if let Some(gist) = gist { p.gist { (gist) } } }
                None => p.record-title { a href=(link) { (gist.unwrap_or_default()) } },
            }
            @if let Some(ruling) = &fork.ruling { (verdict(fork, ruling)) }
            @else { (closure(fork)) (followers::followed(view, fork)?) }
            @if followers::find_outdated(view)?.iter().any(|outdated| outdated.fork.id == fork.id) {
                p { a.overdue href="/#outdated" { "The decision that this repeats has changed" } }
            }
            (superseded(fork))
            (refused(fork))
            @if can_change { a.change href={ (link) @if approval::call_of(fork).is_none() { "#change" } } { "Change my mind" } }
            (buttons)
        }
    };
    Ok(view.stamped(&format!("record-{}", fork.id), row))
}
