//! Humans' keys, and browsers' sign-ins.

use super::access::Access;
use super::{Call, Nothing, Operation, Stop};
use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::key::{self as rules, Join, Key, PublicKey};
use forkdesk_rules::ledger::{Actor, Change, Event};
use forkdesk_rules::time::DAY;
use forkdesk_rules::{Code, digest, input, limits};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Db, Result, identity, key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SIGN_IN_SECONDS: i64 = 30 * DAY;

pub fn operations() -> Vec<Operation> {
    let manager = Access::Signed(Capability::Manage);
    vec![
        Operation::new("human.join", Access::NewKey, join, "Claim a new desk, or add a key with an invite."),
        Operation::new("key.invite", manager, invite, "Sign a one-time key that can add one more device of yours."),
        Operation::new("key.revoke", manager, revoke, "Stop a key at once. What it signed before stays valid."),
        Operation::new("key.list", Access::Human, list, "List the keys."),
        Operation::new(
            "browser.sign_in",
            Access::Signed(Capability::Read),
            sign_in,
            "Let a secret read the desk and save drafts, for 30 days or until this key is revoked.",
        ),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
struct OneKey {
    key: Key,
}

fn known(db: &dyn Db, id: &KeyId) -> Result<Key> {
    Ok(key::get(db, id)?.ok_or_else(|| Code::NotFound.because("There is no such key. Check the id."))?)
}

fn check_unused(db: &dyn Db, id: &KeyId) -> Result<()> {
    let is_unused = key::get(db, id)?.is_none() && key::invite(db, id)?.is_none();
    Ok(Code::KeyReused.unless(is_unused, "This desk has seen this `public_key` before. Make a new key.")?)
}

async fn join(call: Call, join: Join) -> Result<OneKey, Stop> {
    let desk = call.desk.store.desk_id.clone();
    call.write_as_stranger(move |write| {
        let db = write.db;
        let (human, change) = if key::root(db)?.is_none() {
            let invite = secret::find(db, &digest::hash(&join.invite), write.now)?;
            secret::forget(db, Purpose::Claim, "")?;
            let (human, change) = rules::claim(&join, matches!(invite, Some((Purpose::Claim, _))))?;
            Code::NameTaken.unless(identity::get(db, &human)?.is_none(), "An agent has that name. Choose another.")?;
            (human, change)
        } else {
            let invite = key::invite(db, &join.invite)?;
            rules::join(&join, invite.as_ref().map(|(invite, signer)| (invite, signer)), &desk, write.now)?
        };
        let id = PublicKey::read(&join.public_key)?.id();
        check_unused(db, &id)?;
        write.append(Actor::Human(human), change)?;
        Ok(OneKey { key: known(db, &id)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Invite {
    /// The one-time key, as SPKI DER. Its private half goes to the new device, never to the desk.
    public_key: String,
}

async fn invite(call: Call, Invite { public_key }: Invite) -> Result<Nothing, Stop> {
    call.write(move |write, caller| {
        check_unused(write.db, &PublicKey::read(&public_key)?.id())?;
        write.record(&caller.identity, Change::from(Event::KeyInvited { public_key }))?;
        Ok(Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RevokeKey {
    id: KeyId,
}

async fn revoke(call: Call, RevokeKey { id }: RevokeKey) -> Result<OneKey, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::revoke(&known(write.db, &id)?, &key::all(write.db)?)?)?;
        secret::forget(write.db, Purpose::SignIn, &id)?;
        Ok(OneKey { key: known(write.db, &id)? })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
struct Keys {
    keys: Vec<Key>,
}

async fn list(call: Call, _: Nothing) -> Result<Keys, Stop> {
    call.read(|db, _| Ok(Keys { keys: key::all(db)? })).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    /// The SHA-256 of a random secret that the browser keeps, and then sends as a bearer token.
    secret_hash: String,
}

async fn sign_in(call: Call, SignIn { secret_hash }: SignIn) -> Result<Nothing, Stop> {
    input::short("secret_hash", &secret_hash, limits::KEY_CHARS)?;
    call.write(move |write, caller| {
        let key = caller.key.as_deref().unwrap_or_default();
        secret::keep(write.db, &secret_hash, Purpose::SignIn, key, Some(write.now.plus(SIGN_IN_SECONDS)))?;
        Ok(Nothing {})
    })
    .await
}
