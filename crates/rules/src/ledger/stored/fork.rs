//! What the ledger stores of forks.

use crate::ledger::prelude::*;

// The queue lists the kinds in this order.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Pairing,
    Question,
    Approval,
    Landing,
    Proposal,
}

/// `high` is for consent, doctrine, spending, publishing and live upgrades.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stakes {
    #[default]
    Normal,
    High,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum How {
    #[default]
    Withdrawn,
    /// The asker says that a human answered it somewhere else, such as in the terminal.
    AnsweredElsewhere,
    /// The asker found that an earlier decision answers it.
    Settled,
    Declined,
    Duplicate,
    Expired,
    /// The Huginn mind that owns the question resolved it.
    InItsMind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub instance: String,
    /// The question's id in the mind.
    pub question: String,
    /// The mind's own date, for a question that was asked there.
    pub asked_on: Option<String>,
}

/// What stands behind a ruling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Authority {
    /// A human's key signed this very ruling.
    Operator,
    /// A rule that a human signed matched the call.
    Standing,
    /// Nobody answered in time, and a rule that a human signed took the recommendation.
    Defaulted,
    /// Another agent answered, under a rule that a human signed.
    Delegated,
}
