//! Waiting for the answer to a fork.

use crate::{Client, Failure};
use forkdesk_api::fork::wait::{FORK_WAIT, Wait, Waited};
use forkdesk_rules::fork::{Remark, Status};
use forkdesk_rules::id::ForkId;
use std::time::{Duration, Instant};

/// Whether a human's remark waits for the asker. A later revision does not prove that the asker has read it.
pub fn has_a_remark(Waited { fork, collected, .. }: &Waited) -> bool {
    let is_new = |last: &Remark| last.human && last.seq > *collected;
    fork.unanswered_remark().is_some() || fork.remarks.last().is_some_and(is_new)
}

/// Waits until the fork ends, a remark needs answering, its evidence is stale, or the deadline passes. It keeps trying
/// if the desk is down.
pub async fn answer(client: &Client, id: &ForkId, deadline: Option<Instant>) -> Result<Waited, Failure> {
    const TURN: Duration = Duration::from_secs(25);
    // The first look does not block, so that an old remark or a wrong URL is reported at once.
    let mut waited: Waited =
        client.call_patiently(FORK_WAIT, &Wait { id: id.clone(), timeout: Some(0.0), after: None }).await?;
    loop {
        let left = deadline.map_or(TURN, |deadline| deadline.saturating_duration_since(Instant::now()));
        if waited.fork.status != Status::Open || has_a_remark(&waited) || waited.fork.stale.is_some() || left.is_zero()
        {
            return Ok(waited);
        }
        let wait = Wait { id: id.clone(), timeout: Some(left.min(TURN).as_secs_f64()), after: Some(waited.fork.seq) };
        waited = client.call_until(deadline, FORK_WAIT, &wait).await?;
    }
}
