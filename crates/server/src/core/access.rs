//! Finds out who is calling, and whether they may.

use crate::core::prelude::*;
use forkdesk_api::Access;
use forkdesk_rules::fork::Status;
use forkdesk_rules::sign_in;
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{fork, identity, key, pause};

/// What a caller presented. A signature has been checked by the time it is one of these.
#[derive(Debug, Clone)]
pub enum Credential {
    SecretHash(String),
    Signature(KeyId),
    /// The desk itself, running an agent that it hosts. No transport can present this.
    Resident(String),
}

#[derive(Debug, Clone)]
pub struct Caller {
    pub identity: Identity,
    /// A human's key, which signed this request or signed this browser in.
    pub key: Option<KeyId>,
    /// The hash of the token, if it is a short-lived one.
    pub visit: Option<String>,
}

impl Caller {
    /// Whether this is someone who has signed in with a provider, and is not admitted yet.
    pub fn only_reads(&self) -> bool {
        self.identity.human && self.key.is_none()
    }
}

pub fn unauthenticated() -> Refusal {
    Code::Unauthenticated.because(
        "The token or key is missing, unknown or revoked. An agent gets a token from `forkdesk connect`, \
         and sends it as `Authorization: Bearer TOKEN`.",
    )
}

/// This runs in the same transaction as the work, so that a revocation takes effect at once.
pub fn admit(access: Access, db: &dyn Db, credential: Option<&Credential>, now: Timestamp) -> Result<Caller> {
    let credential = credential.ok_or_else(unauthenticated)?;
    let caller = identify(db, credential, now)?.ok_or_else(unauthenticated)?;
    access.check(&caller.identity, matches!(credential, Credential::Signature(_)))?;
    Ok(caller)
}

fn identify(db: &dyn Db, credential: &Credential, now: Timestamp) -> Result<Option<Caller>> {
    let caller = |name: &str, key: Option<KeyId>, visit| -> Result<_> {
        let identity = identity::get(db, name)?.filter(|who| who.revoked_at.is_none() && who.human == key.is_some());
        Ok(identity.map(|identity| Caller { identity, key, visit }))
    };
    let holder_of = |id: &KeyId| match key::get(db, id)? {
        Some(key) if key.revoked_at.is_none() => caller(&key.human, Some(key.id), None),
        _ => Ok(None),
    };
    match credential {
        Credential::Resident(name) => caller(name, None, None),
        Credential::Signature(id) => holder_of(id),
        Credential::SecretHash(hash) => match secret::find(db, hash, now)? {
            Some((Purpose::Token, agent)) => caller(&agent, None, None),
            Some((Purpose::Visit, agent)) => caller(&agent, None, Some(hash.clone())),
            Some((Purpose::SignIn, key)) => holder_of(&KeyId(key)),
            Some((Purpose::Reading, request)) => {
                let waiting = fork::get(db, &ForkId(request))?.filter(|request| request.status == Status::Open);
                Ok(waiting.map(|request| Caller { identity: sign_in::reader(&request), key: None, visit: None }))
            }
            Some((Purpose::Claim | Purpose::Pairing | Purpose::Joining, _)) | None => Ok(None),
        },
    }
}

pub fn check_not_paused(db: &dyn Db, agent: &Identity, session: Option<&str>) -> Result<()> {
    Ok(forkdesk_rules::pause::check(&pause::all(db)?, &agent.name, session)?)
}
