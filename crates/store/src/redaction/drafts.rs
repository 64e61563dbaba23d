//! The drafts that repeat what a redaction erases. They are not in the ledger, so they are simply deleted.

use super::quoted;
use crate::engine::prelude::*;
use crate::fork::draft::{self, Draft};
use crate::ledger;
use forkdesk_rules::ledger::part;
use forkdesk_rules::redaction::{DraftId, Erasure, holds, secret_like_words};
use std::collections::BTreeSet;

fn all(db: &dyn Db) -> Result<Vec<(DraftId, Draft)>> {
    db.all("SELECT fork, human, draft FROM drafts ORDER BY fork, human", params![], |mut row| {
        Ok((DraftId { fork: row.take()?, human: row.take()? }, row.take_json()?))
    })
}

/// The words that `erasures` would erase, and that look like secrets.
pub fn suspects(db: &dyn Db, erasures: &[Erasure]) -> Result<BTreeSet<String>> {
    let mut suspects = BTreeSet::new();
    for erasure in erasures {
        let Some(entry) = ledger::entry(db, erasure.seq)? else { continue };
        // A statement adds only ids and hashes to the other parts.
        let names = erasure.parts.iter().filter(|name| *name != part::STATEMENT);
        for part in names.filter_map(|name| entry.parts.get(name)) {
            suspects.extend(secret_like_words(&part.text));
        }
    }
    Ok(suspects)
}

/// The drafts that must go with `erasures`: those on a fork whose wording is erased, and any that holds the secret.
///
/// With no `secret` named, each erased word that looks like one counts, and so does every fork that loses text.
pub fn doomed(db: &dyn Db, erasures: &[Erasure], secret: Option<&str>) -> Result<Vec<DraftId>> {
    let mut forks = BTreeSet::<ForkId>::new();
    for erasure in erasures {
        let Some(entry) = ledger::entry(db, erasure.seq)? else { continue };
        if secret.is_none() || erasure.parts.contains(part::CONTENT) {
            forks.extend(entry.body.event.fork().cloned());
        }
    }
    let suspects = suspects(db, erasures)?;
    let quoted = quoted(db, erasures)?;
    let mut doomed = Vec::new();
    for (id, mut draft) in all(db)? {
        // A citation that is erased can go by itself, and leave the human's own words.
        if draft.cites.take().is_some_and(|cited| quoted.includes(&cited)) {
            draft.citation = None;
        }
        let mut has_it_in_a_file = false;
        for (file, secret) in draft.attachments.iter().zip(secret.iter().cycle()) {
            has_it_in_a_file |= super::file_holds(db, &file.hash, secret)?;
        }
        let typed = canonical(&Draft { basis: String::new(), ..draft });
        let repeats = match secret {
            Some(secret) => has_it_in_a_file || holds(&typed, secret),
            None => !secret_like_words(&typed).is_disjoint(&suspects),
        };
        if repeats || forks.contains(&id.fork) {
            doomed.push(id);
        }
    }
    Ok(doomed)
}

/// Deletes the `doomed` drafts, and takes out of the others any citation of what `erasures` erase.
pub fn erase(db: &dyn Db, erasures: &[Erasure], doomed: &[DraftId]) -> Result<()> {
    let quoted = quoted(db, erasures)?;
    for (id, draft) in all(db)? {
        if doomed.contains(&id) {
            draft::save(db, &id.fork, &id.human, &Draft::default())?;
        } else if draft.cites.as_ref().is_some_and(|cited| quoted.includes(cited)) {
            draft::save(db, &id.fork, &id.human, &Draft { cites: None, citation: None, ..draft })?;
        }
    }
    Ok(())
}
