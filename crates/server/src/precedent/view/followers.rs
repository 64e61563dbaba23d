//! What a fork followed in place of a ruling of its own, and whether that still holds.

use super::{decided, link, provenance};
use crate::core::prelude::*;
use crate::core::view::outline;
use forkdesk_api::fork::triage::FORK_REOPEN;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::time::DAY;
use forkdesk_store::precedent::{self, Scope, follower};
use std::rc::Rc;

/// An agent that followed a decision longer ago than this has moved on, so a change to it is not worth a human's time.
const STILL_AT_WORK_SECONDS: i64 = 7 * DAY;

fn find(view: &View, id: &RulingId) -> Result<Option<Precedent>> {
    let scope = Scope::of(view.reader.read_scope());
    let found = precedent::get(view.db, id, &scope)?;
    found.map(|decision| precedent::with_successor(view.db, decision, &scope)).transpose()
}

pub fn quote(label: &str, decision: &Precedent) -> Markup {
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

pub struct Outdated {
    pub fork: Fork,
    /// What replaced the decision that it follows.
    pub in_force: Option<Precedent>,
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
