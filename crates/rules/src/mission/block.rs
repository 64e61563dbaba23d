//! A block is a named part of a project. Its version rises whenever its fingerprint changes, even back to an old one.

use crate::fork::evidence::check_commit_id;
use crate::ledger::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    pub name: String,
    /// Counts from 1.
    pub version: i64,
    /// The SHA-256 of its fingerprint.
    pub boundary_hash: String,
    pub changed_at: Timestamp,
    /// When an agent last reported its fingerprint, changed or not.
    pub synced_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetBlock {
    pub block: String,
    /// Any fingerprint of the block's content, such as a git tree's hash.
    pub boundary: String,
    /// Where the fingerprint was taken. With this, a clone that lags behind another changes nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tip: Option<Tip>,
}

/// The end of a branch, in one clone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tip {
    pub checkout: String,
    /// Its latest commits, newest first.
    pub commits: Vec<String>,
    /// When the newest was committed.
    pub at: Timestamp,
    /// True if the branch has a remote, which lacks the newest.
    #[serde(default)]
    pub is_unpushed: bool,
}

impl Tip {
    /// Whether this takes the place of the tip that was last reported. `waiting` are the clones whose evidence for
    /// the block waits to land.
    ///
    /// What one clone has not pushed must neither make another's evidence stale, nor hide a push from it.
    pub fn follows(&self, last: &Self, waiting: &BTreeSet<&String>) -> bool {
        let lags = self.commits.first().is_some_and(|commit| last.commits.contains(commit));
        if self.is_unpushed && waiting.iter().any(|clone| **clone != self.checkout) {
            return false;
        }
        self.checkout == last.checkout
            || last.commits.first().is_some_and(|commit| self.commits.contains(commit))
            || (last.is_unpushed && !waiting.contains(&last.checkout))
            || (!lags && (last.is_unpushed || self.at > last.at))
    }

    fn check(&self) -> Result<(), Refusal> {
        input::name("tip.checkout", &self.checkout, limits::KEY_CHARS)?;
        input::at_most("tip.commits", self.commits.len(), limits::COMMITS)?;
        self.commits.iter().try_for_each(|commit| check_commit_id("tip.commits", commit))
    }
}

/// `None` if the fingerprint is as it was.
pub fn set(known: Option<&Block>, SetBlock { block, boundary, tip }: SetBlock) -> Result<Option<Change>, Refusal> {
    input::name("block", &block, limits::SUBJECT_CHARS)?;
    input::words("boundary", &boundary)?;
    tip.as_ref().map_or(Ok(()), Tip::check)?;
    let boundary_hash = digest::hash(boundary);
    if known.is_some_and(|known| known.boundary_hash == boundary_hash) {
        return Ok(None);
    }
    Ok(Some(Event::BlockSet { block, boundary_hash, version: known.map_or(1, |known| known.version + 1) }.into()))
}
