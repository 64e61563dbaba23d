//! What each human may do, and where they all reach the desk.

use super::agent::Named;
use crate::prelude::*;
use forkdesk_rules::identity::{Identity, Member};

operations! {
    /// Replace a human's capabilities and campaigns.
    HUMAN_UPDATE: UpdateHuman => Humans = Statement("human.update", Access::MANAGER);
    /// End a human's keys, invites, sign-ins, notices and drafts, and their rules that allow or answer. Their rulings
    /// stay valid.
    HUMAN_REMOVE: Named => Humans = Statement("human.remove", Access::MANAGER);
    /// List the humans.
    HUMAN_LIST: Nothing => Humans = Read("human.list", Access::Human);
    /// Choose whether all your rulings need your passkey, or only those for which the desk requires it.
    HUMAN_REQUIRE_PASSKEY: RequirePasskey => Nothing = Statement("human.require_passkey", Access::SIGNER);
    /// Set or clear the URL at which your tunnel or proxy serves the desk.
    ORIGIN_SET: SetOrigin => Nothing = Statement("origin.set", Access::MANAGER);
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Humans {
    pub humans: Vec<Identity>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateHuman {
    pub member: Member,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequirePasskey {
    pub always: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetOrigin {
    /// Leave it out to serve localhost only.
    pub url: Option<String>,
}
