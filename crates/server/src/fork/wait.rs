//! Waiting for an answer.

use super::collect::hand_over;
use crate::core::deadlines;
use crate::core::live::{deadline, in_time};
use crate::core::lookup::visible;
use crate::core::prelude::*;
use crate::precedent::operations::known;
use forkdesk_api::fork::advice::{advice, to_heed};
use forkdesk_api::fork::wait::{Wait, Waited};
use forkdesk_rules::fork::Status;
use forkdesk_store::fork::collection;
use tokio::time::Instant;

pub async fn wait(call: Call, Wait { id, timeout, mut after }: Wait) -> Result<Waited, Stop> {
    let deadline = deadline(timeout)?;
    let waits_past_the_end = after.is_some();
    let mut watch = call.desk.live.watch(&id);
    let mut is_last_look = false;
    let mut has_expired_it = false;
    loop {
        let id = id.clone();
        let read = call.read_inline(move |db, who| {
            let fork = visible(db, &id, who)?;
            let successor = fork.outdated().and_then(|outdated| outdated.successor.as_ref());
            let successor = successor.and_then(|id| known(db, id, who).ok()).map(|found| Box::new(found.abridged()));
            let heard = if fork.is_asked_by(who) { Some(collection::get(db, &id)?) } else { None };
            // Boxed, or each waiter would carry room for a fork.
            Ok((Box::new(fork), heard, successor))
        });
        let (fork, heard, successor) = read.await?;
        if fork.is_due(now()) && !std::mem::replace(&mut has_expired_it, true) {
            // If this fails, the fork is reported as the ledger has it.
            let _ = deadlines::expire_forks(&call.desk).await;
            continue;
        }
        // A remark made between two waits ends the second at once, and only the second.
        let after = *after.get_or_insert(heard.map_or(fork.seq, |heard| heard.seq));
        if is_last_look || fork.answered_seq() > after || (fork.status != Status::Open && !waits_past_the_end) {
            hand_over(&call, &[&fork]).await?;
            let collected = heard.map_or(0, |heard| heard.seq);
            return Ok(Waited {
                advice: [to_heed(&fork, collected), advice(&fork, false)].concat(),
                collected,
                fork: *fork,
                successor,
            });
        }
        if heard.is_some() && Instant::now() < deadline {
            watch.park_asker();
        }
        // Thousands of callers may be waiting, so none keeps its fork in memory meanwhile.
        drop((fork, successor));
        is_last_look = !in_time(&call.desk, deadline, watch.changed()).await;
    }
}
