//! One approval from start to end: raise it, wait across restarts of the desk, check the proof, and redeem the grant.

use crate::answer::answer;
use crate::proof::{self, has_lapsed};
use crate::{Client, Failure};
use anyhow::{Context, Result, bail, ensure};
use forkdesk_api::Operation;
use forkdesk_api::fork::{ById, FORK_GET, FORK_RAISE, FORK_REDEEM, FORK_WITHDRAW, OneFork, Raised};
use forkdesk_api::standing::{Cleared, FORK_CLEAR};
use forkdesk_rules::Code;
use forkdesk_rules::fork::{Action, Fork, How, Raise, Redeem, Status, Withdraw};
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

impl Ending {
    /// How a fork that allows nothing ended.
    pub fn without_a_grant(fork: &Fork) -> Self {
        let withdrawal = fork.closed.as_ref().filter(|closed| closed.how == How::Withdrawn);
        match withdrawal.map(|closed| closed.reason.as_str()) {
            _ if fork.status == Status::Ruled => Self::Denied,
            Some(TO_EXPLAIN) => Self::Remarked,
            Some(TOO_LATE) => Self::TimedOut,
            _ => Self::Closed,
        }
    }
}

/// The short way, for a call that a standing rule allows. If this returns a fork, make the call. If not, nothing was
/// stored, and [`seek`] is next. A retry key must be a random one.
pub async fn clear(client: &Client, approval: Raise) -> Result<Option<Fork>> {
    let approval = Raise { key: approval.key.or_else(|| Some(new_secret(""))), ..approval };
    let Cleared { fork, receipt } = match promptly(client, FORK_CLEAR, &approval).await {
        Err(failure) if failure.is_passing() => bail!(failure),
        // Any other refusal is left for the raise to meet and report.
        Err(_) => return Ok(None),
        Ok(cleared) => cleared,
    };
    let fork = proof::ruled(client, &fork, &approval, Some(receipt)).await?;
    ensure!(fork.allowed_action().is_some_and(|allowed| Some(allowed) == approval.action.as_ref()), proof::Unproved);
    Ok(Some(fork))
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
        fork = decide(client, fork, &approval, terms.deadline).await?;
        let Some(action) = fork.allowed_action().cloned() else { return Ok((Ending::without_a_grant(&fork), fork)) };
        if action != asked && !terms.takes_edits {
            return Ok((Ending::EditOnly, fork));
        }
        match redeem(client, &fork, None, terms.deadline).await? {
            Redemption::Done(action) => return Ok((Ending::Allowed(action), fork)),
            Redemption::Overtaken(changed) => fork = *changed,
        }
    }
}

/// Waits for a fork's end. A blocked caller cannot reply to a remark, so that ends it too, as the deadline does.
pub async fn outcome(client: &Client, mut fork: Fork, deadline: Option<Instant>) -> Result<Fork, Failure> {
    if fork.status == Status::Open {
        fork = answer(client, &fork.id, deadline).await?.fork;
    }
    if fork.status != Status::Open {
        return Ok(fork);
    }
    withdraw(client, &fork, if fork.remarks_after(0).next().is_some() { TO_EXPLAIN } else { TOO_LATE }).await
}

/// Waits for the end of the approval that `asked` raised. If the fork that this returns allows a call, that is proved.
pub async fn decide(client: &Client, fork: Fork, asked: &Raise, deadline: Option<Instant>) -> Result<Fork> {
    let fork = outcome(client, fork, deadline).await?;
    if fork.allowed_action().is_none() {
        return Ok(fork);
    }
    proof::ruled(client, &fork, asked, None).await
}

pub enum Redemption {
    /// Make exactly this call.
    Done(Action),
    /// The human changed the ruling after it was read. This is the fork now, to be decided again.
    Overtaken(Box<Fork>),
}

/// Uses the grant of a fork that [`decide`] returned. With the same `key`, it can be used again.
pub async fn redeem(client: &Client, fork: &Fork, key: Option<String>, until: Option<Instant>) -> Result<Redemption> {
    let action = fork.allowed_action().context("the ruling allows no call")?.clone();
    let redeem = Redeem { id: fork.id.clone(), action, key };
    let Err(failure) = client.call_until(until, FORK_REDEEM, &redeem).await else {
        return Ok(Redemption::Done(redeem.action));
    };
    if failure.is(Code::NotAllowed) || failure.is(Code::ActionDiffers) {
        let latest = client.call_patiently(FORK_GET, &ById { id: redeem.id }).await?.fork;
        if latest.answered_seq() != fork.answered_seq() {
            return Ok(Redemption::Overtaken(latest.into()));
        }
    }
    bail!(failure)
}

/// Proves and uses the grant of an approval that the caller raised and waited for itself. `sent_key` is the retry key
/// that it raised the fork with, if it still knows that.
pub async fn prove_and_redeem(
    client: &Client,
    redeem: &Redeem,
    sent_key: Option<&str>,
    until: Option<Instant>,
) -> Result<Fork> {
    let reported = client.call_until(until, FORK_GET, &ById { id: redeem.id.clone() }).await?.fork;
    if reported.allowed_action() != Some(&redeem.action) {
        // The desk's own refusal says what is wrong.
        client.call_until(until, FORK_REDEEM, redeem).await?;
        bail!(proof::Unproved);
    }
    Code::GrantLapsed.unless(!has_lapsed(&reported), "This grant has lapsed. Raise a new approval.")?;
    let proved = proof::granted(client, &redeem.id, &reported, sent_key).await?;
    let redeemed = client.call_until(until, FORK_REDEEM, redeem).await?.fork;
    Ok(Fork { grant: redeemed.grant, seq: redeemed.seq, ..proved })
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
