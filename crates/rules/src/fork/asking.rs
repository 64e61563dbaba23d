//! The asker's side: raise, revise and remark.
//!
//! A function here returns `None` when the fork is already as the command would make it, so a retry changes nothing.

use super::{Action, Background, Choice, Comment, Content, Flag, Fork, Reported, Source, Stakes, Wording};
use crate::attachment::{self, Attachment};
use crate::identity::Identity;
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Raise {
    /// The decision, as one question that stands alone.
    pub title: String,
    /// Two to eight real alternatives. With no options and no `form`, the human answers in words.
    #[serde(default)]
    pub options: Vec<Choice>,
    /// In place of `options`: a tool call to allow or deny.
    pub action: Option<Action>,
    /// Asks for typed values, in place of `options` or beside them: a flat JSON Schema object whose properties are
    /// strings, numbers, integers, booleans, enums or arrays of those. The ruling returns `values`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Map<String, Value>>,
    /// Screenshots, diffs, logs or other files that the human needs in order to decide.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// What someone who has not seen your work needs in order to decide. Markdown.
    pub context: Option<String>,
    /// The label of the option that you recommend.
    pub recommended: Option<String>,
    /// The label that you lean to, where that differs from the recommendation.
    pub lean: Option<String>,
    /// Marks the fork or its recommendation as provisional.
    pub flag: Option<Flag>,
    /// The work that waits on this decision.
    pub depends: Option<Lines>,
    /// Lower numbers are shown first.
    pub order: Option<i32>,
    /// Whether several options can be picked.
    #[serde(default)]
    pub multi: bool,
    pub stakes: Option<Stakes>,
    /// The project that this belongs to.
    pub campaign: Option<String>,
    /// Any text of yours. Raising again with the same retry key and content returns the same fork.
    pub key: Option<String>,
    pub source: Option<Source>,
    pub background: Option<Background>,
    /// Why a call that was denied within the hour should be looked at again. Without it, the denial is returned.
    pub appeal: Option<String>,
    /// How this case differs from the earlier rulings that you were handed, in one sentence.
    pub differs: Option<String>,
    /// An answer brought over from another desk, for the human to adopt and sign.
    pub imported: Option<Reported>,
    /// Seconds until the fork closes unanswered.
    pub expires_in: Option<i64>,
    /// Say true if you will read `precedents` and act on them. A related ruling then keeps the question from the human
    /// for 45 seconds, or until you revise it with `differs`. Over MCP this is true unless you say otherwise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub weighs_precedent: bool,
}

/// A field that is left out stays as it was. An empty text, list or object clears it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revise {
    pub id: ForkId,
    pub title: Option<String>,
    pub options: Option<Vec<Choice>>,
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Map<String, Value>>,
    /// Replaces them all. To keep one, give its `name` and `hash`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachments: Option<Vec<Attachment>>,
    pub context: Option<String>,
    pub recommended: Option<String>,
    pub lean: Option<String>,
    pub flag: Option<Flag>,
    pub depends: Option<Lines>,
    pub order: Option<i32>,
    pub multi: Option<bool>,
    pub stakes: Option<Stakes>,
    pub campaign: Option<String>,
    pub source: Option<Source>,
    /// How this case differs from the earlier rulings that you were handed, in one sentence.
    pub differs: Option<String>,
    /// An answer brought over from another desk, for the human to adopt and sign.
    pub imported: Option<Reported>,
    /// Seconds from now until the fork closes unanswered.
    pub expires_in: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
pub enum Lines {
    Many(Vec<String>),
    One(String),
}

impl From<Lines> for Vec<String> {
    fn from(lines: Lines) -> Self {
        match lines {
            Lines::Many(lines) => lines,
            Lines::One(line) if line.is_empty() => Vec::new(),
            Lines::One(line) => vec![line],
        }
    }
}

impl Raise {
    /// The content and terms that this would be stored with.
    pub fn checked(self) -> Result<(Content, Terms), Refusal> {
        input::retry_key(self.key.as_deref())?;
        let content = Content {
            title: self.title,
            context: self.context,
            options: self.options,
            action: self.action,
            form: self.form.map(Value::from),
            attachments: self.attachments,
            recommended: self.recommended,
            lean: self.lean,
            flag: self.flag,
            depends: self.depends.map(Vec::from).unwrap_or_default(),
            order: self.order,
            multi: self.multi,
            source: self.source,
            background: self.background,
            appeal: self.appeal,
            differs: self.differs,
            imported: self.imported,
            ..Content::default()
        };
        Ok((content.checked()?, terms(self.campaign, self.stakes.unwrap_or_default(), self.expires_in)?))
    }
}

fn terms(campaign: Option<String>, stakes: Stakes, expires_in: Option<i64>) -> Result<Terms, Refusal> {
    let campaign = campaign.filter(|campaign| !campaign.is_empty());
    input::optional_name("campaign", campaign.as_deref(), limits::CAMPAIGN_CHARS)?;
    if let Some(seconds) = expires_in {
        input::within("expires_in", seconds, 1..=limits::EXPIRY_SECONDS)?;
    }
    Ok(Terms { campaign, stakes, expires_in })
}

impl Wording {
    fn says(&self, content: &Content, terms: &Terms) -> bool {
        self.content == *content && self.campaign == terms.campaign && self.stakes == terms.stakes
    }
}

#[derive(Debug)]
pub enum Raising {
    New(Box<Content>, Box<Change>),
    Retry(Box<Fork>),
}

/// `same_key` is the asker's earlier fork with this retry key, and the wording that it was raised with.
pub fn raise(
    raise: Raise,
    id: ForkId,
    asker: &Identity,
    same_key: Option<(Fork, Wording)>,
) -> Result<Raising, Refusal> {
    let retry_key = raise.key.clone();
    let (content, terms) = raise.checked()?;
    if let Some((earlier, first)) = same_key {
        let id = &earlier.id;
        Code::KeyReused.unless(
            first.says(&content, &terms) || earlier.wording.says(&content, &terms),
            format!("You used this `key` for {id}, which says something else. Revise that fork, or use a new key."),
        )?;
        return Ok(Raising::Retry(earlier.into()));
    }
    let change = content.raise(id, &asker.name, retry_key, terms);
    Ok(Raising::New(content.into(), change.into()))
}

pub fn revise(fork: &Fork, revise: Revise, by: &Identity, now: Timestamp) -> Result<Option<Change>, Refusal> {
    fork.check_asker(by)?;
    let reworded = reword(fork, revise);
    // A retry finds the fork as it left it, though that may have been ruled on since.
    if !matches!(reworded, Ok(None)) {
        fork.check_open(now)?;
    }
    reworded
}

fn reword(fork: &Fork, revise: Revise) -> Result<Option<Change>, Refusal> {
    Code::NotAllowed.unless(
        fork.kind.is_raised_freely(),
        format!("A {} cannot be reworded. Remark on it, or for a landing, post fresh evidence.", fork.kind.name()),
    )?;
    let was = fork.wording.clone();
    if revise.action.is_some() && was.content.action.is_none() {
        return Err(invalid("action", "cannot turn a question into an approval; raise a new fork"));
    }
    if revise.stakes.is_some_and(|stakes| stakes < was.stakes) {
        return Err(invalid("stakes", "can be raised, never lowered"));
    }
    let asked_options = if was.content.action.is_some() { Vec::new() } else { was.content.options };
    let content = Content {
        title: revise.title.unwrap_or(was.content.title),
        context: revise.context.or(was.content.context),
        options: revise.options.unwrap_or(asked_options),
        action: revise.action.or(was.content.action),
        form_order: if revise.form.is_some() { Vec::new() } else { was.content.form_order },
        form: revise.form.map(Value::from).or(was.content.form),
        attachments: revise.attachments.unwrap_or(was.content.attachments),
        recommended: revise.recommended.or(was.content.recommended),
        lean: revise.lean.or(was.content.lean),
        flag: revise.flag.or(was.content.flag),
        depends: revise.depends.map_or(was.content.depends, Vec::from),
        order: revise.order.or(was.content.order),
        multi: revise.multi.unwrap_or(was.content.multi),
        source: revise.source.or(was.content.source),
        differs: revise.differs.or(was.content.differs),
        imported: revise.imported.or(was.content.imported),
        ..was.content
    }
    .checked()?;
    let terms = terms(revise.campaign.or(was.campaign), revise.stakes.unwrap_or(was.stakes), revise.expires_in)?;
    let same_span = terms.expires_in.is_none_or(|seconds| fork.expires_at == Some(was.worded_at.plus(seconds)));
    if fork.wording.says(&content, &terms) && same_span {
        return Ok(None);
    }
    Code::LimitReached.unless(
        was.revision < limits::REVISIONS,
        format!("A fork can have {} revisions. Withdraw this one and raise another.", limits::REVISIONS),
    )?;
    Ok(Some(Change::from(Event::ForkRevised { fork: fork.id.clone(), terms }).with(part::CONTENT, content.stored())))
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Say {
    pub id: ForkId,
    /// These can be left out if there are attachments or comments.
    #[serde(default)]
    pub words: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// A human's comments on lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    /// With comments: the fork's `shown`, so that they are refused if its lines have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<String>,
    /// Any text of yours, so that a retry is not said twice.
    pub key: Option<String>,
}

pub fn remark(fork: &Fork, say: Say, by: &Identity, now: Timestamp) -> Result<Option<Change>, Refusal> {
    let Say { words, key, attachments, comments, .. } = say;
    let stands_on_its_words = attachments.is_empty() && comments.is_empty();
    input::optional_words("words", Some(words.as_str()).filter(|words| stands_on_its_words || !words.is_empty()))?;
    attachment::check(&attachments)?;
    input::retry_key(key.as_deref())?;
    if !by.human {
        fork.check_asker(by)?;
        if !comments.is_empty() {
            return Err(invalid("comments", "are a human's to make; revise the fork, or say it in `words`"));
        }
        // A human's retry is known by its statement. Without a retry key, an agent's must repeat the last remark.
        let earlier =
            if key.is_some() { fork.remarks.iter().find(|remark| remark.key == key) } else { fork.remarks.last() };
        if earlier.is_some_and(|earlier| !earlier.human && earlier.words == words && earlier.attachments == attachments)
        {
            return Ok(None);
        }
    }
    fork.check_open(now)?;
    Code::LimitReached.unless(
        fork.remarks.iter().filter(|remark| remark.human == by.human).count() < limits::REMARKS,
        format!("A fork can have {} remarks from each side. Revise it, or rule on it.", limits::REMARKS),
    )?;
    let remarked = Change::from(Event::ForkRemarked { fork: fork.id.clone(), key }).with(part::WORDS, words);
    Ok(Some(remarked.with_list(part::COMMENTS, &comments).with_list(part::ATTACHMENTS, &attachments)))
}
