//! Which answers have reached their askers.
//!
//! A reply that hands an asker its answer counts as collecting it. A client that passes the answer on, to a model or to
//! a terminal, can do better: it sends the header below, and calls `fork.collect` once the answer has been passed on.

use super::access::Access;
use super::fork::visible;
use super::{Call, Nothing, Operation, Stop};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::refusal::invalid;
use forkdesk_store::collection::{self, Collected};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A header's name and value. The reply then marks nothing, and lists in [`FIELD`] what it would have marked.
pub const MANUAL: (&str, &str) = ("forkdesk-collect", "manual");
pub const FIELD: &str = "collect";

const AT_ONCE: usize = 500;

pub fn operations() -> Vec<Operation> {
    let collect = Operation::repeatable(
        "fork.collect",
        Access::Known,
        collect,
        "Say that answers to your forks have reached whoever asked. Send the header `Forkdesk-Collect: manual` with \
         other calls, and their replies leave that to you.",
    );
    vec![collect.winds_down()]
}

/// A fork, as far as its asker has been told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Told {
    pub id: ForkId,
    /// The fork's `seq`, as it was handed over.
    pub seq: i64,
}

impl From<&Fork> for Told {
    fn from(fork: &Fork) -> Self {
        Self { id: fork.id.clone(), seq: fork.answered_seq() }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Collect {
    pub forks: Vec<Told>,
}

async fn collect(call: Call, Collect { forks }: Collect) -> Result<Nothing, Stop> {
    if forks.len() > AT_ONCE {
        return Err(invalid("forks", format!("has {} items, and the limit is {AT_ONCE}", forks.len())).into());
    }
    let own = call.read(move |db, caller| {
        let mut own = Vec::new();
        for Told { id, seq } in forks {
            let fork = visible(db, &id, &caller.identity)?;
            // Nobody can collect another's answer, or one that has not been given yet.
            if fork.is_asked_by(&caller.identity) {
                own.push(Told { id, seq: seq.min(fork.answered_seq()) });
            }
        }
        Ok(own)
    });
    mark(&call, own.await?).await.map(|()| Nothing {})
}

async fn mark(call: &Call, told: Vec<Told>) -> Result<(), Stop> {
    if told.is_empty() {
        return Ok(());
    }
    let marked = call.write_beside_the_ledger(move |write, _| {
        told.iter()
            .try_for_each(|Told { id, seq }| collection::collect(write.db, id, Collected { seq: *seq, at: write.now }))
    });
    marked.await
}

/// Notes that this call's reply hands over these forks. Only the caller's own count.
pub async fn hand_over(call: &Call, forks: &[&Fork]) -> Result<(), Stop> {
    let answered = forks.iter().filter(|fork| fork.answered_seq() > 0);
    let answered = Vec::from_iter(answered.map(|fork| (fork.asker.clone(), Told::from(*fork))));
    if answered.is_empty() {
        return Ok(());
    }
    let new = call.glance(move |db, caller| {
        let mut new = Vec::new();
        for (asker, told) in answered {
            if asker == caller.identity.name && collection::get(db, &told.id)?.seq < told.seq {
                new.push(told);
            }
        }
        Ok(new)
    });
    let new = new.await?;
    match &call.left_to_collect {
        Some(left) => drop(left.set(new)),
        // A full disk must not keep an answer from its asker. At worst it is handed over twice.
        None => drop(mark(call, new).await),
    }
    Ok(())
}
