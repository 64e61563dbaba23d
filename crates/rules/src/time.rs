//! Time as a value.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Kept in milliseconds, so that a deadline is exact, and written as whole Unix seconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "i64", into = "i64")]
#[schemars(inline, description = "Unix seconds")]
pub struct Timestamp {
    pub millis: i64,
}

impl Timestamp {
    pub fn seconds(self) -> i64 {
        self.millis.div_euclid(1000)
    }

    pub fn plus(self, seconds: i64) -> Self {
        Self { millis: self.millis.saturating_add(seconds.saturating_mul(1000)) }
    }

    pub fn seconds_since(self, earlier: Self) -> i64 {
        self.millis.saturating_sub(earlier.millis) / 1000
    }
}

impl From<i64> for Timestamp {
    fn from(seconds: i64) -> Self {
        Self::default().plus(seconds)
    }
}

impl From<Timestamp> for i64 {
    fn from(time: Timestamp) -> Self {
        time.seconds()
    }
}

/// For a stored time that things are put in order by, where whole seconds would tie.
pub mod exactly {
    use super::Timestamp;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(time.millis)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        i64::deserialize(deserializer).map(|millis| Timestamp { millis })
    }
}

/// A moment as the desk's own calendar has it. A day is not always 24 hours long.
#[derive(Debug, Clone, PartialEq)]
pub struct Moment {
    pub now: Timestamp,
    /// Such as 2026-10-25.
    pub day: String,
    pub hour: i64,
    pub day_began: Timestamp,
    pub day_ends: Timestamp,
}

/// Rounded up, so that whoever waits that long has waited enough.
pub fn in_words(seconds: i64) -> String {
    match (seconds + MINUTE - 1) / MINUTE {
        ..=1 => format!("{seconds} s"),
        minutes @ ..60 => format!("{minutes} min"),
        minutes => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

pub fn day_of(at: Timestamp) -> Option<String> {
    Some(jiff::Timestamp::from_second(at.seconds()).ok()?.strftime("%Y-%m-%d").to_string())
}
