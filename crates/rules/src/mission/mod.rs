//! A mission is an agent's piece of work, told as a chain of letters. Only a human lands or archives it.
//!
//! At `merge_wait` the agent's evidence goes to the desk as a landing fork, and from there only a ruling moves the
//! mission on. Like a fork, a [`Mission`] is folded from its entries on every read.

pub mod block;
mod landing;
mod phase;
mod posting;
pub mod repository;
#[cfg(test)]
mod tests;

pub use crate::fork::evidence::{Commit, Decision, Evidence, Gate, Size, Verdict, Work, short_id};
pub use crate::fork::{ARCHIVE, LAND, REWORK};
pub use crate::ledger::stored::mission::Postmark;
pub use landing::{block_changed, fail, follow_ruling, outdate, outdated_by_block};
pub use phase::{Mover, Phase};
pub use posting::{Post, Posting, post};

use crate::fork::Comment;
use crate::identity::Identity;
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use block::Block;

/// What the id of every letter begins with.
pub const LETTER_PREFIX: &str = "l-";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Text {
    pub title: Option<String>,
    pub summary: Option<String>,
    pub verdict: Option<Verdict>,
    #[serde(default)]
    pub links: Vec<String>,
    pub gate: Option<Gate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_gate: Option<Gate>,
}

/// The evidence that a human accepted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// Null if it was erased.
    pub gate: Option<Gate>,
    pub boundary_version: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Letter {
    pub id: String,
    pub seq: usize,
    pub prev: Option<String>,
    pub phase: Phase,
    #[serde(flatten)]
    pub text: Text,
    pub boundary_version: Option<i64>,
    pub tokens: Option<i64>,
    pub fork: Option<ForkId>,
    /// The ruling that made this letter.
    pub ruling: Option<RulingId>,
    /// Only a `landed` letter has one.
    pub receipt: Option<Receipt>,
    pub by: String,
    /// True if a human signed it, or its ruling.
    pub human: bool,
    /// What the human typed, byte for byte.
    pub words: Option<String>,
    /// The comments on lines that came with the ruling.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    pub at: Timestamp,
    /// What it counts towards its mission's size.
    #[serde(skip)]
    pub bytes: usize,
    #[serde(skip)]
    is_erased: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mission {
    pub name: String,
    /// The latest that a letter gave, or else its name.
    pub title: String,
    /// The latest that a letter gave.
    pub summary: Option<String>,
    pub agent: String,
    pub block: String,
    pub campaign: Option<String>,
    pub phase: Phase,
    /// The open landing, at `merge_wait`.
    pub fork: Option<ForkId>,
    /// The sum over its letters.
    pub tokens: i64,
    /// For a failure: the human who has seen it.
    pub acknowledged_by: Option<String>,
    pub letters: Vec<Letter>,
}

impl Mission {
    /// `None` if there are no entries.
    pub fn fold<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Self>, BadEntry> {
        Self::fold_with(entries, false)
    }

    /// Folds the opening letter and the latest entries, whose first is taken on trust. That tells where a mission
    /// stands, however long it is. Its title, summary, tokens and letters are those of these entries alone.
    pub fn fold_ends<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Self>, BadEntry> {
        Self::fold_with(entries, true)
    }

    fn fold_with<'a>(entries: impl IntoIterator<Item = &'a Entry>, has_gap: bool) -> Result<Option<Self>, BadEntry> {
        let mut folded: Option<Self> = None;
        for entry in entries {
            let by = entry.body.actor.name();
            match (&entry.body.event, &mut folded) {
                (Event::LetterPosted { mission, letter }, folded) => {
                    let opened = || Self {
                        name: mission.clone(),
                        title: mission.clone(),
                        summary: None,
                        agent: by.into(),
                        block: letter.block.clone(),
                        campaign: letter.campaign.clone(),
                        phase: letter.phase,
                        fork: None,
                        tokens: 0,
                        acknowledged_by: None,
                        letters: Vec::new(),
                    };
                    let mission = folded.get_or_insert_with(opened);
                    mission.append(letter, entry, has_gap && mission.letters.len() == 1)?;
                }
                (Event::MissionAcknowledged { campaign, .. }, Some(failed))
                    if failed.phase == Phase::Failed && failed.campaign == *campaign =>
                {
                    failed.acknowledged_by = Some(by.into());
                }
                _ => return Err(entry.bad("cannot follow the earlier entries of its mission")),
            }
        }
        Ok(folded)
    }

    fn append(&mut self, mark: &Postmark, entry: &Entry, is_trusted: bool) -> Result<(), BadEntry> {
        let actor = &entry.body.actor;
        let last = self.letters.last();
        let mover = match actor {
            Actor::Agent(name) if *name == self.agent => Mover::Agent,
            Actor::Desk => Mover::Ruling,
            Actor::Human(_) => Mover::Human,
            _ => return Err(entry.bad("is a letter from someone who does not own its mission")),
        };
        let follows = mark.seq == last.map_or(1, |last| last.seq + 1)
            && mark.prev.as_ref() == last.map(|last| &last.id)
            && (&mark.block, &mark.campaign) == (&self.block, &self.campaign)
            && Phase::after(last.map(|last| last.phase), mover).contains(&mark.phase);
        if !follows && !is_trusted {
            return Err(entry.bad("cannot follow the earlier letters of its mission"));
        }
        let stored: Option<Text> = entry.json_of(part::CONTENT)?;
        let is_erased = entry.has_lost(part::CONTENT);
        let mut text = stored.unwrap_or_else(|| Text { summary: is_erased.then(|| ERASED.into()), ..Text::default() });
        if matches!(mark.phase, Phase::Landed | Phase::Archived) {
            text.gate = last.and_then(|waiting| waiting.text.gate.clone());
            text.failed_gate = last.and_then(|waiting| waiting.text.failed_gate.clone());
        }
        let receipt = last
            .filter(|_| mark.phase == Phase::Landed)
            .map(|waiting| Receipt { gate: text.gate.clone(), boundary_version: waiting.boundary_version });
        self.title = text.title.clone().unwrap_or_else(|| self.title.clone());
        self.summary = text.summary.clone().or(self.summary.take());
        self.phase = mark.phase;
        self.fork = mark.fork.clone().filter(|_| mark.phase == Phase::MergeWait);
        self.tokens = self.tokens.saturating_add(mark.tokens.unwrap_or(0));
        self.acknowledged_by = (mover == Mover::Human).then(|| actor.name().into());
        self.letters.push(Letter {
            id: format!("{LETTER_PREFIX}{}", digest::legible(&digest::sha256(&[entry.hash.as_bytes()])[..16])),
            seq: mark.seq,
            prev: mark.prev.clone(),
            phase: mark.phase,
            text,
            boundary_version: mark.boundary_version,
            tokens: mark.tokens,
            fork: mark.fork.clone(),
            ruling: mark.fork.as_ref().filter(|_| mover == Mover::Ruling).map(|fork| fork.ruling(1)),
            receipt,
            by: actor.name().into(),
            human: mover != Mover::Agent,
            words: entry.text_of(part::WORDS),
            comments: Vec::new(),
            at: entry.at(),
            bytes: entry.bytes_of_parts(),
            is_erased,
        });
        Ok(())
    }

    pub fn head(&self) -> &Letter {
        self.letters.last().expect("a mission begins with a letter")
    }

    pub fn letter(&self, seq: usize) -> Option<&Letter> {
        self.letters.iter().rfind(|letter| letter.seq == seq)
    }

    /// The last check that was run, if it failed and the work goes on.
    pub fn failed_gate(&self) -> Option<&Gate> {
        let last =
            self.letters.iter().rev().find_map(|Letter { text, .. }| text.failed_gate.as_ref().or(text.gate.as_ref()));
        last.filter(|gate| gate.exit_status != 0 && !self.phase.is_final())
    }

    /// The commit that a human last ruled on.
    pub fn last_ruled_commit(&self) -> Option<&str> {
        let ruled = self.letters.iter().rposition(|letter| letter.ruling.is_some())?;
        Some(&self.letters[..ruled].last()?.text.gate.as_ref()?.work.as_ref()?.commit)
    }

    /// The postmark of a letter that says nothing of its own.
    fn next(&self, phase: Phase) -> Postmark {
        Postmark {
            seq: self.head().seq + 1,
            prev: Some(self.head().id.clone()),
            phase,
            block: self.block.clone(),
            campaign: self.campaign.clone(),
            boundary_version: None,
            tokens: None,
            fork: self.fork.clone(),
        }
    }

    /// Whether it waits on evidence from before the block's present version.
    pub fn has_an_old_version(&self, block: Option<&Block>) -> bool {
        self.phase == Phase::MergeWait && self.head().boundary_version != block.map(|block| block.version)
    }

    pub fn is_stalled(&self, after_seconds: i64, now: Timestamp) -> bool {
        self.phase.is_under_way() && now >= self.head().at.plus(after_seconds)
    }

    pub fn is_seen_by(&self, reader: &Identity) -> bool {
        reader.read_scope().covers(self.campaign.as_ref(), Some(&self.agent), true)
    }
}
