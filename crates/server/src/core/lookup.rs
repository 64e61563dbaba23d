//! What a caller may read of forks, sessions, agents, humans, keys and standing rules.
//! Operations and pages both ask here.

use super::deadlines;
use crate::core::prelude::*;
use forkdesk_rules::key::Key;
use forkdesk_rules::mission::LETTER_PREFIX;
use forkdesk_rules::session::{Session, handle};
use forkdesk_rules::standing::Standing;
use forkdesk_rules::text;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{identity, key, session, standing};

/// A fork that `reader` may not see is one that does not exist.
pub fn visible(db: &dyn Db, id: &ForkId, reader: &Identity) -> Result<Fork> {
    let hint = match id.starts_with(LETTER_PREFIX) {
        true => "That is a letter's id. A gate that fails or is held makes no landing.",
        false => "Check the id.",
    };
    let missing = || Code::NotFound.because(format!("You can read no fork {:?}. {hint}", text::clip(id, 60)));
    let mut fork = fork::get(db, id)?.and_then(|fork| fork.seen_by(reader)).ok_or_else(missing)?;
    deadlines::keep_lapsed(db, &mut fork)?;
    Ok(fork)
}

/// Narrows a filter to what `reader` may see, so that counts give nothing away either.
pub fn readable(filter: Filter, reader: &Identity) -> Filter {
    Filter { readable: reader.read_scope(), ..filter }
}

/// What the desk has heard of a session, if anything, and if `reader` may see it.
pub fn session(db: &dyn Db, agent: &str, id: &str, reader: &Identity) -> Result<Option<Session>> {
    Ok(session::get(db, &handle(agent, id))?.filter(|session| session.is_seen_by(reader)))
}

pub fn session_of(db: &dyn Db, fork: &Fork, reader: &Identity) -> Result<Option<Session>> {
    fork.content().session().map_or(Ok(None), |id| session(db, &fork.asker, id, reader))
}

pub fn agents(db: &dyn Db, reader: &Identity) -> Result<Vec<Identity>> {
    identity::agents_known_to(db, &reader.read_scope())
}

pub fn humans(db: &dyn Db, reader: &Identity) -> Result<Vec<Identity>> {
    Ok(identity::humans(db)?.into_iter().filter(|human| reader.knows_of_human(&human.name)).collect())
}

pub fn keys(db: &dyn Db, reader: &Identity) -> Result<Vec<Key>> {
    Ok(key::all(db)?.into_iter().filter(|key| reader.knows_of_human(&key.human)).collect())
}

pub fn agent_named(db: &dyn Db, name: &str) -> Result<Identity> {
    let missing = || Code::NotFound.because(format!("There is no agent {:?}. Check the name.", text::clip(name, 80)));
    Ok(identity::get(db, name)?.filter(|found| !found.human).ok_or_else(missing)?)
}

pub fn active_agent(db: &dyn Db, name: &str) -> Result<Identity> {
    let agent = agent_named(db, name)?;
    Code::NotFound.unless(agent.revoked_at.is_none(), format!("{} is retired.", agent.name))?;
    Ok(agent)
}

pub fn rules_in_force(db: &dyn Db, reader: &Identity, now: Timestamp) -> Result<Vec<Standing>> {
    Ok(readable_rules(standing::in_force(db, now)?, reader))
}

/// A human who is limited to some campaigns sees only their standing rules.
pub fn readable_rules(mut rules: Vec<Standing>, reader: &Identity) -> Vec<Standing> {
    rules.retain(|rule| reader.has_campaign(rule.scope.campaign.as_ref()));
    rules
}
