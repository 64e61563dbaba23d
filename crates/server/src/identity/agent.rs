//! Agents and their tokens.

use crate::config::Resident;
use crate::core::lookup::{self, agent_named};
use crate::core::prelude::*;
use forkdesk_api::identity::agent::*;
use forkdesk_rules::fork::orphan;
use forkdesk_rules::identity::{self as rules, Tenure, WATCHTOWER};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::secret::{self, Purpose, new_token};
use forkdesk_store::{identity, ledger};

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(AGENT_ADD, add),
        handle_write(AGENT_UPDATE, update),
        handle_write(AGENT_ROTATE, rotate),
        handle_write(AGENT_REVOKE, revoke),
        handle_write(AGENT_REVIVE, revive),
        handle_read(AGENT_LIST, list),
        handle_read(WHOAMI, whoami),
    ]
}

/// An agent that the desk itself runs gets no token, so there is none to leak.
fn with_new_token(write: &Write, name: &str) -> Result<OneAgent> {
    let agent = agent_named(write.db, name)?;
    secret::forget_tokens(write.db, &agent.name)?;
    let (purpose, expires_at) = match agent.tenure {
        Tenure::Role if agent.name == WATCHTOWER || write.desk.config.resident(&agent.name).is_some() => {
            return Ok(OneAgent { agent, token: None });
        }
        Tenure::Ephemeral => (Purpose::Visit, Some(write.now.plus(limits::VISIT_SECONDS))),
        Tenure::Persistent | Tenure::Role => (Purpose::Token, None),
    };
    let token = new_token();
    secret::keep(write.db, &digest::hash(&token), purpose, &agent.name, expires_at)?;
    Ok(OneAgent { agent, token: Some(token) })
}

fn add(write: &mut Write, who: &Identity, agent: AddAgent) -> Result<OneAgent> {
    let AddAgent { name, capabilities, tenure, token_hash } = agent;
    let holder = identity::get(write.db, &name)?;
    write.record(who, rules::add_agent(&name, capabilities, None, tenure, holder.as_ref())?)?;
    let Some(token_hash) = token_hash else { return with_new_token(write, &name) };
    input::hash("token_hash", &token_hash)?;
    if tenure == Some(Tenure::Role) {
        return Err(invalid("token_hash", "cannot be given for a role").into());
    }
    let is_new = secret::keep(write.db, &token_hash, Purpose::Token, &name, None)?;
    Code::KeyReused.unless(is_new, "This `token_hash` was used before. Make a new token.")?;
    Ok(OneAgent { agent: agent_named(write.db, &name)?, token: None })
}

fn revive(write: &mut Write, who: &Identity, Named { name }: Named) -> Result<OneAgent> {
    write.record(who, rules::revive_agent(&agent_named(write.db, &name)?)?)?;
    with_new_token(write, &name)
}

fn update(write: &mut Write, who: &Identity, UpdateAgent { name, capabilities }: UpdateAgent) -> Result<OneAgent> {
    write.record(who, rules::update_agent(&agent_named(write.db, &name)?, capabilities)?)?;
    Ok(OneAgent { agent: agent_named(write.db, &name)?, token: None })
}

fn rotate(write: &mut Write, who: &Identity, Named { name }: Named) -> Result<OneAgent> {
    write.record(who, rules::rotate_agent(&agent_named(write.db, &name)?)?)?;
    with_new_token(write, &name)
}

fn revoke(write: &mut Write, who: &Identity, Named { name }: Named) -> Result<OneAgent> {
    let agent = agent_named(write.db, &name)?;
    write.record(who, rules::revoke_agent(&agent))?;
    for open in fork::queue(write.db, &Filter { owned_by: Some(agent.name.clone()), ..Filter::default() })? {
        if !open.kind.ends_only_by_ruling() {
            write.append(Actor::Desk, orphan(open.id, &who.name))?;
        }
    }
    secret::forget_tokens(write.db, &agent.name)?;
    forkdesk_store::session::end_all(write.db, &agent.name, write.now)?;
    Ok(OneAgent { agent: agent_named(write.db, &name)?, token: None })
}

fn list(Read { db, who, .. }: Read, _: Nothing) -> Result<Agents> {
    Ok(Agents { agents: lookup::agents(db, who)? })
}

fn whoami(Read { db, who, .. }: Read, _: Nothing) -> Result<Me> {
    Ok(Me { identity: who.clone(), head: ledger::head(db)? })
}

/// Finds a resident's identity. The config alone cannot make the desk act in the name of an agent that has a token.
pub fn seated(db: &dyn Db, Resident { name, .. }: &Resident) -> Result<Identity> {
    let who = identity::get(db, name)?.filter(|who| who.tenure == Tenure::Role && who.revoked_at.is_none());
    let why = format!("{name} has no seat. A human gives it one on the Residents page.");
    let who = who.ok_or(Code::NotAllowed.because(why))?;
    let why = format!("{name} has a token from before it was a resident. \"New token\", on the Agents page, ends it.");
    Code::NotAllowed.unless(secret::tokens_of(db, &who.name)?.is_empty(), why)?;
    Ok(who)
}
