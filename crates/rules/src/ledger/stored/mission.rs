//! What the ledger stores of missions.

use crate::ledger::prelude::*;

/// What the ledger keeps of a letter for ever. The rest is its `content`, which can be erased.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Postmark {
    pub seq: usize,
    pub prev: Option<String>,
    pub phase: Phase,
    pub block: String,
    pub campaign: Option<String>,
    pub boundary_version: Option<i64>,
    pub tokens: Option<i64>,
    /// The landing that this letter raised, or whose ruling made it.
    pub fork: Option<ForkId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Judging,
    Executing,
    Gate,
    Review,
    MergeWait,
    Landed,
    Failed,
    Archived,
}
