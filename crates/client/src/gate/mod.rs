//! Asks about a batch of an agent framework's tool calls, and returns those that may run.
//!
//! Unlike a hook, a framework may present a call again after a restart. So a call's retry key comes from the call, and
//! an old ruling is kept from passing by the lapse of its grant.

mod case;
pub mod tell;

use crate::Client;
use case::Case;
use forkdesk_api::clock::now;
use forkdesk_api::fork::collect::Told;
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::{Action, Raise};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// How often one call may be raised. If this clock is fast, each new grant looks lapsed, so the retries need a limit.
const ROUNDS: usize = 3;

/// A tool call that waits for permission.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// The same when a framework presents this call again, and different for every other call in the session.
    pub id: String,
    pub session: String,
    pub action: Action,
    /// Whether the caller can run an edited input in place of this one.
    pub editable: bool,
    /// Whether the caller can pass on words with a call that runs. If not, the model gets them first and calls again.
    pub takes_words: bool,
    pub context: Option<String>,
    /// What the model said just before.
    pub explanation: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Verdict {
    /// The call to make, with its grant proved and redeemed. `None` if nothing may run.
    pub action: Option<Action>,
    /// What to tell the model. Empty for a plain allow.
    pub message: String,
    /// What went wrong, if the call was refused for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Verdict {
    fn refused(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

/// An unused grant. A model that is told to repeat the allowed call finds it, so the human is not asked twice.
#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    session: String,
    allowed: Action,
    /// Raising this again returns the fork, and its ruling is proved against it.
    asked: Raise,
    lapses_at: Timestamp,
}

#[derive(Debug)]
pub struct Terms {
    pub campaign: Option<String>,
    /// The tools for which no standing rule may answer.
    pub high_stakes: Vec<String>,
    /// Whether the caller can only run the whole batch.
    pub all_or_none: bool,
    /// When to stop waiting and withdraw the forks.
    pub deadline: Option<Instant>,
    /// How long a request is tried again while the desk is away, if not for ever.
    pub patience: Option<Duration>,
}

impl Terms {
    fn until(&self) -> Option<Instant> {
        Instant::now().checked_add(self.patience?)
    }
}

pub struct Batch<'a> {
    client: &'a Client,
    terms: Terms,
    cases: Vec<Case>,
    /// The caller keeps these for its next batch.
    pub offers: Vec<Offer>,
}

impl<'a> Batch<'a> {
    pub fn new(client: &'a Client, calls: Vec<Call>, terms: Terms, mut offers: Vec<Offer>) -> Self {
        offers.retain(|offer| now() < offer.lapses_at);
        let cases = calls.into_iter().map(|call| Case::new(call, &terms, &mut offers)).collect();
        Self { client, terms, cases, offers }
    }

    /// Raises all the calls, waits for each, and redeems those allowed. Any failure refuses the call.
    pub async fn approve(&mut self) -> Vec<Verdict> {
        let Self { client, terms, cases, offers } = self;
        // A grant can lapse while other calls await a ruling, or before a resume. The call is then raised again.
        for _ in 0..ROUNDS {
            for case in cases.iter_mut() {
                case.raise(client, terms).await;
            }
            for case in cases.iter_mut() {
                case.decide(client, terms).await;
            }
        }
        cases.iter_mut().for_each(|case| case.refuse_unless_it_can_run(offers));
        let mut is_whole = !cases.iter().any(Case::is_refused);
        for case in cases.iter_mut() {
            match terms.all_or_none && !is_whole {
                true => case.hold_back(offers),
                false => case.redeem(client, terms, offers).await,
            }
            is_whole &= !case.is_refused();
        }
        let verdict = |case: &Case| match case.verdict() {
            Verdict { action: Some(_), .. } if terms.all_or_none && !is_whole => Verdict::refused(tell::SPENT),
            verdict => verdict,
        };
        cases.iter().map(verdict).collect()
    }

    /// The answers that the verdicts hand over.
    pub fn told(&self) -> Vec<Told> {
        self.cases.iter().filter_map(Case::told).collect()
    }

    /// Withdraws the open forks of a caller that has gone for good.
    pub async fn leave(&self) {
        for case in &self.cases {
            // Nobody is left to hear of a failure.
            let _ = case.leave(self.client).await;
        }
    }
}
