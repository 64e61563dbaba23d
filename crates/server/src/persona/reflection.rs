//! What a persona thinks, remembers and dreams from, and how freely it may act just now.

use super::govern;
use super::state::{act_once, whose};
use crate::core::prelude::*;
use forkdesk_api::persona::reflection::*;
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_rules::persona::Act;
use forkdesk_rules::persona::proposal::{Effect, Open};
use forkdesk_rules::time::DAY;
use forkdesk_store::ledger::subject;
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};
use forkdesk_store::search;

const FEW: usize = 20;

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(THOUGHT_POST, think),
        handle_read(THOUGHT_LIST, bus),
        handle_read(MEMORY_SEARCH, recall),
        handle_read(PERSONA_DREAM_CONTEXT, dream_context),
        handle_read(PERSONA_DISTIL_CONTEXT, distil_context),
        handle_read(PERSONA_EXPRESSION, expression),
    ]
}

/// The latest come first.
pub fn kept(db: &dyn Db, name: &str, effect: Effect, limit: usize) -> Result<Vec<Memory>> {
    Ok(proposal::latest(db, &Filter::of(name).done(effect), limit)?.into_iter().map(Memory::from).collect())
}

/// The latest come first.
pub fn thoughts(db: &dyn Db, name: Option<&str>, limit: usize) -> Result<Vec<Thought>> {
    let thought = |entry: &Entry| {
        let (_, persona) = entry.body.event.subject()?;
        Some(Thought { persona: persona.into(), text: entry.text_of(part::WORDS)?, at: entry.at() })
    };
    Ok(subject::latest(db, "thought", name, limit)?.iter().filter_map(thought).collect())
}

pub fn recalled(db: &dyn Db, name: &str, query: &str, limit: usize) -> Result<Vec<Memory>> {
    Ok(search::recall(db, name, query, limit)?.into_iter().map(Memory::from).collect())
}

fn think(write: &mut Write, who: &Identity, Think { text, key }: Think) -> Result<Thoughts> {
    let is_same = |act: &Act, earlier: &Entry| {
        *act == Act::Thought {} && earlier.parts.get(part::WORDS).is_none_or(|words| words.text == text)
    };
    act_once(write, who, key, is_same, |persona, policy, moment| Ok(persona.think(text.clone(), policy, moment)?))?;
    Ok(Thoughts { thoughts: thoughts(write.db, Some(&who.name), 1)? })
}

fn bus(Read { db, who, .. }: Read, OnTheBus { name }: OnTheBus) -> Result<Thoughts> {
    let name = name.map(|name| whose(db, Some(name), who)).transpose()?;
    Ok(Thoughts { thoughts: thoughts(db, name.as_deref(), 50)? })
}

fn recall(Read { db, who, .. }: Read, Recall { query, name }: Recall) -> Result<Memories> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    let name = whose(db, name, who)?;
    let may_read = who.human || name == who.name;
    Code::Forbidden.unless(may_read, "A persona can search only its own memories.")?;
    Ok(Memories { memories: recalled(db, &name, &query, FEW)? })
}

fn dream_context(Read { db, who, .. }: Read, _: Nothing) -> Result<DreamContext> {
    let dreams = kept(db, &who.name, Effect::Dream, FEW)?;
    let memories = kept(db, &who.name, Effect::Remember, FEW)?;
    Ok(DreamContext { dreams, memories, thoughts: thoughts(db, None, FEW)? })
}

fn distil_context(Read { db, who, .. }: Read, _: Nothing) -> Result<DistilContext> {
    let name = &who.name;
    let yesterday = now().plus(-DAY);
    Ok(DistilContext {
        proposals: proposal::latest(db, &Filter { moved_since: Some(yesterday), ..Filter::of(name) }, FEW)?,
        thoughts: thoughts(db, Some(name), FEW)?.into_iter().filter(|thought| thought.at > yesterday).collect(),
        memories: kept(db, name, Effect::Remember, FEW)?,
    })
}

fn expression(Read { db, desk, who }: Read, _: Nothing) -> Result<Expression> {
    let name = &who.name;
    let mut types = BTreeMap::new();
    let partner = persona::names(db)?.into_iter().find(|other| other != name);
    for (kind, about) in &desk.policy().types {
        let payload = partner.as_ref().map(|to| json!({"to": to})).filter(|_| about.effect == Effect::Collaborate);
        if about.effect != Effect::Collaborate || payload.is_some() {
            let open = Open { kind: kind.clone(), summary: "…".into(), payload, key: None, dry_run: true };
            let weighed = govern::weigh(db, desk, name, &open, None, now())?;
            types.insert(kind.clone(), Prospect { decision: weighed.decision, refusal: weighed.charge.err() });
        }
    }
    Ok(Expression { types, skipped: persona::skips(db, name)? })
}
