//! What a persona thinks, remembers and dreams from, and how freely she may act just now.

use super::READER;
use crate::prelude::*;
use forkdesk_rules::id::ProposalId;
use forkdesk_rules::persona::proposal::{Content, Decision, Proposal};
use forkdesk_rules::{Refusal, Timestamp};
use std::collections::BTreeMap;

const TOOLSET: &str = "diagnostics";

operations! {
    /// Put a short thought on the bus, where the other personas can read it.
    THOUGHT_POST: Think => Thoughts = Key("thought.post", Access::ASKER).tool(TOOLSET, "think");
    /// The latest thoughts, of one persona or of all.
    THOUGHT_LIST: OnTheBus => Thoughts = Read("thought.list", READER).tool(TOOLSET, "thoughts");
    /// Search your own memories.
    MEMORY_SEARCH: Recall => Memories = Read("memory.search", READER).tool(TOOLSET, "recall");
    /// What you might dream from: your earlier dreams, your memories and the bus.
    PERSONA_DREAM_CONTEXT: Nothing => DreamContext = Read("persona.dream_context", Access::ASKER)
        .tool(TOOLSET, "dream_context");
    /// Your last day, and the memories that you have already, to distil a memory candidate from.
    PERSONA_DISTIL_CONTEXT: Nothing => DistilContext = Read("persona.distil_context", Access::ASKER)
        .tool(TOOLSET, "distil_context");
    /// How the governor would score each type of proposal now, and what stands in its way.
    PERSONA_EXPRESSION: Nothing => Expression = Read("persona.expression", Access::ASKER)
        .tool(TOOLSET, "expression_status");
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
    pub id: ProposalId,
    #[serde(flatten)]
    pub content: Content,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Thoughts {
    pub thoughts: Vec<Thought>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Think {
    /// At most 280 characters.
    pub text: String,
    /// Any text of yours, so that a retry does not count twice.
    pub key: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnTheBus {
    /// Every persona's unless given.
    pub name: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    pub query: String,
    /// For a human: whose memories.
    pub name: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Memories {
    /// Best first.
    pub memories: Vec<Memory>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DreamContext {
    pub dreams: Vec<Memory>,
    pub memories: Vec<Memory>,
    pub thoughts: Vec<Thought>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DistilContext {
    pub proposals: Vec<Proposal>,
    pub thoughts: Vec<Thought>,
    pub memories: Vec<Memory>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Prospect {
    /// For a proposal whose words meet no hard rule, and without the model.
    pub decision: Decision,
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Expression {
    pub types: BTreeMap<String, Prospect>,
    /// How often each guardrail has held your router back.
    pub skipped: BTreeMap<String, i64>,
}

impl From<Proposal> for Memory {
    fn from(proposal: Proposal) -> Self {
        Self { at: proposal.moved_at(), id: proposal.id, content: proposal.content }
    }
}
