//! Searching, reading, recording and importing earlier decisions.

use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::brief::Brief;
use forkdesk_rules::precedent::claim::Vouch;
use forkdesk_rules::precedent::guideline::SetGuideline;
use forkdesk_rules::precedent::record::{Imported, Record};

operations! {
    /// Search earlier decisions. Do this before you ask: the matter may be settled. A hit is evidence of what the human
    /// wants. It is not permission.
    PRECEDENT_SEARCH: Search => Found = Read("precedent.search", Access::Known).tool(Tool::DEFAULT, "precedents");
    /// Read one earlier decision, with its full text.
    PRECEDENT_GET: ByRuling => OnePrecedent = Read("precedent.get", Access::Known).tool("precedent", "precedent");
    /// List the decisions that you may read, oldest first, with their full text.
    PRECEDENT_LIST: ListPrecedents => Precedents = Read("precedent.list", Access::Known);
    /// Bring in a decision record from a file. It is marked imported, and never passes for a ruling.
    PRECEDENT_IMPORT: ImportRecord => ImportedRecord = Same("precedent.import", Access::ASKER);
    /// Record a ruling that answers no question. It can supersede any other.
    RULING_RECORD: Record => OnePrecedent = Statement("ruling.record", Access::RULER);
    /// Make a ruling a guideline, which sessions are told when they start, or retire it as one.
    GUIDELINE_SET: SetGuideline => OnePrecedent = Statement("guideline.set", Access::RULER);
    /// Have the desk download the model that finds decisions by meaning. It goes on in the background.
    MODEL_FETCH: Nothing => Nothing = Statement("model.fetch", Access::MANAGER);
    /// Countersign or disown a ruling that appeared in a mind under your authority.
    PRECEDENT_VOUCH: Vouch => OnePrecedent = Statement("precedent.vouch", Access::RULER);
    /// Read the guidelines, the decisions in force and the open questions of a campaign, before you start work on it.
    BRIEF: AskBrief => Brief = Read("brief", Access::Known).tool("precedent", "brief");
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain words, or the question that you would ask.
    pub query: String,
    /// How many to return: 10 by default, and at most 50.
    pub limit: Option<i64>,
    pub campaign: Option<String>,
    /// Whether to look at rulings on your own tool calls too.
    #[serde(default)]
    pub approvals: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first. Empty if nothing bears on the query.
    pub precedents: Vec<Precedent>,
    #[serde(flatten)]
    pub status: SearchStatus,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByRuling {
    pub id: RulingId,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OnePrecedent {
    pub precedent: Precedent,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPrecedents {
    pub campaign: Option<String>,
    /// Only what was decided from this time on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, at most 500, and fewer if they are large. A fork's rulings count as one.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Precedents {
    pub precedents: Vec<Precedent>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportRecord {
    pub campaign: Option<String>,
    pub record: Imported,
    /// Say what would happen, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    Imported,
    Updated,
    Unchanged,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImportedRecord {
    pub id: RulingId,
    pub outcome: ImportOutcome,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskBrief {
    /// Leave it out for all campaigns.
    pub campaign: Option<String>,
    /// The most bytes of text. The default is 8,000.
    pub size: Option<i64>,
    /// Whether to include your own tool calls.
    #[serde(default)]
    pub approvals: bool,
    /// Only what was decided or asked from this time on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// Only what a session is told at its start: guidelines and the latest rulings by a human, in 4,000 bytes by
    /// default. With no `campaign`, these are the ones that belong to none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_a_session: bool,
    /// A session that is being resumed. The rulings on its own questions are left out, since they reach it as news.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumed: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    FullText,
    /// By meaning, and by full text too.
    Hybrid,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Status")]
pub struct SearchStatus {
    pub method: Method,
    /// How many records are not yet indexed by meaning. Full text finds them meanwhile.
    pub pending: i64,
}
