//! What the desk itself does for personas: governing their proposals, and the half-hourly pass.

pub mod govern;
pub mod judge;
mod noticing;

use crate::desk::Desk;
use crate::ops::Write;
use forkdesk_rules::Timestamp;
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::persona::{Lately, adjust};
use forkdesk_rules::proposal::State;
use forkdesk_store::proposal::{self, Filter};
use forkdesk_store::{Result, persona};

/// Adjusts every persona's energy and mode, and runs the router for those that have it. `last` is the pass before.
pub fn pass(write: &mut Write<'_, '_>, desk: &Desk, last: Option<Timestamp>) -> Result<()> {
    let (db, moment) = (write.db, desk.moment(write.now));
    for name in persona::names(db)? {
        let persona = persona::get(db, &name, write.now)?;
        let count = |state| {
            proposal::count(db, &Filter { state: Some(state), moved_since: last, own: true, ..Filter::of(&name) })
        };
        let lately =
            Lately { executed: count(State::Executed)?, refused: count(State::Rejected)? + count(State::Failed)? };
        if persona.state.settings.noticing {
            noticing::notice(write, desk, &persona, last)?;
        }
        write.append(Actor::Desk, adjust(&persona, lately, &desk.policy, &moment))?;
    }
    Ok(())
}
