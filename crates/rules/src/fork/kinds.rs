//! What a landing and a proposal add to the content of their forks.

use crate::id::ProposalId;
use crate::ledger::stored::proposal::Effect;
use crate::prelude::*;
use serde_json::Value;

pub const LAND: &str = "land";
pub const REWORK: &str = "rework";
pub const ARCHIVE: &str = "archive";

/// What a landing rests on. It is the agent's own report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub mission: String,
    /// The `seq` of the letter that brought it.
    pub letter: usize,
    pub block: String,
    pub boundary_version: i64,
    pub gate: Gate,
}

/// A check that the agent says it ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub command: String,
    pub exit_status: i32,
    /// The hash of its log.
    pub artifact_hash: String,
}

pub const APPROVE: &str = "approve";
pub const REJECT: &str = "reject";

/// What a proposal's fork shows, beside its summary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposed {
    pub id: ProposalId,
    #[serde(rename = "type")]
    pub kind: String,
    pub effect: Effect,
    pub payload: Option<Value>,
}
