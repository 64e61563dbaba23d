//! Keeps askers that follow an earlier decision to ones that they may follow, and tells them when one changes.

use super::operations::known;
use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_rules::fork::Status;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::rank::gist;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, draft};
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
    needs_a_human(!decision.has_lost_text(), "Some of that decision was erased.")?;
    if let Some(other) = rejected(db, std::slice::from_ref(&decision), &asked.content().title)?.get(&decision.id) {
        needs_a_human(false, &format!("The human has said, in {other}, that this decision does not settle this."))?;
    }
    Ok(decision.id)
}

/// Those of `decisions` to which a human has said "No, ask me" on a question with these words, each with that question.
pub fn rejected(db: &dyn Db, decisions: &[Precedent], title: &str) -> Result<BTreeMap<RulingId, ForkId>> {
    let mut found = BTreeMap::new();
    if decisions.is_empty() {
        return Ok(found);
    }
    for id in follower::rejecting(db, decisions.iter().map(|decision| &decision.id))? {
        let fork = fork::known(db, &id)?;
        let is_the_same = gist(&fork.content().title) == gist(title);
        found.extend(fork.reopened.filter(|_| is_the_same).map(|reopened| (reopened.settled_by, id)));
    }
    Ok(found)
}

/// Call this after a write that may have changed a decision. `rewritten` is a record that now decides otherwise.
pub fn tell_of_changes(write: &mut Write, rewritten: Option<&RulingId>) -> Result<()> {
    let db = write.db;
    for id in follower::settled_in_doubt(db, write.now.plus(-STILL_AT_WORK_SECONDS))? {
        let fork = fork::known(db, &id)?;
        let everything = Scope::default();
        let followed = fork.settled_by().map(|id| precedent::get(db, id, &everything)).transpose()?.flatten();
        let Some(followed) = followed else { continue };
        let is_rewritten = followed.in_force && Some(&followed.id) == rewritten;
        let successor = match followed.in_force {
            true if is_rewritten => Some(followed),
            true => continue,
            false => precedent::with_successor(db, followed, &everything)?.successor.map(|successor| *successor),
        };
        let successor = successor.filter(|successor| successor.in_force).map(|successor| successor.id);
        if is_rewritten || fork.outdated().is_none_or(|told| told.successor != successor) {
            write.append(Actor::Desk, Change::from(Event::ForkOutdated { fork: id, successor }))?;
        }
    }
    Ok(())
}
