//! What the bell does about an agent whose watches have news.

use crate::ledger::prelude::*;
use crate::time::{DAY, HOUR};

const RUNS_A_DAY: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ring {
    /// The desk does not wake this agent, so its digest is only listed.
    Listed,
    /// The bell is a dry run.
    WouldHaveFired,
    /// It has run too recently. Its news keeps for a later bell.
    Held,
    Fired,
}

/// `fired` is when the bell has woken it before.
pub fn ring(can_be_woken: bool, is_live: bool, fired: &[Timestamp], now: Timestamp) -> Ring {
    let within = |span: i64| fired.iter().filter(|at| now < at.plus(span)).count();
    match () {
        () if !can_be_woken => Ring::Listed,
        () if !is_live => Ring::WouldHaveFired,
        () if within(HOUR) > 0 || within(DAY) >= RUNS_A_DAY => Ring::Held,
        () => Ring::Fired,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_news_at_every_bell_a_resident_runs_once_an_hour_and_four_times_in_any_day() {
        let mut fired = Vec::new();
        for now in (0..2 * DAY).step_by(1800).map(Timestamp::from) {
            if ring(true, true, &fired, now) == Ring::Fired {
                fired.push(now);
            }
        }
        assert_eq!(Vec::from_iter(fired.iter().map(|at| at.seconds() / HOUR)), [0, 1, 2, 3, 24, 25, 26, 27]);
    }
}
