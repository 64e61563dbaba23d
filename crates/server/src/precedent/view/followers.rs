//! Forks that follow an earlier decision: those that agents found settled, and those whose decision has changed.

use super::beside::as_before;
use super::{decided, link, provenance};
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::fork::view::history;
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::fork::triage::{FORK_REOPEN, FORK_REVIEW, FORK_SNOOZE};
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::precedent::{self, Scope, follower};
use std::rc::Rc;

const SETTLED_SHOWN: usize = 5;
const OUTDATED_SHOWN: usize = 20;
/// An agent that followed a decision longer ago than this has moved on, so a change to it is not worth a human's time.
const STILL_AT_WORK_SECONDS: i64 = 7 * DAY;

fn find(view: &View, id: &RulingId) -> Result<Option<Precedent>> {
    let scope = Scope::of(view.reader.read_scope());
    let found = precedent::get(view.db, id, &scope)?;
    found.map(|decision| precedent::with_successor(view.db, decision, &scope)).transpose()
}

fn quote(label: &str, decision: &Precedent) -> Markup {
    html! {
        div.aside.info.replaced[!decision.in_force] {
            p.label { (label) }
            p { (link(decision)) " " span.muted { (provenance(decision)) } }
            (decided(decision, 220))
        }
    }
}

/// For a question that its asker withdrew as settled: the decision that it followed, and the way to object.
pub fn followed(view: &View, fork: &Fork) -> Result<Markup> {
    let Some(id) = fork.settled_by() else { return Ok(html! {}) };
    Ok(html! {
        @if let Some(decision) = find(view, id)? { (quote("It followed", &decision)) }
        @if fork.can_be_reopened() && view.reader.can(Capability::Rule) {
            form.actions data-op=(FORK_REOPEN) data-input=(json!({"id": fork.id}))
                data-done="Its asker is told, and the question is back on the desk." { button { "No, ask me" } }
        }
    })
}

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

pub struct Outdated {
    pub fork: Fork,
    /// What replaced the decision that it follows.
    in_force: Option<Precedent>,
}

pub fn find_outdated(view: &View) -> Result<Rc<Vec<Outdated>>> {
    view.memo(|| {
        let mut outdated = Vec::new();
        for id in follower::in_doubt(view.db, view.now.plus(-STILL_AT_WORK_SECONDS))? {
            let Some(fork) = outline::fork(view, &id)?.seen_by(view.reader) else { continue };
            let rests_on = match &fork.ruling {
                Some(ruling) => Some(&ruling.id),
                None => fork.settled_by().filter(|_| !view.snoozes.contains_key(&id) && fork.can_be_reopened()),
            };
            let decision = rests_on.map(|id| find(view, id)).transpose()?.flatten();
            if let Some(decision) = decision.filter(|decision| !decision.in_force) {
                let in_force = decision.successor.map(|successor| *successor).filter(|successor| successor.in_force);
                outdated.push(Outdated { fork, in_force });
            }
        }
        Ok(outdated)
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
