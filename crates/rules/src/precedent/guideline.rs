//! Guidelines: the rulings that every session is told when it starts.

pub use crate::ledger::stored::precedent::Guideline;

use super::Precedent;
use crate::fork::check_guideline;
use crate::identity::Identity;
use crate::ledger::prelude::*;

impl Guideline {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetGuideline {
    /// A human's ruling in force.
    pub id: RulingId,
    /// Leave it out to retire the guideline. The ruling stays in force.
    pub guideline: Option<Guideline>,
}

/// A ruling that supersedes a guideline becomes one, so that too needs a human whom it is for.
pub fn check_may_change(decision: &Precedent, by: &Identity) -> Result<(), Refusal> {
    Code::Forbidden.unless(
        decision.guideline != Some(Guideline::Everywhere) || by.has_campaign(None),
        "That is a guideline for every campaign, and you are limited to some.",
    )
}

/// An agent can rewrite what it imported, so only a human's own ruling can be a guideline.
pub fn set(
    decision: &Precedent,
    SetGuideline { id, guideline }: SetGuideline,
    by: &Identity,
) -> Result<Change, Refusal> {
    if decision.id != id || !decision.is_a_humans() {
        return Err(invalid("id", "is not a human's ruling on a question; record one that says the same"));
    }
    let can_be_set = decision.in_force || (guideline.is_none() && decision.guideline.is_some());
    Code::AlreadyClosed.unless(can_be_set, format!("{id} is no longer in force. Read it again."))?;
    check_guideline(guideline, decision.campaign.as_ref())?;
    check_may_change(decision, by)?;
    Ok(Event::GuidelineSet { record: id, campaign: decision.campaign.clone(), guideline }.into())
}
