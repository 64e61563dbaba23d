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

/// `reasoning` is what the model may spend beyond its limit. The day must have room for that too.
pub fn check_room(day: Meter, run: Meter, tokens: i64, reasoning: i64) -> Result<(), Refusal> {
    let check = |meter: Meter, tokens: i64, what: &str| {
        let left = (meter.cap - meter.spent).max(0);
        Code::BudgetSpent
            .unless(tokens <= left, format!("A call could cost {tokens} tokens, and {what} has {left} left."))
    };
    check(day, tokens + reasoning, "the provider's day").and(check(run, tokens, "the run"))
}
