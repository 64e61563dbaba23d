//! Gathers what a model has not heard: the human's instructions, and the answers to its forks.

use super::event::{has_retry_prefix, is_held_by_a_hook};
use super::scratch::Lock;
use super::{Call, Reply, instruction, mail, tell};
use crate::prelude::*;
use forkdesk_api::fork::{List, Listed};
use forkdesk_api::precedent::{ByRuling, PRECEDENT_GET};
use forkdesk_api::session::Mail;
use forkdesk_rules::fork::{Closed, Fork, How, Kind, Status};
use forkdesk_rules::session::HOOK_KEY;

/// Claude Code cuts a hook's text at 10,000 characters.
pub const ROOM: usize = 8000;
const INHERITED: usize = 5;
const INHERITED_MILLIS: i64 = 7 * 86_400_000;

#[derive(Default)]
pub struct News {
    for_the_model: Vec<String>,
    for_the_terminal: Vec<String>,
}

impl News {
    pub fn with(mut self, more: impl IntoIterator<Item = String>) -> Self {
        self.for_the_model.extend(more);
        self
    }

    pub fn after(mut self, first: Option<String>) -> Self {
        self.for_the_model.splice(..0, first);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.for_the_model.is_empty()
    }

    pub fn text(&self) -> String {
        self.for_the_model.join("\n\n")
    }
}

impl From<News> for Reply {
    fn from(news: News) -> Self {
        match (news.is_empty(), news.for_the_terminal.is_empty()) {
            (true, _) => Self::Nothing,
            (false, true) => Self::Context(news.text()),
            (false, false) => Self::Instruction { text: news.text(), shown: news.for_the_terminal.join("\n") },
        }
    }
}

/// What is returned counts as delivered, so the caller must reply with it and wait for nothing more.
/// What does not fit waits for the next hook.
pub async fn news(call: &Call, mail: &Mail, starts_a_turn: bool, room: usize) -> Result<News> {
    let taken = instruction::take(call, mail, room, starts_a_turn).await?;
    if taken.iter().any(|instruction| !instruction.attachments.is_empty()) {
        call.fetch(
            Vec::from_iter(taken.iter().flat_map(|instruction| &instruction.attachments)),
            super::FOR_FILES_IN_PASSING,
        )
        .await?;
    }
    let unheard = if mail.uncollected > 0 { unheard(call).await? } else { Vec::new() };

    let mut news = News::default();
    for instruction in taken {
        if instruction::claim(&instruction).unwrap_or(false) {
            news.for_the_model.push(tell::instruction(&instruction));
            news.for_the_terminal.push(tell::instruction_in_brief(&instruction));
            call.delivers(instruction);
        }
    }
    let mut used = news.text().len();
    let mut answers = Vec::new();
    for Unheard { fork, outcome } in unheard {
        if let Some(outcome) = outcome {
            if used > 0 && used + outcome.len() > room {
                answers.push("More answers are waiting. To read them now, use forkdesk's `news` tool.".into());
                break;
            }
            if outcome.len() > room {
                answers.push(tell::read_it_whole(&fork));
            }
            used += outcome.len();
            answers.push(outcome);
        }
        call.tells(&fork);
    }
    let heading = (!answers.is_empty()).then(|| "News from the forkdesk desk, on what you asked.".into());
    Ok(news.with(heading).with(answers))
}

/// Whether the mail would give an idle model something to do. Nothing is taken or collected.
pub async fn is_worth_waking_for(call: &Call, mail: &Mail) -> Result<bool> {
    if !mail::has_news(mail) {
        return Ok(false);
    }
    // The answer to a call that was cut short can wait for the next prompt. A change of mind cannot.
    let is_urgent = |Unheard { fork, outcome }: &Unheard| {
        outcome.is_some() && (!is_held_by_a_hook(fork) || !fork.superseded.is_empty())
    };
    Ok(!instruction::proved(call, mail).await?.is_empty()
        || (mail.uncollected > 0 && unheard(call).await?.iter().any(is_urgent)))
}

/// A fork that the session has yet to collect, and what to tell the model of it, if anything.
struct Unheard {
    fork: Fork,
    outcome: Option<String>,
}

async fn unheard(call: &Call) -> Result<Vec<Unheard>> {
    let Listed { mut forks, collected, .. } = call.forks(List { uncollected: true, ..List::default() }).await?;
    // A hook that is still waiting will say this itself.
    if call.scratch.is_shared(Lock::Asking) {
        forks.retain(|fork| !is_held_by_a_hook(fork));
    }
    let told_before = [call.scratch.told(), call.told()].concat();
    let mut unheard = Vec::new();
    for fork in forks {
        let heard = collected.get(&fork.id).copied().unwrap_or(0);
        let is_new = is_news(&fork, heard) && !told_before.contains(&(&fork).into());
        if is_new {
            call.fetch(fork.attached_after(heard), super::FOR_FILES_IN_PASSING).await?;
        }
        let mut outcome = is_new.then(|| tell::outcome(&fork, heard));
        if let Some(outcome) = &mut outcome
            && let Some(id) = fork.outdated().and_then(|outdated| outdated.successor.clone())
        {
            match call.client().await?.call(PRECEDENT_GET, &ByRuling { id }).await {
                Ok(found) => *outcome += &format!("\nIts successor is {}", print::precedent(&found.precedent)),
                Err(failure) if failure.is(Code::NotFound) => {}
                Err(failure) => bail!(failure),
            }
        }
        unheard.push(Unheard { fork, outcome });
    }
    Ok(unheard)
}

/// All that a human said is news. So is the end of a fork, unless the asker ended it or a hook has given up on it.
fn is_news(fork: &Fork, heard: i64) -> bool {
    let is_worth_telling = |closed: &Closed| match closed.how {
        How::Declined | How::Duplicate => true,
        _ if closed.outdated.is_some() => true,
        _ => closed.by != fork.asker && !has_retry_prefix(fork, HOOK_KEY),
    };
    // The model knows already that its call was refused.
    let only_upholds_a_refusal = fork.content().refusal().is_some()
        && fork.superseded.is_empty()
        && fork.ruling.as_ref().is_some_and(|ruling| ruling.words.is_none() && !fork.is_allowed());
    fork.answered_seq() > heard
        && (fork.remarks_after(heard).next().is_some()
            || (!only_upholds_a_refusal
                && (fork.ruling.is_some() || fork.closed.as_ref().is_none_or(is_worth_telling))))
}

/// Recent rulings that other sessions in this directory never heard. They stay uncollected, since those may resume.
pub async fn left_by_others(call: &Call) -> Result<Option<String>> {
    let here = call.source();
    let now = jiff::Timestamp::now().as_millisecond();
    let unheard =
        List { uncollected: true, kind: Some(Kind::Question), status: Some(Status::Ruled), ..List::default() };
    let forks = call.forks_of_any_session(unheard).await?.forks;
    let is_inherited = |fork: &&Fork| {
        let source = fork.content().source.as_ref();
        source.is_some_and(|source| source.directory == here.directory && source.session != here.session)
            && fork.ruling.as_ref().is_some_and(|ruling| now - ruling.at.millis < INHERITED_MILLIS)
    };
    let lines: Vec<String> = forks.iter().rev().filter(is_inherited).take(INHERITED).map(tell::in_brief).collect();
    Ok((!lines.is_empty()).then(|| {
        format!(
            "Other sessions in this directory asked these at the forkdesk desk, and have not heard the rulings. If \
             you take over that work, read one in full with forkdesk's `wait` tool.\n{}",
            lines.join("\n")
        )
    }))
}
