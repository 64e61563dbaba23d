//! What a resident may spend. The most that a call can cost is reserved before it is made.

use crate::ledger::prelude::*;

/// What a provider adds around the messages.
const FRAMING_TOKENS: i64 = 100;

#[derive(Debug, Clone, Copy)]
pub struct Meter {
    pub spent: i64,
    pub cap: i64,
}

/// No tokenizer makes more tokens of a text than it has bytes.
pub fn most_cost(prompt_bytes: usize, max_tokens: u32) -> i64 {
    prompt_bytes as i64 + FRAMING_TOKENS + i64::from(max_tokens)
}

impl Meter {
    /// `setting` names the cap.
    pub fn check_room(self, tokens: i64, what: &str, setting: &str) -> Result<(), Refusal> {
        let left = (self.cap - self.spent).max(0);
        let why = format!("A call could cost {tokens} tokens, and {what} has {left} left of its `{setting}`.");
        Code::BudgetSpent.unless(tokens <= left, why)
    }
}
