//! Why the desk said no: a stable code to branch on, and a message that says what to do next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidInput,
    TooLarge,
    RateLimited,
    Unauthenticated,
    NotFound,
    Forbidden,
    HumanGestureRequired,
    PasskeyRequired,
    KeyReused,
    NonceReused,
    StaleFork,
    StaleHead,
    StaleScope,
    IllegalTransition,
    AlreadyClosed,
    NameTaken,
    LastKey,
    LimitReached,
    Paused,
    Undelivered,
    NotAllowed,
    ActionDiffers,
    AlreadyRedeemed,
    GrantLapsed,
    /// The store failed, so the same request may succeed later.
    Unavailable,
    /// The store is damaged, or the desk has a fault.
    Internal,
    /// A code from a newer desk, as a client sees it.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into() }
    }

    /// A refusal unless `holds`.
    pub fn unless(self, holds: bool, message: impl Into<String>) -> Result<(), Refusal> {
        if holds { Ok(()) } else { Err(self.because(message)) }
    }
}

pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Refusal {
    Code::InvalidInput.because(format!("`{field}` {problem}"))
}
