//! Lists the forks that follow an earlier decision: those that agents found settled, and those that are outdated.

use super::history;
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::precedent::view::beside::as_before;
use crate::precedent::view::followers::{Outdated, find_outdated, quote};
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::fork::triage::FORK_REVIEW;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::text::clip;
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
    let ids = fork::ended(view.db, &settled_lately(view), 0, SETTLED_SHOWN)?;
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

/// The answers "as before" whose decision has changed. Each stays here until a human has dealt with it.
pub fn outdated(view: &View) -> Result<Markup> {
    let outdated = find_outdated(view)?;
    let shown = &outdated[..outdated.len().min(OUTDATED_SHOWN)];
    Ok(html! {
        @if !outdated.is_empty() {
            section.group #outdated {
                h2.label { (counted(outdated.len(), "answer")) " “as before”, on a decision that has changed" }
                @for together in shown.chunk_by(|a, b| a.copy.outdated_by == b.copy.outdated_by) {
                    @let in_force = together[0].copy.successor.as_deref().filter(|successor| successor.in_force);
                    @if let Some(in_force) = in_force { (quote("In force now", in_force)) }
                    @else { p.muted { "That decision is no longer in force, and you can see none in its place." } }
                    @for Outdated { fork, copy } in together { (outdated_row(view, fork, copy, in_force)?) }
                }
            }
        }
    })
}

fn outdated_row(view: &View, fork: &Fork, copy: &Precedent, in_force: Option<&Precedent>) -> Result<Markup> {
    let follow = |in_force: &Precedent| -> Result<Markup> {
        // An outline has its options cut, and they are compared word for word.
        let mut input = as_before(&fork::known(view.db, &fork.id)?, in_force);
        (input["id"], input["shown"], input["supersedes"]) =
            (json!(fork.id), json!(fork.wording.shown), json!(copy.id));
        Ok(act(FORK_RULE, &input, "Follow the new decision"))
    };
    let row = html! {
        article.record {
            p.record-title { a href={ "/fork/" (fork.id) } { (said(&clip(&copy.title, 160))) } }
            p.muted.small { (said(&clip(&copy.gist(), 200))) }
            @if view.reader.can(Capability::Rule) {
                div.actions {
                    @if let Some(in_force) = in_force { (follow(in_force)?) }
                    (act(FORK_REVIEW, &json!({"id": fork.id}), "It still stands"))
                }
            }
        }
    };
    Ok(view.stamped(&format!("outdated-{}", fork.id), row))
}
