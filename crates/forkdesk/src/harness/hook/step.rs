//! The hooks around each tool call, through which a working session is stopped and steered. They never fail a call.

use super::event::Name;
use super::scratch::Lock;
use super::{Call, Reply, SLOW, deliver, mail, refusal, report, settle, within};
use forkdesk_api::session::Mail;
use forkdesk_rules::session::State;

/// Both the model and whoever watches the terminal read this.
pub const PAUSED: &str = "The human has paused this session at the forkdesk desk, so its work stops here. They can \
    resume it there, or with `forkdesk resume`.";

pub async fn before_tool(call: &Call) -> Reply {
    let mail = mail::glance(call).await;
    if let Some(halt) = keep_up(call, mail.as_ref()).await {
        return halt;
    }
    within(SLOW, refusal::let_through(call)).await.unwrap_or(Reply::Nothing)
}

pub async fn after_tool(call: &Call) -> Reply {
    let ((), mail) = tokio::join!(settle::after_tool(call), mail::glance(call));
    if let Some(halt) = keep_up(call, mail.as_ref()).await {
        return halt;
    }
    let mut notes = Vec::new();
    for note in call.scratch.notes() {
        call.tells(note.said);
        notes.push(note.text);
    }
    // What a subagent is told goes no further.
    let may_deliver = !call.event.is_in_a_subagent();
    if let Some(mut mail) = mail.filter(|mail| may_deliver && mail::has_news(mail))
        && call.holds(Lock::Delivering)
    {
        // The desk's own tools hand over their answers themselves, and a batch may have had one of those.
        if call.event.is_our_tool() || call.event.hook_event_name == Name::PostToolBatch {
            mail.uncollected = 0;
        }
        if let Ok(news) = mail::unless_away(call, SLOW, deliver::news(call, &mail, false, deliver::ROOM)).await {
            return news.with(notes).into();
        }
    }
    deliver::News::default().with(notes).into()
}

/// Corrects what the desk believes of the session. Returns the reply that halts it, if it is paused.
async fn keep_up(call: &Call, mail: Option<&Mail>) -> Option<Reply> {
    let mail = mail?;
    let ends_the_turn =
        mail.paused && call.harness.can_be_stopped() && call.event.hook_event_name != Name::PostToolUseFailure;
    // No Stop hook runs after a halt.
    let doing = if ends_the_turn { report::stopped() } else { State::Working.into() };
    if mail.state != Some(doing.state) && !call.event.is_in_a_subagent() {
        mail::report_briefly(call, report::of(call, Some(doing))).await;
    }
    mail.paused.then(|| Reply::Halt(PAUSED.into()))
}
