//! Saving what a human has not yet signed.

use super::access::Access;
use super::fork::visible;
use super::{Call, Operation, Stop};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::{digest, input, limits};
use forkdesk_store::draft::{self, Draft};
use forkdesk_store::redaction;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub fn operations() -> Vec<Operation> {
    vec![Operation::repeatable(
        "draft.save",
        Access::Human,
        save,
        "Keep an unsent answer. An empty one deletes the draft.",
    )]
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveDraft {
    id: ForkId,
    /// The fork's `shown` when it was last read, followed by the id of its ruling if it had one.
    basis: String,
    #[serde(default)]
    choices: Vec<String>,
    #[serde(default)]
    words: String,
    /// An edit of the tool's input, as typed.
    edit: Option<String>,
    #[serde(default)]
    accept_edits: bool,
    cites: Option<String>,
    citation: Option<String>,
    /// The `version` of the draft that this one grew from, which is empty if there was none. If the desk now holds
    /// another, nothing is saved. Leave it out to replace whatever is there.
    replaces: Option<String>,
    /// The last ledger entry that you had seen when you began these changes. If text was erased after it, a draft with
    /// text is not saved, since it could bring the secret back.
    since: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Saved {
    /// False if the draft was changed elsewhere. Merge yours with `draft`, and save again.
    saved: bool,
    /// Of the draft that the desk now holds.
    version: String,
    /// The draft that the desk holds in place of yours, if it holds one.
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<Value>,
    /// Present if it was not saved because of an erasure after `since`. Saving it again will not help.
    #[serde(skip_serializing_if = "Option::is_none")]
    predates_erasure: Option<bool>,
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
