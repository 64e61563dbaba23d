//! Pairing, which is how `forkdesk connect` gets an identity.

use crate::core::live::{deadline, in_time};
use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_api::pairing::{PAIRING_REQUEST, PAIRING_WAIT, Pairing, PairingState, WaitForPairing};
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::pairing::{self as rules, Request};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{identity, notice};

pub fn feature() -> Feature {
    Feature { operations: vec![handle(PAIRING_REQUEST, request), handle(PAIRING_WAIT, wait)], ..Feature::default() }
}

async fn request(call: Call, request: Request) -> Result<Pairing, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    call.write_as_stranger(move |write| {
        let db = write.db;
        if let Some((Purpose::Pairing, id)) = secret::find(db, &request.token_hash, write.now)? {
            return Ok(fork::known(db, &ForkId(id))?.into());
        }
        let id = ForkId::new(random());
        let open = Filter { status: Some(Status::Open), kind: Some(Kind::Pairing), ..Filter::default() };
        let people = crate::sign_in::admission::open_requests(db)?.len() as i64;
        let holder = identity::get(db, &request.name)?;
        let change = rules::request(&request, id.clone(), holder.as_ref(), fork::count(db, &open)? - people)?;
        let expires_at = write.now.plus(limits::PAIRING_SECONDS);
        let is_new = secret::keep(db, &request.token_hash, Purpose::Pairing, &id, Some(expires_at))?;
        Code::KeyReused.unless(is_new, "This `token_hash` was used before. Make a new token.")?;
        write.append(Actor::Stranger, change)?;
        notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
        Ok(fork::known(db, &id)?.into())
    })
    .await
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
        if pairing.outcome != PairingState::Waiting || !in_time(&call.desk, deadline, watch.changed()).await {
            return Ok(pairing);
        }
    }
}

/// The effect of a ruling on a pairing, in the ruling's transaction.
pub fn admit(write: &mut Write, ruled: &Fork) -> Result<()> {
    if let Some(change) = rules::admit(ruled, identity::get(write.db, &ruled.asker)?.as_ref())? {
        write.append(Actor::Desk, change)?;
        secret::admit(write.db, &ruled.id, &ruled.asker)?;
    }
    Ok(())
}
