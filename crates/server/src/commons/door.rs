//! Coming and going: the door for strangers, and short-lived tokens for those who return.

use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_api::commons::door::{ARRIVE, ATTACH, Arrive, DOOR_SET, Door, LEAVE, Visit};
use forkdesk_api::{About, Access};
use forkdesk_rules::commons::{self as rules, Switch};
use forkdesk_rules::identity::Tenure;
use forkdesk_store::secret::{self, Purpose, new_token};
use forkdesk_store::{commons, identity};

pub fn operations() -> Vec<Handled> {
    vec![handle(DOOR_SET, set_door), handle(ARRIVE, arrive), handle(ATTACH, attach), handle(LEAVE, leave)]
}

async fn set_door(call: Call, Door { open }: Door) -> Result<Door, Stop> {
    call.write(move |write, caller| {
        write
            .record(&caller.identity, Change::from(Event::SwitchSet { switch: Switch::Door, on: open }))
            .map(|()| Door { open })
    })
    .await
}

fn visit(write: &Write<'_, '_>, identity: Identity, seconds: i64) -> Result<Visit> {
    let (token, expires_at) = (new_token(), write.now.plus(seconds));
    secret::keep(write.db, &digest::hash(&token), Purpose::Visit, &identity.name, Some(expires_at))?;
    let may_use = |operation: &About| {
        operation.access != Access::Anyone
            && operation.name != ATTACH.about.name
            && operation.access.check(&identity, false).is_ok()
    };
    Ok(Visit { operations: write.desk.features.describe(may_use), identity, token, expires_at })
}

async fn arrive(call: Call, Arrive { name }: Arrive) -> Result<Visit, Stop> {
    call.desk.throttle.address(Attempt::Arrival, call.address)?;
    let is_a_residents = call.desk.config.resident(&name).is_some();
    call.write_as_stranger(move |write| {
        let (db, holder) = (write.db, identity::get(write.db, &name)?);
        let arrival =
            rules::arrive(&name, commons::is_on(db, Switch::Door)?, holder.as_ref(), identity::count_visitors(db)?)?;
        Code::NameTaken.unless(!is_a_residents, format!("The name {name} is taken. Choose another."))?;
        write.append(Actor::Stranger, arrival)?;
        visit(write, crate::core::lookup::agent_named(db, &name)?, limits::VISIT_SECONDS)
    })
    .await
}

async fn attach(call: Call, _: Nothing) -> Result<Visit, Stop> {
    call.write(|write, caller| {
        // Or a short-lived token could renew itself for ever.
        Code::Forbidden
            .unless(!caller.identity.human && caller.visit.is_none(), "Only an agent's lasting token can attach.")?;
        Code::LimitReached.unless(
            secret::count_live(write.db, Purpose::Visit, &caller.identity.name, write.now)? < limits::ATTACHMENTS,
            format!("You can have {} short-lived tokens. End some with `leave`.", limits::ATTACHMENTS),
        )?;
        visit(write, caller.identity.clone(), limits::ATTACHMENT_SECONDS)
    })
    .await
}

async fn leave(call: Call, _: Nothing) -> Result<Nothing, Stop> {
    call.write(|write, caller| {
        let who = &caller.identity;
        Code::Forbidden.unless(!who.human, "Only an agent can leave.")?;
        write
            .record(who, (who.tenure == Tenure::Ephemeral).then(|| Event::Retired { name: who.name.clone() }.into()))?;
        match &caller.visit {
            Some(hash) => secret::forget_one(write.db, hash)?,
            None => secret::forget(write.db, Purpose::Visit, &who.name)?,
        }
        Ok(Nothing {})
    })
    .await
}
