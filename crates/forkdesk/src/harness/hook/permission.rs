//! Carries a tool call to the desk, and its ruling back.

use super::elicitation;
use super::event::Name;
use super::event::{PLAN_TOOL, QUESTION_TOOL};
use super::process::{self, Process};
use super::scratch::{Lock, Note};
use super::{Call, Reply, question, settle, tell, transcript};
use crate::prelude::*;
use forkdesk_client::approval::{self, Ending, Terms};
use forkdesk_rules::fork::{Action, Fork, How, Raise, Source};
use forkdesk_store::secret::new_secret;

pub async fn ask(call: &Call) -> Result<Reply> {
    let _asking = call.scratch.share(Lock::Asking);
    let asking = async {
        if call.event.hook_event_name == Name::Elicitation {
            return elicitation::ask(call).await;
        }
        ensure!(!call.event.tool_name.is_empty(), "The hook's input names no tool");
        if call.event.tool_name == QUESTION_TOOL {
            return question::ask(call).await;
        }
        approve(call).await
    };
    let outcome = tokio::select! {
        biased;
        // The harness stops the hook, as on Esc in the terminal.
        () = crate::signal::terminated() => return settle::dismissed(call).await,
        outcome = asking => outcome,
        () = until_the_harness_dies(call) => return settle::dismissed(call).await,
    };
    outcome.or_else(|error| match error.downcast_ref::<Failure>() {
        // A pause must hold, so this does not fall back on the terminal's prompt.
        Some(failure) if failure.is(Code::Paused) => Ok(Reply::Halt(failure.to_string())),
        _ => Err(error),
    })
}

/// Most hooks have replied before this looks at any process.
async fn until_the_harness_dies(call: &Call) {
    tokio::time::sleep(Duration::from_millis(100)).await;
    match Process::of(call.harness) {
        Some(harness) => process::until_gone(Some(&harness), || false).await,
        None => std::future::pending().await,
    }
}

/// What every fork that a hook raises has in common.
pub fn raise(call: &Call, said: &transcript::Excerpt) -> Raise {
    let source = call.source();
    let seconds_left = call.deadline.saturating_duration_since(Instant::now()).as_secs().cast_signed();
    Raise {
        // The retry key is never the same twice, so that an earlier allow is never reused.
        key: Some(new_secret(&call.event.retry_prefix())),
        campaign: source.repository.clone(),
        source: Some(source),
        background: said.background(),
        // The fork expires, so that its card goes even if the hook is killed.
        expires_in: Some((seconds_left + 60).min(limits::EXPIRY_SECONDS)),
        ..Raise::default()
    }
}

async fn approve(call: &Call) -> Result<Reply> {
    forkdesk_store::receipt::prepare();
    let event = &call.event;
    let action = Action { tool: event.tool_name.clone(), input: event.tool_input.clone() };
    let traits = call.adapter.traits();
    let takes_edits = traits.takes_edits && !(traits.keeps_inputs && event.hook_event_name == Name::PreToolUse);
    let source = source::for_call(Some(&event.session_id), &event.cwd, &action);
    let described = event.tool_input["description"].as_str().and_then(appeal);
    let approval = |said: &transcript::Excerpt| Raise {
        title: action.usual_title(),
        action: Some(action.clone()),
        source: Some(Source { takes_no_edits: !takes_edits, subagent: event.subagent(), ..source.clone() }),
        appeal: described.clone().or_else(|| said.just_now().and_then(appeal)),
        ..raise(call, said)
    };
    let client = call.client().await?;
    // Nobody reads what led up to a call that a rule allows, so that does not wait for the transcript.
    let at_hand = if transcript::is_late(call) { None } else { Some(transcript::read(call).await) };
    let first = approval(at_hand.as_ref().unwrap_or(&transcript::Excerpt::default()));
    if first.appeal.is_none()
        && let Some(fork) = approval::clear(client, first).await?
    {
        return allow(call, action, &fork);
    }
    let said = match at_hand {
        Some(said) => said,
        None => transcript::read(call).await,
    };
    let terms = Terms { deadline: Some(call.deadline), takes_edits };
    let (ending, fork) = approval::seek(client, approval(&said), terms, |_| ()).await?;
    call.fetch(fork.attached_after(0), super::FOR_FILES).await?;
    let how = fork.closed.as_ref().map(|closed| closed.how);
    let denial = match ending {
        Ending::Allowed(action) => return allow(call, action, &fork),
        Ending::Denied => tell::denied(&fork, &traits),
        Ending::EditOnly => tell::edit_only(&fork),
        Ending::Remarked => tell::remarked(&fork),
        Ending::Closed if matches!(how, Some(How::Declined | How::Duplicate)) => tell::outcome(&fork, 0),
        Ending::Closed if how == Some(How::AnsweredElsewhere) => return Ok(settle::elsewhere(call)),
        Ending::Closed | Ending::TimedOut => bail!("Nobody ruled on {} in time", fork.id),
    };
    call.tells(&fork);
    Ok(Reply::Deny(denial))
}

fn allow(call: &Call, Action { tool, mut input }: Action, fork: &Fork) -> Result<Reply> {
    ensure!(tool == call.event.tool_name, "The ruling allows another tool, which a hook cannot call");
    let mode = input.as_object_mut().filter(|_| tool == PLAN_TOOL).and_then(|plan| plan.shift_remove("mode"));
    // The model is told nothing of an allow, so it would take an edit's result for its own call's.
    match tell::allowed(fork, input != call.event.tool_input) {
        // Of calls that are made together, the first to end brings every note.
        Some(text) => {
            let text = format!("{text}\nThat call was: {}", fork.content().title);
            call.scratch.leave_note(&Note { said: fork.into(), text });
        }
        None if fork.is_routine() => {}
        None => call.tells(fork),
    }
    let is_edited = fork.ruling.as_ref().is_some_and(|ruling| ruling.action.is_some());
    Ok(Reply::Allow { input, accept_edits: is_edited && mode.is_some_and(|mode| mode == "acceptEdits") })
}

/// What follows "Appeal:" at the start of a line, which a model may well put in bold.
fn appeal(text: &str) -> Option<String> {
    let is_plain = |character: char| character != '*' && !character.is_whitespace();
    let (at, mark) = text
        .match_indices("Appeal:")
        .find(|(at, _)| text[..*at].rsplit('\n').next().is_some_and(|line_so_far| !line_so_far.contains(is_plain)))?;
    let reason = &text[at + mark.len()..];
    Some(transcript::fit(reason[reason.find(is_plain)?..].trim_end()))
}
