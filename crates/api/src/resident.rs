//! What a human asks of the bell and of residents. No agent can make the desk spend.

use crate::commons::Watches;
use crate::prelude::*;
use forkdesk_rules::commons::run::Run;
use forkdesk_rules::digest;
use forkdesk_rules::id::TicketId;

operations! {
    /// Let the bell wake residents, or make it a dry run again.
    BELL_SET: Bell => Bell = Statement("bell.set", Access::MANAGER);
    /// Have the bell wake a resident for new proposal tickets, or stop doing so.
    RESIDENT_WATCH: WatchProposals => Watches = Statement("resident.watch", Access::MANAGER);
    /// Give a resident one metered run, with a goal.
    RESIDENT_RUN: RunResident => Nothing = Statement("resident.run", Access::MANAGER);
    /// Stop a run, or take it out of the queue.
    RESIDENT_CANCEL: ByRun => Nothing = Statement("resident.cancel", Access::MANAGER);

    /// Have several residents reply to a ticket in turn.
    ROUNDTABLE_START: Roundtable => Nothing = Statement("roundtable.start", Access::MANAGER);
    /// List the latest runs of residents, and today's spend at each provider.
    RESIDENT_RUNS: Nothing => Runs = Read("resident.runs", Access::Human);
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bell {
    pub live: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WatchProposals {
    pub name: String,
    pub proposals: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Spend {
    pub provider: Provider,
    /// The tokens spent in this UTC day, with those reserved for calls under way.
    pub spent: i64,
    pub cap: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Runs {
    pub runs: Vec<Run>,
    pub spend: Vec<Spend>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunResident {
    pub name: String,
    pub goal: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByRun {
    pub id: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Roundtable {
    pub ticket: TicketId,
    /// The residents, in the order that they speak. Each reads the replies before its own.
    pub residents: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    Openai,
    Xai,
    Gemini,
    Ollama,
}

impl Provider {
    pub fn name(self) -> String {
        digest::name(&self)
    }

    pub fn base_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Openai => "https://api.openai.com/v1",
            Self::Xai => "https://api.x.ai/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::Ollama => "http://127.0.0.1:11434",
        }
    }
}
