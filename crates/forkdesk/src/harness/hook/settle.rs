//! Takes cards off the desk once the terminal has dealt with them. A hook that is waiting on one is not told.

use super::event::{self, Name, QUESTION_TOOL, has_retry_prefix};
use super::process::Process;
use super::scratch::Lock;
use super::{Call, QUICK, Reply, mail, question, report, within};
use crate::prelude::*;
use forkdesk_api::fork::{FORK_WITHDRAW, List};
use forkdesk_rules::fork::{Fork, How, Reported, Status, Withdraw};
use forkdesk_rules::session::{HOOK_KEY, Report};

/// This runs after every tool call, so it calls the desk only while another hook is waiting.
pub async fn after_tool(call: &Call) {
    if call.scratch.is_shared(Lock::Asking) {
        let is_question = call.event.tool_name == QUESTION_TOOL;
        let reason = if is_question { "Answered in the terminal." } else { "Allowed in the terminal." };
        // If this fails, the end of the turn tries again.
        let _ = within(QUICK, close(call, &call.event.retry_prefix(), How::AnsweredElsewhere, reason)).await;
    }
}

pub async fn dismissed(call: &Call) -> Result<Reply> {
    let reason = "Answered or dismissed in the terminal, or the harness stopped waiting.";
    within(QUICK, close(call, &call.event.retry_prefix(), How::AnsweredElsewhere, reason)).await?;
    Ok(elsewhere(call))
}

/// The reply to a request that the terminal has answered, which a gate must still not take for an allow.
pub fn elsewhere(call: &Call) -> Reply {
    match call.event.hook_event_name {
        Name::PreToolUse => Reply::Failed("The request was dismissed".into()),
        _ => Reply::Nothing,
    }
}

/// A subagent in the background may still be waiting when the main thread's turn ends.
pub async fn turn(call: &Call) -> Result<()> {
    close(call, event::MAIN, How::AnsweredElsewhere, "The turn ended in the terminal.").await
}

/// Ends the session, unless another of the harness's processes has it open. `ended` is its last report.
pub async fn session(call: &Call, harness: Option<&Process>, ended: Report) -> Result<Reply> {
    /// Nothing comes after this report, so even a desk that has been slow is sent it.
    const LAST_CHANCE: Duration = Duration::from_millis(300);
    if call.scratch.leave(harness) {
        return Ok(Reply::Nothing);
    }
    let closing = close(call, HOOK_KEY, How::Withdrawn, "The session ended.");
    let limit = if mail::is_away(call) { LAST_CHANCE } else { QUICK };
    let closed = within(limit, async { tokio::try_join!(report::send(call, ended), closing) }).await;
    call.scratch.clear();
    closed.map(|_| Reply::Nothing)
}

async fn close(call: &Call, retry_prefix: &str, how: How, reason: &str) -> Result<()> {
    let client = call.client().await?;
    let open = call.forks(List { status: Some(Status::Open), ..List::default() }).await?.forks;
    for fork in open.iter().filter(|fork| has_retry_prefix(fork, retry_prefix)) {
        let withdraw = async |answer: Option<Reported>| {
            client.call(FORK_WITHDRAW, &Withdraw { how, answer, ..Withdraw::because(fork.id.clone(), reason) }).await
        };
        let closed = match withdraw(reported(call, fork)).await {
            // The desk takes no more answers to countersign, and the card must go all the same.
            Err(failure) if failure.is(Code::OverQuota) => withdraw(None).await,
            closed => closed,
        };
        if !closed.as_ref().is_err_and(|failure| failure.is(Code::AlreadyClosed)) {
            closed?;
        }
    }
    Ok(())
}

fn reported(call: &Call, fork: &Fork) -> Option<Reported> {
    let questions = question::read(&call.event.tool_input).ok()?;
    let question = questions.iter().find(|question| question.title() == fork.content().title)?;
    let response = &call.event.tool_response;
    let notes = response["annotations"][&question.question]["notes"].as_str();
    let reported = question.reported(response["answers"][&question.question].as_str()?, notes);
    (!reported.choices.is_empty() || reported.words.is_some()).then_some(reported)
}
