//! What a fork followed in place of a ruling of its own, and whether that still holds.

use super::{decided, link, provenance};
use crate::core::prelude::*;
use crate::core::view::outline;
use forkdesk_api::fork::triage::FORK_REOPEN;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_store::fork::collection;
use forkdesk_store::precedent::{self, Scope, follower};
use std::rc::Rc;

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
        @if let Some(decision) = find(view, id)? {
            (quote("It followed", &decision))
            @if let Some(successor) = decision.successor.as_deref().filter(|successor| successor.in_force) {
                (quote("In force now", successor))
            }
        }
        @if fork.outdated().is_some() {
            @let is_told = collection::get(view.db, &fork.id)?.seq >= fork.answered_seq();
            p.muted.small {
                "The decision has changed since it was followed. "
                @if is_told { "The asker has been told." } @else { "The asker has yet to hear." }
            }
        }
        @if fork.can_be_reopened() && view.reader.can(Capability::Rule) {
            form.actions data-op=(FORK_REOPEN) data-input=(json!({"id": fork.id}))
                data-done="Its asker is told, and the question is back on the desk." { button { "No, ask me" } }
        }
    })
}

/// An answer "as before" whose decision has changed.
pub struct Outdated {
    pub fork: Fork,
    pub copy: Precedent,
}

/// Those that repeat the same decision come together.
pub fn find_outdated(view: &View) -> Result<Rc<Vec<Outdated>>> {
    view.memo(|| {
        let mut outdated = Vec::new();
        for id in follower::copies_in_doubt(view.db)? {
            if let Some(copy) = find(view, &RulingId(id.0.clone()))?.filter(|copy| copy.outdated_by.is_some()) {
                outdated.push(Outdated { fork: outline::fork(view, &id)?, copy });
            }
        }
        outdated.sort_by(|a, b| a.copy.outdated_by.cmp(&b.copy.outdated_by));
        Ok(outdated)
    })
}
