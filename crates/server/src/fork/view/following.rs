//! Lists the forks that follow an earlier decision: those that agents found settled, and those that are outdated.

use super::history;
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::precedent::view::beside::as_before;
use crate::precedent::view::followers::{Outdated, find_outdated, quote};
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::fork::triage::{FORK_REVIEW, FORK_SNOOZE};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, Filter};

const SETTLED_SHOWN: usize = 5;
const OUTDATED_SHOWN: usize = 20;

fn settled_lately(view: &View) -> Filter {
    view.readable(Filter { settled: Some(true), raised_after: Some(view.now.plus(-DAY)), ..Filter::default() })
}

pub fn count_settled(view: &View) -> Result<i64> {
    fork::count(view.db, &settled_lately(view))
}

/// The questions that agents settled by themselves in the last day. None of them needs the human.
pub fn settled(view: &View) -> Result<Markup> {
    let outdated = find_outdated(view)?;
    let mut ids = fork::ended(view.db, &settled_lately(view), 0, SETTLED_SHOWN)?;
    ids.retain(|id| outdated.iter().all(|other| other.fork.id != *id));
    Ok(html! {
        @if !ids.is_empty() {
            section.group #settled {
                h2.label { "Settled by earlier decisions" }
                @for id in &ids { (history::row(view, &outline::fork(view, id)?, html! {})?) }
                p { a href="/history?status=settled" { "All that agents settled" } }
            }
        }
    })
}

/// The forks that follow a decision which has since changed. An answer "as before" stays here until it is dealt with.
pub fn outdated(view: &View) -> Result<Markup> {
    let outdated = find_outdated(view)?;
    Ok(html! {
        @if !outdated.is_empty() {
            section.group #outdated {
                h2.label { (outdated.len()) " followed a decision that has changed" }
                @for Outdated { fork, in_force } in outdated.iter().take(OUTDATED_SHOWN) {
                    @let more = html! {
                        @if let Some(in_force) = in_force { (quote("In force now", in_force)) }
                        @if view.reader.can(Capability::Rule) { div.actions { (ways_on(view, fork, in_force.as_ref())?) } }
                    };
                    (history::row(view, fork, more)?)
                }
            }
        }
    })
}

fn ways_on(view: &View, fork: &Fork, in_force: Option<&Precedent>) -> Result<Markup> {
    let only_its_id = json!({"id": fork.id});
    let Some(ruling) = &fork.ruling else { return Ok(act(FORK_SNOOZE, &only_its_id, "Dismiss")) };
    let follow = |in_force: &Precedent| -> Result<Markup> {
        // An outline has its options cut, and they are compared word for word.
        let mut input = as_before(&fork::known(view.db, &fork.id)?, in_force);
        (input["id"], input["shown"], input["supersedes"]) =
            (json!(fork.id), json!(fork.wording.shown), json!(ruling.id));
        Ok(act(FORK_RULE, &input, "Follow the new decision"))
    };
    Ok(
        html! { @if let Some(in_force) = in_force { (follow(in_force)?) } (act(FORK_REVIEW, &only_its_id, "It still stands")) },
    )
}
