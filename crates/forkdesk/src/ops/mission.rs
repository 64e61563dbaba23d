//! Missions, and the blocks that their evidence is about.

use super::access::Access;
use super::fork::{check_cap, cursor, fill_page, page_size};
use super::{Call, Operation, Stop, Write, quota};
use crate::clock::now;
use crate::desk::Desk;
use forkdesk_rules::block::{Block, SetBlock};
use forkdesk_rules::fork::{Fork, Stakes};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::{Actor, Change, Event};
use forkdesk_rules::mission::{self as rules, Letter, Mission, Phase, Post, Posting};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::{Code, text};
use forkdesk_store::mission::{self, Filter, Shelf};
use forkdesk_store::{Db, Error, Result, block, fork, notice, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const TOOLSET: &str = "missions";

pub fn operations() -> Vec<Operation> {
    let ruler = Access::Signed(Capability::Rule);
    vec![
        Operation::repeatable(
            "block.set",
            Access::ASKER,
            set_block,
            "Report the fingerprint of a part of the project. Returns its version, which rises when that changes. Do \
             this before you run a mission's check.",
        )
        .tool(TOOLSET, "block_set"),
        Operation::repeatable(
            "mission.post",
            Access::ASKER,
            post,
            "Add a letter to a piece of your work. `merge_wait` asks the human to land it, and returns a fork to wait \
             on. From there only her ruling moves it, though you can post fresh evidence.",
        )
        .tool(TOOLSET, "mission_post"),
        Operation::reading("mission.get", Access::Known, get, "Read a mission, with all its letters.")
            .tool(TOOLSET, "mission_get"),
        Operation::reading(
            "mission.list",
            Access::Known,
            list,
            "List missions, oldest first, each with its last letter.",
        )
        .tool(TOOLSET, "mission_list"),
        Operation::signed(
            "mission.fail",
            ruler,
            fail,
            "End a mission that is under way, such as one that has stalled.",
        ),
        Operation::signed(
            "mission.acknowledge",
            ruler,
            acknowledge,
            "Unpin a failed mission from the top of the board.",
        ),
    ]
}

/// A mission, with what is worked out when it is read.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    #[serde(flatten)]
    pub mission: Mission,
    /// Its block, as that is now.
    pub boundary: Option<Block>,
    /// True at `merge_wait` if the block has moved on, so that it cannot land.
    pub stale: bool,
    pub stalled: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneMission {
    pub mission: Seen,
}

pub fn seen(db: &dyn Db, desk: &Desk, mission: Mission) -> Result<Seen> {
    let (boundary, stalled) =
        (block::get(db, &mission.block)?, mission.is_stalled(desk.config.missions.stalled(), now()));
    Ok(Seen { stale: mission.is_stale(boundary.as_ref()), stalled, boundary, mission })
}

pub fn visible(db: &dyn Db, name: &str, reader: &Identity) -> Result<Mission> {
    let missing =
        || Code::NotFound.because(format!("You can read no mission {:?}. Check its name.", text::clip(name, 80)));
    Ok(mission::get(db, name)?.filter(|mission| mission.is_seen_by(reader)).ok_or_else(missing)?)
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneBlock {
    pub block: Block,
}

async fn set_block(call: Call, set: SetBlock) -> Result<OneBlock, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        let name = set.block.clone();
        write.record(&caller.identity, forkdesk_rules::block::set(block::get(write.db, &name)?.as_ref(), set)?)?;
        block::note_sync(write.db, &name, write.now)?;
        let block = block::get(write.db, &name)?.ok_or_else(|| Error::Damaged("a block was not stored".into()))?;
        Ok(OneBlock { block })
    })
    .await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Posted {
    pub letter: Letter,
    /// The landing, at `merge_wait`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork: Option<Fork>,
}

async fn post(call: Call, post: Post) -> Result<Posted, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (db, who, id) = (write.db, &caller.identity, ForkId::new(random()));
        let (before, block) = (mission::get(db, &post.mission)?, block::get(db, &post.block)?);
        let stakes = if desk.config.high_stakes.covers(&who.name, None) { Stakes::High } else { Stakes::Normal };
        if let Posting::New(changes) = rules::post(before.as_ref(), block.as_ref(), &post, who, (id.clone(), stakes))? {
            if post.phase == Phase::Failed {
                quota::check_room_to_pin(db, who, &desk.config.limits)?;
            }
            if before.is_none() {
                check_room(db, who, desk.config.limits.missions_per_agent.into())?;
            }
            if post.phase == Phase::MergeWait && before.is_some_and(|before| before.fork.is_none()) {
                check_cap(db, who, desk.config.limits.open_forks_per_agent.into())?;
                notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
            }
            write.record_all(who, changes)?;
        }
        let letter = mission::known(db, &post.mission)?.letters.swap_remove(post.seq - 1);
        Ok(Posted { fork: letter.fork.as_ref().map(|id| fork::known(db, id)).transpose()?, letter })
    })
    .await
}

fn check_room(db: &dyn Db, agent: &Identity, cap: i64) -> Result<()> {
    let under_way = Filter { shelf: Some(Shelf::UnderWay), agent: Some(&agent.name), ..Filter::default() };
    Ok(Code::LimitReached.unless(
        cap == 0 || mission::count(db, &under_way)? < cap,
        format!("You have {cap} missions under way, which is this desk's `missions_per_agent`. Finish or fail some."),
    )?)
}

/// The effect of a ruling on a landing, in the ruling's transaction.
pub fn follow(write: &mut Write<'_, '_>, ruled: &Fork) -> Result<()> {
    let waiting = mission::waiting_on(write.db, &ruled.id)?;
    let mission = waiting.ok_or_else(|| Error::Damaged(format!("no mission waits on the landing {}", ruled.id)))?;
    let letter = rules::follow_ruling(&mission, ruled, block::get(write.db, &mission.block)?.as_ref())?;
    write.append(Actor::Desk, Change::from(letter))
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ByMission {
    mission: String,
}

async fn get(call: Call, ByMission { mission }: ByMission) -> Result<OneMission, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| Ok(OneMission { mission: seen(db, &desk, visible(db, &mission, &caller.identity)?)? }))
        .await
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListMissions {
    pub phase: Option<Phase>,
    pub agent: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 50 unless given, and at most 500.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Missions {
    pub missions: Vec<Seen>,
    /// Null on the last page.
    pub next: Option<String>,
    /// How many missions are at `merge_wait`.
    pub bell: i64,
}

async fn list(call: Call, list: ListMissions) -> Result<Missions, Stop> {
    let (desk, limit, after) = (Arc::clone(&call.desk), page_size(list.limit, 50, 500)?, cursor(list.cursor)?);
    call.read(move |db, caller| {
        let reader = Some(&caller.identity);
        let filter = Filter { phase: list.phase, agent: list.agent.as_deref(), reader, shelf: None };
        let found = mission::list(db, &filter, after, limit + 1)?;
        let missions = fill_page(&found, limit, |(name, _)| {
            let mut mission = mission::known(db, name)?;
            mission.letters.drain(..mission.letters.len() - 1);
            seen(db, &desk, mission)
        })?;
        let next = found.get(missions.len()).map(|(_, opened)| (opened - 1).to_string());
        Ok(Missions { missions, next, bell: mission::bell(db, &caller.identity)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fail {
    mission: String,
    /// The id of its last letter, as you read it.
    prev: String,
    words: Option<String>,
}

async fn fail(call: Call, Fail { mission, prev, words }: Fail) -> Result<OneMission, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        write.record(who, rules::fail(&visible(db, &mission, who)?, &prev, words)?)?;
        Ok(OneMission { mission: seen(db, &desk, visible(db, &mission, who)?)? })
    })
    .await
}

async fn acknowledge(call: Call, ByMission { mission }: ByMission) -> Result<OneMission, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        let Mission { name, campaign, phase, acknowledged_by, .. } = visible(db, &mission, who)?;
        Code::IllegalTransition.unless(phase == Phase::Failed, "Only a failed mission can be acknowledged.")?;
        let seen_now = acknowledged_by.is_none().then(|| Event::MissionAcknowledged { mission: name, campaign }.into());
        write.record(who, seen_now)?;
        Ok(OneMission { mission: seen(db, &desk, visible(db, &mission, who)?)? })
    })
    .await
}
