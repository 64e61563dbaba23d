//! Sends what the outbox holds. A notice leaves it only once its service has accepted it, or it is no longer needed.

use super::address::{self, Notice, TIMEOUT};
use super::is_quiet;
use super::push::DeskKey;
use super::wanted::{self, Readers};
use crate::core::cluster;
use crate::core::lookup::readable;
use crate::core::prelude::*;
use crate::session::overview;
use forkdesk_api::notice::{Address, Service};
use forkdesk_rules::fork::Status;
use forkdesk_rules::key::has_a_key;
use forkdesk_rules::notice::{Message, Occasion, is_ripe, next_attempt, ration_seconds};
use forkdesk_rules::time::day_of;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::notice::{self, Destination};
use forkdesk_store::secret::new_secret;
use forkdesk_store::{identity, key};

/// Each destination is served in a task of its own, so that a slow one holds up no other.
pub async fn send_due(desk: &Arc<Desk>) -> Result<()> {
    let looking = Arc::clone(desk);
    for Destination { id, .. } in desk.store.read(move |db| due(db, &looking)).await? {
        let claiming = Arc::clone(desk);
        if let Some((destination, notice)) = desk.store.write(move |tx| claim(tx.db, &claiming, &id)).await? {
            let desk = Arc::clone(desk);
            tokio::spawn(async move {
                if let Err(error) = deliver(&desk, destination, notice).await {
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
fn recipient(db: &dyn Db, human: &str) -> Result<Option<Identity>> {
    let has_a_key = has_a_key(human, &key::all(db)?);
    Ok(identity::get(db, human)?.filter(|human| has_a_key && human.can(Capability::Rule)))
}

/// A lost phone must hear no more once its key is revoked.
pub fn is_for_a_revoked_device<A>(db: &dyn Db, destination: &Destination<A>) -> Result<bool> {
    let Some(device) = &destination.device else { return Ok(false) };
    Ok(key::get(db, device)?.is_none_or(|key| key.revoked_at.is_some()))
}

pub fn prepare(db: &dyn Db, human: &Identity, id: String, at: Timestamp, message: Message) -> Result<Notice> {
    let open = Filter { status: Some(Status::Open), awake_for: Some(human.name.clone()), ..Filter::default() };
    let sessions = overview::count_in_need(db, human, now())?.try_into().unwrap_or(0);
    let waiting = fork::count(db, &readable(open, human))? + sessions;
    Ok(Notice { id, at, message, waiting, push_key: DeskKey::load(db)? })
}

/// A batch that failed is sent again by itself, under its old id, before anything newer.
fn claim(db: &dyn Db, desk: &Desk, id: &str) -> Result<Option<(Destination<Address>, Notice)>> {
    let Some(destination) = due(db, desk)?.into_iter().find(|due| due.id == id) else { return Ok(None) };
    if is_for_a_revoked_device(db, &destination)? {
        return notice::remove_destination(db, id).map(|()| None);
    }
    let mut queued = notice::queued(db, id)?;
    let retried = queued.iter().find_map(|item| item.batch.clone());
    queued.retain(|item| item.batch == retried);
    let at = queued.last().map_or_else(now, |newest| newest.queued_at);
    // Only a webhook is served while its human is at the desk, where they can see sessions finish.
    let is_at_the_desk = cluster::active(db, desk)?.contains(&destination.human);
    queued.retain(|item| !(is_at_the_desk && item.occasion == Occasion::TurnEnded));

    let batch = retried.clone().unwrap_or_else(|| new_secret("msg_"));
    let readers =
        if destination.address.service == Service::Push { Readers::OnlyTheHuman } else { Readers::AServiceToo };
    let items = queued.into_iter().map(|item| (item.occasion, item.about));
    let mut ready = None;
    if let Some(human) = recipient(db, &destination.human)?
        && let Some(message) = wanted::message(db, &human, readers, items)?
    {
        ready = Some(prepare(db, &human, batch.clone(), at, message)?);
    }
    let busy_for = if ready.is_some() { TIMEOUT.as_secs().cast_signed() + 2 } else { 0 };
    notice::claim(db, id, retried.is_none().then_some(&batch), now().plus(busy_for))?;
    if ready.is_none() {
        notice::drop_batch(db, id, &batch)?;
    }
    Ok(ready.map(|ready| (destination, ready)))
}

async fn deliver(desk: &Desk, mut destination: Destination<Address>, ready: Notice) -> Result<()> {
    let failure = address::send(&destination.address, &ready, &desk.origin()).await.err();
    let mut asked_to_wait = failure.as_ref().and_then(|failure| failure.retry_after);
    if failure.is_none() {
        let is_same_day = destination.sent_at.and_then(day_of) == day_of(now());
        destination.sent_that_day = if is_same_day { destination.sent_that_day + 1 } else { 1 };
        destination.sent_at = Some(now());
        asked_to_wait = address::is_rationed(&destination.address).then(|| ration_seconds(destination.sent_that_day));
    }
    destination.failures = if failure.is_some() { destination.failures + 1 } else { 0 };
    destination.not_before = next_attempt(destination.failures, asked_to_wait, now());
    let is_gone = failure.as_ref().is_some_and(|failure| failure.is_gone);
    destination.problem = failure.map(|failure| failure.problem);
    let noted = desk.store.write(move |tx| {
        if destination.problem.is_none() {
            notice::drop_batch(tx.db, &destination.id, &ready.id)?;
        }
        if is_gone {
            notice::switch(tx.db, &destination.id, false)?;
        }
        notice::note_attempt(tx.db, &destination)
    });
    noted.await.inspect(|()| desk.live.beat())
}
