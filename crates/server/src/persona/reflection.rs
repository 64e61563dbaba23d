//! What a persona thinks, remembers and dreams from, and how freely she may act just now.

use super::govern;
use super::state::{act_once, whose};
use crate::core::prelude::*;
use forkdesk_api::persona::reflection::{
    DistilContext, DreamContext, Expression, MEMORY_SEARCH, Memories, Memory, OnTheBus, PERSONA_DISTIL_CONTEXT,
    PERSONA_DREAM_CONTEXT, PERSONA_EXPRESSION, Prospect, Recall, THOUGHT_LIST, THOUGHT_POST, Think, Thought, Thoughts,
};
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_rules::persona::Act;
use forkdesk_rules::persona::proposal::{Effect, Open};
use forkdesk_rules::time::DAY;
use forkdesk_store::ledger::subject;
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};
use forkdesk_store::search;
use std::collections::BTreeMap;

const FEW: usize = 20;

pub fn operations() -> Vec<Handled> {
    vec![
        handle(THOUGHT_POST, think),
        handle(THOUGHT_LIST, bus),
        handle(MEMORY_SEARCH, recall),
        handle(PERSONA_DREAM_CONTEXT, dream_context),
        handle(PERSONA_DISTIL_CONTEXT, distil_context),
        handle(PERSONA_EXPRESSION, expression),
    ]
}

/// Latest first.
pub fn kept(db: &dyn Db, name: &str, effect: Effect, limit: usize) -> Result<Vec<Memory>> {
    Ok(proposal::latest(db, &Filter::of(name).done(effect), limit)?.into_iter().map(Memory::from).collect())
}

/// Latest first.
pub fn thoughts(db: &dyn Db, name: Option<&str>, limit: usize) -> Result<Vec<Thought>> {
    let thought = |entry: &Entry| {
        Some(Thought {
            persona: entry.body.event.subject()?.1.into(),
            text: entry.text_of(part::WORDS)?,
            at: entry.at(),
        })
    };
    Ok(subject::latest(db, "thought", name, limit)?.iter().filter_map(thought).collect())
}

async fn think(call: Call, Think { text, key }: Think) -> Result<Thoughts, Stop> {
    let asked = text.clone();
    let is_same = move |act: &Act, earlier: &Entry| {
        *act == Act::Thought {} && earlier.parts.get(part::WORDS).is_none_or(|words| words.text == asked)
    };
    let rule = |_: &dyn Db, persona: &forkdesk_rules::persona::Persona, policy: &_, moment: &_| {
        Ok(persona.think(text, policy, moment)?)
    };
    act_once(&call, key, is_same, rule, |db, _, name| Ok(Thoughts { thoughts: thoughts(db, Some(name), 1)? })).await
}

async fn bus(call: Call, OnTheBus { name }: OnTheBus) -> Result<Thoughts, Stop> {
    call.read(move |db, caller| {
        let name = name.map(|name| whose(db, Some(name), &caller.identity)).transpose()?;
        Ok(Thoughts { thoughts: thoughts(db, name.as_deref(), 50)? })
    })
    .await
}

async fn recall(call: Call, Recall { query, name }: Recall) -> Result<Memories, Stop> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    call.read(move |db, caller| {
        let (who, name) = (&caller.identity, whose(db, name, &caller.identity)?);
        Code::Forbidden.unless(who.human || name == who.name, "A persona's memories are hers alone.")?;
        Ok(Memories { memories: search::recall(db, &name, &query, FEW)?.into_iter().map(Memory::from).collect() })
    })
    .await
}

async fn dream_context(call: Call, _: Nothing) -> Result<DreamContext, Stop> {
    call.read(|db, caller| {
        let name = &caller.identity.name;
        let (dreams, memories) = (kept(db, name, Effect::Dream, FEW)?, kept(db, name, Effect::Remember, FEW)?);
        Ok(DreamContext { dreams, memories, thoughts: thoughts(db, None, FEW)? })
    })
    .await
}

async fn distil_context(call: Call, _: Nothing) -> Result<DistilContext, Stop> {
    call.read(|db, caller| {
        let (name, yesterday) = (&caller.identity.name, now().plus(-DAY));
        Ok(DistilContext {
            proposals: proposal::latest(db, &Filter { moved_since: Some(yesterday), ..Filter::of(name) }, FEW)?,
            thoughts: thoughts(db, Some(name), FEW)?.into_iter().filter(|thought| thought.at > yesterday).collect(),
            memories: kept(db, name, Effect::Remember, FEW)?,
        })
    })
    .await
}

async fn expression(call: Call, _: Nothing) -> Result<Expression, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| {
        let (name, mut types) = (&caller.identity.name, BTreeMap::new());
        let partner = persona::names(db)?.into_iter().find(|other| other != name);
        for (kind, about) in &desk.policy().types {
            let payload = partner.as_ref().map(|to| json!({"to": to})).filter(|_| about.effect == Effect::Collaborate);
            if about.effect != Effect::Collaborate || payload.is_some() {
                let open = Open { kind: kind.clone(), summary: "…".into(), payload, key: None, dry_run: true };
                let weighed = govern::weigh(db, &desk, name, &open, None, now())?;
                types.insert(kind.clone(), Prospect { decision: weighed.decision, refusal: weighed.charge.err() });
            }
        }
        Ok(Expression { types, skipped: persona::skips(db, name)? })
    })
    .await
}
