//! Saving what a human has not yet signed.

use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_api::fork::draft::{DRAFT_SAVE, SaveDraft, Saved};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::redaction;

pub fn operations() -> Vec<Handled> {
    vec![handle(DRAFT_SAVE, save)]
}

/// A draft may quote its fork, so none outlives an erasure, unless the fork must still be ruled on.
pub fn can_be_kept(fork: &Fork) -> bool {
    !fork.is_erased() || fork.kind.ends_only_by_ruling()
}

async fn save(call: Call, input: SaveDraft) -> Result<Saved, Stop> {
    let SaveDraft { id, basis, choices, words, edit, accept_edits, cites, citation, replaces, since } = input;
    // Words too long to sign are still kept, so that their writer can shorten them.
    input::long("words", &words, limits::CONTEXT_BYTES)?;
    let offered = Draft { basis, choices, words, edit, accept_edits, cites, citation };
    call.write_beside_the_ledger(move |write, caller| {
        let human = &caller.identity;
        human.require(Capability::Rule)?;
        let fork = visible(write.db, &id, human)?;
        let offered = if can_be_kept(&fork) { offered } else { Draft::default() };
        let version = draft::version(Some(&offered));
        let held = draft::get(write.db, &id, &human.name)?;
        let held_version = draft::version(held.as_ref());
        let was_changed_elsewhere = replaces.is_some_and(|replaces| replaces != held_version);
        let predates_erasure = match since {
            Some(since) if offered.has_text() => redaction::has_happened_since(write.db, since)?,
            _ => false,
        };
        if held_version != version && (was_changed_elsewhere || predates_erasure) {
            return Ok(Saved {
                saved: false,
                version: held_version,
                draft: held.as_ref().map(digest::to_json),
                predates_erasure: predates_erasure.then_some(true),
            });
        }
        draft::save(write.db, &id, &human.name, &offered)?;
        Ok(Saved { saved: true, version, draft: None, predates_erasure: None })
    })
    .await
}
