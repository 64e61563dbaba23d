//! What the desk cannot do itself: an executor claims it once, and reports back before its lease lapses.

use super::{Effect, Proposal, State, Step};
use crate::ledger::prelude::*;
use crate::persona::Act;
use crate::persona::policy::Policy;
use crate::time::MINUTE;
use base64::Engine;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub executor: String,
    pub until: Timestamp,
    #[serde(skip)]
    pub key: Option<String>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub id: ProposalId,
    /// Any text of yours. A second claim succeeds only with the same retry key.
    pub key: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Execution {
    Executed,
    Failed,
    /// It failed, and what it had done is undone.
    RolledBack,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub id: ProposalId,
    pub outcome: Execution,
    /// What happened. The human sees this.
    pub note: Option<String>,
    /// For a photo that was made.
    pub image: Option<Image>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// A PNG, JPEG or WebP, in base64.
    pub data: String,
    /// The model or tool that made it.
    pub made_with: String,
    pub prompt: Option<String>,
}

/// Where an image came from. `made_with` and `prompt` are the executor's own word.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub proposal: ProposalId,
    pub executor: String,
    pub made_with: String,
    pub prompt: Option<String>,
    pub media_type: String,
    pub sha256: String,
}

/// `None` for a retry.
pub fn claim(
    proposal: &Proposal,
    key: Option<String>,
    by: &str,
    policy: &Policy,
    now: Timestamp,
) -> Result<Option<Change>, Refusal> {
    input::retry_key(key.as_deref())?;
    let is_live = proposal.due_at.is_some_and(|due| now < due);
    if let Some(lease) = &proposal.lease {
        let is_retry = is_live && lease.executor == by && key.is_some() && lease.key == key;
        return Code::AlreadyRedeemed
            .unless(is_retry, format!("{} has claimed it, and it is claimed only once.", lease.executor))
            .map(|()| None);
    }
    Code::IllegalTransition.unless(
        proposal.state == State::Approved && is_live && !proposal.is_erased,
        "Only a proposal that is `approved`, and has not expired, can be claimed.",
    )?;
    Ok(Some(proposal.step(Step::Leased { seconds: policy.governor.lease_minutes * MINUTE, key })))
}

/// The executor's entry, and the desk's for a photo. `None` for a retry.
pub fn report(
    proposal: &Proposal,
    report: Report,
    by: &str,
    now: Timestamp,
) -> Result<Option<(Change, Option<Change>)>, Refusal> {
    let lease = proposal.lease.as_ref().filter(|lease| lease.executor == by);
    let lease = lease.ok_or_else(|| Code::Forbidden.because("You hold no lease on it. Claim it first."))?;
    let to = match report.outcome {
        Execution::Executed => State::Executed,
        Execution::Failed => State::Failed,
        Execution::RolledBack => State::RolledBack,
    };
    if proposal.history.last().is_some_and(|last| (last.state, last.by.as_str()) == (to, by)) {
        return Ok(None);
    }
    Code::AlreadyClosed.unless(
        !proposal.state.is_final() && now < lease.until,
        "Your lease has lapsed, or you have reported already.",
    )?;
    input::optional_words("note", report.note.as_deref())?;
    if report.image.is_some() != (proposal.opening.effect == Effect::Photo && to == State::Executed) {
        return Err(invalid("image", "goes with a photo that was `executed`, and with nothing else"));
    }
    let photo = report.image.map(|image| photographed(proposal, image, by)).transpose()?;
    Ok(Some((proposal.moved(to, report.note), photo)))
}

fn photographed(proposal: &Proposal, Image { data, made_with, prompt }: Image, by: &str) -> Result<Change, Refusal> {
    input::short("image.made_with", &made_with, limits::LABEL_CHARS)?;
    input::long("image.prompt", prompt.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    let bytes = digest::decode(&data).or_else(|| base64::engine::general_purpose::STANDARD.decode(&data).ok());
    let bytes = bytes.ok_or_else(|| invalid("image.data", "is not base64"))?;
    Code::TooLarge
        .unless(bytes.len() <= limits::IMAGE_BYTES, format!("An image can have {} bytes.", limits::IMAGE_BYTES))?;
    // SVG is not accepted, because it can hold script.
    let media_type = match bytes[..] {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => return Err(invalid("image.data", "must be a PNG, a JPEG or a WebP")),
    };
    let provenance = Provenance {
        proposal: proposal.id.clone(),
        executor: by.into(),
        made_with,
        prompt,
        media_type: media_type.into(),
        sha256: digest::hash(&bytes),
    };
    let act = Act::Photographed { proposal: proposal.id.clone() };
    let event = Event::Persona { persona: proposal.opening.persona.clone(), act, key: None };
    Ok(Change::from(event).with(part::CONTENT, digest::canonical(&provenance)).with(part::IMAGE, digest::encode(bytes)))
}

/// Ends a proposal that nobody claimed, or whose executor went silent. One that waits on a human ends with its fork.
pub fn lapse(proposal: &Proposal, now: Timestamp) -> Option<Change> {
    let (to, reason) = match proposal.state {
        State::Approved => (State::Expired, "No executor claimed it in time."),
        State::Executing => (State::Failed, "Its lease lapsed with no report, so it may be half done."),
        _ => return None,
    };
    (now >= proposal.due_at?).then(|| proposal.moved(to, reason.to_owned()))
}
