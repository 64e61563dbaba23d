//! Gets a human's attention when they are away from the desk. `forkdesk_rules::notice` decides when and what.

mod address;
mod alert;
mod operations;
mod outbox;
mod presence;
mod push;
mod reach;
pub mod reminder;
mod remote;
mod view;
mod wanted;

use crate::core::Endpoint;
use crate::core::prelude::*;
use forkdesk_api::clock::{on_the_clock, zone};
use forkdesk_api::identity::human::ORIGIN_SET;
use forkdesk_api::notice::NOTICE_CONFIGURE;
use forkdesk_rules::notice::Settings;

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page::new("/notices", "Notices", Menu::Always, view::page).needs(NOTICE_CONFIGURE),
            Page::new("/remote", "From your phone", Menu::Never, remote::page).needs(ORIGIN_SET),
        ],
        endpoints: vec![
            Endpoint::new("touch", presence::touch),
            Endpoint::new("alert", alert::alert),
            Endpoint::new("reach", reach::check),
        ],
        jobs: vec![
            Job::every(SECOND / 2, "send notices", |desk| Box::pin(outbox::send_due(desk))),
            Job::every(3600 * SECOND, "make the push key", |desk| Box::pin(push::ensure_key(desk))),
            Job::every(3 * SECOND, "remind", |desk| Box::pin(reminder::remind(desk))),
        ],
        ..Feature::default()
    }
}

fn is_quiet(settings: &Settings, now: Timestamp) -> bool {
    let clock = on_the_clock(now, zone(settings.zone.as_deref()));
    settings.is_quiet(i64::from(clock.hour()) * 60 + i64::from(clock.minute()))
}
