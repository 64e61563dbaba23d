//! Standing rules: the only way that anything but a human's own signature answers a fork.
//!
//! A rule allows or denies an agent's tool calls, lets a campaign's questions take their recommendation after a wait,
//! or lets an agent answer others' questions. None ever applies to a pairing or to high stakes.

mod call;
mod origin;
#[cfg(test)]
mod tests;

pub use crate::ledger::stored::standing::Effect;
pub use call::suggest;

use crate::fork::{ALLOW, Authority, DENY, Fork, Kind, Stakes, Status};
use crate::identity::Identity;
use crate::ledger::prelude::*;

/// What a rule does, and to which forks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub effect: Effect,
    /// Whose forks it answers or, for `delegate`, who may answer. Optional only for `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Needed for `default` and `delegate`. It is the asker's claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub campaign: Option<String>,
    /// Needed for `allow` and `deny`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Only calls whose command begins with these words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// With `command` on an `allow`: only that very command, with no further arguments.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// Only calls on a path inside this absolute directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// For `default`: how many seconds a question waits. A revision starts the wait again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<i64>,
}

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

impl Scope {
    pub fn check(&self) -> Result<(), Refusal> {
        let given = [
            ("agent", self.agent.is_some()),
            ("campaign", self.campaign.is_some()),
            ("tool", self.tool.is_some()),
            ("command", self.command.is_some()),
            ("directory", self.directory.is_some()),
            ("wait", self.wait.is_some()),
        ];
        let (needed, optional): (&[&str], &[&str]) = match self.effect {
            Effect::Allow | Effect::Deny => (&["agent", "tool"], &["campaign", "command", "directory"]),
            Effect::Default => (&["campaign", "wait"], &["agent"]),
            Effect::Delegate => (&["agent", "campaign"], &[]),
        };
        for (field, is_given) in given {
            if is_given != needed.contains(&field) && !optional.contains(&field) {
                let problem = if is_given { "does not go with this `effect`" } else { "is needed for this `effect`" };
                return Err(invalid(field, problem));
            }
        }
        input::optional_name("campaign", self.campaign.as_deref(), limits::LINE_CHARS)?;
        input::optional_name("tool", self.tool.as_deref(), limits::LINE_CHARS)?;
        input::optional_name("command", self.command.as_deref(), limits::LINE_CHARS)?;
        input::optional_name("directory", self.directory.as_deref(), limits::LINE_CHARS)?;
        if let Some(wait) = self.wait {
            input::within("wait", wait, 1..=limits::EXPIRY_SECONDS)?;
        }
        call::check(self)
    }

    /// Whether the rule is about this fork, whatever the time.
    pub fn covers(&self, fork: &Fork) -> bool {
        let content = fork.content();
        let is_its_asker = self.agent.as_ref().is_none_or(|agent| *agent == fork.asker);
        let fits = match self.effect {
            Effect::Allow | Effect::Deny => fork.kind == Kind::Approval && is_its_asker && call::matches(self, content),
            Effect::Default => fork.kind == Kind::Question && is_its_asker && content.recommended.is_some(),
            Effect::Delegate => fork.kind == Kind::Question && !is_its_asker,
        };
        fits && fork.wording.stakes != Stakes::High
            && (self.campaign.is_none() || self.campaign == fork.wording.campaign)
    }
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
        self.is_in_force(now) && fork.status == Status::Open && !fork.is_due(now) && self.scope.covers(fork)
    }

    /// When this rule will take a question's recommendation. It never reaches back before it was signed.
    pub fn defaults_at(&self, fork: &Fork, now: Timestamp) -> Option<Timestamp> {
        // A human who has remarked is not silent. A mind that refused one ruling would refuse every default.
        let is_held = fork.remarks.iter().any(|remark| remark.human) || !fork.refused.is_empty();
        let due = fork.wording.worded_at.max(self.added_at).plus(self.scope.wait?);
        (self.applies(fork, now) && !is_held && due < self.expires_at).then_some(due)
    }

    /// The ruling that this rule gives by itself, if it gives one now.
    pub fn answer(&self, fork: &Fork, now: Timestamp) -> Option<Event> {
        let (label, authority) = match self.scope.effect {
            Effect::Allow => (ALLOW, Authority::Standing),
            Effect::Deny => (DENY, Authority::Standing),
            Effect::Default if self.defaults_at(fork, now)? <= now => {
                (fork.content().recommended.as_deref()?, Authority::Defaulted)
            }
            Effect::Default | Effect::Delegate => return None,
        };
        let picks = fork.content().picks(&[label.into()]).ok()?;
        self.applies(fork, now).then(|| self.ruling(fork, picks, authority))
    }

    pub fn lets_answer(&self, agent: &str, fork: &Fork, now: Timestamp) -> bool {
        self.scope.effect == Effect::Delegate && self.scope.agent.as_deref() == Some(agent) && self.applies(fork, now)
    }

    fn ruling(&self, fork: &Fork, picks: Vec<usize>, authority: Authority) -> Event {
        let shown = fork.wording.shown.clone();
        let rule = Some(self.id.clone());
        Event::ForkRuled { fork: fork.id.clone(), shown, picks, authority, supersedes: None, rule, cites: None }
    }
}

pub fn add(id: StandingId, scope: &Scope, expires_in: Option<i64>) -> Result<Change, Refusal> {
    scope.check()?;
    let expires_in = expires_in.unwrap_or(limits::RULE_SECONDS);
    input::within("expires_in", expires_in, 1..=limits::EXPIRY_SECONDS)?;
    Ok(Change::from(Event::StandingAdded { rule: id, effect: scope.effect, expires_in })
        .with(part::CONTENT, digest::canonical(scope)))
}

/// The ruling that the rules give on a fork, if any. Deny beats allow, and an appeal is for a human to hear.
pub fn decide(rules: &[Standing], fork: &Fork, now: Timestamp) -> Option<Change> {
    let by = |effect| rules.iter().filter(|rule| rule.scope.effect == effect).find_map(|rule| rule.answer(fork, now));
    let allowed = || by(Effect::Allow).filter(|_| fork.content().appeal.is_none());
    by(Effect::Deny).or_else(allowed).or_else(|| by(Effect::Default)).map(Change::from)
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
    Ok(Some(Change::from(rule.ruling(fork, picks, Authority::Delegated)).with(part::REASON, answer.reason)))
}
