//! Gets a human's attention when she is away from the desk. `rules::notice` decides when and what.

pub mod address;
pub mod outbox;
pub mod reminder;

use crate::clock::zone;
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::notice::{Occasion, Settings};
use forkdesk_store::{Db, Result, collection, fork, identity, notice, snooze};

pub fn is_quiet(settings: &Settings, now: Timestamp) -> bool {
    let clock = crate::clock::on_the_clock(now, zone(settings.zone.as_deref()));
    settings.is_quiet(i64::from(clock.hour()) * 60 + i64::from(clock.minute()))
}

/// Of the notices that were queued for `human`, those that she still needs. Each fork appears once.
pub fn still_wanted(
    db: &dyn Db,
    human: &str,
    queued: impl IntoIterator<Item = (Occasion, ForkId)>,
) -> Result<Vec<(Occasion, Fork)>> {
    let (settings, snoozed) = (notice::settings(db, human)?, snooze::of(db, human)?);
    let Some(reader) = identity::get(db, human)? else { return Ok(Vec::new()) };
    let mut wanted: Vec<(Occasion, Fork)> = Vec::new();
    for (occasion, id) in queued {
        if !snoozed.contains_key(&id)
            && wanted.iter().all(|(_, fork)| fork.id != id)
            && let Some(fork) = fork::known(db, &id)?.seen_by(&reader)
            && settings.wants(occasion, &fork, collection::get(db, &id)?.seq >= fork.answered_seq())
        {
            wanted.push((occasion, fork));
        }
    }
    Ok(wanted)
}
