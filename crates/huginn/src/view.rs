//! A stored document, with who wrote it and whether it still holds.

use crate::{Document, Ref, Resolution};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub id: Ref,
    pub document: Document,
    pub admission: Admission,
    pub status: Status,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Admission {
    pub receipt_id: String,
    pub admitted_at: String,
    pub provenance: Provenance,
    /// Numbers the mind's committed batches, from 1.
    pub ordinal: u64,
}

/// Who a writer says it is. It grants nothing and nothing checks it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub faculty: String,
    pub agent: String,
    pub session: String,
    pub tool: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Status {
    InForce,
    Resolved {
        resolution: Ref,
        record: Resolution,
    },
    #[serde(untagged)]
    Other(Value),
}
