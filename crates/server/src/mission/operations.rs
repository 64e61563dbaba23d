//! The operations on missions.

use super::{Memory, staleness};
use crate::attachment;
use crate::core::paging::{cursor, fill_page, page_size};
use crate::core::prelude::*;
use crate::core::quota::{self, check_open_forks};
use forkdesk_api::mission::*;
use forkdesk_rules::mission::{self as rules, Mission, Phase, Post, Posting};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::text;
use forkdesk_store::mission::{self, Filter, Shelf, block};
use forkdesk_store::{Error, fork, notice};

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(BLOCK_SET, staleness::set_block),
        handle_write(REPOSITORY_SYNC, staleness::sync),
        handle_write(MISSION_POST, post),
        handle_read(MISSION_GET, get),
        handle_read(MISSION_LIST, list),
        handle_write(MISSION_FAIL, fail),
        handle_write(MISSION_ACKNOWLEDGE, acknowledge),
    ]
}

/// Adds what a mission does not store: its block, and whether it is stale or stalled.
pub fn seen(db: &dyn Db, desk: &Desk, mission: Mission) -> Result<Seen> {
    let boundary = block::get(db, &mission.block)?;
    let stalled = mission.is_stalled(desk.config.missions.stalled(), now());
    let marked = mission.fork.as_ref().map(|id| fork::known(db, id)).transpose()?.and_then(|landing| landing.stale);
    let why_stale = marked.map(|stale| stale.reason).or_else(|| rules::outdated_by_block(&mission, boundary.as_ref()?));
    Ok(Seen { stale: why_stale.is_some(), why_stale, stalled, boundary, mission })
}

pub fn read(db: &dyn Db, desk: &Desk, name: &str, reader: &Identity) -> Result<OneMission> {
    Ok(OneMission { mission: seen(db, desk, visible(db, name, reader)?)? })
}

fn visible(db: &dyn Db, name: &str, reader: &Identity) -> Result<Mission> {
    let missing =
        || Code::NotFound.because(format!("You can read no mission {:?}. Check its name.", text::clip(name, 80)));
    Ok(mission::get(db, name)?.filter(|mission| mission.is_seen_by(reader)).ok_or_else(missing)?)
}

fn post(write: &mut Write, who: &Identity, mut post: Post) -> Result<Posted> {
    attachment::take_in(write, who, &mut post.attachments)?;
    let Write { db, desk, .. } = *write;
    let id = ForkId::new(random());
    let before = enough_for(db, &post)?;
    let block = block::get(db, &post.block)?;
    let stakes = desk.config.high_stakes.of(&who.name);
    if let Posting::New(changes) = rules::post(before.as_ref(), block.as_ref(), &post, who, id.clone(), stakes)? {
        if post.phase == Phase::Failed {
            quota::check_room_to_pin(db, who, &desk.config.limits)?;
        }
        if before.is_none() {
            check_room(db, who, desk.config.limits.missions_per_agent.into())?;
        }
        if let Some(before) = before.as_ref().filter(|_| post.phase != Phase::Failed) {
            desk.state::<Memory>().sizes.check_room_in(db, before)?;
        }
        let waiting = before.and_then(|before| before.fork).map(|id| fork::known(db, &id)).transpose()?;
        if post.phase == Phase::MergeWait && waiting.is_none() {
            check_open_forks(db, who, desk.config.limits.open_forks_per_agent.into())?;
            notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
        }
        write.record_all(who, changes)?;
        if post.phase == Phase::MergeWait {
            staleness::check_new_evidence(write, &post, waiting)?;
        }
    }
    let letter = enough_for(db, &post)?.and_then(|mission| mission.letter(post.seq).cloned());
    let letter = letter.ok_or_else(|| Error::not_in_ledger("a letter"))?;
    Ok(Posted { fork: letter.fork.as_ref().map(|id| fork::known(db, id)).transpose()?, letter })
}

/// Reads a mission whole only for a landing, which draws on earlier letters, and for a repeat of an old letter.
fn enough_for(db: &dyn Db, post: &Post) -> Result<Option<Mission>> {
    match mission::ends(db, &post.mission)? {
        Some(ends) if post.phase == Phase::MergeWait || post.seq < ends.head().seq => mission::get(db, &post.mission),
        ends => Ok(ends),
    }
}

fn check_room(db: &dyn Db, agent: &Identity, cap: i64) -> Result<()> {
    let under_way = Filter { shelf: Some(Shelf::UnderWay), agent: Some(&agent.name), ..Filter::default() };
    Ok(Code::LimitReached.unless(
        cap == 0 || mission::count(db, &under_way)? < cap,
        format!("You have {cap} missions under way, which is this desk's `missions_per_agent`. Finish or fail some."),
    )?)
}

/// Adds the letter that follows from a ruling on a landing, in the ruling's transaction.
pub fn follow(write: &mut Write, ruled: &Fork) -> Result<()> {
    let waiting = mission::waiting_on(write.db, &ruled.id)?;
    let mission = waiting.ok_or_else(|| Error::Damaged(format!("no mission waits on the landing {}", ruled.id)))?;
    let letter = rules::follow_ruling(&mission, ruled, block::get(write.db, &mission.block)?.as_ref())?;
    write.append(Actor::Desk, Change::from(letter))
}

fn get(Read { db, desk, who }: Read, ByMission { mission }: ByMission) -> Result<OneMission> {
    read(db, desk, &mission, who)
}

fn list(Read { db, desk, who }: Read, list: ListMissions) -> Result<Missions> {
    let limit = page_size(list.limit, 50, 500)?;
    let after = cursor(list.cursor)?;
    let readable = who.read_scope();
    let filter = Filter { phase: list.phase, agent: list.agent.as_deref(), readable, shelf: None };
    let found = mission::list(db, &filter, after, limit + 1)?;
    let missions = fill_page(&found, limit, |(name, _)| {
        let mut mission = mission::known(db, name)?;
        mission.letters.drain(..mission.letters.len() - 1);
        seen(db, desk, mission)
    })?;
    let next = found.get(missions.len()).map(|(_, opened)| (opened - 1).to_string());
    Ok(Missions { missions, next, bell: mission::count_waiting(db, who.read_scope())? })
}

fn fail(write: &mut Write, who: &Identity, Fail { mission, prev, words }: Fail) -> Result<OneMission> {
    write.record(who, rules::fail(&visible(write.db, &mission, who)?, &prev, words)?)?;
    read(write.db, write.desk, &mission, who)
}

fn acknowledge(write: &mut Write, who: &Identity, ByMission { mission }: ByMission) -> Result<OneMission> {
    let Mission { name, campaign, phase, acknowledged_by, .. } = visible(write.db, &mission, who)?;
    Code::IllegalTransition.unless(phase == Phase::Failed, "Only a failed mission can be acknowledged.")?;
    if acknowledged_by.is_none() {
        write.record(who, Change::from(Event::MissionAcknowledged { mission: name, campaign }))?;
    }
    read(write.db, write.desk, &mission, who)
}
