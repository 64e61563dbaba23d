//! Which answers have reached their askers.
//!
//! A reply that hands an asker its answer counts as collecting it. A client that passes the answer on, to a model or to
//! a terminal, can do better: it sends the header below, and calls `fork.collect` once the answer has been passed on.

use crate::prelude::*;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;

/// A header's name and value. The reply then marks nothing, and lists in [`FIELD`] what it would have marked.
pub const MANUAL: (&str, &str) = ("forkdesk-collect", "manual");
pub const FIELD: &str = "collect";

operations! {
    /// Mark answers to your forks as collected, once they have reached whoever asked. Other replies mark what they
    /// hand over by themselves, unless you send the header `Forkdesk-Collect: manual`.
    FORK_COLLECT: Collect => Nothing = Same("fork.collect", Access::Known).winds_down();
}

/// A fork, as far as its asker has been told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Told {
    pub id: ForkId,
    /// The fork's `seq`, as it was handed over.
    pub seq: i64,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Collect {
    pub forks: Vec<Told>,
}

impl From<&Fork> for Told {
    fn from(fork: &Fork) -> Self {
        Self { id: fork.id.clone(), seq: fork.answered_seq() }
    }
}
