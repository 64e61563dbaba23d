//! Personas: the state that each one's entries add up to, and the bonds of groups.

pub mod proposal;

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::ledger::part;
use forkdesk_rules::persona::proposal::Skip;
use forkdesk_rules::persona::{Bond, Persona, State};
use std::collections::BTreeMap;

pub(crate) fn state(db: &dyn Db, name: &str) -> Result<Option<State>> {
    db.json("SELECT state FROM personas WHERE name = $1", params![name])
}

pub fn exists(db: &dyn Db, name: &str) -> Result<bool> {
    Ok(db.count("SELECT count(*) FROM personas WHERE name = $1", params![name])? > 0)
}

/// An agent that has never acted as a persona has a new persona's state.
pub fn get(db: &dyn Db, name: &str, now: Timestamp) -> Result<Persona> {
    let state = state(db, name)?.unwrap_or_else(|| State::new(now));
    Ok(Persona {
        name: name.into(),
        mood: text(db, state.mood_seq, part::MOOD)?.unwrap_or_else(|| Persona::FIRST_MOOD.into()),
        mode: text(db, state.mode_seq, part::MODE)?.unwrap_or_else(|| Persona::FIRST_MODE.into()),
        state,
    })
}

pub fn tagline(db: &dyn Db, persona: &Persona) -> Result<Option<String>> {
    text(db, persona.state.card_seq, part::WORDS)
}

fn text(db: &dyn Db, seq: Option<i64>, part: &str) -> Result<Option<String>> {
    let Some(seq) = seq else { return Ok(None) };
    Ok(ledger::entry(db, seq)?.and_then(|entry| entry.text_of(part)))
}

/// Lists the personas that are not retired.
pub fn names(db: &dyn Db) -> Result<Vec<String>> {
    let sql = "SELECT personas.name FROM personas CROSS JOIN identities
               WHERE folded = lower(personas.name) AND revoked_at IS NULL ORDER BY folded";
    db.column(sql, params![])
}

/// Lists the groups that a persona is in, each with its members.
pub fn groups(db: &dyn Db, name: &str) -> Result<Vec<(Vec<String>, Bond)>> {
    let sql = "SELECT members, bond FROM group_bonds WHERE replace(members, $1, '') <> members ORDER BY members";
    db.all(sql, params![format!(" {name} ")], |mut row| {
        Ok((row.take::<String>()?.split_whitespace().map(String::from).collect(), row.take_json()?))
    })
}

pub fn count_skip(db: &dyn Db, name: &str, skip: Skip) -> Result<()> {
    let sql = "INSERT INTO skips (persona, guardrail, count) VALUES ($1, $2, 1)
               ON CONFLICT (persona, guardrail) DO UPDATE SET count = skips.count + 1";
    db.run(sql, params![name, digest::name(&skip)])
}

pub fn skips(db: &dyn Db, name: &str) -> Result<BTreeMap<String, i64>> {
    let sql = "SELECT guardrail, count FROM skips WHERE persona = $1";
    db.pairs(sql, params![name]).map(BTreeMap::from_iter)
}
