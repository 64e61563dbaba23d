//! Keeps the tables of personas, their groups and their proposals in step with the ledger.

use crate::engine::prelude::*;
use crate::persona::{self, proposal};
use crate::search;
use forkdesk_rules::persona::{Act, State};

pub fn project(db: &dyn Db, entry: &Entry, name: &str, act: &Act) -> Result<()> {
    let mut state = persona::state(db, name)?.unwrap_or_else(|| State::new(entry.at()));
    state.apply(act, entry);
    let sql = "INSERT INTO personas (name, state) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET state = $2";
    db.run(sql, params![name, canonical(&state)])?;
    if let Act::Bonded { changes, group, .. } = act
        && !group.is_empty()
    {
        let members = format!(" {} ", group.join(" "));
        let before = db.json("SELECT bond FROM group_bonds WHERE members = $1", params![members])?;
        let sql =
            "INSERT INTO group_bonds (members, bond) VALUES ($1, $2) ON CONFLICT (members) DO UPDATE SET bond = $2";
        db.run(sql, params![members, canonical(&State::group_bond(before, changes))])?;
    }
    Ok(())
}

pub fn project_proposal(db: &dyn Db, id: &ProposalId) -> Result<()> {
    let proposal = proposal::known(db, id)?;
    let opening = &proposal.opening;
    db.run(
        "INSERT INTO proposals (id, opened_seq, persona, kind, effect, key, addressee, noticed, opened_at,
             state, fork, moved_at, due_at, pinned)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         ON CONFLICT (id) DO UPDATE SET effect = $5, state = $10, fork = $11, moved_at = $12, due_at = $13, pinned = $14",
        params![
            id,
            proposal.opened_seq,
            opening.persona,
            opening.kind,
            // No query for memories finds one that was forgotten.
            if proposal.forgotten { "forgotten".into() } else { digest::name(&opening.effect) },
            opening.key,
            opening.to,
            opening.noticed.as_ref().map(canonical),
            proposal.opened_at(),
            digest::name(&proposal.state),
            proposal.fork,
            proposal.moved_at(),
            proposal.due_at,
            proposal.is_pinned(),
        ],
    )?;
    if proposal.forgotten { search::forget(db, proposal.opened_seq) } else { search::index_memory(db, &proposal) }
}
