//! Hears where blocks and branches are, and marks the evidence that they have left behind.

use crate::core::prelude::*;
use forkdesk_api::mission::{OneBlock, Synced};
use forkdesk_rules::mission::block::SetBlock;
use forkdesk_rules::mission::repository::SyncRepository;
use forkdesk_rules::mission::{self as rules, Post};
use forkdesk_store::mission::{self, block};
use forkdesk_store::{Error, fork};

pub fn set_block(write: &mut Write, who: &Identity, set: SetBlock) -> Result<OneBlock> {
    let db = write.db;
    let SetBlock { block: name, tip, .. } = set.clone();
    let change = rules::block::set(block::get(db, &name)?.as_ref(), set)?;
    let lags = tip.as_ref().zip(block::tip(db, &name)?).is_some_and(|(tip, last)| !tip.follows(&last));
    let has_changed = change.is_some() && !lags;
    if !lags {
        write.record(who, change)?;
        block::note_sync(db, &name, tip.as_ref(), write.now)?;
        write.redraw_pages();
    }
    for (mission, id) in if has_changed { mission::landings(db)? } else { Vec::new() } {
        if fork::known(db, &id)?.content().evidence.as_ref().is_none_or(|evidence| evidence.block == name) {
            mark_if_stale(write, &mission, None)?;
        }
    }
    let block = block::get(db, &name)?.ok_or_else(|| Error::Damaged("a block was not stored".into()))?;
    Ok(OneBlock { block })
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
        let work = landing.content().evidence.as_ref().and_then(|evidence| evidence.gate.work.as_ref());
        let Some(work) = work.filter(|work| work.checkout.as_ref() == Some(&clone.checkout)) else { continue };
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
