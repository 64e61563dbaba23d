//! Standing rules: the only way that anything but a human's own signature answers a fork.
//!
//! A rule allows or denies an agent's tool calls, lets a campaign's questions take their recommendation after a wait,
//! or lets an agent answer others' questions. None ever applies to a pairing or to high stakes.

mod allow;
mod deny;
pub mod explain;
mod first_matcher;
pub mod judge;
#[cfg(test)]
mod matching_tests;
pub mod offer;
mod origin;
mod scope;
pub mod sentence;
#[cfg(test)]
mod tests;

pub use crate::ledger::stored::standing::Effect;
pub use scope::{Files, Pack, Scope};

use crate::fork::{ALLOW, Authority, DENY, Fork, Status};
use crate::identity::Identity;
use crate::ledger::prelude::*;
use crate::ledger::stored::standing::Matching;
use judge::Finding;

/// The version of the matcher: `call/`, its two tables, its parser, `allow.rs`, `deny.rs` and `judge.rs`.
///
/// A ruling is audited by the matcher that gave it. So once a version is released, any change to what those answer needs
/// a new number here, with the old behaviour kept for the audit, as `first_matcher.rs` is.
pub const MATCHER: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub id: StandingId,
    pub scope: Scope,
    pub by: String,
    pub added_at: Timestamp,
    pub expires_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
    pub seq: i64,
}

impl Standing {
    /// `None` if the rule's text was erased, which ends it.
    pub fn read(entry: &Entry, revoked_at: Option<Timestamp>) -> Result<Option<Self>, BadEntry> {
        let Event::StandingAdded { rule, expires_in, .. } = &entry.body.event else {
            return Err(entry.bad("is not a standing rule"));
        };
        Ok(entry.json_of(part::CONTENT)?.map(|scope| Self {
            id: rule.clone(),
            scope,
            by: entry.body.actor.name().into(),
            added_at: entry.at(),
            expires_at: entry.at().plus(*expires_in),
            revoked_at,
            seq: entry.body.seq,
        }))
    }

    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && now < self.expires_at
    }

    fn applies(&self, fork: &Fork, now: Timestamp) -> bool {
        // A rule gives a pick, and cannot fill in a form.
        let takes_a_pick = fork.status == Status::Open && !fork.is_due(now) && fork.content().form.is_none();
        self.is_in_force(now) && takes_a_pick && self.scope.is_about(fork)
    }

    /// When this rule will take a question's recommendation. It never reaches back before it was signed.
    pub fn defaults_at(&self, fork: &Fork, now: Timestamp) -> Option<Timestamp> {
        // A human who has remarked is not silent. A mind that refused one ruling would refuse every default.
        let is_held = fork.remarks.iter().any(|remark| remark.human) || !fork.refused.is_empty();
        let due = fork.wording.worded_at.max(self.added_at).plus(self.scope.wait?);
        (self.applies(fork, now) && !is_held && due < self.expires_at).then_some(due)
    }

    /// The ruling that takes a question's recommendation, if this rule gives it now.
    pub fn default_ruling(&self, fork: &Fork, now: Timestamp) -> Option<Event> {
        let picks = fork.content().picks(&[fork.content().recommended.clone()?]).ok()?;
        (self.defaults_at(fork, now)? <= now).then(|| self.ruling(fork, picks, Authority::Defaulted, None))
    }

    fn call_ruling(&self, fork: &Fork, matching: Option<Matching>) -> Option<Event> {
        let label = if self.scope.effect == Effect::Allow { ALLOW } else { DENY };
        Some(self.ruling(fork, fork.content().picks(&[label.into()]).ok()?, Authority::Standing, matching))
    }

    pub fn lets_answer(&self, agent: &str, fork: &Fork, now: Timestamp) -> bool {
        self.scope.effect == Effect::Delegate && self.scope.agent.as_deref() == Some(agent) && self.applies(fork, now)
    }

    fn ruling(&self, fork: &Fork, picks: Vec<usize>, authority: Authority, matching: Option<Matching>) -> Event {
        let shown = fork.wording.shown.clone();
        let rule = Some(self.id.clone());
        Event::ForkRuled {
            fork: fork.id.clone(),
            shown,
            picks,
            authority,
            supersedes: None,
            rule,
            cites: None,
            guideline: None,
            matching,
        }
    }
}

/// A rule that says the same as one in force takes its place.
pub fn add(id: StandingId, scope: &Scope, expires_in: Option<i64>, in_force: &[Standing]) -> Result<Change, Refusal> {
    scope.check()?;
    let expires_in = expires_in.unwrap_or(limits::RULE_SECONDS);
    input::within("expires_in", expires_in, 1..=limits::EXPIRY_SECONDS)?;
    let replaces = in_force.iter().find(|rule| rule.scope.says_the_same(scope)).map(|rule| rule.id.clone());
    Ok(Change::from(Event::StandingAdded { rule: id, effect: scope.effect, expires_in, replaces })
        .with(part::CONTENT, digest::canonical(scope)))
}

/// The ruling that the rules give on a tool call, if any. An appeal is for a human to hear, unless it is denied.
pub fn decide(rules: &[Standing], fork: &Fork, now: Timestamp) -> Option<Event> {
    let rules = Vec::from_iter(rules.iter().filter(|rule| rule.applies(fork, now)));
    let scopes = Vec::from_iter(rules.iter().map(|rule| &rule.scope));
    let action = fork.content().action.as_ref().filter(|_| !rules.is_empty())?;
    let used = match judge::judge(&scopes, action, &fork.content().call()?) {
        Finding::Allow(used) if fork.content().appeal.is_none() => used,
        Finding::Deny(rule) => vec![rule],
        Finding::Allow(_) | Finding::Ask(_) => return None,
    };
    let (first, also) = used.split_first()?;
    let also = also.iter().map(|&index| rules[index].id.clone()).collect();
    rules[*first].call_ruling(fork, Some(Matching { matcher: MATCHER, also }))
}

/// For the audit: the ruling that the desk could give by the rules that an entry cites, with the matcher that it names.
pub fn ruling_by(cited: &[Standing], matcher: Option<u32>, fork: &Fork, at: Timestamp) -> Option<Event> {
    match (cited, matcher) {
        (_, Some(MATCHER)) => decide(cited, fork, at),
        ([rule], None) if rule.scope.effect == Effect::Default => rule.default_ruling(fork, at),
        ([rule], None) if rule.applies(fork, at) && first_matcher::matches(&rule.scope, fork.content()) => {
            rule.call_ruling(fork, None)
        }
        _ => None,
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub id: ForkId,
    /// The fork's `shown`, as you read it.
    pub shown: String,
    pub choices: Vec<String>,
    /// Why. The human reviews this.
    pub reason: Option<String>,
}

/// A delegate's answer. `None` for a retry.
pub fn answer(
    rules: &[Standing],
    fork: &Fork,
    answer: Answer,
    by: &Identity,
    now: Timestamp,
) -> Result<Option<Change>, Refusal> {
    if fork.ruling.as_ref().is_some_and(|ruling| ruling.by == by.name && ruling.choices == answer.choices) {
        return Ok(None);
    }
    fork.check_open(now)?;
    let rule = rules.iter().find(|rule| rule.lets_answer(&by.name, fork, now)).ok_or_else(|| {
        Code::HumanGestureRequired.because("No standing rule lets you answer this fork. Leave it to the human.")
    })?;
    fork.check_shown(&answer.shown)?;
    let picks = fork.content().picks(&answer.choices)?;
    if picks.is_empty() {
        return Err(invalid("choices", "is empty; pick an option"));
    }
    input::optional_words("reason", answer.reason.as_deref())?;
    Ok(Some(Change::from(rule.ruling(fork, picks, Authority::Delegated, None)).with(part::REASON, answer.reason)))
}
