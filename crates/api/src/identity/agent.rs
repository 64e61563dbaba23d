//! Agents and their tokens.

use crate::prelude::*;
use forkdesk_rules::identity::{Capabilities, Identity, Tenure};

operations! {
    /// Add an agent. Its token is returned once and never again.
    AGENT_ADD: AddAgent => OneAgent = Statement("agent.add", Access::MANAGER);
    /// Replace an agent's capabilities.
    AGENT_UPDATE: UpdateAgent => OneAgent = Statement("agent.update", Access::MANAGER);
    /// Give an agent a new token. The old one stops at once.
    AGENT_ROTATE: Named => OneAgent = Statement("agent.rotate", Access::MANAGER);
    /// Retire an agent, and close its open forks other than landings. Its name is never given to another.
    AGENT_REVOKE: Named => OneAgent = Statement("agent.revoke", Access::MANAGER);
    /// Bring a retired agent back, in a new epoch and with a new token.
    AGENT_REVIVE: Named => OneAgent = Statement("agent.revive", Access::MANAGER);
    /// List the agents.
    AGENT_LIST: Nothing => Agents = Read("agent.list", Access::Human);
    /// Return your own identity, with its name and capabilities.
    WHOAMI: Nothing => Me = Read("whoami", Access::Present);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddAgent {
    pub name: String,
    /// The default is `ask`, `read`, `commons` and `summon`.
    pub capabilities: Option<Capabilities>,
    /// Either `persistent`, which is the default, or `role`.
    pub tenure: Option<Tenure>,
    /// The SHA-256 of a token that the agent's machine made. The desk then makes none.
    pub token_hash: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAgent {
    pub name: String,
    pub capabilities: Capabilities,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OneAgent {
    pub agent: Identity,
    /// The agent's new token, if one was made. It is absent if the statement is sent again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Agents {
    pub agents: Vec<Identity>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Me {
    pub identity: Identity,
    /// Where the ledger ends.
    pub head: forkdesk_rules::ledger::Head,
}
