//! Pairing, which is how `forkdesk connect` gets an identity.

use super::access::Access;
use super::wait::{deadline, in_time};
use super::{Call, Operation, Stop, Write};
use crate::throttle::Attempt;
use forkdesk_rules::fork::{Fork, Kind, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::pairing::{self as rules, Request};
use forkdesk_rules::{Code, limits};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Result, identity, notice, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::repeatable("pairing.request", Access::Anyone, request, "Ask a human to let a new agent in."),
        Operation::reading("pairing.wait", Access::Anyone, wait, "Wait for a human to answer a pairing."),
    ]
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Waiting,
    Allowed,
    Denied,
    Expired,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    pub id: ForkId,
    pub outcome: Outcome,
}

impl From<Fork> for Pairing {
    fn from(fork: Fork) -> Self {
        let outcome = match fork.status {
            Status::Open => Outcome::Waiting,
            Status::Expired => Outcome::Expired,
            _ if fork.is_allowed() => Outcome::Allowed,
            _ => Outcome::Denied,
        };
        Self { id: fork.id, outcome }
    }
}

async fn request(call: Call, request: Request) -> Result<Pairing, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    call.write_as_stranger(move |write| {
        let db = write.db;
        if let Some((Purpose::Pairing, id)) = secret::find(db, &request.token_hash, write.now)? {
            return Ok(fork::known(db, &ForkId(id))?.into());
        }
        let id = ForkId::new(random());
        let waiting =
            fork::count(db, &Filter { status: Some(Status::Open), kind: Some(Kind::Pairing), ..Filter::default() })?;
        let change = rules::request(&request, id.clone(), identity::get(db, &request.name)?.as_ref(), waiting)?;
        let is_new = secret::keep(
            db,
            &request.token_hash,
            Purpose::Pairing,
            &id,
            Some(write.now.plus(limits::PAIRING_SECONDS)),
        )?;
        Code::KeyReused.unless(is_new, "This `token_hash` was used before. Make a new token.")?;
        write.append(Actor::Stranger, change)?;
        notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
        Ok(fork::known(db, &id)?.into())
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WaitForPairing {
    id: ForkId,
    /// The most seconds to wait. 30 unless given.
    timeout: Option<f64>,
}

async fn wait(call: Call, WaitForPairing { id, timeout }: WaitForPairing) -> Result<Pairing, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    let deadline = deadline(timeout)?;
    let mut watch = call.desk.live.watch(&id);
    loop {
        let id = id.clone();
        let fork = call.desk.store.read(move |db| fork::get(db, &id)).await?.filter(|fork| fork.kind == Kind::Pairing);
        let pairing =
            Pairing::from(fork.ok_or_else(|| Code::NotFound.because("There is no such pairing. Request one."))?);
        if pairing.outcome != Outcome::Waiting || !in_time(&call.desk, deadline, watch.changed()).await {
            return Ok(pairing);
        }
    }
}

/// The effect of a ruling on a pairing, in the ruling's transaction.
pub fn admit(write: &mut Write<'_, '_>, ruled: &Fork) -> Result<()> {
    if let Some(change) = rules::admit(ruled, identity::get(write.db, &ruled.asker)?.as_ref())? {
        write.append(Actor::Desk, change)?;
        secret::admit(write.db, &ruled.id, &ruled.asker)?;
    }
    Ok(())
}
