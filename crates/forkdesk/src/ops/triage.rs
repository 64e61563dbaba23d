//! What a human can do with a fork other than rule on it.

use super::access::Access;
use super::fork::{ById, OneFork, decide, visible};
use super::{Call, Nothing, Operation, Stop};
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::{self as rules, Decline};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::refusal::invalid;
use forkdesk_store::draft::{self, Draft};
use forkdesk_store::snooze;
use schemars::JsonSchema;
use serde::Deserialize;

pub fn operations() -> Vec<Operation> {
    let ruler = Access::Signed(Capability::Rule);
    vec![
        Operation::signed(
            "fork.decline",
            ruler,
            decline,
            "Close a question with no ruling: with a reason, or as a duplicate of another.",
        ),
        Operation::signed(
            "fork.review",
            ruler,
            review,
            "Set or clear the date on which a ruling comes back to the desk.",
        ),
        Operation::signed(
            "fork.snooze",
            ruler,
            snooze,
            "Put a fork aside, for you alone, until a time or until something happens on it.",
        ),
        Operation::signed("fork.wake", ruler, wake, "End a snooze."),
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    id: ForkId,
    /// Leave it out to say that the ruling stands, with no further review.
    at: Option<Timestamp>,
}

async fn review(call: Call, Review { id, at }: Review) -> Result<OneFork, Stop> {
    call.write(move |write, caller| decide(write, &caller.identity, &id, |fork, now| rules::set_review(fork, at, now)))
        .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Snooze {
    id: ForkId,
    /// Leave it out to wait only for new activity.
    until: Option<Timestamp>,
}

async fn snooze(call: Call, Snooze { id, until }: Snooze) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        if until.is_some_and(|until| until <= write.now) {
            return Err(invalid("until", "must be in the future").into());
        }
        visible(write.db, &id, &caller.identity)?;
        snooze::set(write.db, &id, &caller.identity.name, until).map(|()| Nothing {})
    })
    .await
}

async fn wake(call: Call, ById { id }: ById) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        snooze::wake(write.db, &id, &caller.identity.name).map(|()| Nothing {})
    })
    .await
}
