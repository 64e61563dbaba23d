//! What a human can do with a fork other than rule on it.

use super::operations::decide;
use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_api::fork::triage::{FORK_DECLINE, FORK_REVIEW, FORK_SNOOZE, FORK_WAKE, Review, Snooze};
use forkdesk_api::fork::{ById, OneFork};
use forkdesk_rules::fork::{self as rules, Decline};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::fork::snooze::set;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(FORK_DECLINE, decline),
        handle(FORK_REVIEW, review),
        handle(FORK_SNOOZE, snooze),
        handle(FORK_WAKE, wake),
    ]
}

async fn decline(call: Call, decline: Decline) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, decline.id.clone());
        let original = decline.duplicate_of.as_ref().map(|other| visible(write.db, other, who)).transpose()?;
        draft::save(write.db, &id, &who.name, &Draft::default())?;
        decide(write, who, &id, |fork, now| rules::decline(fork, decline, original.as_ref(), now))
    })
    .await
}

async fn review(call: Call, Review { id, at }: Review) -> Result<OneFork, Stop> {
    call.write(move |write, caller| decide(write, &caller.identity, &id, |fork, now| rules::set_review(fork, at, now)))
        .await
}

async fn snooze(call: Call, Snooze { id, until }: Snooze) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        if until.is_some_and(|until| until <= write.now) {
            return Err(invalid("until", "must be in the future").into());
        }
        visible(write.db, &id, &caller.identity)?;
        set(write.db, &id, &caller.identity.name, until).map(|()| Nothing {})
    })
    .await
}

async fn wake(call: Call, ById { id }: ById) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        forkdesk_store::fork::snooze::wake(write.db, &id, &caller.identity.name).map(|()| Nothing {})
    })
    .await
}
