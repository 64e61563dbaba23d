//! Earlier decisions as evidence: what a hit says, and the text that it is found by.

pub mod brief;
pub mod claim;
pub mod guideline;
pub mod offer;
pub mod rank;
pub mod record;
pub mod terms;

use crate::attachment::Attachment;
use crate::fork::form::{self, Values};
use crate::fork::{Authority, Choice, Comment, Fork, Ruling, Stakes};
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use crate::text::{clip, counted, one_line};
use crate::time::day_of;
use claim::Claim;
use guideline::Guideline;
use jiff::civil::Date;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Ruled at this desk.
    #[default]
    Desk,
    /// An agent imported it from a file. Nobody signed it.
    Imported,
    /// A Huginn mind holds it, and this desk did not sign it.
    Mind,
    /// Agents closed a ticket in the commons.
    Agents,
}

/// An earlier decision. It is evidence of what the human wants, and no permission.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Precedent {
    pub id: RulingId,
    /// Null if it answers no question.
    pub fork: Option<ForkId>,
    /// The question that was asked, or the record's title.
    pub title: String,
    pub campaign: Option<String>,
    /// A ruling at high stakes was for its own occasion, and settles nothing else unless it is a guideline.
    #[serde(default)]
    pub stakes: Stakes,
    /// How a fork's context begins, to tell its case from yours.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub origin: Origin,
    pub choices: Vec<String>,
    /// The options picked, as their asker wrote them.
    pub chosen: Vec<Choice>,
    pub rejected: Vec<Choice>,
    /// What the human typed. Only the origin `desk` has this.
    pub words: Option<String>,
    /// What the human filled in its form with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Values>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    /// The files that the human attached.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// Only the origin `desk` has this.
    pub authority: Option<Authority>,
    /// Only the origin `mind` has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
    /// Who ruled, who imported it, or the mind that holds it.
    pub by: String,
    /// When it reached this desk.
    pub at: Timestamp,
    /// The day of the decision: in UTC, or as an imported record has it.
    pub date: Option<String>,
    pub in_force: bool,
    pub superseded_by: Option<RulingId>,
    /// For an answer "as before": the decision that it repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cites: Option<RulingId>,
    /// For such an answer: the decision behind it that has since changed. It is not in force until a human has looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated_by: Option<RulingId>,
    /// When a human last gave a fork's ruling, or said that it still stands.
    #[serde(skip)]
    pub affirmed_at: Timestamp,
    /// Set if sessions are told this when they start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guideline: Option<Guideline>,
    /// For one that was superseded or outdated, the latest in its line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub successor: Option<Box<Precedent>>,
    /// Whether it seems to settle the very question that was asked.
    #[serde(default)]
    pub strong: bool,
    /// An imported record's path, or a ruling's id in its mind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Which record of its file, if that is a log of many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    /// Where an imported record was first, if it has moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_as: Option<record::Whereabouts>,
    /// The repository or folder that an imported record is in, if the campaign has another name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Why an imported record is not in force, when its status does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lapse: Option<record::Lapse>,
    /// An imported record's own status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// What an imported record decided, or the earlier decision that a ruling cites.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// A fork's context, or a record in full. Searches leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// How to read it.
    pub note: String,
}

impl Precedent {
    fn of(fork: &Fork, ruling: &Ruling) -> Self {
        let content = fork.content();
        // A ruling that was recorded by itself weighed none of the options.
        let options = content.options.iter().filter(|_| ruling.title.is_none()).cloned();
        let (chosen, rejected) = options.partition(|option| ruling.choices.contains(&option.label));
        let action = ruling.action.as_ref().or(content.action.as_ref());
        let call = action.map(|action| format!("{}: {}", action.tool, action.subject()));
        Self {
            id: ruling.id.clone(),
            fork: Some(fork.id.clone()),
            title: ruling.title.as_ref().unwrap_or(&content.title).clone(),
            campaign: fork.wording.campaign.clone(),
            stakes: fork.wording.stakes,
            context: content.context.as_ref().map(|context| one_line(context, 200)),
            choices: ruling.choices.clone(),
            chosen,
            rejected: if ruling.choices.is_empty() && ruling.cites.is_some() { Vec::new() } else { rejected },
            words: ruling.words.clone(),
            values: ruling.values.clone(),
            comments: ruling.comments.clone(),
            attachments: ruling.attachments.clone(),
            authority: Some(ruling.authority),
            by: ruling.by.clone(),
            at: ruling.at,
            date: day_of(ruling.at),
            in_force: ruling.superseded_by.is_none(),
            superseded_by: ruling.superseded_by.clone(),
            cites: ruling.cites.clone(),
            affirmed_at: fork.affirmed_at,
            outcome: ruling.has_erased_values.then(|| ERASED.into()).or(ruling.citation.clone()).or(call),
            text: content.context.clone(),
            note: ruling.note.clone(),
            ..Self::default()
        }
    }

    /// A fork's rulings, latest first.
    pub fn all_of(fork: &Fork) -> Vec<Self> {
        fork.ruling.iter().chain(fork.superseded.iter().rev()).map(|ruling| Self::of(fork, ruling)).collect()
    }

    /// As a search returns it.
    pub fn shortened(self) -> Self {
        const OUTCOME_CHARS: usize = 1500;
        let successor = self.successor.map(|successor| successor.shortened().into());
        Self { text: None, outcome: self.outcome.map(|outcome| clip(&outcome, OUTCOME_CHARS)), successor, ..self }
    }

    /// What was decided, in one line that keeps the human's words apart from anyone else's.
    pub fn gist(&self) -> String {
        self.gist_within(400)
    }

    /// The same, with each text cut to so many characters, and each option to half of that.
    pub fn gist_within(&self, chars: usize) -> String {
        let picks = self.chosen.iter().map(|option| match self.origin {
            Origin::Desk if option.says_no_more_than_its_label() => format!("picked {}", option.label),
            Origin::Desk => format!("picked {} ({})", option.label, one_line(&option.text, chars / 2)),
            Origin::Imported | Origin::Mind | Origin::Agents => format!("chose {}", one_line(&option.text, chars / 2)),
        });
        let outcome = self.outcome.iter().map(|outcome| one_line(outcome, chars));
        let words = self.words.iter().map(|words| format!("{} wrote {:?}", self.by, one_line(words, chars)));
        let values =
            self.values.iter().map(|values| format!("filled in {}", one_line(&form::in_a_line(values), chars)));
        let comment = |Comment { quote, words, .. }: &Comment| {
            let quote = one_line(quote.as_deref().unwrap_or_default(), chars.min(400) / 4);
            format!("on {quote:?}, {} wrote {:?}", self.by, one_line(words, chars / 2))
        };
        let comments = self.comments.iter().take(chars / 100).map(comment);
        let unsaid = self.comments.len().saturating_sub(chars / 100);
        let unsaid = (unsaid > 0).then(|| format!("made {}", counted(unsaid, "more comment")));
        let files = self.attachments.iter().map(|file| format!("attached {:?}", file.name));
        picks
            .chain(values)
            .chain(outcome)
            .chain(words)
            .chain(comments)
            .chain(unsaid)
            .chain(files)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// An imported record goes by its own date if it has a plain one, and otherwise by when it arrived.
    pub fn was_made_since(&self, time: Timestamp) -> bool {
        let own_date = self.date.as_ref().filter(|date| self.origin != Origin::Desk && date.parse::<Date>().is_ok());
        own_date.map_or(self.at >= time, |date| day_of(time).is_none_or(|first| *date >= first))
    }

    /// Whether a human signed it at this desk.
    pub fn is_a_humans(&self) -> bool {
        self.authority == Some(Authority::Operator)
    }

    /// Who or what stands behind it.
    pub fn standing(&self) -> String {
        match self.authority {
            Some(Authority::Operator) => format!("ruled by {}", self.by),
            Some(automatic) => format!("{}, with no human", automatic.name()),
            None if self.origin == Origin::Agents => format!("a ticket that {} closed, with no ruling", self.by),
            None => self.claim.as_ref().map_or_else(|| "imported, unsigned".into(), |claim| claim.describe(&self.by)),
        }
    }

    /// What a ruling that answers "as before" quotes.
    pub fn citation(&self) -> String {
        // A copy that adds nothing passes on what it quotes, or each repeat would quote all those before it.
        let adds_nothing = self.words.is_none() && self.comments.is_empty() && self.attachments.is_empty();
        if let (Some(_), true, Some(quoted)) = (&self.cites, adds_nothing, &self.outcome) {
            return quoted.clone();
        }
        format!("As before, in {:?} ({}): {}", one_line(&self.title, 200), self.standing(), self.gist())
    }

    pub fn is_for_one_occasion(&self) -> bool {
        self.stakes == Stakes::High && self.guideline.is_none()
    }

    /// What is left of a decision after an erasure may lack its conditions.
    pub fn has_lost_text(&self) -> bool {
        let comment = self.comments.first().map(|comment| &comment.words);
        [Some(&self.title), self.words.as_ref(), self.outcome.as_ref(), comment]
            .into_iter()
            .flatten()
            .any(|text| text == ERASED)
    }

    /// Whether an asker may follow this in place of a ruling.
    pub fn can_settle(&self) -> bool {
        self.in_force && !self.is_for_one_occasion() && !self.has_lost_text()
    }

    /// Whether an asker should be handed this before a human is troubled. An automatic ruling settles nothing else.
    pub fn settles(&self) -> bool {
        self.strong
            && self.can_settle()
            && self.origin != Origin::Agents
            && self.claim.as_ref().is_none_or(Claim::is_credible)
            && self.authority.is_none_or(|authority| authority == Authority::Operator)
    }
}

/// Searchable text, from what weighs most to what weighs least. Private parts are left out.
#[derive(Debug, Default)]
pub struct Document {
    pub title: String,
    pub answer: String,
    pub body: String,
    /// Tells the files and the form of its question from any others. It is not searched.
    pub enclosures: String,
}

/// Two questions in the same words are still two if they show other files, or ask for other values.
pub fn enclosures<'a>(form: Option<&Values>, attachments: impl Iterator<Item = &'a Attachment>) -> String {
    let hash = |file: &Attachment| file.bytes().ok().flatten().map_or_else(|| file.hash.clone(), digest::hash);
    attachments.map(hash).chain(form.map(digest::canonical)).collect()
}

impl Document {
    pub fn of(fork: &Fork) -> Self {
        let content = fork.content();
        let rulings = fork.ruling.iter().chain(&fork.superseded).filter(|ruling| !ruling.has_erased_words);
        let words = rulings.flat_map(|ruling| {
            let comments = ruling.comments.iter().map(|comment| comment.words.clone());
            let typed = [ruling.title.clone(), ruling.words.clone(), ruling.values.as_ref().map(form::in_a_line)];
            typed.into_iter().flatten().chain(comments)
        });
        let options = content.options.iter().filter(|_| content.action.is_none());
        let answer = words.chain(options.map(|option| format!("{} {}", option.label, option.text)));
        let body = (content.context.iter().cloned())
            .chain(content.action.iter().map(|action| format!("{} {}", action.tool, action.input)))
            .chain(fork.remarks.iter().map(|remark| remark.words.clone()))
            .chain(fork.all_attachments().map(|file| file.name.clone()))
            .chain(fork.closed.iter().map(|closed| closed.reason.clone()));
        Self {
            title: if fork.is_erased() { String::new() } else { content.title.clone() },
            answer: answer.collect::<Vec<_>>().join("\n"),
            body: body.collect::<Vec<_>>().join("\n"),
            enclosures: enclosures(content.form.as_ref().and_then(|form| form.as_object()), content.all_attachments()),
        }
    }
}
