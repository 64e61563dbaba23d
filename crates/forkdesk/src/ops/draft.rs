//! Saving what a human has not yet signed.

use super::access::Access;
use super::fork::visible;
use super::{Call, Nothing, Operation, Stop};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::{input, limits};
use forkdesk_store::draft::{self, Draft};
use schemars::JsonSchema;
use serde::Deserialize;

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
}

async fn save(
    call: Call,
    SaveDraft { id, basis, choices, words, edit, accept_edits, cites, citation }: SaveDraft,
) -> Result<Nothing, Stop> {
    // Words too long to sign are still kept, so that she can shorten them.
    input::long("words", &words, limits::CONTEXT_BYTES)?;
    call.write_beside_the_ledger(move |write, caller| {
        caller.identity.require(Capability::Rule)?;
        visible(write.db, &id, &caller.identity)?;
        draft::save(
            write.db,
            &id,
            &caller.identity.name,
            &Draft { basis, choices, words, edit, accept_edits, cites, citation },
        )?;
        Ok(Nothing {})
    })
    .await
}
