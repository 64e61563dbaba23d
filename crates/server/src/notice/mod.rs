//! Gets a human's attention when they are away from the desk. `forkdesk_rules::notice` decides when and what.

mod address;
mod alert;
mod operations;
mod outbox;
pub mod reminder;
mod remote;
mod view;

use crate::core::Endpoint;
use crate::core::prelude::*;
use forkdesk_api::clock::{on_the_clock, zone};
use forkdesk_api::identity::human::ORIGIN_SET;
use forkdesk_api::notice::NOTICE_CONFIGURE;
use forkdesk_rules::notice::{Occasion, Settings};
use forkdesk_store::fork::{self, collection, snooze};
use forkdesk_store::{identity, notice};

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page::new("/notices", "Notices", Menu::Always, view::page).needs(NOTICE_CONFIGURE),
            Page::new("/remote", "From your phone", Menu::Never, remote::page).needs(ORIGIN_SET),
        ],
        endpoints: vec![Endpoint::new("alert", alert::alert)],
        jobs: vec![
            Job::every(SECOND / 2, "send notices", |desk| Box::pin(outbox::send_due(desk))),
            Job::every(3 * SECOND, "remind", |desk| Box::pin(reminder::remind(desk))),
        ],
        ..Feature::default()
    }
}

fn is_quiet(settings: &Settings, now: Timestamp) -> bool {
    let clock = on_the_clock(now, zone(settings.zone.as_deref()));
    settings.is_quiet(i64::from(clock.hour()) * 60 + i64::from(clock.minute()))
}

/// Of the notices that were queued for `human`, those that they still need. Each fork appears once.
fn still_wanted(
    db: &dyn Db,
    human: &str,
    queued: impl IntoIterator<Item = (Occasion, ForkId)>,
) -> Result<Vec<(Occasion, Fork)>> {
    let settings = notice::settings(db, human)?;
    let snoozed = snooze::of(db, human)?;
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
