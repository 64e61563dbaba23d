//! The only place that reads the time.

use forkdesk_rules::Timestamp;
use forkdesk_rules::time::{Moment, day_of};
use jiff::tz::TimeZone;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

/// In a debug build, tests can name a file that holds how many seconds ahead the clock is.
static SHIFT: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("FORKDESK_TEST_CLOCK").filter(|_| cfg!(debug_assertions)).map(Into::into));

pub fn now() -> Timestamp {
    let ahead = SHIFT.as_ref().and_then(|file| std::fs::read_to_string(file).ok()?.parse().ok());
    Timestamp { millis: jiff::Timestamp::now().as_millisecond() }.plus(ahead.unwrap_or(0))
}

/// How often to look whether something is due, which is far more often if the clock can leap.
pub fn pace(usual: Duration) -> Duration {
    if SHIFT.is_some() { Duration::from_millis(20) } else { usual }
}

/// The UTC day, like 2027-01-31.
pub fn day(at: Timestamp) -> String {
    day_of(at).unwrap_or_default()
}

/// A named time zone, or this machine's.
pub fn zone(name: Option<&str>) -> TimeZone {
    name.and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system)
}

pub fn on_the_clock(at: Timestamp, zone: TimeZone) -> jiff::ZonedDateTime {
    jiff::Timestamp::from_millisecond(at.millis).unwrap_or_default().to_zoned_datetime(zone)
}

pub fn moment(now: Timestamp, zone: TimeZone) -> Moment {
    let local = on_the_clock(now, zone);
    let start =
        |day: &jiff::ZonedDateTime| Some(Timestamp { millis: day.start_of_day().ok()?.timestamp().as_millisecond() });
    Moment {
        now,
        day: local.date().to_string(),
        hour: local.hour().into(),
        day_began: start(&local).unwrap_or(now),
        day_ends: local.tomorrow().ok().as_ref().and_then(start).unwrap_or(now),
    }
}
