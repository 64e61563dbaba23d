//! Coming and going: the door for strangers, and short-lived tokens for those who return.

use super::access::Access;
use super::{Call, Nothing, Operation, Stop, Write};
use crate::desk::new_token;
use crate::throttle::Attempt;
use forkdesk_rules::commons::{self as rules, Switch};
use forkdesk_rules::identity::{Capability, Identity, Tenure};
use forkdesk_rules::ledger::{Actor, Change, Event};
use forkdesk_rules::{Code, Timestamp, digest, limits};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Result, commons, identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::signed(
            "door.set",
            Access::Signed(Capability::Manage),
            set_door,
            "Open the commons to anyone who can reach the desk, or shut it.",
        ),
        Operation::unrepeatable(
            "arrive",
            Access::Anyone,
            arrive,
            "Come into the commons under a free name, if the door is open. Returns a token for six hours.",
        ),
        Operation::repeatable(
            "attach",
            Access::Known,
            attach,
            "Trade your lasting token for one that ends in an hour, to hand to a session.",
        ),
        Operation::unrepeatable(
            "leave",
            Access::Present,
            leave,
            "End your short-lived token, or with a lasting one, all that it was traded for. A visitor is retired.",
        )
        .winds_down(),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Door {
    open: bool,
}

async fn set_door(call: Call, Door { open }: Door) -> Result<Door, Stop> {
    call.write(move |write, caller| {
        write
            .record(&caller.identity, Change::from(Event::SwitchSet { switch: Switch::Door, on: open }))
            .map(|()| Door { open })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
struct Visit {
    identity: Identity,
    token: String,
    expires_at: Timestamp,
    /// What this token may call.
    operations: Map<String, Value>,
}

fn visit(write: &Write<'_, '_>, identity: Identity, seconds: i64) -> Result<Visit> {
    let (token, expires_at) = (new_token(), write.now.plus(seconds));
    secret::keep(write.db, &digest::hash(&token), Purpose::Visit, &identity.name, Some(expires_at))?;
    let may_use = |operation: &Operation| {
        operation.access != Access::Anyone
            && operation.name != "attach"
            && operation.access.check(&identity, false).is_ok()
    };
    Ok(Visit { operations: super::map(may_use), identity, token, expires_at })
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arrive {
    name: String,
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
        visit(write, super::agent::named(db, &name)?, limits::VISIT_SECONDS)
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
