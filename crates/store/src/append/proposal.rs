//! Keeps the table of proposals in step with the ledger.

use crate::engine::prelude::*;
use crate::persona::proposal::known;
use crate::search;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::persona::proposal::{Effect, Proposal, State};
use forkdesk_rules::precedent::Document;

pub(crate) fn index(db: &dyn Db, proposal: &Proposal) -> Result<()> {
    if (proposal.state, proposal.opening.effect) != (State::Executed, Effect::Remember) {
        return Ok(());
    }
    search::index(
        db,
        proposal.opened_seq,
        &Document { body: proposal.content.text(), ..Document::default() },
        search::Among::All,
    )
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Some((Topic::Proposal, id)) = entry.body.event.subject() else { return Ok(()) };
    let proposal = known(db, id)?;
    let (opening, fork): (_, Option<&ForkId>) = (&proposal.opening, proposal.fork.as_ref());
    db.run(
        "INSERT INTO proposals (id, opened_seq, persona, kind, effect, key, addressee, noticed, opened_at,
             state, fork, moved_at, due_at, pinned)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         ON CONFLICT (id) DO UPDATE SET state = $10, fork = $11, moved_at = $12, due_at = $13, pinned = $14",
        params![
            id,
            proposal.opened_seq,
            opening.persona,
            opening.kind,
            digest::name(&opening.effect),
            opening.key,
            opening.to,
            opening.noticed.as_ref().map(canonical),
            proposal.opened_at(),
            digest::name(&proposal.state),
            fork,
            proposal.moved_at(),
            proposal.due_at,
            proposal.is_pinned(),
        ],
    )?;
    index(db, &proposal)
}
