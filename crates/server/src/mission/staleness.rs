//! Hears where blocks and branches are, and marks the evidence that they have left behind.

use crate::core::prelude::*;
use forkdesk_api::mission::{OneBlock, Synced};
use forkdesk_rules::mission::block::SetBlock;
use forkdesk_rules::mission::repository::SyncRepository;
use forkdesk_rules::mission::{self as rules, Post, Work};
use forkdesk_store::mission::{self, block};
use forkdesk_store::{Error, fork};

pub fn set_block(write: &mut Write, who: &Identity, set: SetBlock) -> Result<OneBlock> {
    let db = write.db;
    let SetBlock { block: name, tip, boundary } = set.clone();
    let change = rules::block::set(block::get(db, &name)?.as_ref(), set)?;
    let landings = if change.is_some() { landings_on(db, &name)? } else { Vec::new() };
    let waiting = BTreeSet::from_iter(landings.iter().filter_map(|(_, landing)| landing.work()?.checkout.as_ref()));
    let last = block::tip(db, &name)?;
    if tip.as_ref().zip(last).is_none_or(|(tip, last)| tip.follows(&last, &waiting)) {
        write.record(who, change)?;
        block::note_sync(db, &name, tip.as_ref(), write.now)?;
        write.redraw_pages();
        landings.iter().try_for_each(|(mission, _)| mark_if_stale(write, mission, None))?;
    } else if let Some(tip) = tip.filter(|tip| tip.is_unpushed) {
        // The version stays for the other clones, but this clone's own work would land on the new tip.
        let hash = digest::hash(boundary);
        let is_outdated = |work: &&Work| {
            work.checkout.as_ref() == Some(&tip.checkout) && work.onto_hash.as_ref().is_some_and(|was| *was != hash)
        };
        for (_, landing) in &landings {
            let reason = landing.work().filter(is_outdated).map(|work| rules::block_changed(&name, Some(work)));
            write.append(Actor::Desk, reason.and_then(|reason| rules::outdate(landing, reason)))?;
        }
    }
    let block = block::get(db, &name)?.ok_or_else(|| Error::Damaged("a block was not stored".into()))?;
    Ok(OneBlock { block })
}

/// The landings that may rest on a block, each with its mission. Erased evidence names no block.
fn landings_on(db: &dyn Db, block: &str) -> Result<Vec<(String, Fork)>> {
    let mut found = Vec::new();
    for (mission, id) in mission::landings(db)? {
        let landing = fork::known(db, &id)?;
        if landing.content().evidence.as_ref().is_none_or(|evidence| evidence.block == block) {
            found.push((mission, landing));
        }
    }
    Ok(found)
}

pub fn sync(write: &mut Write, _: &Identity, clone: SyncRepository) -> Result<Synced> {
    let db = write.db;
    clone.check()?;
    let holder = block::repository_named(db, &clone.name)?;
    if holder.is_none() {
        block::name_repository(db, &clone.name, &clone.id)?;
        write.count_bytes(clone.name.len() + clone.id.len());
    }
    let mut targets = BTreeSet::new();
    for (_, id) in mission::landings(db)? {
        let landing = fork::known(db, &id)?;
        let Some(work) = landing.work().filter(|work| work.checkout.as_ref() == Some(&clone.checkout)) else {
            continue;
        };
        targets.extend(work.onto.clone());
        write.append(Actor::Desk, clone.outdates(work).and_then(|reason| rules::outdate(&landing, reason)))?;
    }
    Ok(Synced { name: clone.name_beside(holder.as_ref().unwrap_or(&clone.id)), targets: Vec::from_iter(targets) })
}

/// A revision clears the mark, but one that only reports a later failure brings no fresh evidence.
pub fn check_new_evidence(write: &mut Write, post: &Post, before: Option<Fork>) -> Result<()> {
    let still = before.and_then(|before| before.stale).filter(|_| post.failed_gate.is_some());
    mark_if_stale(write, &post.mission, still.map(|stale| stale.reason))
}

fn mark_if_stale(write: &mut Write, name: &str, known_reason: Option<String>) -> Result<()> {
    let mission = mission::known(write.db, name)?;
    let block = block::get(write.db, &mission.block)?;
    let reason = known_reason.or_else(|| rules::outdated_by_block(&mission, block.as_ref()?));
    let Some((id, reason)) = mission.fork.as_ref().zip(reason) else { return Ok(()) };
    write.append(Actor::Desk, rules::outdate(&fork::known(write.db, id)?, reason))
}
