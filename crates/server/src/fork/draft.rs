//! Saving what a human has not yet signed.

use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_api::fork::draft::{SaveDraft, Saved};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::redaction;

/// A draft may quote its fork, so none outlives an erasure, unless the fork must still be ruled on.
pub fn can_be_kept(fork: &Fork) -> bool {
    !fork.is_erased() || fork.kind.ends_only_by_ruling()
}

pub async fn save(call: Call, input: SaveDraft) -> Result<Saved, Stop> {
    let SaveDraft { id, replaces, since, values, comments, attachments, .. } = input;
    let SaveDraft { basis, choices, words, edit, accept_edits, cites, citation, guideline, .. } = input;
    // Words too long to sign are still kept, so that their writer can shorten them.
    input::long("words", &words, limits::CONTEXT_BYTES)?;
    let offered =
        Draft { basis, choices, words, edit, accept_edits, cites, citation, guideline, values, comments, attachments };
    call.write(move |write, human| {
        write.redraw_pages();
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
        let saved = held_version == version || !(was_changed_elsewhere || predates_erasure);
        if !saved {
            let draft = held.as_ref().map(digest::to_json);
            let predates_erasure = predates_erasure.then_some(true);
            return Ok(Saved { saved, version: held_version, draft, predates_erasure });
        }
        draft::save(write.db, &id, &human.name, &offered)?;
        Ok(Saved { saved, version, draft: None, predates_erasure: None })
    })
    .await
}
