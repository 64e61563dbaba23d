//! Notices: when one is sent, and what it says.
//!
//! A notice passes through someone else's service, so it holds a link, names and a question's title, and never a tool's
//! input or an approval's title.

use crate::fork::{Choice, Content, Fork, Kind, Status};
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::text::{Strictness, clip, one_line, reveal};
use crate::time::{DAY, HOUR, MINUTE};

/// An open fork resurfaces each time that it has waited this much longer.
pub const OLD_SECONDS: i64 = DAY;
/// An answer resurfaces if its asker has not collected it after this long.
pub const UNCOLLECTED_SECONDS: i64 = HOUR;
/// A human counts as at the desk for this long after they last touched the page.
pub const ACTIVE_SECONDS: i64 = MINUTE;

/// How long a notice waits for an asker to take up a strong precedent.
pub const HOLD_SECONDS: i64 = 45;

const LULL_SECONDS: i64 = 3;
const LONGEST_BURST_SECONDS: i64 = 20;
const BETWEEN_NOTICES_SECONDS: i64 = 30;
const LONGEST_RETRY_SECONDS: i64 = 15 * MINUTE;
const LINES: usize = 5;

/// Why a fork is worth a notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Occasion {
    Raised,
    /// The asker answered your remark.
    Replied,
    /// It is old, or a snooze ran out.
    StillWaiting,
    Uncollected,
    Review,
}

/// The kinds of notice that you can switch off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Questions,
    Approvals,
    Pairings,
    Reminders,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The kinds of notice that you want.
    pub topics: BTreeSet<Topic>,
    /// `HH:MM`. Notices are held from this time until `quiet_until`.
    pub quiet_from: Option<String>,
    pub quiet_until: Option<String>,
    /// The time zone of the quiet hours, such as Europe/Lisbon. The desk's own unless given.
    pub zone: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { topics: Topic::VARIANTS.iter().copied().collect(), quiet_from: None, quiet_until: None, zone: None }
    }
}

fn minute_of_day(time: &str) -> Option<i64> {
    let (hour, minute) = time.trim().split_once(':')?;
    let hour: u8 = hour.parse().ok()?;
    let minute: u8 = minute.parse().ok()?;
    (hour < 24 && minute < 60).then_some(i64::from(hour) * 60 + i64::from(minute))
}

impl Settings {
    fn quiet_hours(&self) -> Option<(i64, i64)> {
        minute_of_day(self.quiet_from.as_ref()?).zip(minute_of_day(self.quiet_until.as_ref()?))
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let is_set = self.quiet_from.is_some() || self.quiet_until.is_some();
        if is_set && self.quiet_hours().is_none_or(|(from, until)| from == until) {
            let problem = "and `quiet_until` must be two different times, such as 22:00 and 07:30";
            return Err(invalid("quiet_from", problem));
        }
        Ok(())
    }

    /// `minute` is the minute of the day on the human's clock.
    pub fn is_quiet(&self, minute: i64) -> bool {
        self.quiet_hours().is_some_and(|(from, until)| {
            if from < until { (from..until).contains(&minute) } else { !(until..from).contains(&minute) }
        })
    }

    /// Whether a notice that was queued is still worth sending.
    pub fn wants(&self, occasion: Occasion, fork: &Fork, is_collected: bool) -> bool {
        let of_kind = match fork.kind {
            Kind::Question => Topic::Questions,
            Kind::Approval | Kind::Landing | Kind::Proposal => Topic::Approvals,
            Kind::Pairing => Topic::Pairings,
        };
        let (topic, still_holds) = match occasion {
            Occasion::Raised | Occasion::Replied => (of_kind, fork.status == Status::Open),
            Occasion::StillWaiting => (Topic::Reminders, fork.status == Status::Open),
            Occasion::Uncollected => (Topic::Reminders, !is_collected),
            Occasion::Review => (Topic::Reminders, fork.review_at.is_some()),
        };
        still_holds && self.topics.contains(&topic)
    }
}

impl Occasion {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A burst is sent as one digest when it pauses, or when it has gone on too long.
pub fn is_ripe(oldest: Timestamp, newest: Timestamp, now: Timestamp) -> bool {
    now >= newest.plus(LULL_SECONDS) || now >= oldest.plus(LONGEST_BURST_SECONDS)
}

/// The earliest time for a destination's next attempt. `failures` counts those in a row.
pub fn next_attempt(failures: i64, asked_to_wait: Option<i64>, now: Timestamp) -> Timestamp {
    let backoff =
        if failures == 0 { BETWEEN_NOTICES_SECONDS } else { (1 << failures.clamp(1, 10)).min(LONGEST_RETRY_SECONDS) };
    now.plus(backoff.max(asked_to_wait.unwrap_or(0).min(HOUR)))
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Message {
    pub title: String,
    pub body: String,
    /// Where on the desk it leads.
    pub path: String,
}

/// One message for all of `items`. `None` if there are none.
pub fn compose(items: &[(Occasion, Fork)]) -> Option<Message> {
    match items {
        [] => None,
        [(occasion, fork)] => {
            Some(Message { title: headline(*occasion, fork), body: subject(fork), path: format!("/fork/{}", fork.id) })
        }
        _ => {
            let line =
                |(occasion, fork): &(Occasion, Fork)| format!("{}: {}", headline(*occasion, fork), subject(fork));
            let mut lines: Vec<_> = items.iter().take(LINES).map(line).collect();
            if items.len() > LINES {
                lines.push(format!("and {} more", items.len() - LINES));
            }
            Some(Message { title: format!("{} forks need you", items.len()), body: lines.join("\n"), path: "/".into() })
        }
    }
}

/// A question of the desk's own, for trying the whole way from a notice to a ruling.
pub fn practice(id: ForkId, retry_key: String) -> Change {
    let options = [("yes", "It did, and I can rule from here."), ("no", "I got here another way.")];
    from_the_desk(id, "Did the test notice open this on your phone?".into(), &options, retry_key, HOUR)
}

/// Brings the human something that is wrong with the desk itself.
pub fn trouble(id: ForkId, title: String, retry_key: String) -> Change {
    from_the_desk(id, title, &[("seen", "I know of it."), ("mended", "I have put it right.")], retry_key, DAY)
}

fn from_the_desk(id: ForkId, title: String, options: &[(&str, &str)], retry_key: String, seconds: i64) -> Change {
    let content = Content { title, options: Choice::list(options), ..Content::default() };
    content.raise(id, Actor::Desk.name(), Some(retry_key), Terms { expires_in: Some(seconds), ..Terms::default() })
}

fn headline(occasion: Occasion, fork: &Fork) -> String {
    let asker = &fork.asker;
    defused(&match (occasion, fork.kind) {
        (Occasion::Raised, Kind::Pairing) => format!("{asker} wants to connect"),
        (Occasion::Raised, _) => format!("{asker} asks"),
        (Occasion::Replied, _) => format!("{asker} replied"),
        (Occasion::StillWaiting, _) => format!("{asker} is still waiting"),
        (Occasion::Uncollected, _) => format!("{asker} has not collected your answer"),
        (Occasion::Review, _) => "A ruling is due for review".into(),
    })
}

fn subject(fork: &Fork) -> String {
    defused(&match (fork.kind, &fork.content().action) {
        (Kind::Question | Kind::Landing, _) => fork.content().title.clone(),
        (Kind::Proposal, _) => "It has a proposal for you.".into(),
        (_, Some(action)) => format!("May it use {}?", action.tool),
        _ => "Check its code at the desk.".into(),
    })
}

/// One short line that no service will take for a mention or a link.
fn defused(text: &str) -> String {
    let line = clip(&reveal(&one_line(text, 140), Strictness::Prose), 160);
    line.replace('@', "＠").replace('<', "‹").replace('>', "›").replace("://", ": //")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;
    use proptest::prelude::*;
    use serde_json::json;

    #[test]
    fn quiet_hours_may_span_midnight() {
        let quiet = |from: &str, until: &str| Settings {
            quiet_from: Some(from.into()),
            quiet_until: Some(until.into()),
            ..Settings::default()
        };
        let minutes = [0, 7 * 60 + 29, 7 * 60 + 30, 22 * 60 - 1, 22 * 60];
        assert_eq!(minutes.map(|minute| quiet("22:00", "7:30").is_quiet(minute)), [true, true, false, false, true]);
        assert_eq!(minutes.map(|minute| quiet("07:30", "22:00").is_quiet(minute)), [false, false, true, true, false]);
        assert!(quiet("24:00", "07:00").check().is_err() && quiet("7:00", "07:00").check().is_err());
    }

    #[test]
    fn an_endless_burst_is_still_sent_and_retries_slow_down() {
        let at = Timestamp::from;
        assert_eq!(
            [is_ripe(at(0), at(9), at(10)), is_ripe(at(0), at(7), at(10)), is_ripe(at(0), at(20), at(20))],
            [false, true, true]
        );
        let waits = [(0, None), (1, None), (3, None), (99, None), (1, Some(90)), (1, Some(i64::MAX))];
        assert_eq!(
            waits.map(|(failures, asked)| next_attempt(failures, asked, at(0)).seconds()),
            [30, 2, 8, 900, 90, 3600]
        );
    }

    #[test]
    fn quiet_hours_are_two_different_times_or_none() {
        for (from, until, expected) in [
            (None, None, "ok"),
            (Some(" 22:00 "), Some("7:30"), "ok"),
            (Some("22:00"), None, "invalid_input"),
            (None, Some("07:30"), "invalid_input"),
            (Some("22:60"), Some("07:30"), "invalid_input"),
            (Some("ten"), Some("07:30"), "invalid_input"),
        ] {
            let settings: Settings = parse(json!({"topics": [], "quiet_from": from, "quiet_until": until}));
            assert_eq!(code(settings.check()), expected, "{settings:?}");
        }
    }

    #[test]
    fn a_notice_holds_no_call_mention_or_link() {
        let mut desk = Desk::open();
        let approval = desk.raise(json!({"title": "Use hunter2?", "action": shell("echo hunter2")}));
        let question = desk.raise(json!({"title": "<@all>\nsee https://a.example\u{202e}"}));
        let body = |forks: &[Fork]| {
            compose(&Vec::from_iter(forks.iter().map(|fork| (Occasion::Raised, fork.clone())))).unwrap().body
        };
        assert_eq!(body(&[question]), "‹＠all› see https: //a.example‹U+202E›");
        assert_eq!(body(&vec![approval; 7]), "builder asks: May it use Bash?\n".repeat(5) + "and 2 more");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn swapping_the_two_times_swaps_the_quiet_minutes(from in 0..1440, span in 1..1440, minute in 0..1440_i64) {
            let [from, until] = [from, (from + span) % 1440].map(|time| format!("{}:{:02}", time / 60, time % 60));
            let is_quiet = |from, until| {
                parse::<Settings>(json!({"topics": [], "quiet_from": from, "quiet_until": until})).is_quiet(minute)
            };
            prop_assert_ne!(is_quiet(&from, &until), is_quiet(&until, &from));
        }
    }
}
