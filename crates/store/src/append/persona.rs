//! Keeps the tables of personas and their groups in step with the ledger.

use crate::engine::prelude::*;
use crate::persona::state;
use forkdesk_rules::persona::{Act, State};

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::Persona { persona, act, .. } = &entry.body.event else { return Ok(()) };
    let mut state = state(db, persona)?.unwrap_or_else(|| State::new(entry.at()));
    state.apply(act, entry);
    db.run(
        "INSERT INTO personas (name, state) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET state = $2",
        params![persona, canonical(&state)],
    )?;
    match act {
        Act::Bonded { changes, group, .. } if !group.is_empty() => {
            let members = format!(" {} ", group.join(" "));
            let before =
                db.one("SELECT bond FROM group_bonds WHERE members = $1", params![members], |mut row| row.take_json())?;
            db.run(
                "INSERT INTO group_bonds (members, bond)
                 VALUES ($1, $2) ON CONFLICT (members) DO UPDATE SET bond = $2",
                params![members, canonical(&State::group_bond(before, changes))],
            )
        }
        _ => Ok(()),
    }
}
