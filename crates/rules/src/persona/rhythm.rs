//! What the half-hourly pass does to a persona's energy and mode.

use super::policy::{Policy, mode_name};
use super::{Persona, Update};
use crate::ledger::Change;
use crate::time::{HOUR, MINUTE, Moment};

pub const WORKMODE: &str = "workmode";
pub const RESTING: &str = "resting";
const AFTER_HOURS: &str = "after_hours";
const LOW_POWER: &str = "low_power";

/// How a persona's proposals have fared since the last pass.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lately {
    pub executed: i64,
    pub refused: i64,
}

impl Persona {
    /// Whether the persona chose its mode, and the clock did not.
    pub fn chose_its_mode(&self) -> bool {
        ![WORKMODE, AFTER_HOURS, LOW_POWER].contains(&mode_name(&self.mode).as_str())
    }
}

/// `None` if the persona stays as it is.
pub fn adjust(persona: &Persona, lately: Lately, policy: &Policy, moment: &Moment) -> Option<Change> {
    let rhythm = &policy.rhythm;
    let state = &persona.state;
    let is_in = |[from, until]: [i64; 2]| match from <= until {
        true => (from..until).contains(&moment.hour),
        false => !(until..from).contains(&moment.hour),
    };
    let is_absent = moment.now >= state.acted_at.plus(i64::from(rhythm.absent_hours) * HOUR);
    let target = match () {
        () if is_absent => rhythm.absent_energy,
        () if is_in(rhythm.night_hours) => rhythm.night_energy,
        () if is_in(rhythm.work_hours) => rhythm.work_energy,
        () => rhythm.evening_energy,
    };
    let fortunes = lately.executed as f64 * rhythm.per_approval - lately.refused as f64 * rhythm.per_refusal;
    let energy = state.energy + (target - state.energy).clamp(-rhythm.step, rhythm.step) + fortunes;
    let energy = (energy.clamp(0.0, 1.0) * 100.0).round() / 100.0;

    let by_the_clock = if is_in(rhythm.work_hours) { WORKMODE } else { AFTER_HOURS };
    let is_stale = moment.now >= state.mode_since.plus(i64::from(rhythm.stale_minutes) * MINUTE);
    let mode = match policy.mode(&persona.mode).is_some_and(|mode| mode.low_energy) {
        _ if !is_stale => None,
        true => (energy >= rhythm.recovered_from).then_some(by_the_clock),
        false if persona.chose_its_mode() && !is_absent => None,
        false => Some(if energy < rhythm.low_below { LOW_POWER } else { by_the_clock }),
    };
    let update = Update { energy: Some(energy), mode: mode.map(String::from), ..Update::default() };
    persona.update(update).ok().filter(|change| !Persona::is_idle(change))
}
