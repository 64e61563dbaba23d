//! Proofs from the ledger, and redactions of it.

use crate::fork::ById;
use crate::prelude::*;
use crate::session::OneSession;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::redaction::{DraftId, Erasure};
use std::collections::{BTreeMap, BTreeSet};

operations! {
    /// Return the ledger entries that prove a fork's ruling. They can be checked without the desk.
    FORK_RECEIPT: ById => Receipt = Read("fork.receipt", Access::Known);
    /// Find what a redaction of a secret, or of a whole fork, would erase and restate. It needs `manage`.
    LEDGER_FIND: Find => Erasable = Read("ledger.find", Access::Human);
    /// Erase text from the ledger for good. The chain still verifies.
    LEDGER_REDACT: Redact => Redacted = Statement("ledger.redact", Access::MANAGER);
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RulingReceipt")]
pub struct Receipt {
    /// The format, which is 1.
    pub receipt: u32,
    pub entries: Vec<Exported>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Find {
    /// The leaked secret, or a part of it.
    pub text: Option<String>,
    /// In place of `text`: a fork whose whole text is to be erased.
    pub fork: Option<ForkId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Erasable {
    /// The input of `ledger.redact`, with `drafts` and `sessions`.
    pub erasures: Vec<Erasure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drafts: Vec<DraftId>,
    /// The sessions whose last prompt, last message or task repeats it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<OneSession>,
    /// What each erasure is part of, by its `seq`, and each draft, by its `fork`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub titles: BTreeMap<String, String>,
    /// Entries that hold the text in a name, a retry key or a campaign, where it cannot be erased.
    pub unerasable: Vec<i64>,
    /// For a whole fork: its words that look like secrets, to look for in what the desk cannot reach.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub suspects: BTreeSet<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Redact {
    pub erasures: Vec<Erasure>,
    /// The drafts to delete. By default, they are those that repeat an erased word that looks like a secret.
    pub drafts: Option<Vec<DraftId>>,
    /// The sessions that lose their text, with the same default.
    pub sessions: Option<Vec<OneSession>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Redacted {
    /// False if the text is gone from the ledger and not yet from the files. The desk keeps trying.
    pub scrubbed: bool,
}
