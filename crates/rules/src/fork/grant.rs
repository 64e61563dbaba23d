//! An allowed approval is a grant: for one call, once, and only for a while.

use super::{Action, Fork};
use crate::identity::Identity;
use crate::ledger::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub lapses_at: Timestamp,
    pub redeemed_at: Option<Timestamp>,
    #[serde(skip)]
    pub(super) redeemed_with: Option<String>,
    /// The edit that the human allowed was erased, and the call first asked for must not take its place.
    #[serde(skip)]
    pub(super) erased: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Redeem {
    pub id: ForkId,
    /// The call about to be made. If the ruling has an `action`, it must be that one.
    pub action: Action,
    /// Any text of yours, so that a retry after a lost reply succeeds again.
    pub key: Option<String>,
}

impl Fork {
    pub fn has_usable_grant(&self, now: Timestamp) -> bool {
        self.grant.as_ref().is_some_and(|grant| grant.redeemed_at.is_none() && now < grant.lapses_at)
    }

    /// The call that the ruling in force allows: the human's edit, if they made one.
    pub fn allowed_action(&self) -> Option<&Action> {
        self.grant.as_ref().filter(|grant| !grant.erased)?;
        self.ruling.as_ref()?.action.as_ref().or(self.content().action.as_ref())
    }
}

/// `None` for a retry.
pub fn redeem(fork: &Fork, redeem: Redeem, by: &Identity, now: Timestamp) -> Result<Option<Change>, Refusal> {
    fork.check_asker(by)?;
    input::retry_key(redeem.key.as_deref())?;
    let (Some(grant), Some(allowed)) = (&fork.grant, fork.allowed_action()) else {
        return Err(Code::NotAllowed.because(format!("No ruling on {} allows a call. Do not make it.", fork.id)));
    };
    Code::ActionDiffers.unless(
        *allowed == redeem.action,
        "The grant is for another call. Make exactly the one that was allowed, or raise a new approval.",
    )?;
    if grant.redeemed_at.is_some() {
        let is_retry = redeem.key.is_some() && redeem.key == grant.redeemed_with;
        return Code::AlreadyRedeemed.unless(is_retry, "This grant was used. Raise a new approval.").map(|()| None);
    }
    Code::GrantLapsed.unless(now < grant.lapses_at, "This grant lapsed unused. Raise a new approval.")?;
    Ok(Some(Event::ForkRedeemed { fork: fork.id.clone(), key: redeem.key }.into()))
}
