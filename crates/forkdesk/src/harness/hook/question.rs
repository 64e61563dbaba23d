//! Claude Code's AskUserQuestion: a fork for each of its questions, and their rulings as the tool's answers.

use super::{Call, Reply, permission, settle, tell, transcript};
use crate::cli::ask::answer;
use crate::client::Client;
use crate::harness::{approval, source};
use anyhow::{Context, Result, bail, ensure};
use forkdesk_rules::fork::{Authority, Choice, Fork, How, Raise, Reported, Status};
use forkdesk_rules::{limits, text};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;

#[derive(Debug, Deserialize)]
pub struct Question {
    pub question: String,
    options: Vec<Offer>,
    #[serde(default, rename = "multiSelect")]
    multi: bool,
}

#[derive(Debug, Deserialize)]
struct Offer {
    label: String,
    description: Option<String>,
    preview: Option<String>,
}

pub fn read(input: &Value) -> Result<Vec<Question>> {
    let questions = Vec::deserialize(&input["questions"]).context("The tool's questions cannot be read")?;
    ensure!(!questions.is_empty(), "The tool has no questions");
    Ok(questions)
}

impl Question {
    pub fn title(&self) -> String {
        text::clip(&self.question, limits::TITLE_CHARS)
    }

    /// The options as the desk takes them, in the same order.
    fn choices(&self) -> Vec<Choice> {
        let mut choices: Vec<Choice> = Vec::new();
        for (number, offer) in (1..).zip(&self.options) {
            let mut label = source::name(&offer.label, limits::LABEL_CHARS - 4).unwrap_or(format!("{number}"));
            if choices.iter().any(|earlier| earlier.label.to_lowercase() == label.to_lowercase()) {
                label = format!("{label} ({number})");
            }
            let preview = offer.preview.iter().flat_map(|preview| preview.lines()).map(|line| format!("\n    {line}"));
            let text = format!("{}\n{}", offer.description.as_deref().unwrap_or_default(), String::from_iter(preview));
            choices.push(Choice { label, text: transcript::fit(text.trim_end()) });
        }
        choices
    }

    fn raise(&self, order: i32, common: Raise) -> Raise {
        let options = self.choices();
        // The tool's own way to recommend.
        let recommended = options.iter().find(|option| option.label.to_lowercase().ends_with("(recommended)"));
        Raise {
            title: self.title(),
            context: (self.title() != self.question).then(|| self.question.clone()),
            recommended: recommended.map(|option| option.label.clone()),
            multi: self.multi,
            order: Some(order),
            options,
            ..common
        }
    }

    /// The tool's own labels for those picked on the desk, joined as it wants them.
    fn picked(&self, labels: &[String]) -> String {
        let pairs = self.options.iter().zip(self.choices()).filter(|(_, choice)| labels.contains(&choice.label));
        pairs.map(|(offer, _)| offer.label.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// An answer from the terminal, which is labels joined by commas, her own text, or the one and then the other.
    pub fn reported(&self, answer: &str, notes: Option<&str>) -> Reported {
        let (mut choices, mut rest) = (Vec::new(), answer);
        let mut offers: Vec<_> = self.options.iter().zip(self.choices()).collect();
        offers.sort_by_key(|(offer, _)| std::cmp::Reverse(offer.label.len()));
        let after = |rest, label: &str| {
            let after = str::strip_prefix(rest, label)?;
            if after.is_empty() { Some(after) } else { after.strip_prefix(", ").filter(|_| self.multi) }
        };
        while let Some((at, next)) =
            offers.iter().enumerate().find_map(|(at, it)| Some((at, after(rest, &it.0.label)?)))
        {
            choices.push(offers.remove(at).1.label);
            rest = next;
        }
        let words = [rest, notes.unwrap_or_default()].into_iter().filter(|words| !words.trim().is_empty());
        let words = words.collect::<Vec<_>>().join("\n");
        Reported { choices, words: (!words.is_empty()).then(|| transcript::fit(&words)) }
    }
}

pub async fn ask(call: &Call) -> Result<Reply> {
    let (client, questions) = (call.client()?, read(&call.event.tool_input)?);
    let mut forks = Vec::new();
    let waited = raise_and_wait(call, &client, &questions, &mut forks).await;
    let remark = forks.iter().filter(|fork| fork.status == Status::Open).find_map(Fork::unanswered_remark).cloned();
    // The tool takes all its answers or none, so no card may outlive this.
    for fork in forks.iter_mut().filter(|fork| fork.status == Status::Open) {
        let reason = if remark.is_some() { approval::TO_EXPLAIN } else { approval::TOO_LATE };
        *fork = approval::withdraw(&client, fork, reason).await?;
    }
    waited?;

    let ended = |how| forks.iter().any(|fork| fork.closed.as_ref().is_some_and(|closed| closed.how == how));
    if forks.iter().all(|fork| fork.ruling.is_some()) {
        Ok(Reply::allow(answered(call.event.tool_input.clone(), &questions, &forks)))
    } else if ended(How::AnsweredElsewhere) {
        Ok(settle::elsewhere(call))
    } else if remark.is_some() || ended(How::Declined) || ended(How::Duplicate) {
        Ok(Reply::Deny(tell::not_all_answered(&forks)))
    } else {
        bail!("Nobody answered in time")
    }
}

/// Keeps `forks` up to date until all have ended, one has a remark, or the deadline passes.
async fn raise_and_wait(call: &Call, client: &Client, questions: &[Question], forks: &mut Vec<Fork>) -> Result<()> {
    let said = transcript::read(call).await;
    let mut waits = JoinSet::new();
    let raise = |(order, question): (i32, &Question)| question.raise(order, permission::raise(call, &said));
    let raises: Vec<Raise> = (1..).zip(questions).map(raise).collect();
    for raise in &raises {
        let fork = approval::raise(client, raise.clone()).await?;
        let (client, id, deadline, at) = (client.clone(), fork.id.clone(), call.deadline, forks.len());
        waits.spawn(async move { (at, answer(&client, &id, Some(deadline)).await) });
        forks.push(fork);
    }
    while let Some((at, waited)) = waits.join_next().await.transpose()? {
        forks[at] = waited?.fork;
        if forks[at].status == Status::Open {
            break;
        }
    }
    // She may have changed an early answer while she thought about a later one.
    for (fork, raise) in forks.iter_mut().zip(&raises).filter(|(fork, _)| fork.status == Status::Ruled) {
        answer(client, &fork.id, None).await?;
        *fork = crate::harness::proof::ruled(client, &fork.id, raise).await?;
    }
    Ok(())
}

fn answered(mut input: Value, questions: &[Question], forks: &[Fork]) -> Value {
    let (mut answers, mut annotations) = (json!({}), json!({}));
    for (question, ruling) in questions.iter().zip(forks.iter().filter_map(|fork| fork.ruling.as_ref())) {
        let (answer, notes) = match question.picked(&ruling.choices) {
            picked if picked.is_empty() => (ruling.words.clone().or(ruling.reason.clone()).unwrap_or_default(), None),
            picked => (picked, ruling.words.as_ref()),
        };
        answers[&question.question] = answer.into();
        // The tool says that the user answered, which an automatic ruling must correct.
        if let Some(notes) = if ruling.authority == Authority::Operator { notes } else { Some(&ruling.note) } {
            annotations[&question.question] = json!({"notes": notes});
        }
    }
    (input["answers"], input["annotations"]) = (answers, annotations);
    input
}
