//! One call in progress: its authenticated caller, and its way to the store.

use super::access::{Caller, Credential, admit, unauthenticated};
use super::throttle::Attempt;
use super::{deadlines, quota};
use crate::core::prelude::*;
use forkdesk_api::Access;
use forkdesk_api::fork::collect::Told;
use forkdesk_api::key::{DEVICE_REMOVE, KEY_ADD, KEY_LIST, KEY_REVOKE};
use forkdesk_rules::key::{KeyKind, NewKey};
use forkdesk_rules::ledger::statement::{Envelope, Signed};
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_store::{Error, fork, identity, key, ledger, pause};
use std::net::IpAddr;
use std::sync::OnceLock;

const FOR_RECOVERY_KEYS: [&str; 4] =
    [KEY_ADD.about.name, KEY_LIST.about.name, KEY_REVOKE.about.name, DEVICE_REMOVE.about.name];

/// What a transport hands over.
#[derive(Debug, Clone)]
pub struct Request {
    pub credential: Option<Credential>,
    pub address: IpAddr,
    /// The input, or a signed envelope that holds it.
    pub body: Value,
    /// Whether its transport has already counted it against the caller's rate limit.
    pub is_counted: bool,
    /// Whether the caller will itself say when it has collected an answer.
    pub collects_manually: bool,
}

/// Why a handler ended early.
#[derive(Debug)]
pub enum Stop {
    Refused(Refusal),
    /// The statement was applied before. This is the answer to give again.
    Repeated(Value),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Stop {
    /// What the caller reads is kept apart from what is logged.
    fn from(error: Error) -> Self {
        let refusal = match &error {
            Error::Refused(refusal) => return Self::Refused(refusal.clone()),
            Error::Damaged(_) => Code::Internal.because(super::health::DAMAGED),
            Error::Full => {
                Code::Unavailable.because("The desk's disk is full, so nothing was stored. Free some space and retry.")
            }
            Error::Failed(_) => Code::Unavailable.because("The desk's store failed. Try the same request again."),
        };
        tracing::error!(%error, "the store failed");
        Self::Refused(refusal)
    }
}

#[derive(Clone)]
pub struct Call {
    pub desk: Arc<Desk>,
    pub address: IpAddr,
    pub(super) winds_down: bool,
    /// For a caller that collects manually: the answers that the reply hands over.
    pub left_to_collect: Option<Arc<OnceLock<Vec<Told>>>>,
    /// As found when the call began. Each read and write admits the caller again.
    pub caller: Option<Caller>,
    access: Access,
    credential: Option<Credential>,
    signed: Option<Arc<Signed>>,
}

impl Call {
    /// Authenticates, authorises and counts a request. Returns the call with its input.
    pub async fn begin(
        desk: &Arc<Desk>,
        op: &'static str,
        access: Access,
        request: Request,
    ) -> Result<(Self, Value), Stop> {
        let mut call = Self {
            desk: Arc::clone(desk),
            address: request.address,
            winds_down: false,
            caller: None,
            left_to_collect: request.collects_manually.then(Arc::default),
            access,
            credential: request.credential,
            signed: None,
        };
        deadlines::follow_the_clock(desk).await;
        if access == Access::Anyone {
            return Ok((call, request.body));
        }
        let mut input = request.body;
        if !input["statement"].is_null() {
            let signed = Signed::read(input::read::<Envelope>(input)?)?;
            call.credential = Some(Credential::Signature(signed.envelope.key.clone()));
            input = signed.statement.input.clone();
            call.signed = Some(Arc::new(signed));
        }
        let checking = call.clone();
        let checked =
            desk.store.read_inline(move |db| Ok((checking.authenticate(db, op)?, fork::due(db, now())?))).await;
        let (caller, overdue) = checked.map_err(|error| call.count_failure(error))?;
        if let Some(caller) = caller.as_ref().filter(|_| !request.is_counted) {
            desk.throttle.identity(&caller.identity.name)?;
        }
        call.caller = caller;
        if !overdue.is_empty() {
            // No caller may read an expired fork as open. But if the disk is full, reading must still work.
            let _ = deadlines::expire_forks(desk).await;
        }
        Ok((call, input))
    }

    /// Returns the caller, unless it has no identity yet.
    fn authenticate(&self, db: &dyn Db, op: &str) -> Result<Option<Caller>> {
        if let Some(signed) = &self.signed {
            let key = match self.access {
                Access::NewKey => NewKey::device(signed.statement.input["public_key"].as_str().unwrap_or_default()),
                _ => key::get(db, &signed.envelope.key)?.ok_or_else(unauthenticated)?.public,
            };
            key.check()?;
            signed.check(&key, &self.desk.store.desk_id, op)?;
            Code::Forbidden.unless(
                key.kind != KeyKind::Recovery || FOR_RECOVERY_KEYS.contains(&op),
                "A recovery key can only add, list and revoke keys. Add a device key with it.",
            )?;
            if applied_before(db, signed)?.is_none() {
                signed.check_fresh(now())?;
            }
            if self.access == Access::NewKey {
                return Ok(None);
            }
        }
        self.admit(db, now()).map(Some)
    }

    fn admit(&self, db: &dyn Db, now: Timestamp) -> Result<Caller> {
        admit(self.access, db, self.credential.as_ref(), now)
    }

    /// Identifies the signed statement, so that an act which leaves no ledger entry can still recognise a retry.
    pub fn statement_id(&self) -> Option<String> {
        self.signed.as_ref().map(|signed| signed.signer().once)
    }

    /// Only failures count against an address, so a valid credential is never locked out by a neighbour's.
    fn count_failure(&self, error: Error) -> Stop {
        if matches!(&error, Error::Refused(refusal) if refusal.code == Code::Unauthenticated)
            && let Err(throttled) = self.desk.throttle.address(Attempt::FailedAuthentication, self.address)
        {
            return throttled.into();
        }
        error.into()
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Db, &Identity) -> Result<T> + Send + 'static,
    ) -> Result<T, Stop> {
        let call = self.clone();
        Ok(self.desk.store.read(move |db| work(db, &call.admit(db, now())?.identity)).await?)
    }

    /// Use this in place of `read` when only a few rows are read.
    pub async fn read_inline<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Db, &Identity) -> Result<T> + Send + 'static,
    ) -> Result<T, Stop> {
        let call = self.clone();
        Ok(self.desk.store.read_inline(move |db| work(db, &call.admit(db, now())?.identity)).await?)
    }

    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Write, &Identity) -> Result<T> + Send + 'static,
    ) -> Result<T, Stop> {
        let call = self.clone();
        let written = self.write_as_stranger(move |write| {
            let caller = call.admit(write.db, write.now)?;
            Code::Forbidden.unless(!caller.only_reads(), "You can only read, until a manager admits you.")?;
            let who = caller.identity;
            if who.human {
                return work(write, &who);
            }
            write.is_free_of_quota = call.winds_down;
            if !call.winds_down {
                write.pauses = pause::all(write.db)?;
            }
            let output = work(write, &who)?;
            quota::charge(write, &who).map(|()| output)
        });
        let written = written.await;
        if let (Err(Stop::Refused(refusal)), Some(caller)) = (&written, &self.caller)
            && refusal.code == Code::OverQuota
        {
            quota::tell_the_human(&self.desk, &caller.identity.name).await;
        }
        written
    }

    /// Makes a write for a caller that has no identity yet.
    pub async fn write_as_stranger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Write) -> Result<T> + Send + 'static,
    ) -> Result<T, Stop> {
        let signed = self.signed.clone();
        let desk = Arc::clone(&self.desk);
        let outcome = self.desk.store.write(move |tx| {
            if let Some(signed) = &signed {
                if let Some(entry) = applied_before(tx.db, signed)? {
                    return Ok(Err(Stop::Repeated(repeat_answer(tx.db, &entry)?)));
                }
                let sealed =
                    signed.statement.head.as_ref().map_or(Ok(None), |head| ledger::hash_at(tx.db, head.seq))?;
                signed.check_head(sealed.as_deref())?;
                signed.check_fresh(now())?;
            }
            work(&mut Write { statement: signed.as_deref(), ..Write::new(tx, &desk) }).map(Ok)
        });
        outcome.await.map_err(|error| self.count_failure(error))?
    }
}

/// The entry that this very statement made, if it has made one.
fn applied_before(db: &dyn Db, signed: &Signed) -> Result<Option<Entry>> {
    let Some(entry) = ledger::signed_once(db, &signed.signer().once)? else { return Ok(None) };
    let stored = entry.json_of::<Envelope>(part::STATEMENT)?;
    Code::NonceReused.unless(
        stored.is_some_and(|stored| stored.statement == signed.envelope.statement),
        "This key used this `nonce` in another statement. Sign again with a new one.",
    )?;
    Ok(Some(entry))
}

/// Anyone who has read a statement can send it again, so this holds no secret and nothing that happened later.
fn repeat_answer(db: &dyn Db, entry: &Entry) -> Result<Value> {
    let mut answer = json!({"repeated": true});
    match &entry.body.event {
        Event::AgentAdded { name, .. }
        | Event::AgentUpdated { name, .. }
        | Event::AgentRotated { name }
        | Event::AgentRevived { name }
        | Event::AgentRevoked { name } => answer["agent"] = digest::to_json(&identity::get(db, name)?),
        event => {
            if let Some(id) = event.fork() {
                let fork = fork::as_of(db, id, entry.body.seq)?;
                answer["fork"] = digest::to_json(&fork.map(Fork::without_secrets));
            }
        }
    }
    Ok(answer)
}
