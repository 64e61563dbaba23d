//! What the ledger stores of tickets.

use crate::ledger::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TicketType")]
pub enum Kind {
    Proposal,
    Decision,
    Counterclaim,
    Defect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    Support,
    Dissent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "TicketStatus")]
pub enum Status {
    Open,
    Resolved,
    Wontfix,
    NeedsEvidence,
}
