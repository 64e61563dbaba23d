//! What a landing rests on. All of it is the agent's own report.

use crate::ledger::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub mission: String,
    /// The `seq` of the letter that brought it.
    pub letter: usize,
    pub block: String,
    pub boundary_version: i64,
    pub gate: Gate,
    /// A later check, which failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_gate: Option<Gate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
}

/// A check that the agent says it ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub command: String,
    pub exit_status: i32,
    /// The hash of its log.
    pub artifact_hash: String,
    /// The last lines of its log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_end: Option<String>,
    /// The commit that it checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
}

/// A commit, and where it stands in its repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Work {
    pub commit: String,
    pub branch: Option<String>,
    /// The branch that it is to land on.
    pub onto: Option<String>,
    /// Whether `onto` has changes to the block that this commit lacks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_behind: bool,
    /// The hash of the block's fingerprint on `onto`, as this clone had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub onto_hash: Option<String>,
    /// Tells clones apart, since each has branches of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<String>,
    /// The latest of the commits that would land, newest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<Commit>,
    /// How many more would land than are listed.
    #[serde(default)]
    pub more_commits: u32,
    /// How many earlier commits it builds on that are not known to be pushed or landed.
    #[serde(default)]
    pub unseen_commits: u32,
    /// The blocks that it changes besides its mission's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_blocks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
}

/// How many files a change touches, and how many lines it adds and removes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Size {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Verdict2")]
pub struct Verdict {
    pub decision: Decision,
    /// Why, in one line.
    pub line: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approve,
    Change,
    Reject,
}

/// Why a landing's evidence no longer holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stale {
    pub reason: String,
    pub seq: i64,
}

/// As much of a commit's id as people read.
pub fn short_id(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

pub fn check_commit_id(field: &str, id: &str) -> Result<(), Refusal> {
    let is_whole = [40, 64].contains(&id.len()) && id.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    if is_whole {
        Ok(())
    } else {
        Err(invalid(field, "must be a commit's whole id, as `git rev-parse HEAD` prints it"))
    }
}

impl Gate {
    /// `field` is its name in the input.
    pub(crate) fn check(&self, field: &str) -> Result<(), Refusal> {
        let field = |name: &str| format!("{field}.{name}");
        input::words(&field("command"), &self.command)?;
        input::name(&field("artifact_hash"), &self.artifact_hash, limits::KEY_CHARS)?;
        input::long(&field("log_end"), self.log_end.as_deref().unwrap_or_default(), limits::LOG_END_BYTES)?;
        let Some(work) = &self.work else { return Ok(()) };
        check_commit_id(&field("work.commit"), &work.commit)?;
        let Work { branch, onto, onto_hash, checkout, other_blocks, .. } = work;
        input::at_most(&field("work.other_blocks"), other_blocks.len(), limits::OTHER_BLOCKS)?;
        for block in other_blocks {
            input::name(&field("work.other_blocks"), block, limits::SUBJECT_CHARS)?;
        }
        for (name, text) in [("branch", branch), ("onto", onto), ("onto_hash", onto_hash), ("checkout", checkout)] {
            let name = &format!("work.{name}");
            input::optional_name(&field(name), text.as_deref(), limits::LINE_CHARS)?;
        }
        input::at_most(&field("work.commits"), work.commits.len(), limits::COMMITS)?;
        work.commits.iter().try_for_each(|Commit { id, subject }| {
            check_commit_id(&field("work.commits"), id)?;
            input::long(&field("work.commits"), subject, limits::LINE_CHARS)
        })
    }
}

impl super::Fork {
    /// The commit that a landing is about, if its evidence names one.
    pub fn work(&self) -> Option<&Work> {
        self.content().evidence.as_ref()?.gate.work.as_ref()
    }
}

impl Work {
    /// Such as `1a2b3c4d on checkout, for main`.
    pub fn describe(&self) -> String {
        let branch = self.branch.as_ref().map(|branch| format!(" on {branch}"));
        let onto =
            self.onto.as_ref().filter(|onto| self.branch.as_ref() != Some(onto)).map(|onto| format!(", for {onto}"));
        format!("{}{}{}", short_id(&self.commit), branch.unwrap_or_default(), onto.unwrap_or_default())
    }
}
