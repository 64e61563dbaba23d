//! The bounds that a human sets on personas. `forkdesk config policy` prints the defaults, with what each means.

pub use crate::ledger::stored::persona::{Budget, Cost};

use super::proposal::{Concern, Effect, Judgement};
use super::{AssetKind, Bond};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub zone: Option<String>,
    pub budgets: Cost,
    pub actions: Actions,
    pub modes: BTreeMap<String, Mode>,
    pub rhythm: Rhythm,
    pub types: BTreeMap<String, Type>,
    pub governor: Governor,
    pub judge: Option<Judge>,
    pub noticing: Noticing,
    pub bonds: Bonds,
    pub gacha: Gacha,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub cooldown_minutes: i64,
    #[serde(default)]
    pub cost: Cost,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Actions {
    pub bond: Price,
    pub group_bond: Price,
    pub relate: Price,
    pub pull: Price,
    pub thought: Price,
    pub update: Price,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mode {
    pub multiplier: f64,
    #[serde(default)]
    pub low_energy: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rhythm {
    pub work_hours: [i64; 2],
    pub night_hours: [i64; 2],
    pub work_energy: f64,
    pub evening_energy: f64,
    pub night_energy: f64,
    pub absent_energy: f64,
    pub step: f64,
    pub per_approval: f64,
    pub per_refusal: f64,
    pub low_below: f64,
    pub recovered_from: f64,
    pub rest_gain: f64,
    pub absent_hours: u16,
    pub stale_minutes: u16,
}

/// A type of proposal.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Type {
    pub effect: Effect,
    pub ttl_minutes: i64,
    pub cooldown_minutes: i64,
    pub weight: f64,
    pub risk: f64,
    /// Whether the mode's multiplier applies.
    #[serde(default)]
    pub expressive: bool,
    #[serde(default)]
    pub touches: BTreeSet<Concern>,
    /// What its effect costs, beyond the opening.
    #[serde(default)]
    pub cost: Cost,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Governor {
    pub opening_cost: Cost,
    pub lease_minutes: i64,
    pub allow_from: f64,
    pub suppress_below: f64,
    pub cooldown_penalty: f64,
    pub budget_penalty: f64,
    pub caution_penalty: f64,
    pub modifiers: BTreeMap<String, f64>,
    pub rules: BTreeMap<String, HardRule>,
    pub words: BTreeMap<Concern, Vec<String>>,
}

/// It applies when every list that it gives has a match.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HardRule {
    pub priority: i64,
    pub verdict: Judgement,
    pub types: Option<Vec<String>>,
    pub personas: Option<Vec<String>>,
    pub modes: Option<Vec<String>>,
    pub words: Option<Vec<String>>,
}

/// A local model, under Ollama.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judge {
    pub url: String,
    pub model: String,
    pub num_ctx: u32,
    pub timeout_seconds: i64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Noticing {
    pub per_hour: usize,
    pub per_day: usize,
    pub denials: usize,
    pub breaker_hours: u16,
    pub ttl_minutes: i64,
    pub after_hours: BTreeMap<super::proposal::Category, u16>,
    pub cooldown_hours: BTreeMap<super::proposal::Category, i64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bonds {
    pub cap: i64,
    pub group_cap: i64,
    pub relation_cap: i64,
    pub photos_from: i64,
    pub milestones: BTreeMap<String, i64>,
    pub events: BTreeMap<String, Bond>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gacha {
    /// From the commonest to the rarest.
    pub rarities: Vec<Rarity>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rarity {
    pub name: String,
    pub weight: u16,
    /// This rarity or a better one comes at least once in so many pulls.
    pub pity: Option<u16>,
    pub prizes: BTreeMap<String, AssetKind>,
}

impl Policy {
    /// A mode is free text, so it is known whatever its case and spacing.
    pub fn mode(&self, mode: &str) -> Option<&Mode> {
        self.modes.get(&mode_name(mode))
    }

    /// Everything that is wrong with it, each with the setting's name.
    pub fn problems(&self) -> Vec<String> {
        let mut found = Problems::default();
        let Actions { bond, group_bond, relate, pull, thought, update } = &self.actions;
        let prices =
            [("bond", bond), ("group_bond", group_bond), ("relate", relate), ("pull", pull), ("thought", thought)];
        for (name, price) in prices {
            found.within(&format!("actions.{name}.cooldown_minutes"), price.cooldown_minutes, 5, 60);
        }
        found.within("actions.update.cooldown_minutes", update.cooldown_minutes, 0, 60);
        for (name, kind) in &self.types {
            found.within(&format!("types.{name}.cooldown_minutes"), kind.cooldown_minutes, 5, 60);
            found.within(&format!("types.{name}.ttl_minutes"), kind.ttl_minutes, 1, MOST_MINUTES);
            found.within(&format!("types.{name}.weight"), kind.weight, 0.0, 2.0);
            found.within(&format!("types.{name}.risk"), kind.risk, 0.0, 2.0);
        }
        for (name, mode) in &self.modes {
            found.within(&format!("modes.{name}.multiplier"), mode.multiplier, 0.0, 2.0);
            found.unless(*name == mode_name(name), format!("`modes.{name}` must be in lower case, with _ for spaces"));
        }
        let governor = &self.governor;
        found.within("governor.allow_from", governor.allow_from, -2.0, 10.0);
        found.within("governor.suppress_below", governor.suppress_below, -10.0, governor.allow_from);
        found.within("governor.lease_minutes", governor.lease_minutes, 1, MOST_MINUTES);
        found.within("governor.cooldown_penalty", governor.cooldown_penalty, 0.0, 2.0);
        found.within("governor.budget_penalty", governor.budget_penalty, 0.0, 2.0);
        found.within("governor.caution_penalty", governor.caution_penalty, 0.0, 2.0);
        for (name, modifier) in &governor.modifiers {
            found.within(&format!("governor.modifiers.{name}"), *modifier, 0.0, 2.0);
        }
        for (name, rule) in &governor.rules {
            for kind in rule.types.iter().flatten() {
                let problem = format!("`governor.rules.{name}` names the unknown type {kind:?}");
                found.unless(self.types.contains_key(kind), problem);
            }
        }
        if let Some(judge) = &self.judge {
            found.within("judge.num_ctx", judge.num_ctx, 2048, 1 << 20);
            found.within("judge.timeout_seconds", judge.timeout_seconds, 1, 30);
        }
        self.check_rhythm(&mut found);
        self.check_play(&mut found);
        found.0
    }

    fn check_rhythm(&self, found: &mut Problems) {
        let rhythm = &self.rhythm;
        for (name, share) in [
            ("work_energy", rhythm.work_energy),
            ("evening_energy", rhythm.evening_energy),
            ("night_energy", rhythm.night_energy),
            ("absent_energy", rhythm.absent_energy),
            ("step", rhythm.step),
            ("per_approval", rhythm.per_approval),
            ("per_refusal", rhythm.per_refusal),
            ("rest_gain", rhythm.rest_gain),
            ("recovered_from", rhythm.recovered_from),
        ] {
            found.within(&format!("rhythm.{name}"), share, 0.0, 1.0);
        }
        found.within("rhythm.low_below", rhythm.low_below, 0.0, rhythm.recovered_from);
        for (name, hours) in [("work_hours", rhythm.work_hours), ("night_hours", rhythm.night_hours)] {
            hours.into_iter().for_each(|hour| found.within(&format!("rhythm.{name}"), hour, 0, 24));
        }
        found.within("noticing.ttl_minutes", self.noticing.ttl_minutes, 1, MOST_MINUTES);
        found.within("noticing.per_day", self.noticing.per_day, 0, 100);
        found.within("noticing.denials", self.noticing.denials, 1, 20);
        for (category, hours) in &self.noticing.cooldown_hours {
            found.within(&format!("noticing.cooldown_hours.{}", crate::digest::name(category)), *hours, 6, 24);
        }
    }

    fn check_play(&self, found: &mut Problems) {
        let bonds = &self.bonds;
        found.within("bonds.cap", bonds.cap, 1, 100);
        found.within("bonds.group_cap", bonds.group_cap, 0, bonds.cap);
        found.within("bonds.relation_cap", bonds.relation_cap, 1, 100);
        found.within("bonds.photos_from", bonds.photos_from, 0, 100);
        let rarities = &self.gacha.rarities;
        found
            .unless(rarities.iter().any(|rarity| rarity.weight > 0), "`gacha.rarities` needs one with a weight".into());
        for rarity in rarities {
            found.unless(!rarity.prizes.is_empty(), format!("the rarity {:?} needs prizes", rarity.name));
            let is_photo = rarity.prizes.values().any(|kind| *kind == AssetKind::Photo);
            found.unless(!is_photo, format!("the rarity {:?} has a photo, and photos are not prizes", rarity.name));
        }
    }
}

const MOST_MINUTES: i64 = 30 * 24 * 60;

pub fn mode_name(mode: &str) -> String {
    mode.trim().to_lowercase().replace([' ', '-'], "_")
}

#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn unless(&mut self, holds: bool, problem: String) {
        if !holds {
            self.0.push(problem);
        }
    }

    fn within<T: PartialOrd + std::fmt::Display>(&mut self, name: &str, value: T, least: T, most: T) {
        let is_within = least <= value && value <= most;
        self.unless(is_within, format!("`{name}` is {value}, and must be from {least} to {most}"));
    }
}
