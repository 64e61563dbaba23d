//! Operations on forks.

pub mod advice;
pub mod collect;
pub mod draft;
pub mod triage;
pub mod wait;

use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::call::risk::Risk;
use forkdesk_rules::fork::{Fork, Kind, NewRuling, Raise, Redeem, Revise, Say, Status, Withdraw};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::Capability;
use forkdesk_rules::precedent::Precedent;
use std::collections::BTreeMap;

operations! {
    /// Bring a decision to the human. Returns the fork at once, with related earlier rulings. If one of those settles
    /// your question, withdraw the fork with `settled_by`; if not, do as `advice` says.
    FORK_RAISE: Raise => Raised = Key("fork.raise", Access::ASKER).takes_files().tool(Tool::DEFAULT, "ask");
    /// Learn which earlier rulings a raise would return, whether it would be held, and its risks. Nothing is stored.
    FORK_PREVIEW: Raise => Preview = Read("fork.preview", Access::ASKER);
    /// Change an open fork of yours, for instance to add the context that a remark asked for.
    FORK_REVISE: Revise => OneFork = Same("fork.revise", Access::ASKER)
        .takes_files().tool(Tool::DEFAULT, "revise");
    /// Take back an open fork of yours that needs no ruling.
    FORK_WITHDRAW: Withdraw => OneFork = Same("fork.withdraw", Access::ASKER)
        .winds_down().tool(Tool::DEFAULT, "withdraw");
    /// Say something on an open fork without deciding it. A human's remark wakes the asker.
    FORK_REMARK: Say => OneFork = Key("fork.remark", Access::AgentOrSigned(Capability::Ask))
        .takes_files().tool("forks", "remark");
    /// Rule on a fork, or supersede its ruling.
    FORK_RULE: NewRuling => OneFork = Statement("fork.rule", Access::RULER).takes_files();
    /// Use up an approval's grant, just before making the call. Make the call only if this succeeds.
    FORK_REDEEM: Redeem => OneFork = Key("fork.redeem", Access::ASKER).tool("forks", "redeem");
    /// Read one fork, by its id or by the id of one of its rulings.
    FORK_GET: ById => OneFork = Read("fork.get", Access::Known).tool("forks", "get");
    /// List the forks that you may read, oldest first.
    FORK_LIST: List => Listed = Read("fork.list", Access::Known).tool("forks", "list");
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneFork {
    pub fork: Fork,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Raised {
    pub fork: Fork,
    /// Up to ten related earlier rulings, best first. Their long texts are cut, and `precedent.get` has them whole.
    pub precedents: Vec<Precedent>,
    /// True if the human is not notified yet, so that you can weigh `precedents` first.
    #[serde(default)]
    pub held: bool,
    /// What to do now.
    pub advice: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Preview {
    pub precedents: Vec<Precedent>,
    pub held: bool,
    /// What is dangerous in its tool call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks: Vec<Risk>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ById {
    pub id: ForkId,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub campaign: Option<String>,
    pub asker: Option<String>,
    /// Only forks with this `source.session`.
    pub session: Option<String>,
    /// Only forks with an answer, remark or ending that their asker has not been handed.
    #[serde(default)]
    pub uncollected: bool,
    /// Only forks that were raised, ruled on or ended from this time on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, at most 500, and fewer if they are large.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    pub forks: Vec<Fork>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
    /// How many match, on all pages.
    pub total: i64,
    /// With `uncollected`: the `seq` up to which each fork has been collected.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub collected: BTreeMap<ForkId, i64>,
}
