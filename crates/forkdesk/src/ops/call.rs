//! One call in progress: its authenticated caller, and its way to the store.

use super::access::{Access, Caller, Credential, unauthenticated};
use crate::clock::now;
use crate::desk::Desk;
use crate::throttle::Attempt;
use forkdesk_rules::assurance::Signatory;
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::{ForkId, KeyId};
use forkdesk_rules::identity::Identity;
use forkdesk_rules::key::{KeyKind, NewKey};
use forkdesk_rules::ledger::{Actor, Change, Entry, Event, part};
use forkdesk_rules::statement::{Envelope, Signed};
use forkdesk_rules::{Code, Refusal, Timestamp, digest, input};
use forkdesk_store::{Db, Error, Result, Tx, fork, identity, key, ledger};
use serde_json::{Value, json};
use std::net::IpAddr;
use std::sync::Arc;

/// What a door hands over.
#[derive(Debug, Clone)]
pub struct Request {
    pub credential: Option<Credential>,
    pub address: IpAddr,
    /// The input, or a signed envelope that holds it.
    pub body: Value,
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
            Error::Damaged(_) => {
                Code::Internal.because("The desk's store is damaged. Its owner should run `forkdesk verify`.")
            }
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
    access: Access,
    credential: Option<Credential>,
    signed: Option<Arc<Signed>>,
}

/// A call's turn at the writer.
pub struct Write<'a, 'tx> {
    pub db: &'tx dyn Db,
    pub now: Timestamp,
    tx: &'a mut Tx<'tx>,
    /// Goes with the first entry that a human makes.
    statement: Option<&'a Signed>,
}

impl<'a, 'tx> Write<'a, 'tx> {
    /// For timed work, which has no caller.
    pub fn by_the_desk(tx: &'a mut Tx<'tx>) -> Self {
        Self { db: tx.db, now: now(), tx, statement: None }
    }
}

impl Write<'_, '_> {
    /// Does nothing if a rule found nothing to change.
    pub fn append(&mut self, actor: Actor, change: impl Into<Option<Change>>) -> Result<()> {
        let Some(change) = change.into() else { return Ok(()) };
        let statement = self.statement.take_if(|_| matches!(actor, Actor::Human(_)));
        if let Some(signed) = statement.filter(|_| !matches!(change.event, Event::KeyJoined { .. })) {
            self.check_assurance(&signed.envelope.key, &change.event)?;
        }
        let is_ending = matches!(change.event, Event::ForkWithdrawn { .. } | Event::ForkExpired { .. });
        let ended = change.event.fork().filter(|_| is_ending).cloned();
        self.tx.append(actor, self.now, change, statement)?;
        // Here, since a fork can end in many ways, and its proposal must end with it in all of them.
        match ended.map(|id| self.fork(&id)).transpose()? {
            Some(fork) if fork.kind == Kind::Proposal => crate::persona::govern::end_with(self, &fork),
            _ => Ok(()),
        }
    }

    /// Here rather than in each handler, so that no operation can forget to ask for the passkey.
    fn check_assurance(&self, key: &KeyId, event: &Event) -> Result<()> {
        let keys = key::all(self.db)?;
        let key = keys.iter().find(|known| known.id == *key).ok_or_else(unauthenticated)?;
        let human = identity::get(self.db, &key.human)?.ok_or_else(unauthenticated)?;
        let fork = event.fork().map(|id| fork::known(self.db, id)).transpose()?;
        Ok(Signatory { human: &human, keys: &keys }.check(key, event, fork.as_ref())?)
    }

    /// Has open pages redraw, for a change that appends no entry.
    pub fn stir(&mut self) {
        self.tx.stir();
    }

    pub fn fork(&mut self, id: &ForkId) -> Result<Fork> {
        self.tx.fork(id)
    }

    /// Appends what `who` did.
    pub fn record(&mut self, who: &Identity, change: impl Into<Option<Change>>) -> Result<()> {
        self.append(who.actor(), change)
    }

    pub fn record_all(&mut self, who: &Identity, changes: Vec<Change>) -> Result<()> {
        changes.into_iter().try_for_each(|change| self.record(who, change))
    }
}

impl Call {
    /// Authenticates, authorises and counts a request. Returns the call with its input.
    pub async fn begin(
        desk: &Arc<Desk>,
        op: &'static str,
        access: Access,
        request: Request,
    ) -> Result<(Self, Value), Stop> {
        let Request { credential, address, body } = request;
        let mut call = Self { desk: Arc::clone(desk), address, access, credential, signed: None };
        if access == Access::Anyone {
            return Ok((call, body));
        }
        let input = if body.get("statement").is_some_and(|statement| !statement.is_null()) {
            let signed = Signed::read(input::read::<Envelope>(body)?)?;
            call.credential = Some(Credential::Signature(signed.envelope.key.clone()));
            call.signed.insert(Arc::new(signed)).statement.input.clone()
        } else {
            body
        };
        let checking = call.clone();
        let name = desk.store.glance(move |db| checking.authenticate(db, op)).await;
        if let Some(name) = name.map_err(|error| call.counted(error))? {
            desk.throttle.identity(&name)?;
        }
        Ok((call, input))
    }

    /// Returns the caller's name, if it has one yet.
    fn authenticate(&self, db: &dyn Db, op: &str) -> Result<Option<String>> {
        if let Some(signed) = &self.signed {
            let key = match self.access {
                Access::NewKey => NewKey::device(signed.statement.input["public_key"].as_str().unwrap_or_default()),
                _ => key::get(db, &signed.envelope.key)?.ok_or_else(unauthenticated)?.public,
            };
            key.check()?;
            signed.check(&key, &self.desk.store.desk_id, op)?;
            Code::Forbidden.unless(
                key.kind != KeyKind::Recovery || ["key.add", "key.list", "key.revoke"].contains(&op),
                "A recovery key can only add, list and revoke keys. Add a device key with it.",
            )?;
            if applied_before(db, signed)?.is_none() {
                signed.check_fresh(now())?;
            }
            if self.access == Access::NewKey {
                return Ok(None);
            }
        }
        Ok(Some(self.access.admit(db, self.credential.as_ref(), now())?.identity.name))
    }

    /// Only failures count against an address, so a valid credential is never locked out by a neighbour's.
    fn counted(&self, error: Error) -> Stop {
        let is_failure = matches!(&error, Error::Refused(refusal) if refusal.code == Code::Unauthenticated);
        let throttled = is_failure.then(|| self.desk.throttle.address(Attempt::FailedAuthentication, self.address));
        throttled.and_then(Result::err).map_or_else(|| error.into(), Stop::Refused)
    }

    pub async fn read<T, F>(&self, work: F) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: FnOnce(&dyn Db, &Caller) -> Result<T> + Send + 'static,
    {
        let (access, credential) = (self.access, self.credential.clone());
        Ok(self.desk.store.read(move |db| work(db, &access.admit(db, credential.as_ref(), now())?)).await?)
    }

    /// A read of a few rows.
    pub async fn glance<T, F>(&self, work: F) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: FnOnce(&dyn Db, &Caller) -> Result<T> + Send + 'static,
    {
        let (access, credential) = (self.access, self.credential.clone());
        Ok(self.desk.store.glance(move |db| work(db, &access.admit(db, credential.as_ref(), now())?)).await?)
    }

    pub async fn write<T, F>(&self, work: F) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: FnOnce(&mut Write<'_, '_>, &Caller) -> Result<T> + Send + 'static,
    {
        let (access, credential) = (self.access, self.credential.clone());
        self.write_as_stranger(move |write| {
            let caller = access.admit(write.db, credential.as_ref(), write.now)?;
            work(write, &caller)
        })
        .await
    }

    /// For a write that appends no entry, and that open pages should show all the same.
    pub async fn write_beside_the_ledger<T, F>(&self, work: F) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: FnOnce(&mut Write<'_, '_>, &Caller) -> Result<T> + Send + 'static,
    {
        self.write(|write, caller| {
            write.stir();
            work(write, caller)
        })
        .await
    }

    /// For the operations whose caller has no identity yet.
    pub async fn write_as_stranger<T, F>(&self, work: F) -> Result<T, Stop>
    where
        T: Send + 'static,
        F: FnOnce(&mut Write<'_, '_>) -> Result<T> + Send + 'static,
    {
        let signed = self.signed.clone();
        let outcome = self.desk.store.write(move |tx| {
            let db = tx.db;
            if let Some(signed) = &signed {
                if let Some(entry) = applied_before(db, signed)? {
                    return Ok(Err(Stop::Repeated(repeat_answer(db, &entry)?)));
                }
                let sealed = signed.statement.head.as_ref().map(|head| ledger::hash_at(db, head.seq)).transpose()?;
                signed.check_head(sealed.flatten().as_deref())?;
                signed.check_fresh(now())?;
            }
            work(&mut Write { db, now: now(), tx, statement: signed.as_deref() }).map(Ok)
        });
        outcome.await.map_err(|error| self.counted(error))?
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
