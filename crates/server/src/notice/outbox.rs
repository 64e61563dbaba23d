//! Sends what the outbox holds. A notice leaves it only once its service has accepted it, or it is no longer needed.

use super::address::{self, TIMEOUT};
use super::{is_quiet, still_wanted};
use crate::core::cluster;
use crate::core::prelude::*;
use forkdesk_api::notice::{Address, Service};
use forkdesk_rules::key::has_a_key;
use forkdesk_rules::notice::{Message, compose, is_ripe, next_attempt};
use forkdesk_store::notice::{self, Destination};
use forkdesk_store::secret::new_secret;
use forkdesk_store::{identity, key};

/// Each destination is served in a task of its own, so that a slow one holds up no other.
pub async fn send_due(desk: &Arc<Desk>) -> Result<()> {
    let looking = Arc::clone(desk);
    for Destination { id, .. } in desk.store.read(move |db| due(db, &looking)).await? {
        let claiming = Arc::clone(desk);
        if let Some((destination, batch, message)) = desk.store.write(move |tx| claim(tx.db, &claiming, &id)).await? {
            let desk = Arc::clone(desk);
            tokio::spawn(async move {
                if let Err(error) = deliver(&desk, destination, batch, &message).await {
                    tracing::error!(%error, "cannot record a notice, so it may be sent again");
                }
            });
        }
    }
    Ok(())
}

fn due(db: &dyn Db, desk: &Desk) -> Result<Vec<Destination<Address>>> {
    let now = now();
    let mut due = Vec::new();
    for destination in notice::destinations::<Address>(db)? {
        // A phone can wait while its human is at the desk. A webhook's program cannot see the desk.
        let is_for_a_phone = destination.address.service != Service::Webhook;
        let is_held = now < destination.not_before
            || (is_for_a_phone && cluster::active(db, desk)?.contains(&destination.human))
            || is_quiet(&notice::settings(db, &destination.human)?, now);
        let queued = if is_held { Vec::new() } else { notice::queued(db, &destination.id)? };
        if let (Some(oldest), Some(newest)) = (queued.first(), queued.last())
            && is_ripe(oldest.queued_at, newest.queued_at, now)
        {
            due.push(destination);
        }
    }
    Ok(due)
}

/// A human who can no longer rule could not switch their own notices off, so they get none. This is checked as each
/// batch leaves, so that it holds however they lost their keys, and for what was queued before.
fn may_be_notified(db: &dyn Db, human: &str) -> Result<bool> {
    let can_rule = identity::get(db, human)?.is_some_and(|human| human.can(Capability::Rule));
    Ok(can_rule && has_a_key(human, &key::all(db)?))
}

/// A batch that failed is sent again by itself, under its old id, before anything newer.
fn claim(db: &dyn Db, desk: &Desk, id: &str) -> Result<Option<(Destination<Address>, String, Message)>> {
    let Some(destination) = due(db, desk)?.into_iter().find(|due| due.id == id) else { return Ok(None) };
    let queued = notice::queued(db, id)?;
    let retried = queued.iter().find_map(|item| item.batch.clone());
    let items = queued.into_iter().filter(|item| item.batch == retried).map(|item| (item.occasion, item.fork));
    let is_owed = may_be_notified(db, &destination.human)?;
    let message = if is_owed { compose(&still_wanted(db, &destination.human, items)?) } else { None };
    let batch = retried.clone().unwrap_or_else(|| new_secret("msg_"));
    let busy_for = if message.is_some() { TIMEOUT.as_secs().cast_signed() + 2 } else { 0 };
    notice::claim(db, id, retried.is_none().then_some(&batch), now().plus(busy_for))?;
    if message.is_none() {
        notice::drop_batch(db, id, &batch)?;
    }
    Ok(message.map(|message| (destination, batch, message)))
}

async fn deliver(desk: &Desk, mut destination: Destination<Address>, batch: String, message: &Message) -> Result<()> {
    let failure = address::send(&destination.address, &batch, message, &desk.origin()).await.err();
    destination.failures = if failure.is_some() { destination.failures + 1 } else { 0 };
    destination.not_before =
        next_attempt(destination.failures, failure.as_ref().and_then(|failure| failure.retry_after), now());
    destination.problem = failure.map(|failure| failure.problem);
    let noted = desk.store.write(move |tx| {
        if destination.problem.is_none() {
            destination.sent_at = Some(now());
            notice::drop_batch(tx.db, &destination.id, &batch)?;
        }
        notice::note_attempt(tx.db, &destination)
    });
    noted.await.inspect(|()| desk.live.beat())
}
