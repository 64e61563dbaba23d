//! What a human has picked or typed and not yet signed. No agent can read it.

use crate::engine::prelude::*;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::digest::hash;
use forkdesk_rules::fork::ALLOW;
use forkdesk_rules::fork::comment::DraftComment;
use forkdesk_rules::precedent::guideline::Guideline;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// The fork's `shown` when it was last read, followed by the id of its ruling if it had one.
    pub basis: String,
    pub choices: Vec<String>,
    pub words: String,
    /// An edit of a tool's input, as typed.
    pub edit: Option<String>,
    /// For a plan: whether the harness should go on to accept edits.
    pub accept_edits: bool,
    /// The earlier decision that an answer "as before" cites, and what it said.
    pub cites: Option<String>,
    pub citation: Option<String>,
    pub guideline: Option<Guideline>,
    /// What each field of a form holds, as typed, once any has been touched.
    pub values: Option<BTreeMap<String, String>>,
    pub comments: Vec<DraftComment>,
    pub attachments: Vec<Attachment>,
}

impl Draft {
    pub fn is_blank(&self) -> bool {
        *self == Self { basis: self.basis.clone(), ..Self::default() }
    }

    pub fn has_text(&self) -> bool {
        let has_enclosures = self.values.is_some() || !self.comments.is_empty() || !self.attachments.is_empty();
        !self.words.is_empty() || self.edit.is_some() || self.citation.is_some() || has_enclosures
    }
}

/// Returns a hash that tells one state of a draft from another, or nothing if there is no draft.
pub fn version(draft: Option<&Draft>) -> String {
    draft.filter(|draft| !draft.is_blank()).map(|draft| hash(canonical(draft))).unwrap_or_default()
}

pub fn get(db: &dyn Db, fork: &ForkId, human: &str) -> Result<Option<Draft>> {
    db.json("SELECT draft FROM drafts WHERE fork = $1 AND human = $2", params![fork, human])
}

pub fn exists(db: &dyn Db, fork: &ForkId) -> Result<bool> {
    Ok(db.value::<i64>("SELECT 1 FROM drafts WHERE fork = $1", params![fork])?.is_some())
}

/// Whether any human has begun an answer other than a plain allow.
pub fn is_contested(db: &dyn Db, fork: &ForkId) -> Result<bool> {
    let drafts: Vec<String> = db.column("SELECT draft FROM drafts WHERE fork = $1", params![fork])?;
    let is_a_plain_allow =
        |draft: Draft| draft == Draft { basis: draft.basis.clone(), choices: vec![ALLOW.into()], ..Draft::default() };
    Ok(!drafts.iter().all(|draft| serde_json::from_str(draft).is_ok_and(is_a_plain_allow)))
}

/// Deletes every human's draft on a fork, since a draft may quote what was redacted.
pub fn forget(db: &dyn Db, fork: &ForkId) -> Result<()> {
    db.run("DELETE FROM drafts WHERE fork = $1", params![fork])
}

/// An empty draft is deleted.
pub fn save(db: &dyn Db, fork: &ForkId, human: &str, draft: &Draft) -> Result<()> {
    if draft.is_blank() {
        return db.run("DELETE FROM drafts WHERE fork = $1 AND human = $2", params![fork, human]);
    }
    let sql = "INSERT INTO drafts (fork, human, draft) VALUES ($1, $2, $3)
               ON CONFLICT (fork, human) DO UPDATE SET draft = excluded.draft";
    db.run(sql, params![fork, human, canonical(draft)])
}

/// Forks that ended while the human had words on them, which would otherwise vanish from the page.
pub fn stranded(db: &dyn Db, human: &str) -> Result<Vec<ForkId>> {
    db.column(
        "SELECT id FROM drafts JOIN forks ON forks.id = drafts.fork WHERE human = $1 AND status <> 'open'
         ORDER BY ended_seq",
        params![human],
    )
}
