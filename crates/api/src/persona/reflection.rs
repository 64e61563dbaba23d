//! What a persona thinks, remembers and dreams from, and how freely it may act just now.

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
    /// List the latest thoughts, of one persona or of all.
    THOUGHT_LIST: OnTheBus => Thoughts = Read("thought.list", READER).tool(TOOLSET, "thoughts");
    /// Search your own memories.
    MEMORY_SEARCH: Recall => Memories = Read("memory.search", READER).tool(TOOLSET, "recall");
    /// Read what you might dream from: your earlier dreams, your memories and the bus.
    PERSONA_DREAM_CONTEXT: Nothing => DreamContext = Read("persona.dream_context", Access::ASKER)
        .tool(TOOLSET, "dream_context");
    /// Read your last day and the memories that you have already, so that you can propose a new memory.
    PERSONA_DISTIL_CONTEXT: Nothing => DistilContext = Read("persona.distil_context", Access::ASKER)
        .tool(TOOLSET, "distil_context");
    /// Find out how the governor would score each type of proposal now, and what stands in its way.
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
    /// The id of the proposal that made it.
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
    /// A retry key of your choice. A second call with the same one does not count twice.
    pub key: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnTheBus {
    /// The persona whose thoughts to list. The default is every persona.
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
    /// What the governor would decide, going by the type alone. The wording and the model could change that.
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
