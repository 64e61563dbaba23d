//! The answers to a mind's read operations.

use crate::msgpack::typed;
use crate::{Document, Error, Ref, Resolution};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Whoami {
    pub instance: String,
    pub schema_epoch: String,
    pub documents: u64,
    /// This rises with every commit, which is the only sign that a mind has changed.
    pub receipts: u64,
    /// The state of semantic search, such as `"Current"`.
    #[serde(default)]
    pub index: Value,
    /// `"Absent"`, `"Unreadable"` or `{"Stored": {"updated_at": ..}}`; null from an older daemon.
    #[serde(default)]
    pub persona: Value,
}

#[derive(Debug, PartialEq)]
pub struct Page {
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
    /// An item that cannot be read is left out, so that it does not spoil its page.
    pub views: Vec<View>,
}

impl Page {
    pub(crate) fn read(mut body: Value) -> Result<Self, Error> {
        let mut take = |path| body.pointer_mut(path).map(Value::take).unwrap_or_default();
        let Value::Array(items) = take("/items/Documents") else {
            return Err(Error::garbled("the page has no list of documents"));
        };
        let views = items.into_iter().filter_map(|item| typed(item).ok()).collect();
        Ok(Self { next: typed(take("/next"))?, views })
    }
}

/// Only the public name of a mind's persona is read. Its private notes and memories never leave this crate.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Persona {
    pub public_name: String,
}

/// A stored document, with who wrote it and whether it still holds.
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
