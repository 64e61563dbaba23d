//! A fork is anything that needs a human: a question, a tool call to approve, an agent that wants in.
//!
//! An agent *raises* one and may *revise* it. Either side may *remark*. It ends when a human *rules*, the asker
//! *withdraws* it, or it *expires*. A [`Fork`] is never stored: it is folded from its ledger entries on every read.

mod asking;
mod closing;
pub mod comment;
mod content;
mod enclosed;
pub mod evidence;
mod fold;
pub mod form;
mod grant;
mod mind;
mod ruling;
#[cfg(test)]
mod tests;

pub use crate::ledger::stored::fork::{Kind, Stakes};
pub use asking::{Lines, Raise, Raising, Revise, Say, raise, remark, revise};
pub(crate) use closing::closed_by_the_desk;
pub use closing::{
    Closed, Decline, How, Outdated, Reopened, Reported, Withdraw, close_erased, decline, expire, orphan, reopen,
    withdraw,
};
pub use comment::Comment;
pub use content::{Account, Action, Background, Choice, Content, Flag, Linked, Newcomer, Proposed, Source};
pub use enclosed::attachments_of;
pub use evidence::{Evidence, Stale};
pub use grant::{Grant, Redeem, redeem};
pub use mind::{
    Delivery, Link, MIND_REASON_BYTES, MIND_WORDS_BYTES, Owed, mind_answered, mind_asker, resolved_in_mind,
};
pub(crate) use ruling::check_guideline;
pub use ruling::{Authority, Cited, NewRuling, Ruling, rule, set_review};

use crate::attachment::Attachment;
use crate::identity::Identity;
use crate::ledger::prelude::*;

pub const ALLOW: &str = "allow";
pub const DENY: &str = "deny";
pub const LAND: &str = "land";
pub const REWORK: &str = "rework";
pub const ARCHIVE: &str = "archive";
pub const APPROVE: &str = "approve";
pub const REJECT: &str = "reject";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Open,
    Ruled,
    Withdrawn,
    Expired,
}

/// Something said on an open fork. It decides nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    pub by: String,
    /// True if a human signed it.
    pub human: bool,
    pub words: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    pub at: Timestamp,
    pub seq: i64,
    #[serde(skip)]
    key: Option<String>,
}

/// A fork as its asker put it at one time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wording {
    /// Counts from 1.
    pub revision: usize,
    /// What a ruling must quote. Any change to the fork changes it.
    pub shown: String,
    pub campaign: Option<String>,
    pub stakes: Stakes,
    #[serde(flatten, serialize_with = "content::with_risks")]
    #[schemars(with = "content::WithRisks")]
    pub content: Content,
    /// With this, the asker can recompute `shown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub salt: Option<String>,
    pub worded_at: Timestamp,
    #[serde(skip)]
    pub is_erased: bool,
}

/// A wording that a revision replaced. Its text may be large, so it is read from the ledger only when it is needed.
#[derive(Debug, Clone, PartialEq)]
pub struct EarlierWording {
    pub shown: String,
    /// The last entry at which the fork was worded so.
    pub until_seq: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fork {
    pub id: ForkId,
    pub kind: Kind,
    pub status: Status,
    pub asker: String,
    pub key: Option<String>,
    #[serde(flatten)]
    pub wording: Wording,
    #[serde(skip)]
    pub earlier_wordings: Vec<EarlierWording>,
    pub raised_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    /// The ruling in force.
    pub ruling: Option<Ruling>,
    /// Rulings that were replaced, oldest first.
    pub superseded: Vec<Ruling>,
    /// Rulings that a mind refused. They were never in force there, and are not here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Ruling>,
    /// The Huginn mind that owns the question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mind: Option<Link>,
    /// Whether a question that was raised here has reached its mind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
    /// For an approval that was allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
    pub remarks: Vec<Remark>,
    pub closed: Option<Closed>,
    /// Set if its asker withdrew it as settled, and a human wanted to be asked after all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reopened: Option<Reopened>,
    /// For a landing whose evidence is out of date. Fresh evidence clears it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<Stale>,
    /// When the ruling comes back to the desk for another look.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review_at: Option<Timestamp>,
    /// When a human last gave the ruling, or said that it still stands.
    #[serde(skip)]
    pub affirmed_at: Timestamp,
    /// The ledger entry that last changed this fork. Pass it to a wait as `after`.
    pub seq: i64,
    #[serde(skip)]
    pub raised_seq: i64,
    #[serde(skip)]
    pub refused_seq: i64,
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether an agent words it as it likes. The other kinds stand for something else, which their ruling moves on.
    pub fn is_raised_freely(self) -> bool {
        matches!(self, Self::Question | Self::Approval)
    }

    /// Whether nothing but a ruling can end it: no withdrawal, no revocation of its asker, and no redaction.
    pub fn ends_only_by_ruling(self) -> bool {
        self == Self::Landing
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Fork {
    pub fn content(&self) -> &Content {
        &self.wording.content
    }

    /// The options that the desk supplies are not hashed into `shown`, so a client checks them itself.
    pub fn has_its_kinds_options(&self) -> bool {
        let is_fixed = self.content().kind() != Kind::Question;
        self.content().kind() == self.kind && (!is_fixed || self.content().options == self.kind.fixed_options())
    }

    /// Whether its present wording was erased. This is not sent, so it is false for a fork that a client has read.
    pub fn is_erased(&self) -> bool {
        self.wording.is_erased
    }

    /// Whether an agent asked here, and so is owed the answer.
    pub fn has_an_asker(&self) -> bool {
        self.is_searched() && !self.is_mirror()
    }

    /// Whether it is in the full-text index. Pairings and the desk's own questions are left out.
    pub fn is_searched(&self) -> bool {
        self.kind != Kind::Pairing && self.asker != crate::ledger::Actor::Desk.name()
    }

    pub fn makes_precedent(&self) -> bool {
        self.is_searched() && self.kind.is_raised_freely()
    }

    /// The name on a pairing is only requested, so no identity is its asker.
    pub fn is_asked_by(&self, identity: &Identity) -> bool {
        !identity.human && self.kind != Kind::Pairing && self.asker == identity.name
    }

    /// The fork as `reader` may see it, if at all. A tool's input may hold secrets, so agents share only questions.
    pub fn seen_by(self, reader: &Identity) -> Option<Self> {
        let owner = (self.kind != Kind::Pairing).then_some(self.asker.as_str());
        if !reader.read_scope().covers(self.wording.campaign.as_ref(), owner, self.kind == Kind::Question) {
            return None;
        }
        Some(if reader.human || self.is_asked_by(reader) { self } else { self.without_secrets() })
    }

    /// The fork less what only its asker and humans may read.
    pub fn without_secrets(mut self) -> Self {
        self.earlier_wordings.clear();
        self.wording.salt = None;
        let content = &mut self.wording.content;
        content.background = None;
        if self.kind != Kind::Question {
            *content = Content { options: std::mem::take(&mut content.options), ..Content::default() };
            self.remarks.clear();
            for ruling in self.ruling.iter_mut().chain(&mut self.superseded) {
                ruling.action = None;
                ruling.words = None;
                ruling.comments.clear();
                ruling.attachments.clear();
            }
        }
        self
    }

    /// The last entry that the asker must hear of: a human's remark, stale evidence, the fork's end, or what undid it.
    pub fn answered_seq(&self) -> i64 {
        let remark = self.remarks.iter().rfind(|remark| remark.human).map(|remark| remark.seq);
        let ends = [self.ruling.as_ref().map(|ruling| ruling.seq), self.closed.as_ref().map(|closed| closed.seq)];
        let reopening = self.reopened.as_ref().map(|reopened| reopened.seq);
        ends.into_iter()
            .chain([
                remark,
                reopening,
                self.stale.as_ref().map(|stale| stale.seq),
                self.outdated().map(|outdated| outdated.seq),
            ])
            .flatten()
            .fold(self.refused_seq, i64::max)
    }

    /// Whether a standing rule's bare answer is all that there is to tell, so that using its grant collects it.
    pub fn is_routine(&self) -> bool {
        let is_bare = |ruling: &Ruling| ruling.rule.is_some() && ruling.words.is_none();
        let is_last = |ruling: &Ruling| ruling.seq == self.answered_seq();
        self.remarks.is_empty() && self.ruling.as_ref().is_some_and(|ruling| is_bare(ruling) && is_last(ruling))
    }

    /// What humans have remarked since entry `seq`, in order.
    pub fn remarks_after(&self, seq: i64) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(move |remark| remark.human && remark.seq > seq)
    }

    /// A human's last remark, if the asker has neither replied nor revised since.
    pub fn unanswered_remark(&self) -> Option<&Remark> {
        let is_the_last_word = |last: &&Remark| match &self.stale {
            Some(stale) if stale.seq == self.seq => {
                last.seq > self.earlier_wordings.last().map_or(0, |old| old.until_seq)
            }
            _ => last.seq == self.seq,
        };
        self.remarks.last().filter(|last| last.human).filter(is_the_last_word)
    }

    /// For the kinds whose options are allow and deny.
    pub fn is_allowed(&self) -> bool {
        self.kind != Kind::Question && self.ruling.as_ref().is_some_and(|ruling| ruling.choices == [ALLOW])
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.status == Status::Open && self.expires_at.is_some_and(|deadline| now >= deadline)
    }

    /// A fork past its deadline is closed, whether or not the entry that says so is written yet.
    pub(crate) fn check_open(&self, now: Timestamp) -> Result<(), Refusal> {
        let id = &self.id;
        let end = match (&self.ruling, &self.closed) {
            (Some(ruling), _) => {
                format!("{} already ruled on {id}: {} (ruling {}).", ruling.by, ruling.gist(), ruling.id)
            }
            (_, Some(closed)) if closed.how != How::Expired => format!("{} closed {id}.", closed.by),
            _ if self.status == Status::Expired || self.is_due(now) => format!("{id} expired unanswered."),
            _ => return Ok(()),
        };
        Err(Code::AlreadyClosed.because(format!("{end} Read it again to see how it ended.")))
    }

    /// The asker may have reworded the fork while it was being read, and an answer covers only what was read.
    pub(crate) fn check_shown(&self, shown: &str) -> Result<(), Refusal> {
        Code::StaleFork.unless(
            shown == self.wording.shown,
            format!("{} changed after you read it. Read revision {} and answer again.", self.id, self.wording.revision),
        )
    }

    fn check_asker(&self, identity: &Identity) -> Result<(), Refusal> {
        Code::Forbidden.unless(
            self.is_asked_by(identity),
            format!("Only {}, who raised {}, can do that. Raise a fork of your own.", self.asker, self.id),
        )
    }
}
