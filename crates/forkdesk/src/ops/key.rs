//! Humans' keys, and browsers' sign-ins. Who may change whose keys, and with which key, is in `rules::assurance`.

use super::access::Access;
use super::{Call, Nothing, Operation, Stop};
use crate::throttle::Attempt;
use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::{Capability, Member};
use forkdesk_rules::key::{self as rules, Join, Key, KeyKind, NewKey};
use forkdesk_rules::ledger::{Actor, Change, Event};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::time::DAY;
use forkdesk_rules::{Code, digest, input, limits};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Db, Result, identity, key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SIGN_IN_SECONDS: i64 = 30 * DAY;

pub fn operations() -> Vec<Operation> {
    let human = Access::Signed(Capability::Read);
    vec![
        Operation::signed("human.join", Access::NewKey, join, "Claim a new desk, or add a key with an invite."),
        Operation::signed(
            "key.add",
            human,
            add,
            "Vouch for one more key of yours: a device key, a passkey or a recovery key.",
        ),
        Operation::signed(
            "key.invite",
            human,
            invite,
            "Sign a one-time key that can add a device of yours or, with `manage`, another human.",
        ),
        Operation::signed(
            "key.revoke",
            human,
            revoke,
            "Stop a key or device link of yours or, with `manage`, anyone's key or invite. Its rulings stay valid, and its rules that allow or answer end.",
        ),
        Operation::signed(
            "device.remove",
            human,
            remove_device,
            "Revoke a device key and its passkeys at once, so that it cannot sign back in. Another human's take `manage`.",
        ),
        Operation::signed("key.rename", human, rename, "Name a key of yours or, with `manage`, anyone's."),
        Operation::reading("key.list", Access::Human, list, "List the keys."),
        Operation::reading(
            "passkey.find",
            Access::Anyone,
            find_passkey,
            "The key id of a passkey's credential, for signing in with it.",
        ),
        Operation::signed(
            "browser.sign_in",
            human,
            sign_in,
            "Let a secret read the desk and save drafts, for 30 days or until this key is revoked.",
        ),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneKey {
    pub key: Key,
}

fn known(db: &dyn Db, id: &KeyId) -> Result<Key> {
    Ok(key::get(db, id)?.ok_or_else(|| Code::NotFound.because("There is no such key. Check the id."))?)
}

fn check_unused<'a>(db: &dyn Db, new: impl IntoIterator<Item = &'a NewKey>) -> Result<()> {
    let mut known: Vec<NewKey> = key::all(db)?.into_iter().map(|key| key.public).collect();
    for new in new {
        let is_same =
            |known: &NewKey| known.id() == new.id() || (new.credential.is_some() && known.credential == new.credential);
        let is_unused = !known.iter().any(is_same) && key::invite(db, &new.id())?.is_none();
        Code::KeyReused.unless(is_unused, "This desk has seen this key before. Make a new one.")?;
        known.push(new.clone());
    }
    Ok(())
}

fn check_newcomer(db: &dyn Db, name: &str) -> Result<()> {
    Ok(rules::check_newcomer(name, identity::get(db, name)?.as_ref(), &key::all(db)?)?)
}

/// Call it after the change, which is then undone with the rest of the command.
pub fn check_someone_manages(db: &dyn Db) -> Result<()> {
    Ok(rules::check_someone_manages(&identity::humans(db)?, &key::all(db)?)?)
}

async fn join(call: Call, join: Join) -> Result<OneKey, Stop> {
    let desk = call.desk.store.desk_id.clone();
    call.write_as_stranger(move |write| {
        let db = write.db;
        let mut invite = key::invite(db, &join.invite)?;
        if let Some(invite) = &mut invite {
            invite.used |= key::lapsed_earlier(db, invite)?;
        }
        let (human, change) = if key::root(db)?.is_none() {
            let link = secret::find(db, &digest::hash(&join.invite), write.now)?;
            secret::forget(db, Purpose::Claim, "")?;
            rules::claim(&join, matches!(link, Some((Purpose::Claim, _))))?
        } else {
            rules::join(&join, invite.as_ref(), &desk, write.now)?
        };
        if invite.is_none_or(|invite| invite.guest.is_some()) {
            check_newcomer(db, &human)?;
        }
        check_unused(db, join.companions.iter().chain([&join.key()]))?;
        write.append(Actor::Human(human), change)?;
        Ok(OneKey { key: known(db, &join.key().id())? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddKey {
    key: NewKey,
    label: Option<String>,
}

async fn add(call: Call, AddKey { key, label }: AddKey) -> Result<OneKey, Stop> {
    call.write(move |write, caller| {
        let change = rules::add(key.clone(), label)?;
        check_unused(write.db, [&key])?;
        write.record(&caller.identity, change)?;
        Ok(OneKey { key: known(write.db, &key.id())? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Invite {
    /// The one-time key, as SPKI DER. Its private half goes to the new device, never to the desk.
    public_key: String,
    /// Another human to let in. Leave it out for a device of your own.
    guest: Option<Member>,
}

async fn invite(call: Call, Invite { public_key, guest }: Invite) -> Result<Nothing, Stop> {
    let one_time = NewKey::device(&public_key);
    one_time.check()?;
    guest.as_ref().map(Member::check).transpose()?;
    call.write(move |write, caller| {
        check_unused(write.db, [&one_time])?;
        let name = guest.as_ref().map(|guest| guest.name.clone());
        write.record(&caller.identity, Change::from(Event::KeyInvited { public_key, guest }))?;
        name.map(|name| check_newcomer(write.db, &name)).transpose()?;
        Ok(Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RevokeKey {
    id: KeyId,
}

async fn revoke(call: Call, RevokeKey { id }: RevokeKey) -> Result<Nothing, Stop> {
    call.write(move |write, caller| {
        let is_live = match key::invite(write.db, &id)? {
            Some(invite) => !invite.used,
            None => known(write.db, &id)?.revoked_at.is_none(),
        };
        if is_live {
            write.record(&caller.identity, Change::from(Event::KeyRevoked { key: id }))?;
            check_someone_manages(write.db)?;
        }
        Ok(Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RemoveDevice {
    /// The device key, the passkeys that the device holds, and any other device keys that those have signed in.
    keys: Vec<KeyId>,
}

async fn remove_device(call: Call, RemoveDevice { keys }: RemoveDevice) -> Result<Nothing, Stop> {
    if keys.len() > limits::DEVICE_KEYS {
        return Err(invalid("keys", format!("takes at most {} keys", limits::DEVICE_KEYS)).into());
    }
    call.write(move |write, caller| {
        let keys: Vec<Key> = keys.iter().map(|id| known(write.db, id)).collect::<Result<_>>()?;
        write.record(&caller.identity, rules::remove_device(&keys)?)?;
        check_someone_manages(write.db)?;
        Ok(Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RenameKey {
    id: KeyId,
    label: String,
}

async fn rename(call: Call, RenameKey { id, label }: RenameKey) -> Result<OneKey, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::rename(known(write.db, &id)?.id, label)?)?;
        Ok(OneKey { key: known(write.db, &id)? })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
struct Keys {
    keys: Vec<Key>,
}

async fn list(call: Call, _: Nothing) -> Result<Keys, Stop> {
    call.read(|db, caller| {
        let mut keys = key::all(db)?;
        keys.retain(|key| caller.identity.knows_of_human(&key.human));
        Ok(Keys { keys })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FindPasskey {
    credential: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct FoundPasskey {
    key: KeyId,
}

async fn find_passkey(call: Call, FindPasskey { credential }: FindPasskey) -> Result<FoundPasskey, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    let keys = call.desk.store.read(key::all).await?;
    let found = keys
        .into_iter()
        .find(|key| key.is_live(KeyKind::Passkey) && key.public.credential.as_ref() == Some(&credential));
    Ok(FoundPasskey {
        key: found.ok_or_else(|| Code::NotFound.because("That passkey is not one of this desk's, or was revoked."))?.id,
    })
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
