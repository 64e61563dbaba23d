//! What each human may do, and the address at which they all reach the desk.

use crate::core::lookup;
use crate::core::prelude::*;
use crate::key::check_someone_manages;
use forkdesk_api::address::origin_of;
use forkdesk_api::identity::agent::Named;
use forkdesk_api::identity::human::*;
use forkdesk_rules::audit::assurance::Signatory;
use forkdesk_store::{identity, key, setting};

pub fn operations() -> Vec<Handled> {
    vec![
        handle(HUMAN_UPDATE, update),
        handle_write(HUMAN_REMOVE, remove),
        handle_read(HUMAN_LIST, list),
        handle_write(HUMAN_REQUIRE_PASSKEY, require_passkey),
        handle(ORIGIN_SET, set_origin),
    ]
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Humans> {
    Ok(Humans { humans: lookup::humans(db, who)? })
}

fn named(db: &dyn Db, name: &str) -> Result<Identity> {
    let human = identity::get(db, name)?.filter(|found| found.human);
    Ok(human.ok_or_else(|| Code::NotFound.because("There is no such human. Check the name."))?)
}

async fn update(call: Call, UpdateHuman { member }: UpdateHuman) -> Result<Humans, Stop> {
    member.check()?;
    call.write(move |write, who| {
        Code::AlreadyClosed.unless(
            named(write.db, &member.name)?.revoked_at.is_none(),
            "That human was removed. Invite them again to bring them back.",
        )?;
        write.record(who, Change::from(Event::HumanUpdated { member }))?;
        check_someone_manages(write.db)?;
        Ok(Humans { humans: identity::humans(write.db)? })
    })
    .await
}

fn remove(write: &mut Write, who: &Identity, Named { name }: Named) -> Result<Humans> {
    let name = named(write.db, &name)?.name;
    // This is recorded even for someone who was removed before, since they may have been invited again.
    write.record(who, Change::from(Event::HumanRemoved { name: name.clone() }))?;
    check_someone_manages(write.db)?;
    identity::forget_human(write.db, &name)?;
    Ok(Humans { humans: identity::humans(write.db)? })
}

fn require_passkey(write: &mut Write, who: &Identity, RequirePasskey { always }: RequirePasskey) -> Result<Nothing> {
    if always && !(Signatory { human: who, keys: &key::all(write.db)? }).has_passkey() {
        return Err(invalid("always", "needs a passkey; add one first").into());
    }
    write.record(who, Change::from(Event::PasskeyRequired { always })).map(|()| Nothing {})
}

async fn set_origin(call: Call, SetOrigin { url }: SetOrigin) -> Result<Nothing, Stop> {
    if call.desk.config.public_origin().is_some() {
        return Err(invalid("url", "is set by `public_url` in the config; change it there").into());
    }
    let origin = url.as_ref().and_then(|url| origin_of(url).ok()).filter(|origin| origin.starts_with("https://"));
    if url.is_some() && origin.is_none() {
        return Err(invalid("url", "must be like https://desk.example.com, with no path").into());
    }
    let stored = origin.clone();
    call.write(move |write, who| {
        write.record(who, Change::from(Event::OriginSet { url }))?;
        setting::set(write.db, setting::PUBLIC_ORIGIN, stored.as_deref())
    })
    .await?;
    call.desk.chosen_origin.send_replace(origin);
    call.desk.live.beat();
    Ok(Nothing {})
}
