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
        // A fork whose asker is considering a precedent is announced later, and so are those behind it.
        let on_hold = notice::held(db, now().plus(HOLD_SECONDS))?;
        let first_held = raised.iter().find(|id| on_hold.contains(&id.0));
        let told = if let Some(id) = first_held { fork::known(db, id)?.raised_seq - 1 } else { ledger::head(db)?.seq };
        let ready = raised.iter().take_while(|id| Some(*id) != first_held).map(|id| (Occasion::Raised, id.0.clone()));
        let now = now();
        let since = asked.since.map_or(now.plus(-GATHERING_SECONDS), |millis| Timestamp { millis });
        let mut sessions = session::all(db, None)?;
        sessions.retain(|session| session.since > since && session.holds_notice_until().is_none());
        let ended = sessions.iter().map(|session| (Occasion::TurnEnded, session.handle()));
        let message = wanted::message(db, human, Readers::OnlyTheHuman, ready.chain(ended))?;
        Ok(Alert { told, since: Some(now.millis), message })
    })
    .await
}
