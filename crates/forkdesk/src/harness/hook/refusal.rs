//! Calls that Claude Code's auto mode has refused. Each becomes a card, and an allow lets one retry through.

use super::event::has_retry_prefix;
use super::{Call, Reply, permission, transcript};
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{ById, FORK_GET, List};
use forkdesk_client::approval::{self, Ending, Terms};
use forkdesk_rules::fork::{Action, Content, Raise, Source, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::session::REFUSED_KEY;
use forkdesk_rules::time::HOUR;
use forkdesk_store::secret::new_secret;

/// The session has long since moved on by then.
const CARD_SECONDS: i64 = HOUR;
/// How many of one session's refusals can be on the desk at once.
const CARDS: usize = 5;

/// What was asked, which the ruling is checked against.
#[derive(Serialize, Deserialize)]
struct Asked {
    id: ForkId,
    raise: Raise,
}

fn action(call: &Call) -> Action {
    Action { tool: call.event.tool_name.clone(), input: call.event.tool_input.clone() }
}

/// Tells one call from another, however its description is worded.
fn name(action: Action, directory: Option<&String>) -> String {
    let call = Content { action: Some(action), ..Content::default() }.call_hash();
    format!("refused-{}", digest::hash(digest::canonical(&(call, directory))))
}

pub async fn raise(call: &Call) -> Result<Reply> {
    let event = &call.event;
    let action = action(call);
    let source = source::for_call(Some(&event.session_id), &event.cwd, &action);
    let name = name(action.clone(), source.directory.as_ref());
    let client = call.client().await?;
    let mut open = call.forks(List { status: Some(Status::Open), ..List::default() }).await?.forks;
    open.retain(|fork| has_retry_prefix(fork, REFUSED_KEY));
    if call.scratch.kept(&name).is_some_and(|asked: Asked| open.iter().any(|fork| fork.id == asked.id)) {
        return Ok(Reply::Nothing);
    }
    for oldest in open.iter().rev().skip(CARDS - 1) {
        approval::withdraw(client, oldest, "Auto mode has refused later calls in this session.").await?;
    }
    let reason = event.text("reason").and_then(|reason| source::name(reason, limits::LINE_CHARS));
    let refusal = reason.or(Some("It gave no reason.".into()));
    let raise = Raise {
        key: Some(new_secret(REFUSED_KEY)),
        title: action.usual_title(),
        action: Some(action),
        source: Some(Source { takes_no_edits: true, refusal, subagent: event.subagent(), ..source }),
        expires_in: Some(CARD_SECONDS),
        ..permission::raise(call, &transcript::read(call).await)
    };
    let id = approval::raise(client, raise.clone()).await?.fork.id;
    call.scratch.keep(&name, &Asked { id, raise });
    Ok(Reply::Nothing)
}

/// Allows the call in hand if a human has overruled its refusal. An allow here skips auto mode's own check.
pub async fn let_through(call: &Call) -> Result<Reply> {
    let directory = call.source().directory;
    let name = name(action(call), directory.as_ref());
    let Some(Asked { id, raise }) = call.scratch.kept(&name) else { return Ok(Reply::Nothing) };
    let client = call.client().await?;
    if !client.call(FORK_GET, &ById { id }).await?.fork.has_usable_grant(now()) {
        return Ok(Reply::Nothing);
    }
    let terms = Terms { deadline: Some(Instant::now()), takes_edits: false };
    let (Ending::Allowed(allowed), fork) = approval::seek(client, raise, terms, |_| ()).await? else {
        return Ok(Reply::Nothing);
    };
    // The file is only a note, so what counts is that the signed fork is about this call, here.
    let source = fork.content().source.clone().unwrap_or_default();
    let is_for_this_call = self::name(allowed.clone(), source.directory.as_ref()) == name
        && source.session.as_ref() == Some(&call.event.session_id)
        && fork.ruling.as_ref().is_some_and(|ruling| ruling.rule.is_none());
    let is_the_first_use = call.scratch.forget(&name);
    if !is_for_this_call || !is_the_first_use {
        return Ok(Reply::Nothing);
    }
    Ok(Reply::Allow { input: allowed.input, accept_edits: false })
}
