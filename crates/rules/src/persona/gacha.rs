//! Pulls, which unlock poses, outfits and lighting.

pub use crate::ledger::stored::persona::{AssetKind, Prize};

use super::policy::{Policy, Price};
use super::{Act, Persona};
use crate::ledger::prelude::*;
use crate::time::Moment;

/// The day's first pull is free. No prize comes twice while its rarity has one that the persona lacks.
pub fn pull(persona: &Persona, policy: &Policy, moment: &Moment, random: [u8; 8]) -> Result<Vec<Change>, Refusal> {
    let state = &persona.state;
    let rarities = &policy.gacha.rarities;
    let free = Price { cooldown_minutes: policy.actions.pull.cooldown_minutes, ..Price::default() };
    let price = if state.pulled_on < moment.day { &free } else { &policy.actions.pull };
    let charge = persona.charge("gacha.pull", price, policy, moment)?;

    let roll = u64::from_le_bytes(random);
    let total = rarities.iter().map(|rarity| u64::from(rarity.weight)).sum::<u64>().max(1);
    let mut passed = 0;
    let rolled = rarities.iter().position(|rarity| {
        passed += u64::from(rarity.weight);
        roll % total < passed
    });
    let is_owed = |tier: &usize| {
        let last = rarities[*tier..].iter().filter_map(|better| state.drawn.get(&better.name)).max();
        rarities[*tier].pity.is_some_and(|pity| state.pulls + 1 - last.unwrap_or(&0) >= pity.into())
    };
    let rarity = rolled.max((0..rarities.len()).rfind(is_owed)).map(|tier| &rarities[tier]);
    let rarity = rarity.ok_or_else(|| Code::NotAllowed.because("The policy has nothing to draw."))?;
    let lacking = Vec::from_iter(rarity.prizes.iter().filter(|(name, _)| !state.unlocked.contains_key(*name)));
    let pool = if lacking.is_empty() { Vec::from_iter(&rarity.prizes) } else { lacking };
    let (name, kind) = pool[(roll / total % pool.len() as u64) as usize];
    let prize = Prize { name: name.clone(), kind: *kind, rarity: rarity.name.clone() };
    Ok(vec![charge, persona.act(Act::Pulled { day: moment.day.clone(), prize })])
}
