//! Limits on what one agent may store in a day, pin on the desk and keep open.

use super::trouble;
use crate::config::Limits;
use crate::core::prelude::*;
use forkdesk_rules::fork::Status;
use forkdesk_rules::time::DAY;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::quota;

/// Counts the bytes that this write has appended. A refusal undoes the write, and the count with it.
pub(super) fn charge(write: &Write, agent: &Identity) -> Result<()> {
    let megabytes = i64::from(write.desk.config.limits.daily_megabytes_per_agent);
    if megabytes == 0 || write.tx.bytes == 0 {
        return Ok(());
    }
    let today = quota::charge(write.db, &agent.name, write.tx.bytes.try_into().unwrap_or(i64::MAX), write.now)?;
    if today <= megabytes * 1_000_000 || write.is_free_of_quota {
        return Ok(());
    }
    let tomorrow = Timestamp::from((write.now.seconds().div_euclid(DAY) + 1) * DAY);
    let why = format!(
        "This would take {} past its {megabytes} MB of writing for today, which is this desk's \
         `daily_megabytes_per_agent`.",
        agent.name
    );
    Ok(Code::OverQuota.until(tomorrow, write.now, why)?)
}

/// Call this before an act that would pin one more thing.
pub fn check_room_to_pin(db: &dyn Db, agent: &Identity, limits: &Limits) -> Result<()> {
    let most = i64::from(limits.pinned_per_agent);
    let why = format!(
        "{} has {most} failures, cards and reported answers pinned on the desk, which is this desk's \
         `pinned_per_agent`. It can pin no more until a human dismisses some.",
        agent.name
    );
    Ok(Code::OverQuota.unless(most == 0 || quota::pinned(db, &agent.name)? < most, why)?)
}

pub(super) async fn tell_the_human(desk: &Arc<Desk>, agent: &str) {
    let title = format!(
        "{agent} was refused for writing or pinning more than its quota. Check that it is not stuck in a loop, or \
         raise its limits in the config."
    );
    // The agent gets its refusal either way, and its next one tries this again.
    let _ = trouble::report(desk, &format!("quota of {agent}"), title).await;
}

pub fn check_open_forks(db: &dyn Db, asker: &Identity, cap: i64) -> Result<()> {
    let open = Filter { status: Some(Status::Open), owned_by: Some(asker.name.clone()), ..Filter::default() };
    let why = format!(
        "You have {cap} open forks, which is this desk's `open_forks_per_agent`. Wait for rulings, or withdraw some."
    );
    Ok(Code::LimitReached.unless(cap == 0 || fork::count(db, &open)? < cap, why)?)
}
