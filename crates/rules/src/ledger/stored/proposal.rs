//! What the ledger stores of proposals.

use crate::ledger::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Part: `content`.
    Opened(Opening),
    Evaluated {
        decision: Decision,
        fork: Option<ForkId>,
    },
    /// Part: `reason`.
    Moved {
        to: State,
    },
    Leased {
        seconds: i64,
        key: Option<String>,
    },
    /// A human takes a card, a draft or a failure off the desk.
    Dismissed {},
    /// A human takes a memory from its persona.
    Forgotten {},
}

/// The policy's terms at the time of opening are kept, so that a later policy cannot change what was approved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opening {
    pub persona: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub effect: Effect,
    /// The seconds that it may wait for a human, and then for an executor.
    pub ttl: i64,
    pub key: Option<String>,
    /// The persona that it is addressed to.
    pub to: Option<String>,
    /// What the router saw, if it was the router that opened this.
    pub noticed: Option<Signal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Proposed,
    Evaluated,
    Approved,
    Executing,
    /// By a human.
    Rejected,
    Expired,
    /// Suppressed by the governor, or withdrawn.
    Dropped,
    Executed,
    Failed,
    RolledBack,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Dream,
    Pull,
    Photo,
    Remember,
    Celebrate,
    Rest,
    Deliver,
    Show,
    Collaborate,
    Lease,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub verdict: Judgement,
    pub by: DecidedBy,
    /// The hard rule, if one decided.
    pub rule: Option<String>,
    /// Shown whatever decided.
    pub terms: Terms,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecidedBy {
    Rule,
    Model,
    Score,
}

/// score = weight × modifier × mode − risk − cooldown − budget + bonus − caution
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub weight: f64,
    pub modifier: f64,
    pub mode: f64,
    pub risk: f64,
    pub cooldown: f64,
    pub budget: f64,
    pub bonus: f64,
    pub caution: f64,
    pub score: f64,
    pub allow_from: f64,
    pub suppress_below: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Verdict3")]
pub enum Judgement {
    Allow,
    Ask,
    Suppress,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub category: Category,
    /// The id or name of what was noticed.
    pub about: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Drift,
    StaleFork,
    StaleMission,
    StalePlan,
    StalePresence,
    MissedJob,
    MissingRollback,
}
