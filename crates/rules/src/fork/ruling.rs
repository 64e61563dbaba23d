//! Rulings. One is never edited; a later one can supersede it.

pub use crate::ledger::stored::fork::Authority;

use super::form::{self, Values};
use super::{ALLOW, Action, Comment, Fork, Kind, Status};
use crate::attachment::{self, Attachment};
use crate::identity::Identity;
use crate::ledger::prelude::*;
use crate::ledger::stored::precedent::Guideline;

impl Authority {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Goes with every answer, so that an agent's own wording is never quoted back as the human's.
    pub fn note(self) -> &'static str {
        match self {
            Self::Operator => {
                "Only `words` is the human's own text. The asker wrote the options: a pick endorses an option's core \
                 choice, and its side clauses remain the asker's own."
            }
            Self::Standing => "A standing rule answered this. No human read this call, and no human wrote any of this.",
            Self::Defaulted => "No human answered or wrote this. A standing rule took the asker's own recommendation.",
            Self::Delegated => "An agent answered, under a rule that a human signed. No human wrote any of this.",
        }
    }

    /// The same, for a ruling that may have more of the human's than its words.
    pub(super) fn note_for(self, ruled: &Entry) -> String {
        let has_more = [part::VALUES, part::COMMENTS].iter().any(|name| ruled.parts.contains_key(*name));
        let more = "The human's own text is `words`, `values` and each comment's `words`. The asker wrote the rest.";
        if has_more { more } else { self.note() }.into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub id: RulingId,
    /// The labels picked. Empty when the answer is in words alone.
    pub choices: Vec<String>,
    /// Their positions, which outlive the erasure of the labels.
    #[serde(skip)]
    pub picks: Vec<usize>,
    /// What the human typed, byte for byte.
    pub words: Option<String>,
    #[serde(skip)]
    pub has_erased_words: bool,
    /// What the human filled in the form with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    #[serde(skip)]
    pub has_erased_values: bool,
    /// The human's comments on lines. Their `words` are the human's own, and each `quote` is the asker's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    /// The files that the human attached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// An edited tool call. The grant covers only this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    pub authority: Authority,
    /// The standing rule that it rests on, unless its authority is `operator`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<StandingId>,
    /// The further rules that it rests on, if one did not cover the whole call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<StandingId>,
    #[serde(skip)]
    pub matcher: Option<u32>,
    /// A delegate's reasoning. It is an agent's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For an answer "as before": the earlier decision, and what it said when the human cited it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cites: Option<RulingId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub citation: Option<String>,
    /// The human's own heading, if they recorded this by itself and superseded the fork's ruling with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub by: String,
    /// The key that signed.
    pub key: Option<KeyId>,
    pub at: Timestamp,
    pub seq: i64,
    pub supersedes: Option<RulingId>,
    pub superseded_by: Option<RulingId>,
    /// Whether it has reached the mind that owns the question, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivery: Option<super::Delivery>,
    /// How to read this ruling.
    pub note: String,
}

impl Ruling {
    pub fn gist(&self) -> String {
        let values = self.values.iter().filter(|values| !values.is_empty());
        let values = values.map(|values| crate::text::clip(&form::in_a_line(values), 200));
        let decided = Vec::from_iter(self.choices.iter().cloned().chain(values));
        match &self.cites {
            _ if !decided.is_empty() => decided.join(", "),
            Some(earlier) => format!("as before, in {earlier}"),
            None if self.words.is_none() && !self.attachments.is_empty() => "an answer in a file".into(),
            None => "an answer in words".into(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub struct NewRuling {
    pub id: ForkId,
    /// The fork's `shown`, as it was read.
    pub shown: String,
    /// One label, several if the fork is `multi`, or none to answer a question in words alone.
    #[serde(default)]
    pub choices: Vec<String>,
    pub words: Option<String>,
    /// For a form. Without them, only an answer with no pick is taken, unless no field is required.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// An edit of the tool call, to allow in its place.
    pub action: Option<Action>,
    /// The ruling in force on this fork, to replace it.
    pub supersedes: Option<RulingId>,
    /// An earlier decision in force, to answer a question "as before". No pick is needed with it.
    pub cites: Option<RulingId>,
    /// What that decision says, as the page showed it.
    pub citation: Option<String>,
    /// Makes a ruling on a question a guideline. One that supersedes a guideline is one already.
    pub guideline: Option<Guideline>,
}

/// The earlier decision that an answer "as before" names, as it stands now.
pub struct Cited {
    pub in_force: bool,
    pub citation: String,
}

pub fn rule(
    fork: &Fork,
    rule: NewRuling,
    cited: Option<&Cited>,
    by: &Identity,
    now: Timestamp,
) -> Result<Change, Refusal> {
    Code::HumanGestureRequired.unless(by.human, "Only a human's key can rule. Wait for the ruling.")?;
    check_can_be_ruled(fork, rule.supersedes.as_ref(), now)?;
    fork.check_shown(&rule.shown)?;
    let picks = fork.content().picks(&rule.choices)?;
    if picks.is_empty() && fork.kind != Kind::Question {
        let labels = Vec::from_iter(fork.content().options.iter().map(|option| format!("`{}`", option.label)));
        return Err(invalid("choices", format!("must be {}", labels.join(" or "))));
    }
    let words = rule.words.filter(|words| !words.is_empty());
    input::long("words", words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    if cited.is_some() && fork.kind != Kind::Question {
        return Err(invalid("cites", "goes only with a question"));
    }
    if rule.guideline.is_some() && !(fork.kind == Kind::Question && fork.makes_precedent()) {
        return Err(invalid("guideline", "goes only with an agent's question"));
    }
    check_guideline(rule.guideline, fork.wording.campaign.as_ref())?;
    Code::StaleFork.unless(
        cited.is_none_or(|cited| cited.in_force)
            && (rule.citation.is_none() || rule.citation == cited.map(|cited| cited.citation.clone())),
        "The decision that you cite has changed, or is not in force. Read it and answer again.",
    )?;
    attachment::check(&rule.attachments)?;
    let says_something = words.as_deref().is_some_and(|words| !words.trim().is_empty())
        || cited.is_some()
        || !rule.comments.is_empty()
        || !rule.attachments.is_empty();
    match (fork.content().form(), &rule.values) {
        (Some(form), Some(values)) => form.check(values)?,
        (Some(form), None) if !picks.is_empty() || !says_something => form.check(&Values::new())?,
        (None, Some(_)) => return Err(invalid("values", "go only with a form, and this fork has none")),
        (_, None) => {}
    }
    if picks.is_empty() && rule.values.is_none() && !says_something {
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
        rule: None,
        cites: rule.cites,
        matching: None,
        guideline: rule.guideline,
    };
    Ok(Change::from(event)
        .with(part::CITATION, rule.citation)
        .with(part::WORDS, words)
        .with(part::VALUES, rule.values.as_ref().map(digest::canonical))
        .with_list(part::COMMENTS, &rule.comments)
        .with_list(part::ATTACHMENTS, &rule.attachments)
        .with(part::ACTION, rule.action.as_ref().map(digest::canonical)))
}

pub(crate) fn check_guideline(guideline: Option<Guideline>, campaign: Option<&String>) -> Result<(), Refusal> {
    if guideline == Some(Guideline::Campaign) && campaign.is_none() {
        return Err(invalid("campaign", "is missing; name one, or make it a guideline everywhere"));
    }
    Ok(())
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
        (_, None) if fork.status == Status::Withdrawn && fork.can_be_ruled() => Ok(()),
        (_, None) => fork.check_open(now),
    }
}

/// Sets the date on which a ruling comes back to the desk, or clears it.
pub fn set_review(fork: &Fork, at: Option<Timestamp>, now: Timestamp) -> Result<Change, Refusal> {
    if fork.kind != Kind::Question || fork.ruling.is_none() {
        return Err(invalid("id", "is not a ruled question, so there is nothing to review"));
    }
    if at.is_some_and(|at| at <= now || at > now.plus(10 * limits::EXPIRY_SECONDS)) {
        return Err(invalid("at", "must be in the future, and within ten years"));
    }
    Ok(Event::ForkReviewSet { fork: fork.id.clone(), at }.into())
}

impl Fork {
    /// Whether a human denied this call so lately that asking again should get the same answer.
    pub fn is_fresh_denial(&self, now: Timestamp) -> bool {
        let is_fresh =
            |ruling: &Ruling| ruling.authority == Authority::Operator && now < ruling.at.plus(limits::DENIAL_SECONDS);
        self.kind == Kind::Approval && !self.is_allowed() && self.ruling.as_ref().is_some_and(is_fresh)
    }

    pub fn can_be_superseded(&self) -> bool {
        let redeemed = self.grant.as_ref().is_some_and(|grant| grant.redeemed_at.is_some());
        self.ruling.is_some() && self.kind.is_raised_freely() && !redeemed
    }
}
