//! Agents and their tokens.

use crate::config::Resident;
use crate::core::lookup::agent_named;
use crate::core::prelude::*;
use forkdesk_api::identity::agent::{
    AGENT_ADD, AGENT_LIST, AGENT_REVIVE, AGENT_REVOKE, AGENT_ROTATE, AGENT_UPDATE, AddAgent, Agents, Me, Named,
    OneAgent, UpdateAgent, WHOAMI,
};
use forkdesk_rules::fork::orphan;
use forkdesk_rules::identity::{self as rules, Tenure, WATCHTOWER};
use forkdesk_store::secret::{self, Purpose, new_token};
use forkdesk_store::{fork, identity};

pub fn operations() -> Vec<Handled> {
    vec![
        handle(AGENT_ADD, add),
        handle(AGENT_UPDATE, update),
        handle(AGENT_ROTATE, rotate),
        handle(AGENT_REVOKE, revoke),
        handle(AGENT_REVIVE, revive),
        handle(AGENT_LIST, list),
        handle(WHOAMI, whoami),
    ]
}

/// An agent that the desk itself runs gets none, so there is none to leak.
fn with_new_token(write: &Write<'_, '_>, name: &str) -> Result<OneAgent> {
    let (agent, token) = (agent_named(write.db, name)?, new_token());
    secret::forget_tokens(write.db, &agent.name)?;
    let (purpose, expires_at) = match agent.tenure {
        Tenure::Role if agent.name == WATCHTOWER || write.desk.config.resident(&agent.name).is_some() => {
            return Ok(OneAgent { agent, token: None });
        }
        Tenure::Ephemeral => (Purpose::Visit, Some(write.now.plus(limits::VISIT_SECONDS))),
        Tenure::Persistent | Tenure::Role => (Purpose::Token, None),
    };
    secret::keep(write.db, &digest::hash(&token), purpose, &agent.name, expires_at)?;
    Ok(OneAgent { agent, token: Some(token) })
}

async fn add(call: Call, AddAgent { name, capabilities, tenure }: AddAgent) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        let holder = identity::get(write.db, &name)?;
        write.record(&caller.identity, rules::add_agent(&name, capabilities, (None, tenure), holder.as_ref())?)?;
        with_new_token(write, &name)
    })
    .await
}

async fn revive(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::revive_agent(&agent_named(write.db, &name)?)?)?;
        with_new_token(write, &name)
    })
    .await
}

async fn update(call: Call, UpdateAgent { name, capabilities }: UpdateAgent) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::update_agent(&agent_named(write.db, &name)?, capabilities)?)?;
        Ok(OneAgent { agent: agent_named(write.db, &name)?, token: None })
    })
    .await
}

async fn rotate(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        write.record(&caller.identity, rules::rotate_agent(&agent_named(write.db, &name)?)?)?;
        with_new_token(write, &name)
    })
    .await
}

async fn revoke(call: Call, Named { name }: Named) -> Result<OneAgent, Stop> {
    call.write(move |write, caller| {
        let agent = agent_named(write.db, &name)?;
        write.record(&caller.identity, rules::revoke_agent(&agent))?;
        for open in fork::queue(write.db, &fork::Filter { owned_by: Some(agent.name.clone()), ..Default::default() })? {
            write.append(
                Actor::Desk,
                (!open.kind.ends_only_by_ruling()).then(|| orphan(open.id, &caller.identity.name)),
            )?;
        }
        secret::forget_tokens(write.db, &agent.name)?;
        Ok(OneAgent { agent: agent_named(write.db, &name)?, token: None })
    })
    .await
}

async fn list(call: Call, _: Nothing) -> Result<Agents, Stop> {
    call.read(|db, caller| Ok(Agents { agents: identity::agents_known_to(db, &caller.identity.read_scope())? })).await
}

async fn whoami(call: Call, _: Nothing) -> Result<Me, Stop> {
    call.read(|db, caller| Ok(Me { identity: caller.identity.clone(), head: forkdesk_store::ledger::head(db)? })).await
}

/// Its identity. The config alone cannot make the desk act under the name of an agent that has a token.
pub fn seated(db: &dyn Db, resident: &Resident) -> Result<Identity> {
    let who = identity::get(db, &resident.name)?.filter(|who| who.tenure == Tenure::Role && who.revoked_at.is_none());
    let why = || {
        format!(
            "{} has no seat. A human adds it as an agent with the tenure `role`, on the Residents page.",
            resident.name
        )
    };
    let who = who.ok_or_else(|| Code::NotAllowed.because(why()))?;
    let why = format!(
        "{} has a token from before it was a resident. \"New token\", on the Agents page, takes that away.",
        who.name
    );
    Code::NotAllowed.unless(secret::tokens_of(db, &who.name)?.is_empty(), why)?;
    Ok(who)
}
