//! A harness's own question tool: a fork for each of its questions, and their rulings as the tool's answers.

use super::precedent::Step;
use super::{Call, Reply, permission, precedent, settle, tell, transcript};
use crate::prelude::*;
use forkdesk_client::answer::answer;
use forkdesk_client::{approval, proof};
use forkdesk_rules::fork::{Authority, Choice, Fork, How, Raise, Reported, Status};
use forkdesk_rules::text;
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
            choices.push(Choice::new(label, transcript::fit(text.trim_end())));
        }
        choices
    }

    fn raise(&self, order: i32, common: Raise) -> Raise {
        let options = self.choices();
        // The tool has no field for a recommendation, so the model puts it in a label.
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

    /// An answer from the terminal, which is labels joined by commas, the human's text, or labels and then text.
    pub fn reported(&self, answer: &str, notes: Option<&str>) -> Reported {
        let mut choices = Vec::new();
        let mut rest = answer;
        let mut offers: Vec<_> = self.options.iter().zip(self.choices()).collect();
        offers.sort_by_key(|(offer, _)| std::cmp::Reverse(offer.label.len()));
        let after = |rest, label: &str| {
            let after = str::strip_prefix(rest, label)?;
            if after.is_empty() { Some(after) } else { after.strip_prefix(", ").filter(|_| self.multi) }
        };
        while let Some((at, next)) =
            offers.iter().enumerate().find_map(|(at, (offer, _))| Some((at, after(rest, &offer.label)?)))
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
    let client = call.client().await?;
    let questions = read(&call.event.tool_input)?;
    let said = transcript::read(call).await;
    let raise = |(order, question): (i32, &Question)| question.raise(order, permission::raise(call, &said));
    let weighed = precedent::weigh(call, (1..).zip(&questions).map(raise).collect(), &said).await?;
    let has_nothing_to_wait_for = weighed.steps.iter().all(|step| matches!(step, Step::WithTheHuman(_)));
    if has_nothing_to_wait_for || weighed.steps.iter().any(Step::goes_back) {
        return Ok(Reply::Deny(tell::handed_back(&weighed)));
    }
    let mut input = call.event.tool_input.clone();
    (input["answers"], input["annotations"]) = (json!({}), json!({}));
    let mut for_the_human = Vec::new();
    let mut raises = Vec::new();
    for (question, step) in questions.into_iter().zip(weighed.steps) {
        match step {
            Step::Ask(raise) => {
                for_the_human.push(question);
                raises.push(*raise);
            }
            Step::Follow(decision) => {
                input["answers"][&question.question] = decision.citation().into();
                input["annotations"][&question.question] = json!({"notes": "The human was not asked this again."});
            }
            Step::WithTheHuman(_) => input["answers"][&question.question] = tell::WITH_THE_HUMAN.into(),
            Step::Weigh(..) => {}
        }
    }

    let mut forks = Vec::new();
    let waited = raise_and_wait(call, &raises, &mut forks).await;
    let has_remark = forks.iter().any(|fork| fork.status == Status::Open && fork.remarks_after(0).next().is_some());
    // The tool takes all its answers or none, so no card may outlive this.
    for fork in forks.iter_mut().filter(|fork| fork.status == Status::Open) {
        *fork = approval::withdraw(client, fork, if has_remark { approval::TO_EXPLAIN } else { approval::TOO_LATE })
            .await?;
    }
    waited?;
    call.fetch(Vec::from_iter(forks.iter().flat_map(|fork| fork.attached_after(0))), super::FOR_FILES).await?;

    let ended = |how| forks.iter().any(|fork| fork.closed.as_ref().is_some_and(|closed| closed.how == how));
    let reply = if forks.iter().all(|fork| fork.ruling.is_some()) {
        let input = answered(input, &for_the_human, &forks);
        Reply::Answers { text: tell::answers(&input), input }
    } else if ended(How::AnsweredElsewhere) {
        return Ok(settle::elsewhere(call));
    } else {
        ensure!(has_remark || ended(How::Declined) || ended(How::Duplicate), "Nobody answered in time");
        Reply::Deny(tell::not_all_answered(&forks))
    };
    forks.iter().for_each(|fork| call.tells(fork));
    Ok(reply)
}

/// Keeps `forks` up to date until all have ended, one has a remark, or the deadline passes.
pub async fn raise_and_wait(call: &Call, raises: &[Raise], forks: &mut Vec<Fork>) -> Result<()> {
    let client = call.client().await?;
    for raise in raises {
        forks.push(approval::raise(client, raise.clone()).await?.fork);
    }
    let mut waits = JoinSet::new();
    let deadline = call.deadline;
    for (at, fork) in forks.iter().enumerate() {
        let client = client.clone();
        let id = fork.id.clone();
        waits.spawn(async move { (at, answer(&client, &id, Some(deadline)).await) });
    }
    while let Some((at, waited)) = waits.join_next().await.transpose()? {
        forks[at] = waited?.fork;
        if forks[at].status == Status::Open {
            break;
        }
    }
    // The human may have changed an early answer while thinking about a later one.
    for (fork, raise) in forks.iter_mut().zip(raises).filter(|(fork, _)| fork.status == Status::Ruled) {
        let latest = answer(client, &fork.id, None).await?.fork;
        *fork = proof::ruled(client, &latest, raise, None).await?;
    }
    Ok(())
}

fn answered(mut input: Value, questions: &[Question], forks: &[Fork]) -> Value {
    for (question, fork) in questions.iter().zip(forks) {
        let Some(ruling) = &fork.ruling else { continue };
        let (answer, notes) = match question.picked(&ruling.choices) {
            picked if picked.is_empty() && ruling.cites.is_some() => {
                (ruling.citation.clone().unwrap_or_else(|| ruling.gist()), ruling.words.as_ref())
            }
            picked if picked.is_empty() => {
                (ruling.words.clone().or(ruling.reason.clone()).unwrap_or("See the notes.".into()), None)
            }
            picked => (picked, ruling.words.as_ref()),
        };
        input["answers"][&question.question] = answer.into();
        // The tool says that the user answered, which an automatic ruling must correct.
        let notes = if ruling.authority == Authority::Operator { notes } else { Some(&ruling.note) };
        let enclosures = print::enclosures(&ruling.by, &ruling.comments, &ruling.attachments);
        let notes = Vec::from_iter(print::remarks(fork, 0).into_iter().chain(notes.cloned()).chain(enclosures));
        if !notes.is_empty() {
            input["annotations"][&question.question] = json!({"notes": notes.join("\n")});
        }
    }
    input
}
