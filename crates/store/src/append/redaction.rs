//! Erases what a redaction names, and what was worked out from it.

use super::precedent;
use super::proposal::index;
use crate::engine::prelude::*;
use crate::persona::proposal;
use crate::{fork, ledger, setting};
use forkdesk_rules::id::RulingId;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::redaction::Erasure;
use std::collections::BTreeSet;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let Event::Redacted { erasures } = &entry.body.event else { return Ok(()) };
    setting::set(db, setting::LAST_REDACTION, Some(&entry.body.seq.to_string()))?;
    let mut forks = BTreeSet::new();
    for Erasure { seq, parts, .. } in erasures {
        parts
            .iter()
            .try_for_each(|name| db.run("DELETE FROM parts WHERE seq = $1 AND name = $2", params![seq, name]))?;
        let Some(erased) = ledger::entry(db, *seq)? else { continue };
        forks.extend(erased.body.event.fork().cloned());
        if let Some((Topic::Proposal, id)) = erased.body.event.subject() {
            index(db, &proposal::known(db, id)?)?;
        }
        if let Some((Topic::Ticket, id)) = erased.body.event.subject() {
            precedent::note_record(db, &RulingId(id.into()), entry.body.seq)?;
        }
        if let Some((id, _)) = erased.body.event.record() {
            precedent::note_record(db, id, entry.body.seq)?;
        }
    }
    forks.iter().try_for_each(|id| super::fork::index(db, &fork::known(db, id)?, entry.body.seq))
}
