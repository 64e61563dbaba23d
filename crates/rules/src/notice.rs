//! Notices: when one is sent, and what it says.
//!
//! A notice that someone else's service can read holds a link, names and a question's title. One that only the human's
//! device can read also names the session's repository and task. None holds a tool's input or an approval's title.

use crate::fork::{Choice, Content, Fork, Kind, Status};
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::session::Session;
use crate::text::{Strictness, clip, counted, one_line, reveal};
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
    /// A session finished or failed. Every other occasion is about a fork.
    TurnEnded,
}

/// The kinds of notice that you can switch off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Questions,
    Approvals,
    Pairings,
    Sessions,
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
            Occasion::TurnEnded => (Topic::Sessions, false),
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

/// How long ntfy.sh is left alone after a notice. It takes 250 in a day, and this pace never sends more.
pub fn ration_seconds(sent_today: i64) -> i64 {
    const FREELY: i64 = 100;
    if sent_today < FREELY { 0 } else { 10 * MINUTE }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Message {
    pub title: String,
    pub body: String,
    /// Where on the desk it leads.
    pub path: String,
}

/// One thing that a message tells of.
#[derive(Debug, Clone)]
pub struct Item {
    message: Message,
    is_a_fork: bool,
}

impl Item {
    pub fn of_fork(occasion: Occasion, fork: &Fork) -> Self {
        let message =
            Message { title: headline(occasion, fork), body: subject(fork), path: format!("/fork/{}", fork.id) };
        Self { message, is_a_fork: true }
    }

    pub fn of_session(session: &Session) -> Self {
        let (what, body) = match (&session.doing.failure, &session.question) {
            (Some(_), _) => ("failed", "The reason is at the desk."),
            (None, Some(_)) => ("has a question", "It is waiting for your reply."),
            (None, None) => ("finished", "Its last message is at the desk."),
        };
        let title = defused(&format!("{} {what}", session.agent));
        let path = format!("/session/{}", session.handle());
        Self { message: Message { title, body: body.into(), path }, is_a_fork: false }
    }

    /// Puts the session's repository and task first. Only for a notice that nobody but the human can read.
    pub fn naming(self, session: &Session) -> Self {
        let name = Vec::from_iter([session.project(), session.subject()].into_iter().flatten()).join(" · ");
        if name.is_empty() {
            return self;
        }
        let Message { title, body, path } = self.message;
        let body = if self.is_a_fork { format!("{title}: {body}") } else { title };
        Self { message: Message { title: reveal(&one_line(&name, 80), Strictness::Prose), body, path }, ..self }
    }
}

/// One message for all of `items`. `None` if there are none.
pub fn compose(items: &[Item]) -> Option<Message> {
    let [_, _, ..] = items else { return items.first().map(|only| only.message.clone()) };
    let line = |Item { message, .. }: &Item| format!("{}: {}", message.title, message.body);
    let mut lines: Vec<_> = items.iter().take(LINES).map(line).collect();
    if items.len() > LINES {
        lines.push(format!("and {} more", items.len() - LINES));
    }
    let forks = items.iter().filter(|item| item.is_a_fork).count();
    let title = match (forks, items.len() - forks) {
        (forks, 0) => format!("{forks} forks need you"),
        (0, sessions) => format!("News from {sessions} sessions"),
        (forks, sessions) => format!("{} and {} need you", counted(forks, "fork"), counted(sessions, "session")),
    };
    Some(Message { title, body: lines.join("\n"), path: "/".into() })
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
    let subagent = fork.content().source.as_ref().and_then(|source| source.subagent.as_ref());
    let asker = subagent.map_or(fork.asker.clone(), |kind| format!("{}'s {} subagent", fork.asker, one_line(kind, 40)));
    defused(&match (occasion, fork.kind) {
        (Occasion::Raised, Kind::Pairing) => format!("{asker} wants to connect"),
        (Occasion::Raised | Occasion::TurnEnded, _) => format!("{asker} asks"),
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
        (_, Some(action)) if fork.content().refusal().is_some() => {
            format!("Auto mode refused its use of {}. Overrule that?", action.tool)
        }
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
    fn an_endless_stream_stays_within_what_ntfy_takes_in_a_day() {
        let mut sent = 0;
        let mut second = 0;
        while second < DAY {
            sent += 1;
            second += BETWEEN_NOTICES_SECONDS.max(ration_seconds(sent));
        }
        assert_eq!(sent, 239);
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
            compose(&Vec::from_iter(forks.iter().map(|fork| Item::of_fork(Occasion::Raised, fork)))).unwrap().body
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
