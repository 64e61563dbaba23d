//! A block is a named part of a project. Its version rises whenever its fingerprint changes, even back to an old one.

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
}

/// `None` if the fingerprint is as it was.
pub fn set(known: Option<&Block>, SetBlock { block, boundary }: SetBlock) -> Result<Option<Change>, Refusal> {
    input::name("block", &block, limits::SUBJECT_CHARS)?;
    input::words("boundary", &boundary)?;
    let boundary_hash = digest::hash(boundary);
    if known.is_some_and(|known| known.boundary_hash == boundary_hash) {
        return Ok(None);
    }
    Ok(Some(Event::BlockSet { block, boundary_hash, version: known.map_or(1, |known| known.version + 1) }.into()))
}
