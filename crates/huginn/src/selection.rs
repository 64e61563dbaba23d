//! Which documents a query asks for.

use serde::{Deserialize, Serialize};

pub const PAGE_DOCUMENTS: u32 = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schemas: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Predicate>,
    pub projection: String,
    pub descending: bool,
    pub limit: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Predicate {
    pub index: String,
    pub op: String,
    pub values: Vec<String>,
}

pub fn schema_id(kind: &str) -> String {
    format!("epiphany.pipeline.{kind}.v2")
}

impl Selection {
    /// Selects whole documents of these kinds (in snake_case), oldest first. No kinds means every kind.
    pub fn of(kinds: &[&str]) -> Self {
        let schemas = (!kinds.is_empty()).then(|| kinds.iter().copied().map(schema_id).collect());
        Self { schemas, projection: "document".into(), limit: Some(PAGE_DOCUMENTS), ..Self::default() }
    }

    pub fn in_force(mut self) -> Self {
        self.fields.push(Predicate { index: "in_force".into(), op: "any_of".into(), values: vec!["true".into()] });
        self
    }

    /// Keeps only these full ids. A mind refuses an empty list.
    pub fn keys(self, keys: Vec<String>) -> Self {
        Self { keys: Some(keys), ..self }
    }

    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Sets the size of a page, which a mind clamps to between 1 and 200.
    pub fn limit(self, limit: u32) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub fn cursor(self, cursor: Option<String>) -> Self {
        Self { cursor, ..self }
    }
}
