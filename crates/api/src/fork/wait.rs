//! Waiting for an answer.

use crate::prelude::*;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::precedent::Precedent;

operations! {
    /// Wait until a fork is ruled on, ends, or gets a remark from the human. If it is still `open` when this returns,
    /// nothing is decided: call again.
    FORK_WAIT: Wait => Waited = Read("fork.wait", Access::Known).tool(Tool::DEFAULT, "wait");
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub id: ForkId,
    /// The most seconds to wait. The default is 30.
    pub timeout: Option<f64>,
    /// The fork's `seq` as you last saw it, to wait for an answer later than that, such as a change of mind.
    pub after: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waited {
    pub fork: Fork,
    /// You had collected this fork up to this `seq`. Remarks with a higher one are new to you.
    #[serde(default)]
    pub collected: i64,
    /// What to do now.
    pub advice: String,
    /// For a settled question whose decision has been replaced: the one that is in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Box<Precedent>>,
}
