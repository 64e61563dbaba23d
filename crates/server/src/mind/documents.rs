//! Translates between the desk's forks and Huginn's documents. It is all pure, so a resend is the identical batch.

use crate::core::prelude::*;
use forkdesk_api::clock::day;
use forkdesk_huginn as huginn;
use forkdesk_huginn::{Document, Outcome, Ref, format};
use forkdesk_rules::fork::{Authority, Choice, Closed, Content, Link, Ruling};
use forkdesk_rules::precedent::claim::{self, OPERATOR};
use forkdesk_rules::precedent::record::{Imported, Whereabouts};

const DISOWNING: &str = "disown-";
pub const DISOWNED: &str = "The operator disowned ";
const NO_RECOMMENDATION: &str =
    "is missing; recommend one option and ask again. With AskUserQuestion, end its label with (Recommended)";

const NO_MULTI: &str = "must be left out, as must AskUserQuestion's `multiSelect`; ask again for one pick";

/// The campaign of a document's id.
pub fn root_of(id: &str) -> &str {
    id.split(':').next().unwrap_or_default()
}

/// Where a question that is being raised here will be in its mind. Refuses one that the mind could not take whole.
pub fn link(instance: &str, id: &ForkId, campaign: &str, content: &Content) -> Result<Link, Refusal> {
    let why = format!("Questions in {campaign} go to the mind {instance}, so they must fit its format.");
    check_fits(campaign, content).map_err(|refusal| refusal.code.because(format!("{refusal}. {why}")))?;
    Ok(Link { instance: instance.into(), question: format!("{campaign}:question:{id}"), asked_on: None })
}

fn check_fits(campaign: &str, content: &Content) -> Result<(), Refusal> {
    let unless = |holds: bool, field, problem: &str| if holds { Ok(()) } else { Err(invalid(field, problem)) };
    unless(format::is_slug(campaign), "campaign", "must be at most 64 of A-Z, a-z, 0-9, `_`, `-` and `.`")?;
    unless(format::is_title(&content.title), "title", "must be one line of at most 200 bytes, with a letter or digit")?;
    unless(content.recommended.is_some(), "recommended", NO_RECOMMENDATION)?;
    unless(content.form.is_none(), "form", "cannot be answered in a mind; offer options")?;
    unless(!content.multi, "multi", NO_MULTI)?;
    unless(content.depends.len() <= format::LIST_ITEMS, "depends", "must have at most 8 items")?;
    input::long("context", content.context.as_deref().unwrap_or_default(), format::PARA_BYTES)?;
    content.depends.iter().try_for_each(|line| input::long("depends", line, format::LINE_BYTES))?;
    options(content).iter().try_for_each(|option| input::long("options", &option.text, format::LINE_BYTES))
}

/// The desk's labels are free text. If any is no Huginn label, all are numbered, and each text begins with its own.
fn options(content: &Content) -> Vec<huginn::Choice> {
    let are_labels = content.options.iter().all(|option| format::is_label(&option.label));
    let translate = |(number, Choice { label, text, .. }): (usize, &Choice)| match are_labels {
        true => huginn::Choice { label: label.clone(), text: text.clone() },
        false => huginn::Choice { label: format!("option-{number}"), text: format!("{label}: {text}") },
    };
    (1..).zip(&content.options).map(translate).collect()
}

fn label_in_mind(content: &Content, position: usize) -> Option<String> {
    options(content).into_iter().nth(position).map(|option| option.label)
}

pub fn question(fork: &Fork, link: &Link) -> Document {
    let content = fork.content();
    let recommended = content.options.iter().position(|option| content.recommended.as_ref() == Some(&option.label));
    Document::Question(huginn::Question {
        campaign: root_of(&link.question).into(),
        label: fork.id.0.clone(),
        title: content.title.clone(),
        question: content.context.clone().unwrap_or_else(|| content.title.clone()),
        options: options(content),
        recommended: recommended.and_then(|position| label_in_mind(content, position)).unwrap_or_default(),
        depends: content.depends.clone(),
        raised_in: None,
        asked_on: day(fork.raised_at),
    })
}

pub fn ruling_id(link: &Link, ruling: &Ruling) -> String {
    format!("{}:ruling:{}", root_of(&link.question), ruling.id)
}

/// Its text states the choice alone. The option's own text is the asker's, and must not pass for the human's.
pub fn ruling(content: &Content, link: &Link, ruling: &Ruling) -> Document {
    let choice = ruling.picks.first().and_then(|pick| label_in_mind(content, *pick));
    let (authority, who) = match ruling.authority {
        Authority::Operator => (OPERATOR, "The operator".into()),
        Authority::Standing => ("Standing", "A standing rule".into()),
        Authority::Defaulted => ("Defaulted", "Nobody answered in time, and a default".into()),
        Authority::Delegated => ("Mind", format!("The delegate {}", ruling.by)),
    };
    Document::Ruling(huginn::Ruling {
        campaign: root_of(&link.question).into(),
        label: ruling.id.0.clone(),
        title: content.title.clone(),
        answers: Some(link.question.clone()),
        ruling: format!("{who} chose {}.", choice.as_deref().unwrap_or_default()),
        choice,
        operator_quote: ruling.words.clone().filter(|_| !ruling.has_erased_words),
        ruled_on: day(ruling.at),
        precedents: Vec::new(),
        authority: authority.into(),
    })
}

/// Its `sequence` is 1, which whoever sends it raises past the subject's earlier resolutions.
pub fn resolution(subject: &str, outcome: Outcome, rationale: String, at: Timestamp) -> huginn::Resolution {
    huginn::Resolution { subject: Ref::of(subject), sequence: 1, outcome, rationale, resolved_on: day(at) }
}

pub fn withdrawal(fork: &Fork, link: &Link, closed: &Closed) -> huginn::Resolution {
    let reason = match &closed.see {
        Some(other) if closed.reason.is_empty() => format!("It repeats {other}."),
        _ => closed.reason.clone(),
    };
    let rationale = format!("Closed at the desk by {}, as {}: {}.", closed.by, fork.id, closed.how.describe());
    resolution(&link.question, Outcome::Withdrawn { reason }, rationale, closed.at)
}

/// A ruling cannot be withdrawn, so one that the human disowns is superseded by one that says so.
pub fn disowning(instance: &str, source: &str, at: Timestamp) -> Document {
    Document::Ruling(huginn::Ruling {
        campaign: root_of(source).into(),
        label: format!("{DISOWNING}{}", claim::id_of(instance, source)),
        title: "A ruling is disowned".into(),
        answers: None,
        choice: None,
        ruling: format!("{DISOWNED}{source}."),
        operator_quote: None,
        ruled_on: day(at),
        precedents: Vec::new(),
        authority: OPERATOR.into(),
    })
}

pub fn content(question: &huginn::Question) -> Content {
    let option = |option: &huginn::Choice| Choice::new(&option.label, &option.text);
    Content {
        title: question.title.clone(),
        context: Some(question.question.clone()).filter(|text| !text.is_empty()),
        options: question.options.iter().map(option).collect(),
        recommended: Some(question.recommended.clone()),
        depends: question.depends.iter().filter(|line| !line.trim().is_empty()).cloned().collect(),
        ..Content::default()
    }
}

/// A ruling as a record. `asked` is the question that it answers, and `ended` how it was resolved.
pub fn record(
    ruling: &huginn::Ruling,
    locate: impl Fn(&str) -> Whereabouts,
    asked: Option<&huginn::Question>,
    ended: Option<&Outcome>,
) -> Imported {
    let Whereabouts { source, anchor } = locate(&format!("{}:ruling:{}", ruling.campaign, ruling.label));
    let options = asked.map_or(&[][..], |asked| &asked.options);
    let line = |option: &huginn::Choice| format!("{}: {}", option.label, option.text);
    let quote = ruling.operator_quote.iter().map(|quote| format!("Quoted as the operator's words: {quote}"));
    let outcome = [ruling.ruling.clone()].into_iter().chain(quote).collect::<Vec<_>>().join("\n\n");
    let question = asked.iter().flat_map(|asked| [&asked.title, &asked.question]).filter(|text| **text != ruling.title);
    let listed = options.iter().map(|option| format!("- {}", line(option)));
    Imported {
        source,
        anchor,
        title: ruling.title.clone(),
        date: Some(ruling.ruled_on.clone()),
        status: Some(ruling.authority.clone()),
        in_force: ended.is_none(),
        options: options.iter().map(line).collect(),
        chosen: options.iter().filter(|option| ruling.choice.as_ref() == Some(&option.label)).map(line).collect(),
        text: question.cloned().chain(listed).chain([outcome.clone()]).collect::<Vec<_>>().join("\n\n"),
        outcome: Some(outcome),
        superseded_by: match ended {
            // A disowning by this desk is not a decision, so it is not named as the successor.
            Some(Outcome::Superseded { by }) => {
                by.iter().find(|new| !new.id.contains(&format!(":{DISOWNING}"))).map(|new| locate(&new.id))
            }
            _ => None,
        },
        ..Imported::default()
    }
}

/// How a question was resolved, for the human who will no longer be asked.
pub fn how_it_ended(resolution: &huginn::Resolution) -> String {
    let how = match &resolution.outcome {
        Outcome::Answered { by } => format!("Answered elsewhere, by {}.", by.id),
        Outcome::Withdrawn { reason } => format!("Withdrawn: {reason}"),
        Outcome::Moved { to } => format!("Its campaign moved to the mind {to}."),
        other => format!("{}.", other.name()),
    };
    match resolution.rationale.trim() {
        "" => how,
        rationale => format!("{how}\nThe mind's record says: {rationale}"),
    }
}
