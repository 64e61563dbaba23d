//! Saving what a human has not yet signed.

use crate::prelude::*;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::fork::comment::DraftComment;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::precedent::guideline::Guideline;
use serde_json::Value;
use std::collections::BTreeMap;

operations! {
    /// Keep an unsent answer. An empty one deletes the draft.
    DRAFT_SAVE: SaveDraft => Saved = Same("draft.save", Access::Human);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveDraft {
    pub id: ForkId,
    /// The fork's `shown` when it was last read, followed by the id of its ruling if it had one.
    pub basis: String,
    #[serde(default)]
    pub choices: Vec<String>,
    #[serde(default)]
    pub words: String,
    /// An edit of the tool's input, as typed.
    pub edit: Option<String>,
    #[serde(default)]
    pub accept_edits: bool,
    pub cites: Option<String>,
    pub citation: Option<String>,
    pub guideline: Option<Guideline>,
    /// What each field of the form holds, as typed.
    pub values: Option<BTreeMap<String, String>>,
    #[serde(default)]
    pub comments: Vec<DraftComment>,
    /// As `attachment.upload` returned them.
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// The `version` of the draft that this one grew from, which is empty if there was none. If the desk now holds
    /// another, nothing is saved. Leave it out to replace whatever is there.
    pub replaces: Option<String>,
    /// The last ledger entry that you had seen when you began these changes. If text was erased after it, a draft with
    /// text is not saved, since it could bring the secret back.
    pub since: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Saved {
    /// False if the draft was changed elsewhere. Merge yours with `draft`, and save again.
    pub saved: bool,
    /// The version of the draft that the desk now holds.
    pub version: String,
    /// The draft that the desk holds in place of yours, if it holds one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft: Option<Value>,
    /// Present if it was not saved because of an erasure after `since`. Saving it again will not help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predates_erasure: Option<bool>,
}
