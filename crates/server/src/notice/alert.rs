//! The notices that an open browser shows by itself.

use super::is_quiet;
use super::wanted::{self, Readers};
use crate::core::lookup::readable;
use crate::core::prelude::*;
use forkdesk_rules::fork::Status;
use forkdesk_rules::notice::{HOLD_SECONDS, Message, Occasion};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{ledger, notice, session};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alert {
    /// The ledger entry up to which this browser has been told.
    told: i64,
    /// The time, in Unix milliseconds, up to which it has been told of sessions. Without one, it has just been left.
    since: Option<i64>,
    /// The forks up to `told` that were held then, and are still to be announced.
    #[serde(default)]
    held: Vec<ForkId>,
    #[serde(skip_deserializing)]
    message: Option<Message>,
}

/// Composes the browser's next notice. During quiet hours `told` stays where it was, so the notice comes afterwards.
pub async fn alert(call: Call, asked: Alert) -> Result<Alert, Stop> {
    const AT_ONCE: usize = 200;
    /// The browser waits nearly this long for a burst to end before it asks.
    const GATHERING_SECONDS: i64 = 4;
    call.read(move |db, human| {
        if is_quiet(&notice::settings(db, &human.name)?, now()) {
            return Ok(asked);
        }
        let open = readable(Filter { status: Some(Status::Open), ..Filter::default() }, human);
        let raised = fork::list(db, &open, asked.told, AT_ONCE)?;
        let on_hold = notice::held(db, now().plus(HOLD_SECONDS))?;
        let mut untold = asked.held;
        untold.truncate(AT_ONCE);
        untold.retain(|id| fork::get(db, id).is_ok_and(|fork| fork.is_some_and(|fork| fork.seen_by(human).is_some())));
        let (held, ready): (Vec<_>, Vec<_>) = untold.into_iter().chain(raised).partition(|id| on_hold.contains(&id.0));
        let ready = ready.into_iter().map(|id| (Occasion::Raised, id.0));
        let now = now();
        let since = asked.since.map_or(now.plus(-GATHERING_SECONDS), |millis| Timestamp { millis });
        let mut sessions = session::all(db, None)?;
        sessions.retain(|session| session.since > since && session.holds_notice_until().is_none());
        let ended = sessions.iter().map(|session| (Occasion::TurnEnded, session.handle()));
        let message = wanted::message(db, human, Readers::OnlyTheHuman, ready.chain(ended))?;
        Ok(Alert { told: ledger::head(db)?.seq, since: Some(now.millis), held, message })
    })
    .await
}
