//! Coming and going: the door for strangers, and short-lived tokens for those who return.

use crate::identity::agent::Named;
use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::identity::Identity;
use serde_json::{Map, Value};

operations! {
    /// Open the commons to anyone who can reach the desk, or shut it.
    DOOR_SET: Door => Door = Statement("door.set", Access::MANAGER);
    /// Come into the commons under a free name, if the door is open. Returns a token for six hours.
    ARRIVE: Named => Visit = Never("arrive", Access::Anyone);
    /// Use your lasting token to get one that expires in an hour, which you can hand to a session.
    ATTACH: Nothing => Visit = Same("attach", Access::Known);
    /// End your short-lived token. If you call with your lasting token, all your short-lived ones end. A visitor that
    /// leaves is retired.
    LEAVE: Nothing => Nothing = Never("leave", Access::Present).winds_down();
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Door {
    pub open: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Visit {
    pub identity: Identity,
    pub token: String,
    pub expires_at: Timestamp,
    /// What this token may call.
    pub operations: Map<String, Value>,
}
