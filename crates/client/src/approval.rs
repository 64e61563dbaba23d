//! One approval from start to end: raise it, wait across restarts of the desk, check the proof, and redeem the grant.

use crate::answer::answer;
use crate::{Client, Failure, proof};
use anyhow::{Context, Result, bail};
use forkdesk_api::Operation;
use forkdesk_api::fork::{ById, FORK_GET, FORK_RAISE, FORK_REDEEM, FORK_WITHDRAW, OneFork, Raised};
use forkdesk_rules::Code;
use forkdesk_rules::fork::{Action, Fork, Raise, Redeem, Status, Withdraw};
use forkdesk_store::secret::new_secret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::time::{Duration, Instant};

/// This is long enough for a restart, and short enough that a terminal stays usable while the desk is down.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// When to stop waiting and withdraw the fork.
    pub deadline: Option<Instant>,
    /// Whether the caller can make the call as the human edited it.
    pub takes_edits: bool,
}

/// Only `Allowed` lets anything run.
#[derive(Debug)]
pub enum Ending {
    /// The grant is redeemed. Make exactly this call, which may be an edit.
    Allowed(Action),
    Denied,
    /// Only an edit was allowed, and the caller takes none. The grant is left unused.
    EditOnly,
    /// The human remarked instead of ruling. The fork is withdrawn, to be asked again with an answer.
    Remarked,
    /// Declined, answered elsewhere, withdrawn or expired, as the fork's `closed` says.
    Closed,
    /// The deadline passed, and the fork is withdrawn.
    TimedOut,
}

/// Returns the ending, and the fork as it ended. If `approval` has a retry key, it must be a random one.
/// `on_open` is called if a human has to be waited for.
pub async fn seek(
    client: &Client,
    approval: Raise,
    terms: Terms,
    on_open: impl FnOnce(&Fork),
) -> Result<(Ending, Fork)> {
    let asked = approval.action.clone().context("an approval needs an action")?;
    // `shown` covers the retry key, so with a fresh one no earlier ruling can pass for the answer to this request.
    let approval = Raise { key: approval.key.or_else(|| Some(new_secret(""))), ..approval };
    let mut fork = raise(client, approval.clone()).await?.fork;
    if fork.status == Status::Open {
        on_open(&fork);
    }
    loop {
        let seq = fork.seq;
        let id = fork.id.clone();
        match (fork.status, fork.allowed_action()) {
            (Status::Open, _) => {
                fork = answer(client, &id, terms.deadline).await?.fork;
                let (ending, reason) = match fork.remarks_after(0).next() {
                    _ if fork.status != Status::Open => continue,
                    Some(_) => (Ending::Remarked, TO_EXPLAIN),
                    None => (Ending::TimedOut, TOO_LATE),
                };
                fork = withdraw(client, &fork, reason).await?;
                if fork.status != Status::Ruled {
                    return Ok((ending, fork));
                }
            }
            (Status::Withdrawn | Status::Expired, _) => return Ok((Ending::Closed, fork)),
            (Status::Ruled, None) => return Ok((Ending::Denied, fork)),
            (Status::Ruled, Some(_)) => {
                fork = proof::ruled(client, &fork, &approval).await?;
                let Some(action) = fork.allowed_action() else { return Ok((Ending::Denied, fork)) };
                if *action != asked && !terms.takes_edits {
                    return Ok((Ending::EditOnly, fork));
                }
                let redeem = Redeem { id: id.clone(), action: action.clone(), key: None };
                let failure = match client.call_until(terms.deadline, FORK_REDEEM, &redeem).await {
                    Ok(_) => return Ok((Ending::Allowed(action.clone()), fork)),
                    Err(failure) => failure,
                };
                // The human may have changed the ruling since it was read.
                if failure.is(Code::NotAllowed) || failure.is(Code::ActionDiffers) {
                    fork = client.call_patiently(FORK_GET, &ById { id }).await?.fork;
                }
                if fork.seq == seq {
                    bail!(failure);
                }
            }
        }
    }
}

pub const TO_EXPLAIN: &str = "The remark was passed to the agent, which was told to explain and ask again.";
pub const TOO_LATE: &str = "The asker stopped waiting.";

pub async fn raise(client: &Client, raise: Raise) -> Result<Raised, Failure> {
    promptly(client, FORK_RAISE, &raise).await
}

/// Makes a call that a terminal waits for.
pub async fn promptly<I: Serialize, O: DeserializeOwned>(
    client: &Client,
    operation: Operation<I, O>,
    input: &I,
) -> Result<O, Failure> {
    let calling = client.call_until(Some(Instant::now() + PATIENCE), operation, input);
    tokio::time::timeout(2 * PATIENCE, calling).await.map_err(|_| Failure::Unanswered(client.url.clone()))?
}

/// Returns the fork as it ended, which is by a ruling if one came first.
pub async fn withdraw(client: &Client, fork: &Fork, reason: &str) -> Result<Fork, Failure> {
    let ended = match client.call_patiently(FORK_WITHDRAW, &Withdraw::because(fork.id.clone(), reason)).await {
        Err(failure) if failure.is(Code::AlreadyClosed) => {
            client.call_patiently(FORK_GET, &ById { id: fork.id.clone() }).await
        }
        ended => ended,
    };
    ended.map(|OneFork { fork }| fork)
}
