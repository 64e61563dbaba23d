//! Pulls, the catalogue, photos, and bonds between personas.

use super::state::{act_once, shown, whose};
use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::persona::play::*;
use forkdesk_api::persona::{OnePersona, Whose};
use forkdesk_rules::identity::fold;
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_rules::persona::{self as rules, Act, AssetKind, Prize};
use forkdesk_store::ledger::{self, subject};
use forkdesk_store::persona;

/// How far back each history is listed.
const LATEST: usize = 100;

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(GACHA_PULL, pull),
        handle_read(ASSET_LIST, catalogue),
        handle_read(ASSET_GET, photo),
        handle(BOND_GROUP, group),
        handle_write(BOND_RELATE, relate),
        handle_read(BOND_LIST, bonds),
    ]
}

fn act_of(entry: &Entry) -> Option<&Act> {
    if let Event::Persona { act, .. } = &entry.body.event { Some(act) } else { None }
}

fn pulls(db: &dyn Db, name: &str, limit: usize) -> Result<Vec<Pull>> {
    let pull = |entry: &Entry| {
        let Act::Pulled { prize, .. } = act_of(entry)? else { return None };
        Some(Pull { prize: prize.clone(), at: entry.at() })
    };
    Ok(subject::latest(db, "pulled", Some(name), limit)?.iter().filter_map(pull).collect())
}

fn photo_in(entry: &Entry) -> Result<Asset> {
    let id = entry.body.seq.to_string();
    let provenance = entry.json_of(part::CONTENT)?;
    Ok(Asset { id, kind: AssetKind::Photo, at: entry.at(), rarity: None, pull: None, provenance })
}

pub fn catalogue_of(db: &dyn Db, name: &str, photos: usize) -> Result<Catalogue> {
    let prizes = persona::get(db, name, now())?.state.unlocked.into_values().map(|unlocked| {
        let Prize { name, kind, rarity } = unlocked.prize;
        Ok(Asset { id: name, kind, at: unlocked.at, rarity: Some(rarity), pull: Some(unlocked.pull), provenance: None })
    });
    // The entries are read one at a time, since each holds its image.
    let photos = subject::latest_seqs(db, "photographed", Some(name), photos)?;
    let photos = photos.into_iter().filter_map(|seq| ledger::entry(db, seq).transpose()).map(|entry| photo_in(&entry?));
    Ok(Catalogue { assets: prizes.chain(photos).collect::<Result<_>>()?, pulls: pulls(db, name, LATEST)? })
}

fn pull(write: &mut Write, who: &Identity, Draw { key }: Draw) -> Result<Pulled> {
    let is_same = |act: &Act, _: &Entry| matches!(act, Act::Pulled { .. });
    act_once(write, who, key, is_same, |persona, policy, moment| {
        rules::proposal::check_may_pull(persona, policy, moment)?;
        Ok(rules::pull(persona, policy, moment, random())?)
    })?;
    let name = &who.name;
    Ok(Pulled { pull: pulls(write.db, name, 1)?.pop(), persona: shown(write.db, write.desk, name)? })
}

fn catalogue(Read { db, who, .. }: Read, Whose { name }: Whose) -> Result<Catalogue> {
    catalogue_of(db, &whose(db, name, who)?, LATEST)
}

fn photo(Read { db, .. }: Read, ByAsset { id }: ByAsset) -> Result<Photo> {
    let entry = if let Ok(seq) = id.parse() { ledger::entry(db, seq)? } else { None };
    let entry = entry.filter(|entry| matches!(act_of(entry), Some(Act::Photographed { .. })));
    let mut entry = entry.ok_or_else(|| Code::NotFound.because("There is no such photo. List the catalogue."))?;
    Ok(Photo { asset: photo_in(&entry)?, data: entry.parts.remove(part::IMAGE).map(|image| image.text) })
}

pub fn bonds_of(db: &dyn Db, name: &str) -> Result<Bonds> {
    let regard = |entry: &Entry| {
        let Act::Related { toward, change } = act_of(entry)? else { return None };
        Some(Regard { toward: toward.clone(), change: *change, reason: entry.text_of(part::REASON), at: entry.at() })
    };
    Ok(Bonds {
        groups: persona::groups(db, name)?.into_iter().map(|(members, bond)| Group { members, bond }).collect(),
        regards: subject::latest(db, "related", Some(name), LATEST)?.iter().filter_map(regard).collect(),
    })
}

fn bonds(Read { db, who, .. }: Read, Whose { name }: Whose) -> Result<Bonds> {
    bonds_of(db, &whose(db, name, who)?)
}

async fn group(call: Call, InGroup { with, event: asked, key }: InGroup) -> Result<Bonds, Stop> {
    input::within("with", with.len() as i64, 1..=4)?;
    call.write(move |write, who| {
        let db = write.db;
        let is_same = |act: &Act, _: &Entry| {
            let Act::Bonded { event, group, .. } = act else { return false };
            *event == asked && with.iter().all(|name| group.iter().any(|member| fold(member) == fold(name)))
        };
        act_once(write, who, key, is_same, |persona, policy, moment| {
            let others = with.iter().map(|name| Ok(lookup::active_agent(db, name)?.name)).collect::<Result<_>>()?;
            Ok(rules::bond_with(persona, others, &asked, policy, moment)?)
        })?;
        bonds_of(db, &who.name)
    })
    .await
}

fn relate(write: &mut Write, who: &Identity, Relate { toward, change, reason, key }: Relate) -> Result<OnePersona> {
    let db = write.db;
    let is_same = |act: &Act, _: &Entry| {
        let Act::Related { toward: earlier, change: earlier_change } = act else { return false };
        fold(earlier) == fold(&toward) && *earlier_change == change
    };
    act_once(write, who, key, is_same, |persona, policy, moment| {
        Ok(rules::relate(persona, lookup::active_agent(db, &toward)?.name, change, reason, policy, moment)?)
    })?;
    shown(db, write.desk, &who.name)
}
