//! Marks the answers that have reached their askers.

use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_api::fork::collect::{Collect, Told};
use forkdesk_store::fork::collection::{self, Collected};

const AT_ONCE: usize = 500;

pub async fn collect(call: Call, Collect { forks }: Collect) -> Result<Nothing, Stop> {
    if forks.len() > AT_ONCE {
        return Err(invalid("forks", format!("has {} items, and the limit is {AT_ONCE}", forks.len())).into());
    }
    let own = call.read(move |db, who| {
        let mut own = Vec::new();
        for Told { id, seq } in forks {
            let fork = visible(db, &id, who)?;
            // Nobody can collect another's answer, or one that has not been given yet.
            if fork.is_asked_by(who) {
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
    call.write(move |write, _| {
        write.redraw_pages();
        let at = write.now;
        told.into_iter().try_for_each(|Told { id, seq }| collection::collect(write.db, &id, Collected { seq, at }))
    })
    .await
}

/// Notes that this call's reply hands over these forks. Only the caller's own count.
pub async fn hand_over(call: &Call, forks: &[&Fork]) -> Result<(), Stop> {
    let answered = forks.iter().filter(|fork| fork.answered_seq() > 0);
    let answered = Vec::from_iter(answered.map(|fork| (fork.asker.clone(), Told::from(*fork))));
    if answered.is_empty() {
        return Ok(());
    }
    let new = call.read_inline(move |db, who| {
        let mut new = Vec::new();
        for (asker, told) in answered {
            if asker == who.name && collection::get(db, &told.id)?.seq < told.seq {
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
