//! A resident's run: one metered turn at a goal.

use crate::ledger::prelude::*;

/// What a run is for. Its text is read from the ledger when it starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// The entries of the bell's digest.
    Bell(Vec<i64>),
    /// The entry in which a human asked.
    Asked(i64),
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: String,
    pub resident: String,
    pub goal: Goal,
    pub queued_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub tokens: i64,
    /// How it ended. Null until it has.
    pub outcome: Option<String>,
}
