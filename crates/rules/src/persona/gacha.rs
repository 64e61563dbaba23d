//! Pulls, which unlock poses, outfits and lighting.

pub use crate::ledger::stored::persona::{AssetKind, Prize};

use super::policy::{Policy, Price};
use super::{Act, Persona};
use crate::ledger::Change;
use crate::prelude::*;
use crate::time::Moment;

/// The day's first pull is free. She gets no duplicate while its rarity has something that she lacks.
pub fn pull(persona: &Persona, policy: &Policy, moment: &Moment, random: [u8; 8]) -> Result<Vec<Change>, Refusal> {
    let (state, rarities, usual) = (&persona.state, &policy.gacha.rarities, &policy.actions.pull);
    let free = Price { cooldown_minutes: usual.cooldown_minutes, ..Price::default() };
    let charge =
        persona.charge("gacha.pull", if state.pulled_on < moment.day { &free } else { usual }, policy, moment)?;

    let (roll, total) =
        (u64::from_le_bytes(random), rarities.iter().map(|rarity| u64::from(rarity.weight)).sum::<u64>().max(1));
    let mut passed = 0;
    let rolled = rarities.iter().position(|rarity| {
        passed += u64::from(rarity.weight);
        roll % total < passed
    });
    let is_owed = |place: &usize| {
        let last = rarities[*place..].iter().filter_map(|better| state.drawn.get(&better.name)).max();
        rarities[*place].pity.is_some_and(|pity| state.pulls + 1 - last.unwrap_or(&0) >= pity.into())
    };
    let rarity = rolled.max((0..rarities.len()).rfind(is_owed)).map(|place| &rarities[place]);
    let rarity = rarity.ok_or_else(|| Code::NotAllowed.because("The policy has nothing to draw."))?;
    let lacking = Vec::from_iter(rarity.prizes.iter().filter(|(name, _)| !state.unlocked.contains_key(*name)));
    let pool = if lacking.is_empty() { Vec::from_iter(&rarity.prizes) } else { lacking };
    let (name, kind) = pool[(roll / total % pool.len() as u64) as usize];
    let prize = Prize { name: name.clone(), kind: *kind, rarity: rarity.name.clone() };
    Ok(vec![charge, persona.act(Act::Pulled { day: moment.day.clone(), prize })])
}
