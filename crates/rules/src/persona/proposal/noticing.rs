//! The router's six guardrails, which keep what a persona notices from becoming noise.

pub use crate::ledger::stored::proposal::{Category, Signal};

use super::State;
use crate::ledger::prelude::*;
use crate::persona::policy::Noticing;
use crate::time::{HOUR, Moment};

/// A proposal that the router opened earlier.
#[derive(Debug, Clone)]
pub struct Noticed {
    pub signal: Signal,
    pub state: State,
    pub opened_at: Timestamp,
    pub moved_at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Paused,
    Breaker,
    Duplicate,
    Cooldown,
    HourlyRate,
    DailyCap,
}

/// The guardrail that holds a signal back, if one does. `earlier` is of every persona.
pub fn guardrail(
    signal: &Signal,
    earlier: &[Noticed],
    is_paused: bool,
    policy: &Noticing,
    moment: &Moment,
) -> Option<Skip> {
    let is_within = |at: Timestamp, hours: i64| moment.now < at.plus(hours * HOUR);
    let alike = || earlier.iter().filter(|noticed| noticed.signal.category == signal.category);
    let same = || alike().filter(|noticed| noticed.signal == *signal);
    let mut ruled =
        Vec::from_iter(alike().filter(|noticed| matches!(noticed.state, State::Rejected | State::Executed)));
    ruled.sort_by_key(|noticed| std::cmp::Reverse(noticed.moved_at));
    let is_broken = ruled.get(..policy.denials).is_some_and(|last| {
        last.iter().all(|noticed| noticed.state == State::Rejected)
            && is_within(last[0].moved_at, policy.breaker_hours.into())
    });
    let cooldown = policy.cooldown_hours.get(&signal.category).copied().unwrap_or(24);
    let opened_today = earlier.iter().filter(|noticed| noticed.opened_at >= moment.day_began).count();
    let guardrails = [
        (is_paused, Skip::Paused),
        (is_broken, Skip::Breaker),
        (same().any(|noticed| !noticed.state.is_final()), Skip::Duplicate),
        (same().any(|noticed| is_within(noticed.moved_at, cooldown)), Skip::Cooldown),
        (alike().filter(|noticed| is_within(noticed.opened_at, 1)).count() >= policy.per_hour, Skip::HourlyRate),
        (opened_today >= policy.per_day, Skip::DailyCap),
    ];
    guardrails.into_iter().find_map(|(holds, skip)| holds.then_some(skip))
}
