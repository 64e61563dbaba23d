//! Why the desk said no: a stable code to branch on, and a message that says what to do next.

use crate::Timestamp;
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
    Cooldown,
    BudgetSpent,
    WindowOpen,
    AlreadyClosed,
    NameTaken,
    LastKey,
    LimitReached,
    OverQuota,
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
    /// The part of the input that was refused, if it was one part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The seconds until the same request can succeed, where only time stands in its way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<i64>,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into(), field: None, retry_after: None }
    }

    pub fn about(self, field: &str, problem: impl std::fmt::Display) -> Refusal {
        Refusal { field: Some(field.into()), ..self.because(format!("`{field}` {problem}")) }
    }

    /// A refusal that says how long remains, until `when`.
    pub fn until(self, when: Timestamp, now: Timestamp, why: impl std::fmt::Display) -> Result<(), Refusal> {
        if now >= when {
            return Ok(());
        }
        let seconds = (when.millis - now.millis + 999) / 1000;
        let message = format!("{why} Try again in {}.", crate::time::in_words(seconds));
        Err(Refusal { retry_after: Some(seconds), ..self.because(message) })
    }

    /// A refusal unless `holds`.
    pub fn unless(self, holds: bool, message: impl Into<String>) -> Result<(), Refusal> {
        if holds { Ok(()) } else { Err(self.because(message)) }
    }
}

pub fn invalid(field: &str, problem: impl std::fmt::Display) -> Refusal {
    Code::InvalidInput.about(field, problem)
}
