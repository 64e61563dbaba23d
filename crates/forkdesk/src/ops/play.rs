//! Pulls, the catalogue, photos, and bonds between personas.

use super::access::Access;
use super::persona::{OnePersona, READER, Whose, act_once, shown, whose};
use super::{Call, Operation, Stop, agent};
use crate::clock::now;
use crate::desk::Desk;
use forkdesk_rules::identity::fold;
use forkdesk_rules::ledger::{Entry, Event, part};
use forkdesk_rules::persona::Persona;
use forkdesk_rules::persona::{self as rules, Act, AssetKind, Bond, Prize};
use forkdesk_rules::policy::Policy;
use forkdesk_rules::proposal::Provenance;
use forkdesk_rules::time::Moment;
use forkdesk_rules::{Code, Timestamp, input};
use forkdesk_store::{Db, Result, ledger, persona, random, subject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const TOOLSET: &str = "gacha";
/// How far back each history is listed.
const LATEST: usize = 100;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::keyed(
            "gacha.pull",
            Access::ASKER,
            pull,
            "Draw a pose, an outfit or a lighting. The day's first pull is free.",
        )
        .tool(TOOLSET, "pull"),
        Operation::reading(
            "asset.list",
            READER,
            catalogue,
            "A persona's catalogue, and her latest pulls. To add a photo, propose one.",
        )
        .tool(TOOLSET, "catalogue"),
        Operation::reading("asset.get", READER, photo, "One photo from a catalogue, with its provenance.")
            .tool(TOOLSET, "photo"),
        Operation::keyed(
            "bond.group",
            Access::ASKER,
            group,
            "Note something that happened in a group of two to four personas.",
        )
        .tool(TOOLSET, "group_bond"),
        Operation::keyed(
            "bond.relate",
            Access::ASKER,
            relate,
            "Change how you regard another persona. How she regards you is hers to say.",
        )
        .tool(TOOLSET, "relate"),
        Operation::reading(
            "bond.list",
            READER,
            bonds,
            "A persona's groups, and the latest changes in how she regards others.",
        )
        .tool(TOOLSET, "bonds"),
    ]
}

fn act_of(entry: &Entry) -> Option<&Act> {
    if let Event::Persona { act, .. } = &entry.body.event { Some(act) } else { None }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Pull {
    #[serde(flatten)]
    pub prize: Prize,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Asset {
    /// A prize's name, or a photo's number.
    pub id: String,
    pub kind: AssetKind,
    pub at: Timestamp,
    /// For a prize: its rarity, and the pull that won it.
    pub rarity: Option<String>,
    pub pull: Option<i64>,
    /// For a photo, unless it was erased.
    pub provenance: Option<Provenance>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Catalogue {
    pub assets: Vec<Asset>,
    /// Latest first.
    pub pulls: Vec<Pull>,
}

fn pulls(db: &dyn Db, name: &str, limit: usize) -> Result<Vec<Pull>> {
    let pull = |entry: &Entry| match act_of(entry)? {
        Act::Pulled { prize, .. } => Some(Pull { prize: prize.clone(), at: entry.at() }),
        _ => None,
    };
    Ok(subject::latest(db, "pulled", Some(name), limit)?.iter().filter_map(pull).collect())
}

fn photo_in(entry: &Entry) -> Result<Asset> {
    let (id, provenance) = (entry.body.seq.to_string(), entry.json_of(part::CONTENT)?);
    Ok(Asset { id, kind: AssetKind::Photo, at: entry.at(), rarity: None, pull: None, provenance })
}

pub fn catalogue_of(db: &dyn Db, name: &str, photos: usize) -> Result<Catalogue> {
    let prizes = persona::get(db, name, now())?.state.unlocked.into_values().map(|unlocked| {
        let Prize { name, kind, rarity } = unlocked.prize;
        Ok(Asset { id: name, kind, at: unlocked.at, rarity: Some(rarity), pull: Some(unlocked.pull), provenance: None })
    });
    // One at a time, since each entry holds its image.
    let photos = subject::latest_seqs(db, "photographed", Some(name), photos)?;
    let photos = photos.into_iter().filter_map(|seq| ledger::entry(db, seq).transpose()).map(|entry| photo_in(&entry?));
    Ok(Catalogue { assets: prizes.chain(photos).collect::<Result<_>>()?, pulls: pulls(db, name, LATEST)? })
}

#[derive(Debug, Serialize, JsonSchema)]
struct Pulled {
    pull: Option<Pull>,
    #[serde(flatten)]
    persona: OnePersona,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Draw {
    /// Any text of yours, so that a retry does not count twice.
    key: Option<String>,
}

async fn pull(call: Call, Draw { key }: Draw) -> Result<Pulled, Stop> {
    let answer = |db: &dyn Db, desk: &Desk, name: &str| {
        Ok(Pulled { pull: pulls(db, name, 1)?.pop(), persona: shown(db, desk, name)? })
    };
    let pulling = |_: &dyn Db, persona: &Persona, policy: &Policy, moment: &Moment| {
        forkdesk_rules::proposal::check_may_pull(persona, policy, moment)?;
        Ok(rules::pull(persona, policy, moment, random())?)
    };
    act_once(&call, key, |act, _| matches!(act, Act::Pulled { .. }), pulling, answer).await
}

async fn catalogue(call: Call, Whose { name }: Whose) -> Result<Catalogue, Stop> {
    call.read(move |db, caller| catalogue_of(db, &whose(db, name, &caller.identity)?, LATEST)).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ByAsset {
    id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Photo {
    asset: Asset,
    /// The image, in base64url. Null if it was erased.
    data: Option<String>,
}

async fn photo(call: Call, ByAsset { id }: ByAsset) -> Result<Photo, Stop> {
    call.read(move |db, _| {
        let entry = id.parse().ok().map(|seq| ledger::entry(db, seq)).transpose()?.flatten();
        let entry = entry.filter(|entry| matches!(act_of(entry), Some(Act::Photographed { .. })));
        let mut entry = entry.ok_or_else(|| Code::NotFound.because("There is no such photo. List the catalogue."))?;
        Ok(Photo { asset: photo_in(&entry)?, data: entry.parts.remove(part::IMAGE).map(|image| image.text) })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Group {
    pub members: Vec<String>,
    pub bond: Bond,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Regard {
    pub toward: String,
    pub change: i64,
    pub reason: Option<String>,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Bonds {
    pub groups: Vec<Group>,
    /// Latest first.
    pub regards: Vec<Regard>,
}

pub fn bonds_of(db: &dyn Db, _: &Desk, name: &str) -> Result<Bonds> {
    let regard = |entry: &Entry| match act_of(entry)? {
        Act::Related { toward, change } => Some(Regard {
            toward: toward.clone(),
            change: *change,
            reason: entry.text_of(part::REASON),
            at: entry.at(),
        }),
        _ => None,
    };
    Ok(Bonds {
        groups: persona::groups(db, name)?.into_iter().map(|(members, bond)| Group { members, bond }).collect(),
        regards: subject::latest(db, "related", Some(name), LATEST)?.iter().filter_map(regard).collect(),
    })
}

async fn bonds(call: Call, Whose { name }: Whose) -> Result<Bonds, Stop> {
    let desk = std::sync::Arc::clone(&call.desk);
    call.read(move |db, caller| bonds_of(db, &desk, &whose(db, name, &caller.identity)?)).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InGroup {
    /// The one to three others.
    with: Vec<String>,
    /// As for `bond.react`.
    event: String,
    /// Any text of yours, so that a retry does not count twice.
    key: Option<String>,
}

async fn group(call: Call, InGroup { with, event, key }: InGroup) -> Result<Bonds, Stop> {
    input::within("with", with.len() as i64, 1..=4)?;
    let (asked, named) = (event.clone(), with.clone());
    let is_same = move |act: &Act, _: &Entry| {
        let Act::Bonded { event, group, .. } = act else { return false };
        *event == asked && named.iter().all(|name| group.iter().any(|member| fold(member) == fold(name)))
    };
    act_once(
        &call,
        key,
        is_same,
        move |db, persona, policy, moment| {
            let others = with.iter().map(|name| Ok(agent::active(db, name)?.name)).collect::<Result<_>>()?;
            Ok(rules::bond_with(persona, others, &event, policy, moment)?)
        },
        bonds_of,
    )
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Relate {
    toward: String,
    /// From -5 to 5.
    change: i64,
    reason: String,
    /// Any text of yours, so that a retry does not count twice.
    key: Option<String>,
}

async fn relate(call: Call, Relate { toward, change, reason, key }: Relate) -> Result<OnePersona, Stop> {
    let asked = (fold(&toward), change);
    let is_same =
        move |act: &Act, _: &Entry| matches!(act, Act::Related { toward, change } if (fold(toward), *change) == asked);
    act_once(
        &call,
        key,
        is_same,
        move |db, persona, policy, moment| {
            Ok(rules::relate(persona, (agent::active(db, &toward)?.name, change, reason), policy, moment)?)
        },
        shown,
    )
    .await
}
