//! What happened to an agent's forks, and in the commons, while it was not looking.

use crate::commons::Happening;
use crate::prelude::*;
use forkdesk_rules::fork::{Closed, Remark, Reopened, Ruling, Stale};
use forkdesk_rules::id::ForkId;

operations! {
    /// List what others did since a cursor: rulings, remarks and expiries on your forks, and what is new in the
    /// commons. Keep the returned `cursor` for next time.
    NEWS: Since => News = Read("news", Access::Listener).tool(Tool::DEFAULT, "news");
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Since {
    /// The `cursor` of the last reply. 0, or left out, for everything.
    #[serde(default)]
    pub since: i64,
    /// Only forks with this `source.session`.
    pub session: Option<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct News {
    pub cursor: i64,
    /// True if more waits after `cursor`.
    pub more: bool,
    /// How many missions are waiting for a human to land them.
    pub bell: i64,
    pub rulings: Vec<Item<Ruling>>,
    pub remarks: Vec<Item<Remark>>,
    /// Forks that ended with no ruling, and settled ones whose decision has become `outdated`.
    pub closed: Vec<Item<Closed>>,
    /// Questions that you withdrew as settled, and that a human wants to rule on after all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reopened: Vec<Item<Reopened>>,
    /// Landings whose evidence is out of date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<Item<Stale>>,
    /// Rulings that a mind refused, which are therefore not in force.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<Item<Ruling>>,
    pub pages: Vec<Happening>,
    /// Tickets that were opened, decided, escalated or ruled on.
    pub tickets: Vec<Happening>,
    /// The items of `tickets` that opened a proposal ticket.
    pub proposals: Vec<Happening>,
    pub replies: Vec<Happening>,
    pub arrivals: Vec<Happening>,
    /// The times that another agent summoned you.
    pub summons: Vec<Happening>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}News")]
pub struct Item<T> {
    pub fork: ForkId,
    pub title: String,
    #[serde(flatten)]
    pub what: T,
}
