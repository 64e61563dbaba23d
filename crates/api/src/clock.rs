//! The only place that reads the time.

use forkdesk_rules::Timestamp;
use forkdesk_rules::time::{Moment, day_of};
use jiff::Span;
use jiff::civil::{Date, DateTime};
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

/// Reads the start of a period as people type it: a span back from `now`, a day in `zone`, or an exact time.
pub fn since(text: &str, now: Timestamp, zone: TimeZone) -> Result<Timestamp, String> {
    let text = text.trim().to_lowercase();
    let local = on_the_clock(now, zone.clone());
    let start_of = |day: Date| day.to_zoned_datetime(zone.clone()).ok();
    let as_span = || local.checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let as_weekday = || {
        let mut days = std::iter::successors(Some(local.date()), |day| day.yesterday().ok()).take(7);
        days.find(|day| day.strftime("%A").to_string().to_lowercase() == text)
    };
    let start = match text.as_str() {
        "today" => start_of(local.date()),
        "yesterday" => local.date().yesterday().ok().and_then(start_of),
        _ => as_span()
            .or_else(|| as_weekday().and_then(start_of))
            .or_else(|| Some(text.parse::<jiff::Timestamp>().ok()?.to_zoned_datetime(zone.clone())))
            .or_else(|| text.parse::<DateTime>().ok()?.to_zoned_datetime(zone.clone()).ok()),
    };
    let problem = "give a date such as 2027-01-31, a span such as 7d or 2w, a weekday, `today` or `yesterday`";
    Ok(Timestamp { millis: start.ok_or(problem)?.timestamp().as_millisecond() })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_begins_in_the_readers_zone() {
        let at = |time: &str| Timestamp { millis: time.parse::<jiff::Timestamp>().unwrap().as_millisecond() };
        let read = |text| since(text, at("2027-01-06T10:30:00Z"), TimeZone::fixed(jiff::tz::offset(2)));
        for (text, start) in [
            ("7d", "2026-12-30T10:30:00Z"),
            (" 1 Week ago", "2026-12-30T10:30:00Z"),
            ("12h", "2027-01-05T22:30:00Z"),
            ("Yesterday", "2027-01-04T22:00:00Z"),
            ("monday", "2027-01-03T22:00:00Z"),
            ("2027-01-01", "2026-12-31T22:00:00Z"),
            ("2027-01-01 09:00", "2027-01-01T07:00:00Z"),
            ("2027-01-01T09:00:00Z", "2027-01-01T09:00:00Z"),
        ] {
            assert_eq!(read(text), Ok(at(start)), "{text}");
        }
        assert!(["", "7", "03/04/2027", "2027-02-30", "soon"].into_iter().all(|text| read(text).is_err()));
    }
}
