//! What the reads answer.

use crate::msgpack::typed;
use crate::{Error, View};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Whoami {
    pub instance: String,
    pub schema_epoch: String,
    pub documents: u64,
    /// Rises with every commit, which is the only sign that a mind has changed.
    pub receipts: u64,
    /// The state of semantic search, such as `"Current"`.
    #[serde(default)]
    pub index: Value,
    /// `"Absent"`, `"Unreadable"` or `{"Stored": {"updated_at": ..}}`; null from an older daemon.
    #[serde(default)]
    pub persona: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Page {
    /// The total before paging.
    pub matched: u64,
    /// The ordinal of the snapshot that every page of this query shows.
    pub as_of: u64,
    pub next: Option<String>,
    pub views: Vec<View>,
    /// How many items were left out of `views` because they were not views at all.
    pub unreadable: usize,
    /// As a semantic query sent them, since their shape is not documented; otherwise null.
    pub scores: Value,
}

impl Page {
    pub(crate) fn read(mut body: Value) -> Result<Self, Error> {
        let mut take = |path| body.pointer_mut(path).map(Value::take).unwrap_or_default();
        let Value::Array(items) = take("/items/Documents") else {
            return Err(Error::garbled("the page has no list of documents"));
        };
        let sent = items.len();
        let views: Vec<View> = items.into_iter().filter_map(|item| typed(item).ok()).collect();
        Ok(Self {
            matched: typed(take("/matched"))?,
            as_of: typed(take("/as_of"))?,
            next: typed(take("/next"))?,
            unreadable: sent - views.len(),
            views,
            scores: take("/scores"),
        })
    }
}

/// The public part of a mind's persona. Its private notes and memories never leave this crate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Persona {
    pub public_name: String,
    pub public_description: Option<String>,
    pub voice_summary: Option<String>,
    pub avatar_uri: Option<String>,
    pub pronouns: Option<String>,
    pub updated_at: Option<String>,
}

impl Persona {
    pub(crate) fn read(body: &Value) -> Result<Self, Error> {
        let text = |path| body.pointer(path).and_then(Value::as_str).map(String::from);
        Ok(Self {
            public_name: text("/value/publicName").ok_or_else(|| Error::garbled("the persona has no public name"))?,
            public_description: text("/value/publicDescription"),
            voice_summary: text("/value/presentation/voiceSummary"),
            avatar_uri: text("/value/presentation/avatarUri"),
            pronouns: text("/value/presentation/pronouns"),
            updated_at: text("/updated_at"),
        })
    }
}
