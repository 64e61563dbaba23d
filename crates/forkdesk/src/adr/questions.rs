//! Raises a page-local desk's questions, and keeps the open ones in step with their file.

use super::files;
use super::import::{Destination, File};
use super::page_desk::{self, Question, collections};
use super::report::{Fate, Row, STOPPED, is_about_the_item};
use crate::prelude::*;
use forkdesk_api::fork::{FORK_LIST, FORK_RAISE, FORK_REVISE, FORK_WITHDRAW, List};
use forkdesk_rules::fork::{Flag, Fork, Kind, Lines, Raise, Revise, Status, Withdraw};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::text::one_line;

pub async fn send(to: &Destination<'_>, files: &[File], rows: &mut Vec<Row>) -> Result<()> {
    let mut desks = Vec::new();
    for file in files {
        match collections(&file.path, &file.text) {
            _ if file.is_lossy => rows.push(Row::skipped(&file.source, "it is not UTF-8; save it as that")),
            Err(error) => rows.push(Row::skipped(&file.source, format!("it is not JSON: {error}"))),
            Ok(desk) if desk.questions.is_empty() && desk.answers.is_empty() => {
                rows.push(Row::skipped(&file.source, "it has no questions or answers"));
            }
            Ok(desk) => desks.push((file, desk)),
        }
    }
    let raised = if desks.is_empty() { BTreeMap::new() } else { raised(to).await? };
    let mut seen = BTreeSet::new();
    let mut over_the_cap = Vec::new();
    for (file, desk) in &desks {
        let beside = || desks.iter().filter(|(other, _)| other.path.parent() == file.path.parent());
        let mut answers = desk.answers.clone();
        answers.extend(beside().filter(|other| other.1.questions.is_empty()).flat_map(|other| other.1.answers.clone()));
        if answers.is_empty() {
            // Naming questions.json alone must not strip the answers from its forks.
            let sibling = file.path.with_file_name("answers.json");
            let found = files::read(&sibling).ok().and_then(|(text, _)| collections(&sibling, &text).ok());
            answers = found.unwrap_or_default().answers;
        }
        let is_asked = |qid: &String| beside().any(|other| other.1.questions.iter().any(|question| question.0 == *qid));
        for (qid, _) in desk.answers.iter().filter(|answer| !is_asked(&answer.0)) {
            let why = "it answers no question of this import";
            rows.push(Row { anchor: Some(qid.clone()), ..Row::skipped(&file.source, why) });
        }
        if desk.questions.is_empty() && desk.answers.iter().any(|answer| is_asked(&answer.0)) {
            let why = "its answers go with their questions";
            rows.push(Row { outcome: Fate::Read, ..Row::skipped(&file.source, why) });
        }
        for (qid, written) in &desk.questions {
            let row =
                Row { anchor: Some(qid.clone()), campaign: to.campaign.clone(), ..Row::skipped(&file.source, "") };
            let mut question = match page_desk::question(qid, written, page_desk::answer_to(qid, &answers)) {
                Ok(question) if seen.insert(qid) => question,
                unfit => {
                    rows.push(Row { detail: unfit.err().unwrap_or("another question has this qid").into(), ..row });
                    continue;
                }
            };
            let retry_key = format!("import:{}", digest::hash(digest::canonical(&(&to.campaign, qid))));
            let earlier = raised.get(&retry_key);
            question.raise = Raise { key: Some(retry_key), campaign: to.campaign.clone(), ..question.raise };
            let detail = describe(&question, earlier);
            rows.push(match put(to, question, earlier).await {
                Ok((outcome, id)) => Row { outcome, id: id.map(|id| id.0), detail, ..row },
                Err(failure) if failure.is(Code::LimitReached) && earlier.is_none() => {
                    over_the_cap.push(failure);
                    Row { detail: "the cap on open forks is reached".into(), ..row }
                }
                // Only its asker can revise a fork, and only so often.
                Err(failure) if is_about_the_item(&failure) || earlier.is_some() && !failure.is_passing() => {
                    Row { detail: failure.to_string(), ..row }
                }
                Err(failure) => return Err(failure).context(STOPPED),
            });
        }
    }
    let left = over_the_cap.len();
    if let Some(cap) = over_the_cap.pop() {
        return Err(cap).context(format!("{left} of the questions did not fit; repeat the import to go on"));
    }
    Ok(())
}

/// The campaign's forks by retry key, whoever raised them, so that a second agent's import asks nothing twice.
pub async fn raised(to: &Destination<'_>) -> Result<BTreeMap<String, Fork>, Failure> {
    let mut forks = BTreeMap::new();
    let campaign = to.campaign.clone();
    let mut list = List { campaign, kind: Some(Kind::Question), limit: Some(500), ..List::default() };
    loop {
        let page = to.client.call_patiently(FORK_LIST, &list).await?;
        forks.extend(page.forks.into_iter().filter_map(|fork| Some((fork.key.clone()?, fork))));
        list.cursor = page.next;
        if list.cursor.is_none() {
            return Ok(forks);
        }
    }
}

pub async fn put(
    to: &Destination<'_>,
    question: Question,
    earlier: Option<&Fork>,
) -> Result<(Fate, Option<ForkId>), Failure> {
    let (content, _) = question.raise.clone().checked().map_err(Failure::Refused)?;
    let id = earlier.map(|fork| fork.id.clone());
    let outcome = match earlier {
        None => Fate::Imported,
        Some(fork) if fork.status == Status::Open && (*fork.content() != content || question.dropped.is_some()) => {
            Fate::Updated
        }
        Some(_) => Fate::Unchanged,
    };
    if to.dry_run || outcome == Fate::Unchanged {
        return Ok((outcome, id));
    }
    let id = if let Some(fork) = id {
        // An empty value clears what the file no longer says.
        let revise = Revise {
            id: fork.clone(),
            title: Some(content.title),
            context: content.context,
            options: Some(content.options),
            recommended: Some(content.recommended.unwrap_or_default()),
            lean: Some(content.lean.unwrap_or_default()),
            flag: Some(content.flag.unwrap_or(Flag::Set(false))),
            depends: Some(Lines::Many(content.depends)),
            order: content.order,
            multi: Some(content.multi),
            imported: Some(content.imported.unwrap_or_default()),
            ..Revise::default()
        };
        to.client.call_patiently(FORK_REVISE, &revise).await?;
        fork
    } else {
        to.client.call_patiently(FORK_RAISE, &question.raise).await?.fork.id
    };
    if let Some(status) = question.dropped {
        let withdraw = Withdraw::because(id.clone(), &format!("It was imported with the status {status:?}."));
        to.client.call_patiently(FORK_WITHDRAW, &withdraw).await?;
    }
    Ok((outcome, Some(id)))
}

fn describe(question: &Question, earlier: Option<&Fork>) -> String {
    let standing = match earlier.filter(|fork| fork.status != Status::Open) {
        Some(fork) => format!("{} on this desk, and left as it is", fork.status.name()),
        None if question.dropped.is_some() => "withdrawn".into(),
        None if question.raise.imported.is_some() => "open, with an unsigned answer to adopt".into(),
        None => "open".into(),
    };
    format!("{} ({standing})", one_line(&question.raise.title, 100))
}
