//! Humans' keys, and browsers' sign-ins. `forkdesk_rules::audit::assurance` says who may change whose keys.

mod row;
pub mod view;

use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_api::key::*;
use forkdesk_rules::key::{self as rules, Join, Key, KeyKind, NewKey};
use forkdesk_rules::time::DAY;
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{identity, key};

const SIGN_IN_SECONDS: i64 = 30 * DAY;

pub fn feature() -> Feature {
    let operations = vec![
        handle(HUMAN_JOIN, join),
        handle_write(KEY_ADD, add),
        handle(KEY_INVITE, invite),
        handle_write(KEY_REVOKE, revoke),
        handle(DEVICE_REMOVE, remove_device),
        handle_write(KEY_RENAME, rename),
        handle_read(KEY_LIST, list),
        handle(PASSKEY_FIND, find_passkey),
        handle(BROWSER_SIGN_IN, sign_in),
    ];
    Feature { operations, pages: vec![Page::new("/keys", "Keys", Menu::Always, view::page)], ..Feature::default() }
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

/// Call this after the change. A refusal then undoes the whole write.
pub fn check_someone_manages(db: &dyn Db) -> Result<()> {
    Ok(rules::check_someone_manages(&identity::humans(db)?, &key::all(db)?)?)
}

async fn join(call: Call, join: Join) -> Result<OneKey, Stop> {
    call.write_as_stranger(move |write| {
        let db = write.db;
        let mut invite = key::invite(db, &KeyId(join.invite.clone()))?;
        if let Some(invite) = &mut invite {
            invite.used |= key::lapsed_earlier(db, invite)?;
        }
        let (human, change) = if key::root(db)?.is_none() {
            let link = secret::find(db, &digest::hash(&join.invite), write.now)?;
            secret::forget(db, Purpose::Claim, "")?;
            rules::claim(&join, matches!(link, Some((Purpose::Claim, _))))?
        } else {
            rules::join(&join, invite.as_ref(), &write.desk.store.desk_id, write.now)?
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

fn add(write: &mut Write, who: &Identity, AddKey { key, label }: AddKey) -> Result<OneKey> {
    let change = rules::add(key.clone(), label)?;
    check_unused(write.db, [&key])?;
    write.record(who, change)?;
    Ok(OneKey { key: known(write.db, &key.id())? })
}

async fn invite(call: Call, Invite { public_key, guest }: Invite) -> Result<Nothing, Stop> {
    let one_time = NewKey::device(&public_key);
    one_time.check()?;
    if let Some(guest) = &guest {
        guest.check()?;
    }
    call.write(move |write, who| {
        check_unused(write.db, [&one_time])?;
        let name = guest.as_ref().map(|guest| guest.name.clone());
        write.record(who, Change::from(Event::KeyInvited { public_key, guest }))?;
        if let Some(name) = name {
            check_newcomer(write.db, &name)?;
            crate::sign_in::admission::close_request_of(write, &one_time.public_key, who, &name)?;
        }
        Ok(Nothing {})
    })
    .await
}

fn revoke(write: &mut Write, who: &Identity, RevokeKey { id }: RevokeKey) -> Result<Nothing> {
    let is_live = match key::invite(write.db, &id)? {
        Some(invite) => !invite.used,
        None => known(write.db, &id)?.revoked_at.is_none(),
    };
    if is_live {
        write.record(who, Change::from(Event::KeyRevoked { key: id }))?;
        check_someone_manages(write.db)?;
    }
    Ok(Nothing {})
}

async fn remove_device(call: Call, RemoveDevice { keys }: RemoveDevice) -> Result<Nothing, Stop> {
    if keys.len() > limits::DEVICE_KEYS {
        return Err(invalid("keys", format!("takes at most {} keys", limits::DEVICE_KEYS)).into());
    }
    call.write(move |write, who| {
        let keys: Vec<Key> = keys.iter().map(|id| known(write.db, id)).collect::<Result<_>>()?;
        write.record(who, rules::remove_device(&keys)?)?;
        check_someone_manages(write.db)?;
        Ok(Nothing {})
    })
    .await
}

fn rename(write: &mut Write, who: &Identity, RenameKey { id, label }: RenameKey) -> Result<OneKey> {
    write.record(who, rules::rename(known(write.db, &id)?.id, label)?)?;
    Ok(OneKey { key: known(write.db, &id)? })
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Keys> {
    Ok(Keys { keys: lookup::keys(db, who)? })
}

async fn find_passkey(call: Call, FindPasskey { credential }: FindPasskey) -> Result<FoundPasskey, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    let keys = call.desk.store.read(key::all).await?;
    let is_it = |key: &Key| key.is_live(KeyKind::Passkey) && key.public.credential.as_ref() == Some(&credential);
    let missing = || Code::NotFound.because("That passkey is not one of this desk's, or was revoked.");
    Ok(FoundPasskey { key: keys.into_iter().find(is_it).ok_or_else(missing)?.id })
}

async fn sign_in(call: Call, SignIn { secret_hash }: SignIn) -> Result<Nothing, Stop> {
    input::short("secret_hash", &secret_hash, limits::KEY_CHARS)?;
    let key = call.caller.clone().and_then(|found| found.key).unwrap_or_default();
    call.write(move |write, _| {
        secret::keep(write.db, &secret_hash, Purpose::SignIn, &key, Some(write.now.plus(SIGN_IN_SECONDS)))?;
        Ok(Nothing {})
    })
    .await
}
