//! What the desk holds for the session: a pause, instructions and answers.
//!
//! The watcher keeps a copy on disk, so the hooks around each tool call need not ask the desk. With no watcher they ask
//! briefly, and leave a desk that has just been slow alone.

use super::scratch::{Lock, Mark};
use super::{Call, report, within};
use crate::prelude::*;
use forkdesk_api::session::{Mail, SESSION_WAIT, WaitForMail};
use forkdesk_rules::session::{Report, State};

const COPY: &str = "mail";
/// The longest that a tool call waits for the desk.
const GLANCE: Duration = Duration::from_millis(750);
/// How long a desk that did not answer in time is left alone.
const AWAY: Duration = Duration::from_secs(20);
/// One turn of a wait, which is short enough for any proxy.
pub const TURN: Duration = Duration::from_secs(25);
pub const RETRY_AFTER: Duration = Duration::from_secs(1);

pub fn has_news(mail: &Mail) -> bool {
    !mail.paused && (mail.uncollected > 0 || !mail.instructions.is_empty())
}

/// Whether the session hears nothing unless it is woken.
pub fn is_at_rest(mail: &Mail) -> bool {
    mail.state.is_none_or(State::is_at_rest)
}

pub fn keep_copy(call: &Call, mail: &Mail) {
    call.scratch.keep(COPY, mail);
}

pub fn last_copy(call: &Call) -> Option<Mail> {
    call.scratch.kept(COPY)
}

pub fn forget_copy(call: &Call) {
    call.scratch.forget(COPY);
}

/// The watcher's copy, if that is current.
pub fn from_the_watcher(call: &Call) -> Option<Mail> {
    call.scratch.is_shared(Lock::InTouch).then(|| last_copy(call))?
}

/// The mail, without holding up a tool call. While the desk is away, a pause that was last heard of still holds.
pub async fn glance(call: &Call) -> Option<Mail> {
    if let Some(mail) = from_the_watcher(call) {
        return Some(mail);
    }
    let last = last_copy(call);
    match unless_away(call, GLANCE, wait(call, WaitForMail::default())).await {
        Ok(mail) => {
            if mail.paused != last.is_some_and(|last| last.paused) {
                keep_copy(call, &mail);
            }
            Some(mail)
        }
        Err(error) => last.filter(|last| last.paused && is_passing(&error)),
    }
}

/// Sends a report if that can be done quickly. If not, the watcher or the next hook will.
pub async fn report_briefly(call: &Call, report: Report) {
    report::keep(call, report);
    let _ = unless_away(call, GLANCE, report::send_unsent(call)).await;
}

pub fn is_away(call: &Call) -> bool {
    call.scratch.age(Mark::DeskIsAway).is_some_and(|age| age < AWAY)
}

pub async fn unless_away<T>(call: &Call, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    if is_away(call) {
        bail!(Failure::Unanswered(call.client().await?.url.clone()));
    }
    let outcome = within(limit, work).await;
    if outcome.as_ref().is_err_and(|error| error.is::<tokio::time::error::Elapsed>()) {
        call.scratch.set(Mark::DeskIsAway);
    }
    outcome
}

/// Fills in the session, and first sends whatever the desk has missed.
pub async fn wait(call: &Call, wanted: WaitForMail) -> Result<Mail> {
    // A desk whose disk is full takes no report, and must still pass on its answers and pauses.
    let unsent = report::send_unsent(call).await.err().and_then(|_| report::unsent(call)?.doing);
    let wanted = WaitForMail { session: call.event.session_id.clone(), ..wanted };
    let mail = call.client().await?.call(SESSION_WAIT, &wanted).await?;
    Ok(Mail { state: unsent.map(|doing| doing.state).or(mail.state), ..mail })
}

pub fn is_passing(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Failure::is_passing) || error.is::<tokio::time::error::Elapsed>()
}
