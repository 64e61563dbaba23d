//! Standing rules, and the rulings that they give.

use crate::fork::OneFork;
use crate::ledger::Receipt;
use crate::prelude::*;
use forkdesk_rules::fork::{Action, Fork, Raise, Source};
use forkdesk_rules::id::{ForkId, StandingId};
use forkdesk_rules::standing::explain::Explanation;
use forkdesk_rules::standing::{Answer, Scope, Standing};
use forkdesk_rules::text::{Strictness, reveal};

operations! {
    /// Sign a standing rule. It takes the place of one in force that says the same. Of the open approvals, it answers
    /// only those that `settles` lists.
    STANDING_ADD: AddRule => Added = Statement("standing.add", Access::MANAGER);
    /// End a standing rule. The rulings that it gave stay.
    STANDING_REVOKE: RevokeRule => OneRule = Statement("standing.revoke", Access::MANAGER);
    /// List the standing rules in force.
    STANDING_LIST: Nothing => Rules = Read("standing.list", Access::Human);
    /// List the open forks that a rule would answer, with the help of those in force.
    STANDING_PREVIEW: Preview => Covered = Read("standing.preview", Access::Human);
    /// Say what the rules in force would do with a call of yours, and why. Nothing is raised.
    STANDING_EXPLAIN: Explain => Explanation = Read("standing.explain", Access::ASKER);
    /// Raise an approval and redeem it in one step, if a standing rule allows its call. If none does, this fails with
    /// `not_allowed` and stores nothing.
    FORK_CLEAR: Raise => Cleared = Key("fork.clear", Access::ASKER);
    /// Answer another agent's question, in a campaign that a human has delegated to you.
    FORK_ANSWER: Answer => OneFork = Same("fork.answer", Access::ASKER).tool("delegate", "answer");
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cleared {
    pub fork: Fork,
    pub receipt: Receipt,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    pub id: ForkId,
    pub shown: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddRule {
    pub scope: Scope,
    /// Seconds until it ends. The default is 30 days.
    pub expires_in: Option<i64>,
    /// Open approvals to answer now. One that has changed or ended since, or that a human is editing, denying or
    /// writing words on, is left alone.
    #[serde(default)]
    pub settles: Vec<Seen>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Added {
    pub rule: Standing,
    pub settled: Vec<ForkId>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeRule {
    pub id: StandingId,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OneRule {
    pub rule: Standing,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Rules {
    pub rules: Vec<Standing>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    pub scope: Scope,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    pub action: Action,
    pub source: Option<Source>,
    pub campaign: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Covered {
    /// For a rule on calls: what it says, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentence: Option<String>,
    pub forks: Vec<CoveredFork>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CoveredFork {
    pub id: ForkId,
    pub shown: String,
    /// The command in full, the path, or else the input or title, with hidden characters spelled out.
    pub line: String,
}

impl From<Fork> for CoveredFork {
    fn from(Fork { id, wording, .. }: Fork) -> Self {
        let line = wording.content.action.map_or(wording.content.title, |action| action.subject());
        Self { id, shown: wording.shown, line: reveal(&line, Strictness::Exact) }
    }
}
