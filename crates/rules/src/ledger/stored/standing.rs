//! What the ledger stores of standing rules.

use crate::ledger::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Allow,
    Deny,
    Default,
    Delegate,
}

/// How the rules that answered a tool call were matched to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matching {
    /// The version of the matcher. A ruling that has no `Matching` was made by the first.
    pub matcher: u32,
    /// The further rules that it took to cover every part of the call.
    pub also: Vec<StandingId>,
}
