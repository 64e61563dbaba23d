//! Erases what a redaction names, and what was worked out from it.

use super::precedent;
use crate::engine::prelude::*;
use crate::persona::proposal;
use crate::{fork, ledger, search, setting};
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::redaction::Erasure;
use std::collections::BTreeSet;

pub fn erase(db: &dyn Db, entry: &Entry, erasures: &[Erasure]) -> Result<()> {
    setting::set(db, setting::LAST_REDACTION, Some(&entry.body.seq.to_string()))?;
    let mut forks = BTreeSet::new();
    for Erasure { seq, parts, .. } in erasures {
        for name in parts {
            db.run("DELETE FROM parts WHERE seq = $1 AND name = $2", params![seq, name])?;
        }
        let Some(erased) = ledger::entry(db, *seq)? else { continue };
        crate::attachment::note_erasure(db, &erased)?;
        forks.extend(erased.body.event.fork().cloned());
        match erased.body.event.subject() {
            Some((Topic::Proposal, id)) => search::index_memory(db, &proposal::known(db, &ProposalId(id.into()))?)?,
            Some((Topic::Ticket, id)) => precedent::note_record(db, id, entry.body.seq)?,
            _ => {}
        }
        if let Some((id, _)) = erased.body.event.record() {
            precedent::note_record(db, id, entry.body.seq)?;
        }
    }
    forks.iter().try_for_each(|id| super::fork::index(db, &fork::known(db, id)?, entry.body.seq))
}
