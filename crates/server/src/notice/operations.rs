//! A human's notices: where they go, and which are wanted. Each human sees and changes only their own.

use super::address::{self, new_webhook_secret};
use super::outbox::{is_for_a_revoked_device, prepare};
use super::push::DeskKey;
use crate::core::prelude::*;
use forkdesk_api::notice::*;
use forkdesk_rules::notice::{Message, Settings, practice};
use forkdesk_store::fork;
use forkdesk_store::notice::{self, Destination};

const DESTINATIONS: usize = 20;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(NOTICE_ADD, add),
        handle_write(NOTICE_SWITCH, switch),
        handle_write(NOTICE_REMOVE, remove),
        handle(NOTICE_TEST, test),
        handle(NOTICE_CONFIGURE, configure),
        handle_read(NOTICE_LIST, list),
    ]
}

fn own_destinations(db: &dyn Db, who: &Identity) -> Result<impl Iterator<Item = Destination<Address>>> {
    let mut own = Vec::new();
    for destination in notice::destinations(db)? {
        if destination.human == who.name && !is_for_a_revoked_device(db, &destination)? {
            own.push(destination);
        }
    }
    Ok(own.into_iter())
}

fn own_destination(db: &dyn Db, who: &Identity, id: &str) -> Result<Destination<Address>> {
    let found = own_destinations(db, who)?.find(|destination| destination.id == id);
    Ok(found.ok_or_else(|| Code::NotFound.because("You have no such destination. `notice.list` gives their ids."))?)
}

pub fn notices(db: &dyn Db, who: &Identity) -> Result<Notices> {
    let listed =
        own_destinations(db, who)?.map(|Destination { id, address, enabled, sent_at, problem, device, .. }| {
            ListedDestination {
                id,
                service: address.service,
                host: address::host(&address),
                enabled,
                sent_at,
                problem,
                device,
            }
        });
    let push_key = DeskKey::load(db)?.map(|key| key.public());
    Ok(Notices { destinations: listed.collect(), settings: notice::settings(db, &who.name)?, push_key })
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Notices> {
    notices(db, who)
}

async fn add(call: Call, mut address: Address) -> Result<AddedDestination, Stop> {
    address::check(&address)?;
    let device = call.caller.clone().and_then(|caller| caller.key).filter(|_| address.service == Service::Push);
    call.write(move |write, who| {
        write.redraw_pages();
        let human = &who.name;
        // The id is derived from what was sent, so that a retry adds nothing.
        let sent = digest::canonical(&(human, &address)) + device.as_deref().unwrap_or_default();
        let id = digest::legible(&digest::sha256(&[sent.as_bytes()])[..12]);
        let made = (address.service == Service::Webhook && address.secret.is_none()).then(new_webhook_secret);
        address.secret = address.secret.or(made.clone());
        let is_new = notice::add_destination(write.db, &id, human, &address, device.as_ref())?;
        Code::LimitReached.unless(
            own_destinations(write.db, who)?.count() <= DESTINATIONS,
            format!("You can have {DESTINATIONS} destinations. Remove one."),
        )?;
        Ok(AddedDestination { id, secret: made.filter(|_| is_new) })
    })
    .await
}

fn switch(write: &mut Write, who: &Identity, Switch { id, enabled }: Switch) -> Result<Nothing> {
    write.redraw_pages();
    notice::switch(write.db, &own_destination(write.db, who, &id)?.id, enabled).map(|()| Nothing {})
}

fn remove(write: &mut Write, who: &Identity, OneDestination { id }: OneDestination) -> Result<Nothing> {
    write.redraw_pages();
    if own_destinations(write.db, who)?.any(|destination| destination.id == id) {
        notice::remove_destination(write.db, &id)?;
    }
    Ok(Nothing {})
}

async fn test(call: Call, Test { id, with_fork }: Test) -> Result<Nothing, Stop> {
    let address = call.read(move |db, who| own_destination(db, who, &id)).await?.address;
    let mut message =
        Message { title: "forkdesk".into(), body: "Notices from your desk will arrive here.".into(), path: "/".into() };
    let statement = call.statement_id().unwrap_or_default();
    if with_fork {
        let retry_key = statement.clone();
        let raised = call.write(move |write, _| {
            if let Some(earlier) = fork::by_retry_key(write.db, Actor::Desk.name(), &retry_key)? {
                return Ok(earlier.id);
            }
            let id = ForkId::new(random());
            write.append(Actor::Desk, practice(id.clone(), retry_key)).map(|()| id)
        });
        message.path = format!("/fork/{}", raised.await?);
    }
    let ready = call.read(move |db, who| prepare(db, who, format!("msg_{statement}"), now(), message)).await?;
    let sent = address::send(&address, &ready, &call.desk.origin()).await;
    sent.map_err(|failure| {
        Code::Undelivered.because(format!("The notice was not delivered: {}. Check the address.", failure.problem))
    })?;
    Ok(Nothing {})
}

async fn configure(call: Call, settings: Settings) -> Result<Nothing, Stop> {
    settings.check()?;
    if settings.zone.as_deref().is_some_and(|zone| jiff::tz::TimeZone::get(zone).is_err()) {
        return Err(invalid("zone", "is not a time zone that this machine knows, such as Europe/Lisbon").into());
    }
    call.write(move |write, who| {
        write.redraw_pages();
        notice::save_settings(write.db, &who.name, &settings).map(|()| Nothing {})
    })
    .await
}
