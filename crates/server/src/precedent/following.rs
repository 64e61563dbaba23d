//! Keeps askers that follow an earlier decision to ones that they may follow, and tells them when one changes.

use super::operations::known;
use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_rules::fork::{Kind, Status, outdate};
use forkdesk_rules::id::RulingId;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, Filter, draft};
use forkdesk_store::precedent::{self, Scope, follower};

/// An agent that followed a decision longer ago than this has moved on.
const STILL_AT_WORK_SECONDS: i64 = 7 * DAY;

/// Returns the id of the decision that `named` stands for, if `asker` may end its fork by it.
pub fn check_can_settle(db: &dyn Db, id: &ForkId, named: &RulingId, asker: &Identity) -> Result<RulingId> {
    let decision = known(db, named, asker)?;
    let asked = visible(db, id, asker)?;
    if asked.status != Status::Open || !asked.is_asked_by(asker) {
        return Ok(decision.id);
    }
    if !decision.in_force {
        let successor = decision.successor.map(|successor| format!("; read {}, which replaced it", successor.id));
        return Err(invalid("settled_by", format!("is not in force{}", successor.unwrap_or_default())).into());
    }
    let needs_a_human =
        |is_free: bool, why: &str| Code::HumanGestureRequired.unless(is_free, format!("{why} Wait for the ruling."));
    needs_a_human(!decision.is_for_one_occasion(), "That ruling was given at high stakes, for its own occasion.")?;
    needs_a_human(!draft::exists(db, id)?, "A human has begun to answer this.")?;
    let own = Filter { kind: Some(Kind::Question), owned_by: Some(asker.name.clone()), ..Filter::default() };
    for other in fork::queue(db, &own)?.iter().filter(|other| other.id != *id) {
        let other = fork::known(db, &other.id)?;
        let is_insisted_on = other.reopened.is_some() && other.content().title == asked.content().title;
        needs_a_human(!is_insisted_on, &format!("The human wants to be asked this, in {}.", other.id))?;
    }
    Ok(decision.id)
}

/// Call this after a write that may have taken a decision out of force.
pub fn tell_of_changes(write: &mut Write) -> Result<()> {
    let db = write.db;
    for id in follower::settled_in_doubt(db, write.now.plus(-STILL_AT_WORK_SECONDS))? {
        let fork = fork::known(db, &id)?;
        let everything = Scope::default();
        let followed = fork.settled_by().map(|id| precedent::get(db, id, &everything)).transpose()?.flatten();
        if let Some(followed) = followed.filter(|followed| !followed.in_force) {
            let successor = precedent::with_successor(db, followed, &everything)?.successor;
            write.append(Actor::Desk, outdate(&fork, successor.filter(|next| next.in_force).map(|next| next.id)))?;
        }
    }
    Ok(())
}
