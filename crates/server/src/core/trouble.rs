//! The desk's own questions, by which it tells a human that something is wrong. Each subject is raised once a day.

use crate::core::prelude::*;
use forkdesk_rules::notice::{Occasion, trouble};
use forkdesk_rules::time::DAY;
use forkdesk_store::{fork, notice};

fn retry_key(subject: &str, now: Timestamp) -> String {
    format!("{} {subject}", now.seconds() / DAY)
}

fn was_raised(db: &dyn Db, subject: &str, now: Timestamp) -> Result<bool> {
    Ok(fork::by_retry_key(db, Actor::Desk.name(), &retry_key(subject, now))?.is_some())
}

pub fn raise(write: &mut Write, subject: &str, title: String) -> Result<()> {
    if was_raised(write.db, subject, write.now)? {
        return Ok(());
    }
    let id = ForkId::new(random());
    write.append(Actor::Desk, trouble(id.clone(), title, retry_key(subject, write.now)))?;
    notice::enqueue(write.db, &id, Occasion::Raised, None, write.now)
}

/// Raises the question in a write of its own, unless the human has been told today.
pub async fn report(desk: &Arc<Desk>, subject: &str, title: String) -> Result<()> {
    let subject = subject.to_owned();
    let looked_for = subject.clone();
    if desk.store.read_inline(move |db| was_raised(db, &looked_for, now())).await? {
        return Ok(());
    }
    desk.write(move |write| raise(write, &subject, title)).await
}
