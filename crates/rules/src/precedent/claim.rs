//! A mind's rulings as precedent. Huginn authenticates nobody, so the authority that one names is only a claim.

use super::Precedent;
use super::record::{Imported, Whereabouts};
use crate::ledger::prelude::*;

pub const OPERATOR: &str = "Operator";
pub(crate) const NOTE: &str = "This ruling is from a Huginn mind, where any writer can claim any authority. Only a \
                               `claim` that is `countersigned` is known to be the human's.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Vetting {
    /// It is older than the bridge, or does not claim to be a human's.
    Unchecked,
    Unverified,
    Countersigned,
    Disowned,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    /// As the mind has it: `Operator`, `Standing`, `Defaulted` or `Mind`.
    pub authority: String,
    pub verdict: Vetting,
    /// What `precedent.vouch` must quote.
    pub shown: String,
    pub vouched_by: Option<String>,
    pub vouched_at: Option<Timestamp>,
}

/// The desk's id for a mind's ruling. Its prefix keeps an agent's import from ever taking its place.
pub fn id_of(instance: &str, ruling: &str) -> RulingId {
    let named = digest::canonical(&(instance, ruling));
    RulingId(format!("m-{}", digest::legible(&digest::sha256(&[named.as_bytes()])[..16])))
}

impl Whereabouts {
    /// A mind's record has the ruling's id as its `source`, and the instance as its `anchor`.
    pub(crate) fn id_in_mind(&self) -> RulingId {
        id_of(self.anchor.as_deref().unwrap_or_default(), &self.source)
    }
}

/// `None` if `latest`, the entry that holds this ruling now, says the same or was erased.
pub fn mirror(record: &Imported, campaign: String, unverified: bool, latest: Option<&Entry>) -> Option<Change> {
    let content = digest::canonical(record);
    if latest.is_some_and(|entry| entry.parts.get(part::CONTENT).is_none_or(|stored| stored.text == content)) {
        return None;
    }
    let event =
        Event::RecordImported { record: record.whereabouts().id_in_mind(), campaign: Some(campaign), unverified };
    Some(Change::from(event).with(part::CONTENT, content))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vouch {
    pub id: RulingId,
    /// The decision's `claim.shown`, as it was read.
    pub shown: String,
    /// True to countersign it, and false to disown it.
    pub stands: bool,
}

pub fn vouch(decision: &Precedent, Vouch { id, shown, stands }: Vouch) -> Result<Change, Refusal> {
    let claim = decision.claim.as_ref().ok_or_else(|| invalid("id", "is not a ruling from a mind"))?;
    Code::AlreadyClosed.unless(
        claim.verdict == Vetting::Unverified && decision.superseded_by.is_none(),
        format!("{id} is not waiting to be countersigned. Read it again."),
    )?;
    Code::StaleFork.unless(claim.shown == shown, format!("{id} changed after you read it. Read it again."))?;
    Ok(Event::RecordVouched { record: id, campaign: decision.campaign.clone(), shown, stands }.into())
}

impl Claim {
    /// `vouched` is the entry in which a human countersigned or disowned it.
    pub(crate) fn of(entry: &Entry, authority: String, vouched: Option<&Entry>) -> Self {
        let verdict = match (vouched.map(|vouched| &vouched.body.event), &entry.body.event) {
            (Some(Event::RecordVouched { stands: true, .. }), _) => Vetting::Countersigned,
            (Some(_), _) => Vetting::Disowned,
            (None, Event::RecordImported { unverified: true, .. }) => Vetting::Unverified,
            (None, _) => Vetting::Unchecked,
        };
        Self {
            authority,
            verdict,
            shown: entry.body.parts.get(part::CONTENT).cloned().unwrap_or_default(),
            vouched_by: vouched.map(|vouched| vouched.body.actor.name().into()),
            vouched_at: vouched.map(Entry::at),
        }
    }

    /// Whether it may be taken for a human's decision.
    pub(crate) fn is_credible(&self) -> bool {
        self.authority == OPERATOR && matches!(self.verdict, Vetting::Unchecked | Vetting::Countersigned)
    }

    pub(crate) fn describe(&self, instance: &str) -> String {
        let human = self.vouched_by.as_deref().unwrap_or_default();
        match self.verdict {
            Vetting::Unchecked => format!("from the mind {instance}, as {}, unsigned", self.authority),
            Vetting::Unverified => format!("from the mind {instance}, unverified"),
            Vetting::Countersigned => format!("from the mind {instance}, countersigned by {human}"),
            Vetting::Disowned => format!("from the mind {instance}, disowned by {human}"),
        }
    }
}
