//! What the ledger stores of decisions as precedent.

use crate::ledger::prelude::*;

/// Which sessions are told a decision when they start: those in its campaign, or all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Guideline {
    Campaign,
    Everywhere,
}
