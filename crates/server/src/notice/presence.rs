//! Whether a human is at the desk, so that notices to their phone can wait.

use crate::core::prelude::*;
use forkdesk_api::notice::Address;
use forkdesk_rules::notice::{ACTIVE_SECONDS, Occasion};
use forkdesk_store::{notice, session};

/// Time for the next page to load, since following a link leaves a page too.
const LEAVING_SECONDS: i64 = 2;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Touch {
    /// Tells this page from the human's others, which may be on other devices.
    page: String,
    has_left: bool,
}

pub async fn touch(call: Call, Touch { page, has_left }: Touch) -> Result<Nothing, Stop> {
    input::long("page", &page, limits::KEY_CHARS)?;
    let (human, seen) = call.read(|db, who| Ok((who.name.clone(), plain_finishes(db, &who.name)?))).await?;
    call.desk.live.set_active(&human, &page, now().plus(if has_left { LEAVING_SECONDS } else { ACTIVE_SECONDS }));
    if !has_left && !seen.is_empty() {
        call.write(move |write, _| seen.iter().try_for_each(|handle| notice::drop_about(write.db, &human, handle)))
            .await?;
    }
    Ok(Nothing {})
}

/// The sessions whose notices only say that they finished. A human who is at the desk can see that for themselves.
fn plain_finishes(db: &dyn Db, human: &str) -> Result<BTreeSet<String>> {
    let mut handles = BTreeSet::new();
    for destination in notice::destinations::<Address>(db)?.iter().filter(|destination| destination.human == human) {
        for queued in notice::queued(db, &destination.id)? {
            if queued.occasion == Occasion::TurnEnded
                && let Some(session) = session::get(db, &queued.about)?
                && !session.needs_a_human(session.doing.state)
            {
                handles.insert(queued.about);
            }
        }
    }
    Ok(handles)
}
