//! Bonds with the human and in groups, and how one persona regards another. None of them grants any authority.

pub use crate::ledger::stored::persona::{Bond, Dimension};

use super::policy::Policy;
use super::{Act, Persona};
use crate::ledger::prelude::*;
use crate::time::Moment;

pub fn new_bond() -> Bond {
    use Dimension::{EmotionalMemory, Initiative, Playfulness, Rapport, Stability, StyleConfidence, Trust};
    let dimensions = [Rapport, Trust, StyleConfidence, Initiative, EmotionalMemory, Playfulness, Stability];
    dimensions.map(|dimension| (dimension, 20)).into()
}

pub(super) fn add(bond: &mut Bond, changes: &Bond) {
    for (dimension, level) in bond {
        *level = level.saturating_add(changes.get(dimension).copied().unwrap_or(0)).clamp(0, 100);
    }
}

fn mean(bond: &Bond) -> i64 {
    bond.values().sum::<i64>() / bond.len().max(1) as i64
}

fn capped(event: &str, cap: i64, policy: &Policy) -> Result<Bond, Refusal> {
    let known = || Vec::from_iter(policy.bonds.events.keys().cloned()).join(", ");
    let changes =
        policy.bonds.events.get(event).ok_or_else(|| invalid("event", format!("must be one of: {}", known())))?;
    Ok(changes.iter().map(|(dimension, change)| (*dimension, (*change).clamp(-cap, cap))).collect())
}

impl Persona {
    /// The mean of the persona's bond with the human.
    pub fn closeness(&self) -> i64 {
        mean(&self.state.bond)
    }

    /// The change that `event` makes to the bond. The caller charges for it.
    pub(crate) fn bond(&self, event: &str, policy: &Policy) -> Result<Change, Refusal> {
        let changes = capped(event, policy.bonds.cap, policy)?;
        let mut after = self.state.bond.clone();
        add(&mut after, &changes);
        let is_reached =
            |(name, from): &(&String, &i64)| mean(&after) >= **from && !self.state.milestones.contains(name);
        let milestones = policy.bonds.milestones.iter().filter(is_reached).map(|(name, _)| name.clone()).collect();
        Ok(self.act(Act::Bonded { event: event.into(), changes, milestones, group: Vec::new() }))
    }
}

pub fn react(persona: &Persona, event: &str, policy: &Policy, moment: &Moment) -> Result<Vec<Change>, Refusal> {
    let bonded = persona.bond(event, policy)?;
    Ok(vec![persona.charge("bond.react", &policy.actions.bond, policy, moment)?, bonded])
}

pub fn bond_with(
    persona: &Persona,
    others: BTreeSet<String>,
    event: &str,
    policy: &Policy,
    moment: &Moment,
) -> Result<Vec<Change>, Refusal> {
    let group = Vec::from_iter(&others | &BTreeSet::from([persona.name.clone()]));
    if !(2..=4).contains(&group.len()) {
        return Err(invalid("with", "must name one to three other personas"));
    }
    let changes = capped(event, policy.bonds.group_cap, policy)?;
    let charge = persona.charge("bond.group", &policy.actions.group_bond, policy, moment)?;
    Ok(vec![charge, persona.act(Act::Bonded { event: event.into(), changes, milestones: Vec::new(), group })])
}

pub fn relate(
    persona: &Persona,
    toward: String,
    change: i64,
    reason: String,
    policy: &Policy,
    moment: &Moment,
) -> Result<Vec<Change>, Refusal> {
    if toward == persona.name {
        return Err(invalid("toward", "must be another persona"));
    }
    input::within("change", change, -policy.bonds.relation_cap..=policy.bonds.relation_cap)?;
    input::short("reason", &reason, limits::THOUGHT_CHARS)?;
    let charge = persona.charge("bond.relate", &policy.actions.relate, policy, moment)?;
    Ok(vec![charge, persona.act(Act::Related { toward, change }).with(part::REASON, reason)])
}
