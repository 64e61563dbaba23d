//! What each type of proposal does once it is approved.

pub use crate::ledger::stored::proposal::Effect;

use super::Opening;
use crate::ledger::prelude::*;
use crate::persona::policy::{Policy, Price};
use crate::persona::{self, Act, Persona, RESTING, Update};
use crate::text;
use crate::time::Moment;

impl Effect {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Dream => "It joins the persona's dreams, and goes on the bus as a thought.",
            Self::Pull => "The persona makes one gacha pull.",
            Self::Photo => "An executor makes a photo, which goes in the persona's catalogue.",
            Self::Remember => "It becomes one of the persona's lasting memories.",
            Self::Celebrate => "The persona's mood lifts, and your bond grows a little.",
            Self::Rest => "The persona rests, and regains some energy.",
            Self::Deliver => "It goes to the inbox of the persona that it names, or to the sender's own.",
            Self::Show => "It stays on your desk until you dismiss it. Nothing is sent anywhere.",
            Self::Collaborate => "It goes to the other persona's inbox, and the sender thinks better of it.",
            Self::Lease => "An executor may claim it, and carry it out beyond this desk.",
        }
    }

    /// Whether an executor does it. The desk does the rest itself.
    pub fn is_leased(self) -> bool {
        matches!(self, Self::Photo | Self::Lease)
    }
}

/// The effect's charge, and then what it changes in the persona. To show, deliver or remember, a proposal
/// needs only to be executed, so those effects change nothing here.
pub fn carry_out(
    opening: &Opening,
    summary: &str,
    persona: &Persona,
    policy: &Policy,
    moment: &Moment,
    random: [u8; 8],
) -> Result<Vec<Change>, Refusal> {
    let mut changes = Vec::new();
    let kind = policy.types.get(&opening.kind);
    if let Some(kind) = kind.filter(|kind| !kind.cost.is_empty() && opening.noticed.is_none()) {
        let price = Price { cooldown_minutes: 0, cost: kind.cost.clone() };
        changes.push(persona.charge(&format!("{} effect", opening.kind), &price, policy, moment)?);
    }
    match opening.effect {
        Effect::Dream => {
            changes.push(persona.act(Act::Thought {}).with(part::WORDS, text::clip(summary, limits::THOUGHT_CHARS)))
        }
        Effect::Pull => changes.extend(persona::pull(persona, policy, moment, random)?),
        Effect::Celebrate => {
            let mood = Update { mood: Some("celebrating".into()), ..Update::default() };
            changes.extend([persona.update(mood)?, persona.bond("celebration", policy)?]);
        }
        Effect::Rest => {
            let energy = (((persona.state.energy + policy.rhythm.rest_gain) * 100.0).round() / 100.0).min(1.0);
            let rested = Update { energy: Some(energy), mode: Some(RESTING.into()), ..Update::default() };
            changes.push(persona.update(rested)?);
        }
        Effect::Collaborate => {
            changes.extend(opening.to.clone().map(|toward| persona.act(Act::Related { toward, change: 1 })))
        }
        Effect::Photo => persona.check_can_have_photos(policy)?,
        Effect::Remember | Effect::Deliver | Effect::Show | Effect::Lease => {}
    }
    Ok(changes)
}

impl Persona {
    pub fn check_can_have_photos(&self, policy: &Policy) -> Result<(), Refusal> {
        Code::NotAllowed
            .unless(self.state.settings.photos, "Photos are off for this persona. Only a human turns them on.")?;
        let (needed, bond) = (policy.bonds.photos_from, self.closeness());
        Code::NotAllowed
            .unless(bond >= needed, format!("Photos take a bond of {needed}, and this persona's is {bond}."))
    }
}
