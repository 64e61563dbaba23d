//! What a persona thinks, remembers and dreams from, and how freely she may act just now.

use super::access::Access;
use super::persona::{READER, act_once, whose};
use super::{Call, Nothing, Operation, Stop};
use crate::clock::now;
use crate::persona::govern;
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_rules::persona::Act;
use forkdesk_rules::proposal::{Content, Decision, Effect, Open, Proposal};
use forkdesk_rules::time::DAY;
use forkdesk_rules::{Code, Refusal, Timestamp, input, limits};
use forkdesk_store::proposal::{self, Filter};
use forkdesk_store::{Db, Result, persona, subject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::Arc;

const TOOLSET: &str = "diagnostics";
const FEW: usize = 20;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::keyed(
            "thought.post",
            Access::ASKER,
            think,
            "Put a short thought on the bus, where the other personas can read it.",
        )
        .tool(TOOLSET, "think"),
        Operation::reading("thought.list", READER, bus, "The latest thoughts, of one persona or of all.")
            .tool(TOOLSET, "thoughts"),
        Operation::reading("memory.search", READER, recall, "Search your own memories.").tool(TOOLSET, "recall"),
        Operation::reading(
            "persona.dream_context",
            Access::ASKER,
            dream_context,
            "What you might dream from: your earlier dreams, your memories and the bus.",
        )
        .tool(TOOLSET, "dream_context"),
        Operation::reading(
            "persona.distil_context",
            Access::ASKER,
            distil_context,
            "Your last day, and the memories that you have already, to distil a memory candidate from.",
        )
        .tool(TOOLSET, "distil_context"),
        Operation::reading(
            "persona.expression",
            Access::ASKER,
            expression,
            "How the governor would score each type of proposal now, and what stands in its way.",
        )
        .tool(TOOLSET, "expression_status"),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Thought {
    pub persona: String,
    pub text: String,
    pub at: Timestamp,
}

/// A memory or a dream.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Memory {
    /// Its proposal's.
    pub id: String,
    #[serde(flatten)]
    pub content: Content,
    pub at: Timestamp,
}

impl From<Proposal> for Memory {
    fn from(proposal: Proposal) -> Self {
        Self { at: proposal.moved_at(), id: proposal.id, content: proposal.content }
    }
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

#[derive(Debug, Serialize, JsonSchema)]
struct Thoughts {
    thoughts: Vec<Thought>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Think {
    /// At most 280 characters.
    text: String,
    /// Any text of yours, so that a retry does not count twice.
    key: Option<String>,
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

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OnTheBus {
    /// Every persona's unless given.
    name: Option<String>,
}

async fn bus(call: Call, OnTheBus { name }: OnTheBus) -> Result<Thoughts, Stop> {
    call.read(move |db, caller| {
        let name = name.map(|name| whose(db, Some(name), &caller.identity)).transpose()?;
        Ok(Thoughts { thoughts: thoughts(db, name.as_deref(), 50)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    query: String,
    /// For a human: whose memories.
    name: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Memories {
    /// Best first.
    memories: Vec<Memory>,
}

async fn recall(call: Call, Recall { query, name }: Recall) -> Result<Memories, Stop> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    call.read(move |db, caller| {
        let (who, name) = (&caller.identity, whose(db, name, &caller.identity)?);
        Code::Forbidden.unless(who.human || name == who.name, "A persona's memories are hers alone.")?;
        Ok(Memories { memories: proposal::recall(db, &name, &query, FEW)?.into_iter().map(Memory::from).collect() })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
struct DreamContext {
    dreams: Vec<Memory>,
    memories: Vec<Memory>,
    thoughts: Vec<Thought>,
}

async fn dream_context(call: Call, _: Nothing) -> Result<DreamContext, Stop> {
    call.read(|db, caller| {
        let name = &caller.identity.name;
        let (dreams, memories) = (kept(db, name, Effect::Dream, FEW)?, kept(db, name, Effect::Remember, FEW)?);
        Ok(DreamContext { dreams, memories, thoughts: thoughts(db, None, FEW)? })
    })
    .await
}

#[derive(Debug, Serialize, JsonSchema)]
struct DistilContext {
    proposals: Vec<Proposal>,
    thoughts: Vec<Thought>,
    memories: Vec<Memory>,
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

#[derive(Debug, Serialize, JsonSchema)]
struct Prospect {
    /// For a proposal whose words meet no hard rule, and without the model.
    decision: Decision,
    refusal: Option<Refusal>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Expression {
    types: BTreeMap<String, Prospect>,
    /// How often each guardrail has held your router back.
    skipped: BTreeMap<String, i64>,
}

async fn expression(call: Call, _: Nothing) -> Result<Expression, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| {
        let (name, mut types) = (&caller.identity.name, BTreeMap::new());
        let partner = persona::names(db)?.into_iter().find(|other| other != name);
        for (kind, about) in &desk.policy.types {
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
