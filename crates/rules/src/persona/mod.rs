//! A persona is an agent with a character, which may act on its own within bounds.
//!
//! Its entries record outcomes, such as what was charged and what was drawn, so a change of policy never changes its
//! past. They are too many to fold on each read, so the store keeps the [`State`] that they add up to.

mod bond;
mod budget;
mod gacha;
pub mod policy;
pub mod proposal;
mod rhythm;

pub use crate::ledger::stored::persona::Act;
pub use bond::{Bond, Dimension, bond_with, new_bond, react, relate};
pub use budget::Allowance;
pub use gacha::{AssetKind, Prize, pull};
pub use rhythm::{Lately, RESTING, adjust};

use crate::ledger::prelude::*;
use crate::time::Moment;
use policy::{Cost, Policy};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub noticing: bool,
    pub photos: bool,
    /// Hundredths that a human adds to the score of each of the persona's proposals.
    pub bonus: i64,
}

/// The state holds no free text, only the numbers of the entries that do, so a redaction leaves it true.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub energy: f64,
    pub mood_seq: Option<i64>,
    pub mode_seq: Option<i64>,
    pub mode_since: Timestamp,
    /// When the persona last acted. What the desk does to it does not count.
    pub acted_at: Timestamp,
    day: String,
    spent: Cost,
    /// When each action was last charged, in milliseconds.
    charged_at: BTreeMap<String, i64>,
    pub bond: Bond,
    pub milestones: Vec<String>,
    pub relations: BTreeMap<String, i64>,
    pub pulls: i64,
    pulled_on: String,
    /// The number of the last pull that drew each rarity.
    drawn: BTreeMap<String, i64>,
    pub unlocked: BTreeMap<String, Unlocked>,
    pub settings: Settings,
    pub card_seq: Option<i64>,
    pub is_public: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unlocked {
    pub prize: Prize,
    pub pull: i64,
    pub at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Persona {
    pub name: String,
    pub mood: String,
    pub mode: String,
    pub state: State,
}

impl State {
    pub fn new(now: Timestamp) -> Self {
        Self { energy: 0.7, mode_since: now, acted_at: now, bond: new_bond(), ..Self::default() }
    }

    pub fn apply(&mut self, act: &Act, entry: &Entry) {
        let at = entry.at();
        let seq = Some(entry.body.seq);
        let has = |name| entry.body.parts.contains_key(name);
        if let Actor::Agent(_) = entry.body.actor {
            self.acted_at = at;
        }
        match act {
            Act::Updated { energy } => {
                self.energy = energy.unwrap_or(self.energy);
                self.mood_seq = if has(part::MOOD) { seq } else { self.mood_seq };
                if has(part::MODE) {
                    self.mode_seq = seq;
                    self.mode_since = at;
                }
            }
            Act::Charged { action, day, cost } => {
                if *day > self.day {
                    self.day = day.clone();
                    self.spent.clear();
                }
                for (budget, points) in cost {
                    let spent = self.spent.entry(*budget).or_default();
                    *spent = spent.saturating_add(*points);
                }
                self.charged_at.insert(action.clone(), at.millis);
            }
            Act::Bonded { changes, milestones, group, .. } if group.is_empty() => {
                bond::add(&mut self.bond, changes);
                self.milestones.extend(milestones.iter().cloned());
            }
            Act::Related { toward, change } => {
                let regard = self.relations.entry(toward.clone()).or_default();
                *regard = regard.saturating_add(*change).clamp(-100, 100);
            }
            Act::Pulled { day, prize } => {
                self.pulls += 1;
                self.pulled_on = day.clone();
                self.drawn.insert(prize.rarity.clone(), self.pulls);
                let unlocked = Unlocked { prize: prize.clone(), pull: self.pulls, at };
                self.unlocked.entry(prize.name.clone()).or_insert(unlocked);
            }
            Act::Published { public } => {
                self.is_public = *public;
                self.card_seq = seq;
            }
            Act::Configured { noticing, photos, bonus } => {
                self.settings.noticing = noticing.unwrap_or(self.settings.noticing);
                self.settings.photos = photos.unwrap_or(self.settings.photos);
                self.settings.bonus = bonus.unwrap_or(self.settings.bonus);
            }
            Act::Bonded { .. } | Act::Photographed { .. } | Act::Thought {} => {}
        }
    }

    /// A group's bond after one of its events.
    pub fn group_bond(before: Option<Bond>, changes: &Bond) -> Bond {
        let mut bond = before.unwrap_or_else(new_bond);
        bond::add(&mut bond, changes);
        bond
    }

    /// The latest of a kind that the persona has unlocked.
    pub fn wears(&self, kind: AssetKind) -> Option<&str> {
        let owned = self.unlocked.values().filter(|unlocked| unlocked.prize.kind == kind);
        owned.max_by_key(|unlocked| unlocked.pull).map(|unlocked| unlocked.prize.name.as_str())
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// Only your own, if given.
    pub name: Option<String>,
    /// Any few words.
    pub mood: Option<String>,
    /// From 0 to 1.
    pub energy: Option<f64>,
    /// Any few words. A mode that the policy knows changes how freely you may express yourself.
    pub mode: Option<String>,
}

impl Persona {
    pub const FIRST_MOOD: &str = "calm";
    pub const FIRST_MODE: &str = rhythm::WORKMODE;

    pub fn act(&self, act: Act) -> Change {
        Event::Persona { persona: self.name.clone(), act, key: None }.into()
    }

    /// The change leaves out any value that the persona already has.
    pub fn update(&self, Update { mood, energy, mode, .. }: Update) -> Result<Change, Refusal> {
        input::optional_name("mood", mood.as_deref(), limits::LABEL_CHARS)?;
        input::optional_name("mode", mode.as_deref(), limits::LABEL_CHARS)?;
        if energy.is_some_and(|energy| !(0.0..=1.0).contains(&energy)) {
            return Err(invalid("energy", "must be from 0 to 1"));
        }
        let changed = self.act(Act::Updated { energy: energy.filter(|energy| *energy != self.state.energy) });
        Ok(changed
            .with(part::MOOD, mood.filter(|mood| *mood != self.mood))
            .with(part::MODE, mode.filter(|mode| *mode != self.mode)))
    }

    /// Whether an update says nothing new.
    pub fn is_idle(change: &Change) -> bool {
        change.texts.is_empty() && matches!(change.event, Event::Persona { act: Act::Updated { energy: None }, .. })
    }

    pub fn think(&self, text: String, policy: &Policy, moment: &Moment) -> Result<Vec<Change>, Refusal> {
        input::short("text", &text, limits::THOUGHT_CHARS)?;
        let charge = self.charge("thought.post", &policy.actions.thought, policy, moment)?;
        Ok(vec![charge, self.act(Act::Thought {}).with(part::WORDS, text)])
    }
}
