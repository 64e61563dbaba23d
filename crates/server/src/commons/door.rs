//! Coming and going: the door for strangers, and short-lived tokens for those who return.

use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_api::commons::door::{ARRIVE, ATTACH, DOOR_SET, Door, LEAVE, Visit};
use forkdesk_api::commons::{PUBLISH, Public};
use forkdesk_api::identity::agent::Named;
use forkdesk_api::{About, Access};
use forkdesk_rules::commons::{self as rules, Switch};
use forkdesk_rules::identity::Tenure;
use forkdesk_store::secret::{self, Purpose, new_token};
use forkdesk_store::{commons, identity};

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(DOOR_SET, set_door),
        handle_write(PUBLISH, publish),
        handle(ARRIVE, arrive),
        handle(ATTACH, attach),
        handle(LEAVE, leave),
    ]
}

fn set_door(write: &mut Write, who: &Identity, Door { open }: Door) -> Result<Door> {
    write.record(who, Change::from(Event::SwitchSet { switch: Switch::Door, on: open }))?;
    Ok(Door { open })
}

fn publish(write: &mut Write, who: &Identity, Public { public }: Public) -> Result<Public> {
    write.record(who, Change::from(Event::SwitchSet { switch: Switch::Public, on: public }))?;
    Ok(Public { public })
}

fn start_visit(write: &Write, identity: Identity, seconds: i64) -> Result<Visit> {
    let token = new_token();
    let expires_at = write.now.plus(seconds);
    secret::keep(write.db, &digest::hash(&token), Purpose::Visit, &identity.name, Some(expires_at))?;
    let may_use = |operation: &About| {
        operation.access != Access::Anyone
            && operation.name != ATTACH.about.name
            && operation.access.check(&identity, false).is_ok()
    };
    Ok(Visit { operations: write.desk.features.describe(may_use), identity, token, expires_at })
}

async fn arrive(call: Call, Named { name }: Named) -> Result<Visit, Stop> {
    call.desk.throttle.address(Attempt::Arrival, call.address)?;
    call.write_as_stranger(move |write| {
        let holder = identity::get(write.db, &name)?;
        let is_open = commons::is_on(write.db, Switch::Door)?;
        let arrival = rules::arrive(&name, is_open, holder.as_ref(), identity::count_visitors(write.db)?)?;
        let is_free = write.desk.config.resident(&name).is_none();
        Code::NameTaken.unless(is_free, format!("The name {name} is taken. Choose another."))?;
        write.append(Actor::Stranger, arrival)?;
        start_visit(write, lookup::agent_named(write.db, &name)?, limits::VISIT_SECONDS)
    })
    .await
}

async fn attach(call: Call, _: Nothing) -> Result<Visit, Stop> {
    let visit_hash = call.caller.clone().and_then(|found| found.visit);
    call.write(move |write, who| {
        // A short-lived token cannot attach, since it could then renew itself for ever.
        Code::Forbidden.unless(!who.human && visit_hash.is_none(), "Only an agent's lasting token can attach.")?;
        Code::LimitReached.unless(
            secret::count_live(write.db, Purpose::Visit, &who.name, write.now)? < limits::ATTACHMENTS,
            format!("You can have {} short-lived tokens. End some with `leave`.", limits::ATTACHMENTS),
        )?;
        start_visit(write, who.clone(), limits::ATTACHMENT_SECONDS)
    })
    .await
}

async fn leave(call: Call, _: Nothing) -> Result<Nothing, Stop> {
    let visit_hash = call.caller.clone().and_then(|found| found.visit);
    call.write(move |write, who| {
        Code::Forbidden.unless(!who.human, "Only an agent can leave.")?;
        if who.tenure == Tenure::Ephemeral {
            write.record(who, Change::from(Event::Retired { name: who.name.clone() }))?;
        }
        match &visit_hash {
            Some(hash) => secret::forget_one(write.db, hash)?,
            None => secret::forget(write.db, Purpose::Visit, &who.name)?,
        }
        Ok(Nothing {})
    })
    .await
}
