//! Brings answers to a model that is not waiting for them, so that nobody has to prod a terminal.

use super::event::{self, Name, is_keyed};
use super::{Call, QUICK, Reply, settle, tell, within};
use crate::client::Failure;
use crate::ops::fork::OneFork;
use anyhow::Result;
use forkdesk_rules::fork::{Fork, Kind};
use serde_json::json;
use std::time::{Duration, Instant};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long a session that once asked something waits for a desk that was already away when it stopped.
const ABSENCE: Duration = Duration::from_secs(600);
/// Claude Code cuts a hook's text at 10,000 characters.
const ROOM: usize = 8000;
const INHERITED: usize = 5;
const INHERITED_MILLIS: i64 = 7 * 86_400_000;

/// At the start of a session, and with each prompt.
pub async fn what_is_new(call: &Call) -> Result<Reply> {
    let mut inherited = None;
    if call.event.hook_event_name == Name::SessionStart {
        inherited = left_by_others(call).await?;
    }
    let told: Vec<String> = collect(call).await?.into_iter().chain(inherited).collect();
    Ok(if told.is_empty() { Reply::Nothing } else { Reply::Context(told.join("\n\n")) })
}

/// At the end of a turn: waits while the session has questions open, and resumes it with the first answer.
///
/// It looks rather than waits, since a wait marks an answer collected even if this process is gone by then.
pub async fn when_answered(call: &Call) -> Result<Reply> {
    let _ = settle::turn(call).await;
    let Some(watching) = call.scratch.hold_watching() else { return Ok(Reply::Nothing) };
    let parent = parent();
    let mut patience = Instant::now() + if call.scratch.has_asked_questions() { ABSENCE } else { Duration::ZERO };
    while Instant::now() < call.deadline && !watching.is_cleared() && parent == self::parent() {
        // In this order, so that a ruling made between the two is not missed.
        let look = async {
            let open = within(QUICK, call.forks(json!({"status": "open", "kind": "question"}))).await?;
            anyhow::Ok((open.iter().any(|fork| !is_keyed(fork, event::ANY)), collect(call).await?))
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

/// It changes when the harness dies, and an answer collected after that would reach nobody.
fn parent() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    0
}

/// Tells what the session has not heard, and marks it collected. What does not fit waits for the next hook.
async fn collect(call: &Call) -> Result<Option<String>> {
    let (client, mut told) = (call.client()?, Vec::new());
    for fork in call.forks(json!({"uncollected": true})).await? {
        // The hook that raised it is still waiting, and will say this itself.
        if is_keyed(&fork, event::ANY) && call.scratch.is_asking() {
            continue;
        }
        let used: usize = told.iter().map(String::len).sum();
        if used > 0 && used + tell::outcome(&fork).len() > ROOM {
            break;
        }
        let fork = client.call("fork.get", json!({"id": fork.id})).await.map_or(fork, |OneFork { fork }| fork);
        if is_news(&fork) {
            told.push(tell::outcome(&fork));
        }
    }
    Ok((!told.is_empty()).then(|| format!("News from the forkdesk desk, on what you asked.\n\n{}", told.join("\n\n"))))
}

fn is_news(fork: &Fork) -> bool {
    match &fork.ruling {
        // A call was made or refused at the time, so only a change of mind matters afterwards.
        Some(_) => fork.kind == Kind::Question || !is_keyed(fork, event::ANY) || !fork.superseded.is_empty(),
        None => !is_keyed(fork, event::ANY) && fork.closed.as_ref().is_none_or(|closed| closed.by != fork.asker),
    }
}

/// Recent rulings that other sessions in this directory never heard. They stay uncollected, since those may resume.
async fn left_by_others(call: &Call) -> Result<Option<String>> {
    let (here, now) = (call.source(), jiff::Timestamp::now().as_millisecond());
    let forks =
        call.forks(json!({"uncollected": true, "session": null, "kind": "question", "status": "ruled"})).await?;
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
