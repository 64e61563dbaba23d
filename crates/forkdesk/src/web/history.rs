//! Every fork that has ended.

use super::action;
use super::card::asker;
use super::outcome::{closure, delivery, verdict};
use super::parts::{choice, exact, said, search_box};
use super::view::View;
use forkdesk_rules::fork::{Authority, Fork, Kind, Status};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::identity::Identity;
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::search::{self, Match};
use forkdesk_store::{Result, identity};
use maud::{Markup, html};

const PAGE: usize = 40;
const ANY_RULE: &str = "any rule";

pub fn page(view: &View<'_>) -> Result<Markup> {
    let filter = Filter {
        status: view.named("status"),
        kind: view.named("kind"),
        campaign: view.param("campaign"),
        asker: view.param("agent"),
        authority: view.named("by"),
        ..Filter::default()
    };
    let filter = if view.param("by").as_deref() == Some(ANY_RULE) {
        Filter { status: Some(Status::Ruled), not_authority: Some(Authority::Operator), ..filter }
    } else {
        filter
    };
    let (filter, skip) = (view.readable(filter), view.number("skip").unwrap_or(0));
    let ids = match view.param("q").map(|text| query_terms(&text)) {
        Some(terms) => {
            // Every word if any fork has them all, and else the nearest.
            let has_all = !search::forks(view.db, &terms, Match::All, &filter, 0, 1)?.is_empty();
            search::forks(view.db, &terms, if has_all { Match::All } else { Match::Any }, &filter, skip, PAGE + 1)?
        }
        None => fork::ended(view.db, &filter, skip, PAGE + 1)?,
    };
    Ok(html! {
        h1 { "History" }
        form.filters #filters role="search" {
            (search_box(view, "Search history"))
            (choice(view, "campaign", "Campaign", fork::campaigns(view.db)?.into_iter().filter(|name| view.reader().has_campaign(Some(name)))))
            (choice(view, "agent", "Agent", identity::agents_known_to(view.db, view.reader())?.into_iter().filter(Identity::may_have_forks).map(|agent| agent.name)))
            (choice(view, "kind", "Kind", Kind::ALL.map(|kind| kind.name().into())))
            (choice(view, "status", "Ending", [Status::Ruled, Status::Withdrawn, Status::Expired].map(|status| status.name().into())))
            (choice(view, "by", "Authority", Authority::ALL.map(Authority::name).into_iter().chain([ANY_RULE]).map(String::from)))
        }
        section.group #ended aria-label="Forks that ended" {
            @for id in ids.iter().take(PAGE) { (row(view, &fork::known(view.db, id)?, html! {})?) }
            @if ids.is_empty() { p.muted { @if view.wanted.query.is_empty() { "No fork has ended yet." } @else { "Nothing matches." } } }
        }
        div.actions {
            @if skip > 0 { button #earlier-page type="button" data-param="skip" value=(skip.saturating_sub(PAGE)) { "Previous page" } }
            @if ids.len() > PAGE { button #later-page type="button" data-param="skip" value=(skip + PAGE) { "Next page" } }
        }
    })
}

/// An ended fork, folded to what was decided.
pub fn row(view: &View<'_>, fork: &Fork, buttons: Markup) -> Result<Markup> {
    let link = format!("/fork/{}", fork.id);
    let row = html! {
        article.record {
            p.label.byline {
                @if let Some(campaign) = &fork.wording.campaign { span.campaign { (said(campaign)) } }
                span { (asker(fork)) }
                @if fork.kind != Kind::Question { span { (fork.kind.name()) } }
                @if !fork.superseded.is_empty() { span { "mind changed" } }
                @if fork.ruling.is_some() { (delivery(view, fork)?) }
            }
            p.record-title { a href=(link) { (said(&fork.content().title)) } }
            @if let Some(action) = &fork.content().action { p.gist { code { (exact(&action::gist(action))) } } }
            @if let Some(ruling) = &fork.ruling { (verdict(ruling)) } @else { (closure(fork)) }
            (super::minds::refused(fork))
            @if fork.can_be_superseded() && view.reader().can(Capability::Rule) { a.change href={ (link) "#change" } { "Change my mind" } }
            (buttons)
        }
    };
    Ok(view.stamped(&format!("record-{}", fork.id), row))
}
