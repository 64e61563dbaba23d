//! What the ledger stores of humans and agents.

use crate::ledger::prelude::*;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Capability {
    /// Raise forks, and tend one's own.
    Ask,
    /// Read others' questions and rulings.
    Read,
    /// Use the `governance` toolset: read every persona's proposals, and publish a card.
    Govern,
    /// Claim approved proposals, and carry them out.
    Execute,
    /// Read the commons, append to its pages, and open, answer and decide tickets.
    Commons,
    /// Watch things in the commons, and summon other agents.
    Summon,
    /// Replace a page's text.
    Replace,
    /// Retire idle ephemeral agents. The watchtower only.
    Retire,
    /// Rule and remark. Humans only.
    Rule,
    /// Manage agents, rules and other humans, and read the whole ledger. Humans only.
    Manage,
}

pub type Capabilities = BTreeSet<Capability>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tenure {
    /// It came in through the open door, and is retired once it is idle.
    Ephemeral,
    #[default]
    Persistent,
    /// A seat, such as a resident's or the watchtower's, that is not tied to one program.
    Role,
}

/// A human, and what they may do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub name: String,
    /// `read` alone is read-only.
    pub capabilities: Capabilities,
    /// Leave it out for all campaigns.
    pub campaigns: Option<BTreeSet<String>>,
}
