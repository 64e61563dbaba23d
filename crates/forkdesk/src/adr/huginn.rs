//! Imports Huginn's JSON documents: rulings as records, and the questions that are still open as forks.

use super::import::{Destination, File};
use super::page_desk::Question;
use super::report::{Row, STOPPED, is_about_the_item};
use super::{questions, records};
use crate::prelude::*;
use forkdesk_huginn::{self as huginn, Document, Resolution};
use forkdesk_rules::fork::{Lines, Raise};
use forkdesk_rules::precedent::record::Whereabouts;
use forkdesk_server::mind::documents;

/// The documents of a file, if it holds Huginn's: one or a list, bare or in the views that a query gives.
pub fn documents_in(file: &File) -> Option<Vec<Document>> {
    let json: Value = serde_json::from_str(&file.text).ok().filter(|_| !file.is_lossy)?;
    let mut found = Vec::new();
    for item in json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice) {
        found.push(Document::deserialize(item.get("document").unwrap_or(item)).ok()?);
        found.extend(Resolution::deserialize(&item["status"]["Resolved"]["record"]).ok().map(Document::Resolution));
    }
    (!found.is_empty()).then_some(found)
}

/// All the documents of one import, by id, each with its file.
struct Mind<'a>(BTreeMap<String, (&'a str, &'a Document)>);

impl<'a> Mind<'a> {
    /// The resolutions of a document, in force or not. Their ids begin with their subject's.
    fn resolutions(&self, subject: &str) -> Vec<(&String, &'a Resolution)> {
        let (root, rest) = subject.split_once(':').unwrap_or_default();
        let prefix = format!("{root}:resolution:{}.n", rest.replacen(':', ".", 1));
        let near = self.0.range(prefix.clone()..).take_while(|(id, _)| id.starts_with(&prefix));
        let resolutions = near.filter_map(|(id, (_, document))| match document {
            Document::Resolution(resolution) if resolution.subject.id == subject => Some((id, resolution)),
            _ => None,
        });
        resolutions.collect()
    }

    /// The resolution in force. A withdrawal of one cannot itself be withdrawn.
    fn ending(&self, subject: &str) -> Option<&'a Resolution> {
        self.resolutions(subject).into_iter().find(|(id, _)| self.resolutions(id).is_empty()).map(|(_, ending)| ending)
    }

    fn question(&self, id: &str) -> Option<&'a huginn::Question> {
        match self.0.get(id)?.1 {
            Document::Question(question) => Some(question),
            _ => None,
        }
    }

    /// Each answered question's ruling. A mind writes an answer's resolution itself, so a file may well lack it.
    fn answers(&self) -> BTreeMap<&str, &String> {
        let is_reopened = |question: &str| {
            self.ending(&(question.replacen(":question:", ":resolution:question.", 1) + ".n1")).is_some()
        };
        let mut rulings: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (id, (_, document)) in &self.0 {
            if let Document::Ruling(huginn::Ruling { answers: Some(question), .. }) = document {
                rulings.entry(question).or_default().push(id);
            }
        }
        rulings.retain(|question, rulings| rulings.len() > usize::from(is_reopened(question)));
        rulings.into_iter().map(|(question, rulings)| (question, rulings[0])).collect()
    }
}

/// Each document goes to its own campaign, unless `to` names one.
pub async fn send(to: &Destination<'_>, files: &[(File, Vec<Document>)], rows: &mut Vec<Row>) -> Result<()> {
    let mut mind = Mind(BTreeMap::new());
    for (file, document) in files.iter().flat_map(|(file, all)| all.iter().map(move |document| (file, document))) {
        match (document, document.id()) {
            (Document::Question(_) | Document::Ruling(_) | Document::Resolution(_), Some(id)) => {
                mind.0.insert(id, (&file.source, document));
            }
            (_, anchor) => {
                let why = format!("this {} is not a whole question, ruling or resolution", document.kind());
                rows.push(Row { anchor, ..Row::skipped(&file.source, why) });
            }
        }
    }
    let answers = mind.answers();
    let mut raised = BTreeMap::new();
    // Rulings go first, since the cap on open forks may stop the questions.
    let mut all = Vec::from_iter(&mind.0);
    all.sort_by_key(|(_, (_, document))| matches!(document, Document::Question(_)));
    for (id, (source, document)) in all {
        let campaign = to.campaign.clone().unwrap_or_else(|| documents::root_of(id).into());
        let to = Destination { campaign: Some(campaign.clone()), ..*to };
        let row = Row { anchor: Some(id.clone()), campaign: to.campaign.clone(), ..Row::skipped(source, "") };
        let ended = mind.ending(id);
        match document {
            Document::Ruling(ruling) => {
                let whereabouts = |id: &str| Whereabouts { source: id.into(), anchor: None };
                let asked = ruling.answers.as_ref().and_then(|id| mind.question(id));
                let record = documents::record(ruling, whereabouts, asked, ended.map(|ended| &ended.outcome));
                rows.push(records::send_one(&to, record, Row { detail: ruling.title.clone(), ..row }).await?);
            }
            Document::Question(question) => {
                if !raised.contains_key(&campaign) {
                    raised.insert(campaign.clone(), questions::raised(&to).await?);
                }
                let answered = answers.get(id.as_str()).map(|ruling| format!("Answered by {ruling}."));
                let dropped = ended.map(documents::how_it_ended).or(answered);
                let retry_key = format!("huginn:{id}");
                let earlier = raised[&campaign].get(&retry_key);
                let detail = dropped.clone().unwrap_or_else(|| question.title.clone());
                if earlier.is_none() && dropped.is_some() {
                    rows.push(Row { detail, ..row });
                    continue;
                }
                let raise = Raise { key: Some(retry_key), campaign: Some(campaign), ..raise(question) };
                rows.push(match questions::put(&to, Question { raise, dropped }, earlier).await {
                    Ok((outcome, id)) => Row { outcome, id: id.map(|id| id.0), detail, ..row },
                    Err(failure) if is_about_the_item(&failure) => Row { detail: failure.to_string(), ..row },
                    Err(failure) => return Err(failure).context(STOPPED),
                });
            }
            _ => {}
        }
    }
    Ok(())
}

fn raise(question: &huginn::Question) -> Raise {
    let content = documents::content(question);
    Raise {
        title: content.title,
        context: content.context,
        options: content.options,
        recommended: content.recommended,
        depends: Some(Lines::Many(content.depends)),
        ..Raise::default()
    }
}
