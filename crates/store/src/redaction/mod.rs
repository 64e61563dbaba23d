//! Finds what a redaction must erase and restate, and erases it.

mod copies;
pub mod drafts;
pub mod sessions;
mod titles;

pub use titles::titles;

use crate::attachment;
use crate::engine::prelude::*;
use crate::{fork, ledger, setting};
use forkdesk_rules::attachment::text_of;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::ledger::part;
use forkdesk_rules::redaction::{Erasure, Quoted, holds, is_erasable, parts_holding};
use std::collections::{BTreeMap, BTreeSet};

/// Reads the whole ledger for the erasures that remove `secret`, and the entries in which it cannot be erased.
pub fn holding(db: &dyn Db, secret: &str) -> Result<(Vec<Erasure>, Vec<i64>)> {
    let mut erasures = Vec::new();
    let mut stuck = Vec::new();
    let mut files = BTreeSet::new();
    for hash in attachment::in_use(db)? {
        files.extend(file_holds(db, &hash, secret)?.then_some(hash));
    }
    ledger::each(db, &mut |entry| {
        // A file goes with the part that names it.
        let parts = BTreeSet::from_iter(
            files.iter().map(String::as_str).chain([secret]).flat_map(|text| parts_holding(&entry, text)),
        );
        if holds(&entry.text, secret) || !(parts.is_empty() || is_erasable(&entry)) {
            stuck.push(entry.body.seq);
        }
        if !parts.is_empty() && is_erasable(&entry) {
            erasures.push(Erasure::of(&entry, parts));
        }
        Ok(())
    })?;
    Ok((completed(db, erasures)?, stuck))
}

fn file_holds(db: &dyn Db, hash: &str, secret: &str) -> Result<bool> {
    let bytes = attachment::stored(db, hash)?.unwrap_or_default();
    Ok(text_of(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).into()).contains(secret))
}

/// The erasures that remove all of a fork's text, and the desk's own copies of it.
pub fn of_fork(db: &dyn Db, fork: &Fork) -> Result<Vec<Erasure>> {
    let whole = |entry: &Entry| Erasure::of(entry, entry.parts.keys().cloned().collect());
    let entries = [fork::entries(db, &fork.id, i64::MAX)?, copies::of_fork(db, fork)?].concat();
    completed(db, entries.iter().filter(|entry| !entry.parts.is_empty()).map(whole).collect())
}

fn quoted(db: &dyn Db, erasures: &[Erasure]) -> Result<Quoted> {
    let mut quoted = Quoted::default();
    for erasure in erasures {
        if let Some(entry) = ledger::entry(db, erasure.seq)? {
            quoted.add(&entry.body.event, &erasure.parts);
        }
    }
    Ok(quoted)
}

/// Adds the citations that quote what is erased. It also adds the rulings that could no longer be checked: those on an
/// erased fork, and those of an erased rule.
pub fn completed(db: &dyn Db, erasures: Vec<Erasure>) -> Result<Vec<Erasure>> {
    let citations = copies::citations(db, quoted(db, &erasures)?)?;
    let mut all: BTreeMap<i64, Erasure> = erasures.into_iter().map(|erasure| (erasure.seq, erasure)).collect();
    for citation in citations {
        let parts = citation.parts.clone();
        all.entry(citation.seq).or_insert(citation).parts.extend(parts);
    }
    let emptied: Vec<i64> =
        all.values().filter(|erasure| erasure.parts.contains(part::CONTENT)).map(|erasure| erasure.seq).collect();
    for seq in emptied {
        let Some(entry) = ledger::entry(db, seq)? else { continue };
        let dependents = match &entry.body.event {
            Event::StandingAdded { rule, .. } => {
                ledger::select(db, "body LIKE $1", params![format!("%\"rule\":\"{rule}\"%")])?
            }
            event if let Some(id) = event.fork() => fork::entries(db, id, i64::MAX)?,
            _ => continue,
        };
        for ruling in dependents.iter().filter(|entry| matches!(entry.body.event, Event::ForkRuled { .. })) {
            all.entry(ruling.body.seq).or_insert_with(|| Erasure::of(ruling, BTreeSet::new()));
        }
    }
    Ok(all.into_values().collect())
}

/// Whether anything was erased after the entry `seq`.
pub fn has_happened_since(db: &dyn Db, seq: i64) -> Result<bool> {
    let last = setting::get(db, setting::LAST_REDACTION)?;
    Ok(last.and_then(|last| last.parse::<i64>().ok()).is_some_and(|last| last > seq))
}
