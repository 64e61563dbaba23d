//! Agents and their tokens.

use super::access::Access;
use super::{Call, Nothing, Operation, Stop, Write};
use crate::desk::{Desk, new_token};
use forkdesk_rules::commons::WATCHTOWER;
use forkdesk_rules::fork::orphan;
use forkdesk_rules::identity::{self as rules, Capabilities, Capability, Identity, Tenure};
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::{Code, digest, limits, text};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Db, Result, fork, identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub fn operations() -> Vec<Operation> {
    let manager = Access::Signed(Capability::Manage);
    vec![
        Operation::signed("agent.add", manager, add, "Add an agent. Its token is returned once and never again."),
        Operation::signed("agent.update", manager, update, "Replace an agent's capabilities."),
        Operation::signed("agent.rotate", manager, rotate, "Give an agent a new token. The old one stops at once."),
        Operation::signed(
            "agent.revoke",
            manager,
            revoke,
            "Retire an agent, and close its open forks other than landings. Its name is never given to another.",
        ),
        Operation::signed(
            "agent.revive",
            manager,
            revive,
            "Bring a retired agent back, in a new epoch and with a new token.",
        ),
        Operation::reading("agent.list", Access::Human, list, "List the agents."),
        Operation::reading("whoami", Access::Present, whoami, "Who the desk takes you for."),
    ]
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddAgent {
    name: String,
    /// `ask`, `read`, `commons` and `summon`, unless given.
    capabilities: Option<Capabilities>,
    /// `persistent` unless given, or `role`.
    tenure: Option<Tenure>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdateAgent {
    name: String,
    capabilities: Capabilities,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct OneAgent {
    agent: Identity,
    /// Only when one was made, and absent if the statement is sent again.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Agents {
    agents: Vec<Identity>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Me {
    identity: Identity,
    /// Where the ledger ends.
    head: forkdesk_rules::ledger::Head,
}

pub fn named(db: &dyn Db, name: &str) -> Result<Identity> {
    let missing = || Code::NotFound.because(format!("There is no agent {:?}. Check the name.", text::clip(name, 80)));
    Ok(identity::get(db, name)?.filter(|found| !found.human).ok_or_else(missing)?)
}

pub fn active(db: &dyn Db, name: &str) -> Result<Identity> {
    let agent = named(db, name)?;
    Code::NotFound.unless(agent.revoked_at.is_none(), format!("{} is retired.", agent.name))?;
    Ok(agent)
}

/// An agent that the desk itself runs gets none, so there is none to leak.
fn with_new_token(write: &Write<'_, '_>, desk: &Desk, name: &str) -> Result<OneAgent> {
    let (agent, token) = (named(write.db, name)?, new_token());
    secret::forget_tokens(write.db, &agent.name)?;
    let (purpose, expires_at) = match agent.tenure {
        Tenure::Role if agent.name == WATCHTOWER || desk.config.resident(&agent.name).is_some() => {
            return Ok(OneAgent { agent, token: None });
        }
        Tenure::Ephemeral => (Purpose::Visit, Some(write.now.plus(limits::VISIT_SECONDS))),
        Tenure::Persistent | Tenure::Role => (Purpose::Token, None),
    };
    secret::keep(write.db, &digest::hash(&token), purpose, &agent.name, expires_at)?;
    Ok(OneAgent { agent, token: Some(token) })
}

async fn add(call: Call, AddAgent { name, capabilities, tenure }: AddAgent) -> Result<OneAgent, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let holder = identity::get(write.db, &name)?;
        write.record(&caller.identity, rules::add_agent(&name, capabilities, (None, tenure), holder.as_ref())?)?;
        with_new_token(write, &desk, &name)
    })
    .await
}

async fn revive(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::revive_agent(&named(write.db, &name)?)?)?;
        with_new_token(write, &desk, &name)
    })
    .await
}

async fn update(call: Call, UpdateAgent { name, capabilities }: UpdateAgent) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::update_agent(&named(write.db, &name)?, capabilities)?)?;
        Ok(OneAgent { agent: named(write.db, &name)?, token: None })
    })
    .await
}

async fn rotate(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::rotate_agent(&named(write.db, &name)?)?)?;
        with_new_token(write, &desk, &name)
    })
    .await
}

async fn revoke(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        let agent = named(write.db, &name)?;
        write.record(&caller.identity, rules::revoke_agent(&agent))?;
        for open in fork::queue(write.db, &fork::Filter { owned_by: Some(agent.name.clone()), ..Default::default() })? {
            write.append(
                Actor::Desk,
                (!open.kind.ends_only_by_ruling()).then(|| orphan(open.id, &caller.identity.name)),
            )?;
        }
        secret::forget_tokens(write.db, &agent.name)?;
        Ok(OneAgent { agent: named(write.db, &name)?, token: None })
    })
    .await
}

async fn list(call: Call, _: Nothing) -> Result<Agents, Stop> {
    call.read(|db, caller| Ok(Agents { agents: identity::agents_known_to(db, &caller.identity)? })).await
}

async fn whoami(call: Call, _: Nothing) -> Result<Me, Stop> {
    call.read(|db, caller| Ok(Me { identity: caller.identity.clone(), head: forkdesk_store::ledger::head(db)? })).await
}
