//! Rulings. One is never edited; a later one can supersede it.

use super::{ALLOW, Action, Fork, Kind};
use crate::id::{ForkId, KeyId, RulingId};
use crate::identity::Identity;
use crate::ledger::{Change, Event, part};
use crate::refusal::invalid;
use crate::{Code, Refusal, Timestamp, digest, input, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What stands behind a ruling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    /// A human's key signed this very ruling.
    Operator,
}

impl Authority {
    /// Goes with every answer, so that an agent's own wording is never quoted back as the human's.
    pub fn note(self) -> &'static str {
        match self {
            Self::Operator => {
                "Only `words` is the human's own text. The asker wrote the options: a pick endorses an option's core \
                 choice, and its side clauses remain the asker's own."
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub id: RulingId,
    /// The labels picked. Empty when the answer is in words alone.
    pub choices: Vec<String>,
    /// What the human typed, byte for byte.
    pub words: Option<String>,
    /// An edited tool call. The grant covers only this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    pub authority: Authority,
    pub by: String,
    /// The key that signed.
    pub key: Option<KeyId>,
    pub at: Timestamp,
    pub seq: i64,
    pub supersedes: Option<RulingId>,
    pub superseded_by: Option<RulingId>,
    /// How to read this ruling.
    pub note: String,
}

impl Ruling {
    pub fn gist(&self) -> String {
        if self.choices.is_empty() { "an answer in words".into() } else { self.choices.join(", ") }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: ForkId,
    /// The fork's `shown`, as it was read.
    pub shown: String,
    /// One label, several if the fork is `multi`, or none to answer a question in words alone.
    #[serde(default)]
    pub choices: Vec<String>,
    pub words: Option<String>,
    /// An edit of the tool call, to allow in its place.
    pub action: Option<Action>,
    /// The ruling in force on this fork, to replace it.
    pub supersedes: Option<RulingId>,
}

pub fn rule(fork: &Fork, rule: Rule, by: &Identity, now: Timestamp) -> Result<Change, Refusal> {
    Code::HumanGestureRequired.unless(by.human, "Only a human's key can rule. Wait for the ruling.")?;
    check_can_be_ruled(fork, rule.supersedes.as_ref(), now)?;
    // The asker may have reworded the fork while it was on the page, and consent covers only what was read.
    Code::StaleFork.unless(
        rule.shown == fork.wording.shown,
        format!("{} changed after you read it. Read revision {} and rule again.", fork.id, fork.wording.revision),
    )?;
    let picks = picks(fork, &rule.choices)?;
    let words = rule.words.filter(|words| !words.is_empty());
    input::long("words", words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    if picks.is_empty() && words.as_deref().is_none_or(|words| words.trim().is_empty()) {
        return Err(invalid("choices", "is empty and there are no `words`; pick an option, or answer in words"));
    }
    if let Some(edit) = &rule.action {
        if rule.choices != [ALLOW] || fork.content().action.as_ref().is_none_or(|asked| asked.tool != edit.tool) {
            return Err(invalid("action", "goes only with `allow` on an approval, and must name the same tool"));
        }
        edit.check()?;
    }
    let event = Event::ForkRuled {
        fork: fork.id.clone(),
        shown: rule.shown,
        picks,
        authority: Authority::Operator,
        supersedes: rule.supersedes,
    };
    Ok(Change::from(event).with(part::WORDS, words).with(part::ACTION, rule.action.as_ref().map(digest::canonical)))
}

fn check_can_be_ruled(fork: &Fork, supersedes: Option<&RulingId>, now: Timestamp) -> Result<(), Refusal> {
    match (&fork.ruling, supersedes) {
        (Some(ruling), Some(replaced)) if ruling.id == *replaced => Code::AlreadyClosed.unless(
            fork.can_be_superseded(),
            format!("The ruling on {} has taken effect, so it cannot be superseded.", fork.id),
        ),
        (_, Some(_)) => {
            fork.check_open(now)?;
            Err(invalid("supersedes", "must be the ruling in force on this fork, which has none; leave it out"))
        }
        (_, None) => fork.check_open(now),
    }
}

fn picks(fork: &Fork, choices: &[String]) -> Result<Vec<usize>, Refusal> {
    let content = fork.content();
    let mut picks = Vec::new();
    for label in choices {
        let pick = content.position("choices", label)?;
        if picks.contains(&pick) {
            return Err(invalid("choices", format!("repeats {label:?}")));
        }
        picks.push(pick);
    }
    if (picks.len() > 1 && !content.multi) || (picks.is_empty() && fork.kind != Kind::Question) {
        return Err(invalid("choices", format!("has {} labels, and this fork takes one", picks.len())));
    }
    Ok(picks)
}

impl Fork {
    pub fn can_be_superseded(&self) -> bool {
        let redeemed = self.grant.as_ref().is_some_and(|grant| grant.redeemed_at.is_some());
        self.ruling.is_some() && self.kind != Kind::Pairing && !redeemed
    }
}
