//! Missions, and the blocks that their evidence is about.

use crate::prelude::*;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::mission::block::{Block, SetBlock};
use forkdesk_rules::mission::repository::SyncRepository;
use forkdesk_rules::mission::{Letter, Mission, Phase, Post};

const TOOLSET: &str = "missions";

operations! {
    /// Report the fingerprint of a part of the project. Returns its version, which rises when the fingerprint
    /// changes. Do this before you run a mission's check.
    BLOCK_SET: SetBlock => OneBlock = Same("block.set", Access::ASKER).tool(TOOLSET, "block_set");
    /// Say where the branches of a clone are. Evidence is stale once its branch has moved on.
    REPOSITORY_SYNC: SyncRepository => Synced = Same("repository.sync", Access::ASKER);

    /// Add a letter to a piece of your work. `merge_wait` asks the human to land it, and returns a fork to wait on.
    /// From there only the human's ruling moves it, though you can post fresh evidence.
    MISSION_POST: Post => Posted = Same("mission.post", Access::ASKER).tool(TOOLSET, "mission_post")
        .takes_files();
    /// Read a mission, with all its letters.
    MISSION_GET: ByMission => OneMission = Read("mission.get", Access::Known).tool(TOOLSET, "mission_get");
    /// List missions, oldest first, each with its last letter.
    MISSION_LIST: ListMissions => Missions = Read("mission.list", Access::Known).tool(TOOLSET, "mission_list");
    /// End a mission that is under way, such as one that has stalled.
    MISSION_FAIL: Fail => OneMission = Statement("mission.fail", Access::RULER);
    /// Unpin a failed mission from the top of the board.
    MISSION_ACKNOWLEDGE: ByMission => OneMission = Statement("mission.acknowledge", Access::RULER);
}

/// A mission, with what is worked out when it is read.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    #[serde(flatten)]
    pub mission: Mission,
    /// The mission's block, at its current version.
    pub boundary: Option<Block>,
    /// True at `merge_wait` if its block or its branch has moved on, so that it cannot land.
    pub stale: bool,
    /// Why it is stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why_stale: Option<String>,
    pub stalled: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneMission {
    pub mission: Seen,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneBlock {
    pub block: Block,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Synced {
    /// What the names of its blocks and missions begin with. If another repository has its name, this has a suffix.
    pub name: String,
    /// The branches that evidence from this clone waits to land on.
    pub targets: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Posted {
    pub letter: Letter,
    /// The landing, at `merge_wait`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork: Option<Fork>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByMission {
    pub mission: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListMissions {
    pub phase: Option<Phase>,
    pub agent: Option<String>,
    /// To get more, pass the `next` of the previous reply.
    pub cursor: Option<String>,
    /// How many to return: 50 by default, and at most 500.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Missions {
    pub missions: Vec<Seen>,
    /// The `cursor` that gets more. Null when there are no more.
    pub next: Option<String>,
    /// How many missions are at `merge_wait`.
    pub bell: i64,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fail {
    pub mission: String,
    /// The id of its last letter, as you read it.
    pub prev: String,
    pub words: Option<String>,
}
