//! An instruction is what a human signs for one session. It is in the ledger, and is never precedent.
//!
//! The session's hook checks its receipt, takes it, hands it to the model, and says so. Until it is taken, the human
//! can take it back.

use super::{Session, State};
use crate::attachment::{self, Attachment};
use crate::id::InstructionId;
use crate::ledger::prelude::*;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tell {
    pub agent: String,
    /// The session's `id`.
    pub session: String,
    pub words: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "InstructionDelivery")]
pub enum Delivery {
    Queued,
    /// The session's hook has it, so it can no longer be taken back.
    Taken,
    /// It is in the model's conversation.
    Delivered,
    TakenBack,
    Undeliverable,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Instruction {
    pub id: InstructionId,
    pub by: String,
    pub at: Timestamp,
    pub words: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    pub delivery: Delivery,
    /// Why it cannot be delivered or, if it is queued, what it is waiting for. Null if nothing stands in its way.
    pub obstacle: Option<String>,
    /// When `delivery` last changed.
    pub changed_at: Timestamp,
}

pub const ENDED: &str = "The session ended.";
pub const RETIRED: &str = "Its agent was revoked.";
pub const LAPSED: &str = "It was not delivered within a day.";
pub const UNSIGNED: &str = "Its words were erased, or the key that signed it was revoked.";
pub const RESTORED: &str = "The desk was restored from a backup, so it may or may not have been delivered.";

impl Delivery {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Queued | Self::Taken)
    }
}

pub fn tell(
    id: InstructionId,
    session: &Session,
    words: String,
    attachments: &[Attachment],
) -> Result<Change, Refusal> {
    attachment::check(attachments)?;
    input::short("words", &words, limits::INSTRUCTION_CHARS)?;
    // Claude Code counts in UTF-16, and cuts what is longer. Each line is given a margin of four, and each file a line.
    let for_files: usize = attachments.iter().map(|file| 2 * file.name.len() + 150).sum();
    if words.encode_utf16().count() + 4 * words.lines().count() + for_files > limits::HOOK_TEXT_UNITS {
        return Err(invalid(
            "words",
            "has too many lines, emoji or files for a harness to take at once; send it in two parts",
        ));
    }
    let event = Event::InstructionGiven {
        instruction: id,
        agent: session.agent.clone(),
        session: session.id.clone(),
        campaign: session.place.campaign.clone(),
    };
    Ok(Change::from(event).with(part::WORDS, words).with_list(part::ATTACHMENTS, attachments))
}

/// `None` if it has been taken back already.
pub fn take_back(instruction: &Instruction, session: &Session) -> Result<Option<Change>, Refusal> {
    match instruction.delivery {
        Delivery::TakenBack => Ok(None),
        Delivery::Taken | Delivery::Delivered => {
            Err(Code::AlreadyClosed.because("It has reached the session already. Send another to correct it."))
        }
        Delivery::Queued | Delivery::Undeliverable => {
            let event = Event::InstructionTakenBack {
                instruction: instruction.id.clone(),
                session: session.id.clone(),
                campaign: session.place.campaign.clone(),
            };
            Ok(Some(event.into()))
        }
    }
}

/// What keeps a session from hearing an instruction now, if anything does.
pub fn obstacle(session: &Session, is_paused: bool, now: Timestamp) -> Option<&'static str> {
    let is_deaf = session.is_at_rest() && !session.can_be_woken(now);
    match session.doing.state {
        State::Ended => Some(ENDED),
        _ if session.is_lost(now) => Some("The session is out of touch. It will hear this if it comes back today."),
        _ if is_paused && is_deaf => {
            Some("The session is paused, and cannot be woken. Resume it, then type a prompt in its terminal.")
        }
        _ if is_paused => Some("The session is paused. It will hear this when you resume it."),
        _ if is_deaf => Some("This session cannot be woken. It will hear this with the next prompt in its terminal."),
        _ => None,
    }
}
