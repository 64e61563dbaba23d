//! A human's notices: where they go, and which she wants. Each human sees and changes only her own.

use super::access::{Access, Caller};
use super::{Call, Nothing, Operation, Stop};
use crate::notice::address::{Address, Service, new_webhook_secret};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::notice::{Message, Settings, practice};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, Timestamp, digest};
use forkdesk_store::notice::{self, Destination};
use forkdesk_store::{Db, Result, fork, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DESTINATIONS: usize = 20;

pub fn operations() -> Vec<Operation> {
    let ruler = Access::Signed(Capability::Rule);
    vec![
        Operation::signed("notice.add", ruler, add, "Add a destination for your notices."),
        Operation::signed("notice.switch", ruler, switch, "Switch a destination off or on."),
        Operation::signed("notice.remove", ruler, remove, "Remove a destination."),
        Operation::signed("notice.test", ruler, test, "Send a destination a notice now."),
        Operation::signed(
            "notice.configure",
            ruler,
            configure,
            "Set which kinds of notice you want, and your quiet hours.",
        ),
        Operation::reading(
            "notice.list",
            Access::Human,
            list,
            "List your destinations and settings, without their secrets.",
        ),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedDestination {
    pub id: String,
    pub service: Service,
    pub host: String,
    pub enabled: bool,
    pub sent_at: Option<Timestamp>,
    /// Why the last attempt failed, if it did.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Notices {
    pub destinations: Vec<ListedDestination>,
    pub settings: Settings,
}

fn hers(db: &dyn Db, caller: &Caller) -> Result<impl Iterator<Item = Destination<Address>>> {
    Ok(notice::destinations(db)?.into_iter().filter(|destination| destination.human == caller.identity.name))
}

fn one_of_hers(db: &dyn Db, caller: &Caller, id: &str) -> Result<Destination<Address>> {
    let found = hers(db, caller)?.find(|destination| destination.id == id);
    Ok(found.ok_or_else(|| Code::NotFound.because("You have no such destination. `notice.list` gives their ids."))?)
}

pub fn notices(db: &dyn Db, caller: &Caller) -> Result<Notices> {
    let listed = hers(db, caller)?.map(|Destination { id, address, enabled, sent_at, problem, .. }| {
        ListedDestination { id, service: address.service, host: address.host(), enabled, sent_at, problem }
    });
    Ok(Notices { destinations: listed.collect(), settings: notice::settings(db, &caller.identity.name)? })
}

async fn list(call: Call, _: Nothing) -> Result<Notices, Stop> {
    call.read(notices).await
}

#[derive(Debug, Serialize, JsonSchema)]
struct AddedDestination {
    id: String,
    /// The secret that the desk made for a webhook. It is returned once.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

async fn add(call: Call, mut address: Address) -> Result<AddedDestination, Stop> {
    address.check()?;
    call.write_beside_the_ledger(move |write, caller| {
        let human = &caller.identity.name;
        // From what was sent, so that a retry adds nothing.
        let id = digest::legible(&digest::sha256(&[digest::canonical(&(human, &address)).as_bytes()])[..12]);
        let made = (address.service == Service::Webhook && address.secret.is_none()).then(new_webhook_secret);
        address.secret = address.secret.or(made.clone());
        let is_new = notice::add_destination(write.db, &id, human, &address)?;
        Code::LimitReached.unless(
            hers(write.db, caller)?.count() <= DESTINATIONS,
            format!("You can have {DESTINATIONS} destinations. Remove one."),
        )?;
        Ok(AddedDestination { id, secret: made.filter(|_| is_new) })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Switch {
    id: String,
    enabled: bool,
}

async fn switch(call: Call, Switch { id, enabled }: Switch) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        notice::switch(write.db, &one_of_hers(write.db, caller, &id)?.id, enabled).map(|()| Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneDestination {
    id: String,
}

async fn remove(call: Call, OneDestination { id }: OneDestination) -> Result<Nothing, Stop> {
    call.write_beside_the_ledger(move |write, caller| {
        hers(write.db, caller)?
            .filter(|destination| destination.id == id)
            .try_for_each(|_| notice::remove_destination(write.db, &id))?;
        Ok(Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Test {
    id: String,
    /// Raise a practice question for the notice to open. It is no precedent.
    #[serde(default)]
    with_fork: bool,
}

async fn test(call: Call, Test { id, with_fork }: Test) -> Result<Nothing, Stop> {
    let address = call.read(move |db, caller| one_of_hers(db, caller, &id)).await?.address;
    let mut message =
        Message { title: "forkdesk".into(), body: "Notices from your desk will arrive here.".into(), path: "/".into() };
    let statement = call.statement_id().unwrap_or_default();
    if with_fork {
        let key = statement.clone();
        let raised = call.write(move |write, _| {
            if let Some(earlier) = fork::by_key(write.db, Actor::Desk.name(), &key)? {
                return Ok(earlier.id);
            }
            let id = ForkId::new(random());
            write.append(Actor::Desk, practice(id.clone(), key)).map(|()| id)
        });
        message.path = format!("/fork/{}", raised.await?);
    }
    let sent = address.send(&format!("msg_{statement}"), &message, &call.desk.origin()).await;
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
    call.write_beside_the_ledger(move |write, caller| {
        notice::save_settings(write.db, &caller.identity.name, &settings).map(|()| Nothing {})
    })
    .await
}
