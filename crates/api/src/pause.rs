//! The pause switch.

use crate::prelude::*;
use forkdesk_rules::pause::Pause;

operations! {
    /// Pause or resume every agent, one agent, or one of its sessions.
    PAUSE_SET: SetPause => Pauses = Statement("pause.set", Access::MANAGER);
    /// List who is paused.
    PAUSE_LIST: Nothing => Pauses = Read("pause.list", Access::Human);
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPause {
    /// Leave it out for every agent.
    pub agent: Option<String>,
    pub session: Option<String>,
    pub paused: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pauses {
    pub pauses: Vec<Pause>,
}
