//! What the desk shows below the queue: snoozed forks, ended forks that still need the reader, and the latest rulings.

use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::asker;
use crate::fork::view::history;
use crate::fork::view::tools::countersign;
use crate::notice::reminder;
use forkdesk_api::fork::triage::{FORK_REVIEW, FORK_SNOOZE, FORK_WAKE};
use forkdesk_rules::fork::Authority;
use forkdesk_rules::text::clip;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, Filter, Queued};

const SHOWN: usize = 20;
const RECORDED: usize = 8;

/// Questions that are held while their askers weigh earlier rulings. A human who will not wait can open one.
pub fn with_askers(view: &View, held: &[Queued]) -> Result<Markup> {
    Ok(html! {
        @if !held.is_empty() {
            section.group #with-askers {
                h2.label { "Being checked against your earlier rulings" }
                @for queued in held.iter().take(SHOWN) {
                    @let fork = outline::fork(view, &queued.id)?;
                    @let title = clip(&fork.content().title, 160);
                    p.muted.small { (asker(view, &fork)?) ": " a href={ "/fork/" (fork.id) } { (said(&title)) } }
                }
            }
        }
    })
}

pub fn snoozed(view: &View, snoozed: &[Queued]) -> Result<Markup> {
    Ok(html! {
        @if !snoozed.is_empty() {
            section.group #snoozed {
                h2.label { (snoozed.len()) " snoozed" }
                @for queued in snoozed { (snoozed_row(view, &outline::fork(view, &queued.id)?)?) }
            }
        }
    })
}

fn snoozed_row(view: &View, fork: &Fork) -> Result<Markup> {
    let wakes = view.snoozes.get(&fork.id).copied().flatten().map_or(html! { "when it changes" }, when);
    Ok(html! {
        article.record id={ "snoozed-" (fork.id) } {
            p.label.byline { span { (asker(view, fork)?) } span { "wakes " (wakes) } }
            p.record-title { a href={ "/fork/" (fork.id) } { (said(&fork.content().title)) } }
            div.actions { (act(FORK_WAKE, &json!({"id": fork.id}), "Wake")) }
        }
    })
}

/// A kind of ended fork that comes back to the desk.
pub struct Resurfaced {
    pub anchor: &'static str,
    pub heading: &'static str,
    pub count: i64,
    filter: Filter,
    buttons: fn(&Fork) -> Markup,
}

pub fn resurfaced(view: &View) -> Result<Vec<Resurfaced>> {
    fn dismiss(fork: &Fork) -> Markup {
        act(FORK_SNOOZE, &json!({"id": fork.id}), "Dismiss")
    }
    let kind = |anchor, heading, filter: Filter, buttons| -> Result<Resurfaced> {
        let filter = view.readable(Filter { awake_for: Some(view.reader.name.clone()), ..filter });
        Ok(Resurfaced { anchor, heading, count: fork::count(view.db, &filter)?, filter, buttons })
    };
    let unsigned = Filter { awaits_countersignature: true, ..Filter::default() };
    let kinds = [
        kind("review", "due for review", reminder::due_for_review(view.now), |fork| {
            act(FORK_REVIEW, &json!({"id": fork.id}), "It still stands")
        })?,
        kind("uncollected", "not collected", reminder::uncollected(view.now), dismiss)?,
        kind("unsigned", "to countersign", unsigned, |fork| html! { (countersign(fork)) (dismiss(fork)) })?,
    ];
    Ok(kinds.into_iter().filter(|kind| kind.count > 0).collect())
}

/// The resurfaced forks, and then the latest of the others. Rulings of standing rules are only counted, being many.
pub fn ended(view: &View, resurfaced: &[Resurfaced]) -> Result<Markup> {
    let may_rule = view.reader.can(Capability::Rule);
    let mut sections = Vec::new();
    let mut drawn = Vec::new();
    for kind in resurfaced {
        let mut ids = fork::ended(view.db, &kind.filter, 0, SHOWN)?;
        ids.retain(|id| !drawn.contains(id));
        sections.push(html! {
            section.group id=(kind.anchor) {
                h2.label { (kind.count) " " (kind.heading) }
                @for id in &ids {
                    @let fork = outline::fork(view, id)?;
                    (history::row(view, &fork, html! { @if may_rule { div.actions { ((kind.buttons)(&fork)) } } })?)
                }
            }
        });
        drawn.extend(ids);
    }
    let not_by_rule =
        view.readable(Filter { not_authority: Some(Authority::Standing), settled: Some(false), ..Filter::default() });
    let mut recorded = fork::ended(view.db, &not_by_rule, 0, RECORDED)?;
    recorded.retain(|id| !drawn.contains(id));
    let automatic = Filter { automatic: true, raised_after: Some(view.now.plus(-DAY)), ..Filter::default() };
    let automatic = fork::count(view.db, &view.readable(automatic))?;
    Ok(html! {
        @for section in sections { (section) }
        @if !recorded.is_empty() || automatic > 0 {
            section #recorded .group {
                h2.label { "Recorded" }
                @for id in &recorded { (history::row(view, &outline::fork(view, id)?, html! {})?) }
                ul.inline {
                    li { a href="/history" { "All history" } }
                    @if automatic > 0 {
                        li { a href="/rules#automatic" { (counted(automatic, "automatic ruling")) " in the last day" } }
                    }
                }
            }
        }
    })
}
