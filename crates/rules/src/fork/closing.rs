//! The ways that a fork ends with no ruling. Each leaves a record of how, by whom and why.

pub use crate::ledger::stored::fork::How;

use super::{Fork, Kind, Stakes, Status};
use crate::identity::Identity;
use crate::ledger::prelude::*;

impl How {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Withdrawn => "withdrawn",
            Self::AnsweredElsewhere => "answered in the terminal",
            Self::Settled => "settled by precedent",
            Self::Declined => "declined",
            Self::Duplicate => "duplicate",
            Self::Expired => "expired",
            Self::InItsMind => "resolved in its mind",
        }
    }

    pub fn is_the_askers(self) -> bool {
        matches!(self, Self::Withdrawn | Self::AnsweredElsewhere | Self::Settled)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closed {
    pub how: How,
    pub by: String,
    pub reason: String,
    /// The fork to look at instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub see: Option<ForkId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled_by: Option<RulingId>,
    /// Set once that decision has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated: Option<Outdated>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Reported>,
    /// Whether it has reached the mind that owns the question, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<super::Delivery>,
    pub at: Timestamp,
    pub seq: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outdated {
    /// The decision that is in force in its place. A record that was rewritten is its own successor.
    pub successor: Option<RulingId>,
    pub seq: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reopened {
    pub by: String,
    /// The decision that the asker had followed, which does not settle the question.
    pub settled_by: RulingId,
    pub at: Timestamp,
    pub seq: i64,
}

/// What the asker says that a human answered elsewhere. It is no ruling until the human countersigns it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reported {
    #[serde(default)]
    pub choices: Vec<String>,
    pub words: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Withdraw {
    pub id: ForkId,
    /// Why no ruling is needed. The human sees this.
    pub reason: String,
    /// `withdrawn`, or `answered_elsewhere`.
    #[serde(default)]
    pub how: How,
    /// With `answered_elsewhere` on a question: the answer that was given.
    pub answer: Option<Reported>,
    /// The id of the precedent that settles it, if one does.
    pub settled_by: Option<RulingId>,
}

impl Withdraw {
    pub fn because(id: ForkId, reason: &str) -> Self {
        Self { id, reason: reason.into(), how: How::Withdrawn, answer: None, settled_by: None }
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decline {
    pub id: ForkId,
    pub shown: String,
    /// Needed unless the question is a duplicate.
    pub reason: Option<String>,
    /// Another question, open or ruled, that the asker is pointed to.
    pub duplicate_of: Option<ForkId>,
}

/// `None` for a retry.
pub fn withdraw(fork: &Fork, withdraw: Withdraw, by: &Identity, now: Timestamp) -> Result<Option<Change>, Refusal> {
    let Withdraw { reason, how, answer, settled_by, .. } = withdraw;
    let how = if settled_by.is_some() { How::Settled } else { how };
    fork.check_asker(by)?;
    Code::HumanGestureRequired.unless(
        !fork.kind.ends_only_by_ruling(),
        "A landing ends only by a human's ruling. Remark on it to say why it should be reworked or archived.",
    )?;
    input::words("reason", &reason)?;
    if !how.is_the_askers() || (how == How::Settled && settled_by.is_none()) {
        return Err(invalid("how", "must be `withdrawn`, `answered_elsewhere`, or `settled` with `settled_by`"));
    }
    if let Some(answer) = &answer {
        if how != How::AnsweredElsewhere || fork.kind != Kind::Question {
            return Err(invalid("answer", "goes only with `answered_elsewhere`, on a question"));
        }
        fork.content().picks(&answer.choices)?;
        input::long("answer.words", answer.words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    }
    if fork.closed.as_ref().is_some_and(|closed| closed.by == by.name && closed.how == how && closed.reason == reason) {
        return Ok(None);
    }
    if !fork.is_unsettled_by(how) {
        fork.check_open(now)?;
    }
    if how == How::Settled {
        fork.check_precedent_can_settle()?;
    }
    let says_something = |answer: &Reported| {
        !answer.choices.is_empty() || answer.words.as_ref().is_some_and(|words| !words.trim().is_empty())
    };
    let answer = answer.filter(says_something).as_ref().map(digest::canonical);
    let event = Event::ForkWithdrawn { fork: fork.id.clone(), how, see: None, settled_by };
    Ok(Some(Change::from(event).with(part::REASON, reason).with(part::ANSWER, answer)))
}

/// Puts a question that its asker withdrew as settled back on the desk.
pub fn reopen(fork: &Fork) -> Result<Change, Refusal> {
    Code::NotAllowed.unless(
        fork.can_be_reopened(),
        format!("{} is not a question that its asker withdrew as settled. Read it again.", fork.id),
    )?;
    Ok(Event::ForkReopened { fork: fork.id.clone() }.into())
}

/// `original` is the fork that `duplicate_of` names.
pub fn decline(fork: &Fork, decline: Decline, original: Option<&Fork>, now: Timestamp) -> Result<Change, Refusal> {
    fork.check_open(now)?;
    fork.check_shown(&decline.shown)?;
    if fork.kind != Kind::Question {
        return Err(invalid("id", "is not a question; rule on it instead"));
    }
    let can_answer_it = |other: &Fork| {
        other.id != fork.id && other.kind == Kind::Question && matches!(other.status, Status::Open | Status::Ruled)
    };
    if original.is_some_and(|other| !can_answer_it(other)) {
        return Err(invalid("duplicate_of", "must be another question, open or ruled"));
    }
    let reason = decline.reason.filter(|reason| !reason.is_empty());
    if reason.is_some() || original.is_none() {
        input::words("reason", reason.as_deref().unwrap_or_default())?;
    }
    let how = if original.is_some() { How::Duplicate } else { How::Declined };
    Ok(Change::from(Event::ForkWithdrawn { fork: fork.id.clone(), how, see: decline.duplicate_of, settled_by: None })
        .with(part::REASON, reason))
}

pub(crate) fn closed_by_the_desk(fork: ForkId, reason: String) -> Change {
    Change::from(Event::ForkWithdrawn { fork, how: How::Withdrawn, see: None, settled_by: None })
        .with(part::REASON, reason)
}

/// Closes an open fork whose asker was revoked, and so could never collect an answer.
pub fn orphan(fork: ForkId, revoked_by: &str) -> Change {
    closed_by_the_desk(fork, format!("{revoked_by} revoked its asker."))
}

pub fn close_erased(fork: ForkId) -> Change {
    closed_by_the_desk(fork, "A human erased its text. Ask again without the secret.".into())
}

pub fn expire(fork: &Fork, now: Timestamp) -> Option<Change> {
    fork.is_due(now).then(|| Event::ForkExpired { fork: fork.id.clone() }.into())
}

impl Fork {
    /// The decision that the asker followed in place of a ruling.
    pub fn settled_by(&self) -> Option<&RulingId> {
        self.closed.as_ref().filter(|closed| closed.how == How::Settled)?.settled_by.as_ref()
    }

    pub fn outdated(&self) -> Option<&Outdated> {
        self.closed.as_ref()?.outdated.as_ref()
    }

    /// An asker that finds that the decision does not fit after all can withdraw the fork again, as not settled.
    pub(super) fn is_unsettled_by(&self, how: How) -> bool {
        how == How::Withdrawn && self.settled_by().is_some() && self.owner().is_none()
    }

    /// A mind has been told that its question is withdrawn, and cannot take that back.
    pub fn can_be_reopened(&self) -> bool {
        self.settled_by().is_some() && self.kind == Kind::Question && self.owner().is_none() && !self.is_erased()
    }

    fn check_precedent_can_settle(&self) -> Result<(), Refusal> {
        let needs_a_human = |why: &str| format!("{why}, so precedent cannot settle this. Wait for the ruling.");
        Code::HumanGestureRequired.unless(self.wording.stakes != Stakes::High, needs_a_human("The stakes are high"))?;
        Code::HumanGestureRequired.unless(self.reopened.is_none(), needs_a_human("The human wants to be asked"))
    }

    /// An answer given elsewhere that no human has signed yet.
    pub fn awaits_countersignature(&self) -> Option<&Reported> {
        self.closed.as_ref()?.answer.as_ref().filter(|_| self.ruling.is_none())
    }

    /// Whether the only ruling says just what the asker reported.
    pub fn is_countersigned(&self) -> bool {
        let reported = self.closed.as_ref().and_then(|closed| closed.answer.as_ref());
        let (Some(reported), Some(ruling)) = (reported, &self.ruling) else { return false };
        self.superseded.is_empty() && reported.choices == ruling.choices && reported.words == ruling.words
    }

    /// Whether a human can give this fork its first ruling.
    pub fn can_be_ruled(&self) -> bool {
        let was_answered = self.closed.as_ref().is_some_and(|closed| closed.how == How::AnsweredElsewhere);
        self.status == Status::Open || (self.status == Status::Withdrawn && self.kind == Kind::Question && was_answered)
    }
}
