//! Brings answers to a model that is not waiting for them, so that nobody has to prod a terminal.

use super::event::{self, Name, has_retry_prefix};
use super::{Call, Reply, settle, tell, within};
use crate::prelude::*;
use forkdesk_api::fork::{List, Listed};
use forkdesk_rules::fork::{Closed, Fork, How, Kind, Status};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long a session that once asked something waits for a desk that was already away when it stopped.
const ABSENCE: Duration = Duration::from_secs(600);
/// Claude Code cuts a hook's text at 10,000 characters.
const ROOM: usize = 8000;
const INHERITED: usize = 5;
const INHERITED_MILLIS: i64 = 7 * 86_400_000;

/// Hands the model its unheard answers, at the start of a session and with each prompt.
pub async fn what_is_new(call: &Call) -> Result<Reply> {
    let inherited =
        async { if call.event.hook_event_name == Name::SessionStart { left_by_others(call).await } else { Ok(None) } };
    let (own, inherited) = tokio::try_join!(unheard(call), inherited)?;
    let told: Vec<String> = own.into_iter().chain(inherited).collect();
    Ok(if told.is_empty() { Reply::Nothing } else { Reply::Context(told.join("\n\n")) })
}

/// At the end of a turn: waits while the session has questions open, and resumes it with the first answer.
pub async fn when_answered(call: &Call) -> Result<Reply> {
    let _ = settle::turn(call).await;
    let Some(watching) = call.scratch.hold_watching() else { return Ok(Reply::Nothing) };
    let parent = parent();
    let mut patience = Instant::now() + if call.scratch.has_asked_questions() { ABSENCE } else { Duration::ZERO };
    while Instant::now() < call.deadline && !watching.is_cleared() && parent == self::parent() {
        // The open questions are read first, so that a ruling made between the two reads is not missed.
        let look = async {
            let open = within(call.time_to_look(), call.questions(Status::Open)).await?;
            anyhow::Ok((open.iter().any(|fork| !has_retry_prefix(fork, event::ANY)), unheard(call).await?))
        };
        match look.await {
            Ok((_, Some(answers))) => return Ok(Reply::Resume(answers)),
            Ok((false, None)) => break,
            Ok((true, None)) => patience = call.deadline,
            Err(error) if is_passing(&error) && Instant::now() < patience => {}
            Err(error) => return Err(error),
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
    Ok(Reply::Nothing)
}

fn is_passing(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Failure::is_passing) || error.is::<tokio::time::error::Elapsed>()
}

/// The parent's process id changes when the harness dies, and an answer collected after that would reach nobody.
fn parent() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    0
}

/// What the session has not heard. What does not fit waits for the next hook.
async fn unheard(call: &Call) -> Result<Option<String>> {
    let Listed { forks, collected, .. } = call.forks(List { uncollected: true, ..List::default() }).await?;
    let told_before = call.scratch.told();
    let mut news = Vec::<String>::new();
    for fork in &forks {
        // The hook that raised it is still waiting, and will say this itself.
        if has_retry_prefix(fork, event::ANY) && call.scratch.is_asking() {
            continue;
        }
        let heard = collected.get(&fork.id).copied().unwrap_or(0);
        if is_news(fork, heard) && !told_before.contains(&fork.into()) {
            let outcome = tell::outcome(fork, heard);
            let used: usize = news.iter().map(String::len).sum();
            if used > 0 && used + outcome.len() > ROOM {
                news.push("More answers are waiting. To read them now, use forkdesk's `news` tool.".into());
                break;
            }
            if outcome.len() > ROOM {
                news.push(tell::read_it_whole(fork));
            }
            news.push(outcome);
        }
        call.tells(fork);
    }
    Ok((!news.is_empty()).then(|| format!("News from the forkdesk desk, on what you asked.\n\n{}", news.join("\n\n"))))
}

/// All that a human said is news. So is the end of a fork, unless the asker ended it or a hook has given up on it.
fn is_news(fork: &Fork, heard: i64) -> bool {
    let is_worth_telling = |closed: &Closed| match closed.how {
        How::Declined | How::Duplicate => true,
        _ => closed.by != fork.asker && !has_retry_prefix(fork, event::ANY),
    };
    fork.answered_seq() > heard
        && (fork.ruling.is_some()
            || fork.remarks_after(heard).next().is_some()
            || fork.closed.as_ref().is_none_or(is_worth_telling))
}

/// Recent rulings that other sessions in this directory never heard. They stay uncollected, since those may resume.
async fn left_by_others(call: &Call) -> Result<Option<String>> {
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
