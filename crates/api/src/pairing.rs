//! Pairing, which is how `forkdesk connect` gets an identity.

use crate::prelude::*;
use forkdesk_rules::fork::{Fork, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::pairing::Request;

operations! {
    /// Ask a human to let a new agent in.
    PAIRING_REQUEST: Request => Pairing = Same("pairing.request", Access::Anyone);
    /// Wait for a human to answer a pairing.
    PAIRING_WAIT: WaitForPairing => Pairing = Read("pairing.wait", Access::Anyone);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PairingState {
    Waiting,
    Allowed,
    Denied,
    Expired,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub id: ForkId,
    pub outcome: PairingState,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitForPairing {
    pub id: ForkId,
    /// The most seconds to wait. The default is 30.
    pub timeout: Option<f64>,
}

impl From<Fork> for Pairing {
    fn from(fork: Fork) -> Self {
        let outcome = match fork.status {
            Status::Open => PairingState::Waiting,
            Status::Expired => PairingState::Expired,
            _ if fork.is_allowed() => PairingState::Allowed,
            _ => PairingState::Denied,
        };
        Self { id: fork.id, outcome }
    }
}
