//! Waiting for an answer.

use super::access::Access;
use super::collect::hand_over;
use super::fork::visible;
use super::{Call, Operation, Stop, Tool};
use crate::clock::now;
use crate::deadlines;
use crate::desk::Desk;
use forkdesk_rules::Refusal;
use forkdesk_rules::fork::{Fork, How, Kind, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::refusal::invalid;
use forkdesk_store::collection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::time::Instant;

const USUAL_SECONDS: f64 = 30.0;
const LONGEST_SECONDS: f64 = 3600.0;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::reading(
            "fork.wait",
            Access::Known,
            wait,
            "Wait until a fork is ruled on, ends, or gets a remark from the human. If it is still `open` when this \
             returns, nothing is decided: call again.",
        )
        .tool(Tool::DEFAULT, "wait"),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub id: ForkId,
    /// The most seconds to wait. 30 unless given.
    pub timeout: Option<f64>,
    /// The fork's `seq` as you last saw it, to wait for an answer later than that, such as a change of mind.
    pub after: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waited {
    pub fork: Fork,
    /// You had collected this fork up to this `seq`. Remarks with a higher one are new to you.
    #[serde(default)]
    pub collected: i64,
    /// What to do now.
    pub advice: String,
}

pub fn deadline(timeout: Option<f64>) -> Result<Instant, Refusal> {
    let span = Duration::try_from_secs_f64(timeout.unwrap_or(USUAL_SECONDS).min(LONGEST_SECONDS));
    Ok(Instant::now() + span.map_err(|_| invalid("timeout", format!("must be from 0 to {LONGEST_SECONDS} seconds")))?)
}

/// Whether `woken` came before the deadline, and before the desk began to close.
pub async fn in_time(desk: &Desk, deadline: Instant, woken: impl Future) -> bool {
    tokio::select! {
        biased;
        _ = woken => true,
        () = tokio::time::sleep_until(deadline) => false,
        () = desk.live.closed() => false,
    }
}

async fn wait(call: Call, Wait { id, timeout, mut after }: Wait) -> Result<Waited, Stop> {
    let deadline = deadline(timeout)?;
    let waits_past_the_end = after.is_some();
    let mut watch = call.desk.live.watch(&id);
    let mut is_last_look = false;
    let mut has_expired_it = false;
    loop {
        let id = id.clone();
        let (fork, heard) = call
            .glance(move |db, caller| {
                let fork = visible(db, &id, &caller.identity)?;
                let heard = fork.is_asked_by(&caller.identity).then(|| collection::get(db, &id)).transpose()?;
                Ok((fork, heard))
            })
            .await?;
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
            return Ok(Waited { advice: [to_heed(&fork, collected), advice(&fork, false)].concat(), collected, fork });
        }
        if heard.is_some() && Instant::now() < deadline {
            watch.park_asker();
        }
        // Thousands may be parked, so none holds its fork meanwhile.
        drop(fork);
        is_last_look = !in_time(&call.desk, deadline, watch.changed()).await;
    }
}

/// What a model would miss if it read only the ruling or the last remark.
fn to_heed(fork: &Fork, collected: i64) -> String {
    let mut said = String::new();
    let unheard = fork.remarks_after(collected).count();
    if unheard > usize::from(fork.unanswered_remark().is_some()) {
        said += &format!("First read `remarks`, where the last {unheard} by a human are new to you. ");
    }
    if fork.ruling.is_some() && !fork.superseded.is_empty() {
        said += "This ruling replaces the one in `superseded`, so revisit what you did on that. ";
    }
    said
}

/// Tells a model what the state of its fork means.
pub fn advice(fork: &Fork, has_precedents: bool) -> String {
    let how = fork.closed.as_ref().map(|closed| closed.how);
    match (fork.status, fork.kind) {
        (Status::Open, _) if fork.unanswered_remark().is_some() && fork.owner().is_some() => {
            "The human made a remark, which is not a ruling. Answer it with `fork.remark` (over MCP, `remark` in the \
             toolset `forks`), or withdraw the fork and ask anew. A mind holds this question, so it cannot be revised."
        }
        (Status::Open, kind) if fork.unanswered_remark().is_some() && !kind.is_raised_freely() => {
            "The human made a remark, which is not a ruling. Answer it with `fork.remark` (over MCP, `remark` in the \
             toolset `forks`), then wait again."
        }
        (Status::Open, _) if fork.unanswered_remark().is_some() => {
            "The human made a remark, which is not a ruling. Answer it by revising the fork's context, then wait again."
        }
        (Status::Open, _) if !fork.refused.is_empty() => {
            "The mind that owns this question refused the ruling, so nothing is decided. `refused` says why. Wait again."
        }
        (Status::Open, _) if has_precedents => {
            "Pending. Read `precedents` first: if one in force settles this, withdraw the fork and follow it. If not, wait."
        }
        (Status::Open, _) => "Pending: nothing is decided yet. Wait again, or do work that does not depend on this.",
        (Status::Ruled, Kind::Approval) if fork.has_usable_grant(now()) => {
            "Allowed once. Call `fork.redeem` (over MCP, `redeem` in the toolset `forks`), then make exactly that call. \
             If the ruling has an `action`, it replaces yours."
        }
        (Status::Ruled, Kind::Approval) if fork.is_allowed() => "This grant was used, or has lapsed. To make the call, ask again.",
        (Status::Ruled, Kind::Approval) => "Denied. Do not make this call, or reach its effect another way. Heed any `words`. If you have a new reason, raise it with an `appeal`.",
        (Status::Ruled, Kind::Proposal) => "Ruled. Read the proposal to see where that has taken it, and heed any `words`.",
        (Status::Ruled, Kind::Landing) => {
            "Ruled. After `land`, merge the work. After `rework`, heed her `words`: the mission is `executing` again, so \
             read it for its new head. After `archive`, do not merge."
        }
        (Status::Ruled, _) if fork.ruling.as_ref().is_some_and(|ruling| ruling.cites.is_some()) => {
            "Ruled as before. Follow the decision that `ruling.cites` names and `ruling.citation` quotes, with any `choices` and `words`."
        }
        (Status::Ruled, _) => "Ruled. Act on `ruling.choices` and `ruling.words`, as `ruling.note` explains.",
        (Status::Withdrawn, _) if how == Some(How::Duplicate) => {
            "The human marked this a duplicate. Wait on the fork that `closed.see` names: its ruling answers you too."
        }
        (Status::Withdrawn, _) if how == Some(How::InItsMind) => {
            "This was resolved in its Huginn mind, and no human signed that here. `closed.reason` says how. If it was \
             answered, `closed.settled_by` is the ruling to read as precedent. If it is reopened, it is a new fork."
        }
        (Status::Withdrawn, _) if how == Some(How::Declined) => {
            "The human declined to rule, so nothing was chosen. `closed.reason` is her own text. Do not ask this again."
        }
        (Status::Withdrawn | Status::Expired, _) => "This ended with no ruling, so nothing was chosen. `closed` says why.",
    }
    .into()
}
