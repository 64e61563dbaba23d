//! A receipt: the few ledger entries that prove one ruling or instruction to someone who trusts only the root key.
//!
//! It is checked by the same audit as a whole ledger, in a scratch store. What it cannot show is what it leaves out,
//! such as a later change of mind.

use crate::engine::prelude::*;
use crate::upkeep::verify::Replay;
use crate::{fork, identity, key, ledger, schema, standing};
use forkdesk_rules::fork::{Fork, Ruling};
use forkdesk_rules::identity::Identity;
use forkdesk_rules::key::{Key, NewKey};
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::standing::Standing;
use serde::Serialize;
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;

/// What the receipt of a tool call needs. Those that gain columns come first, since each change rereads the rest.
const USUAL_TABLES: &[&str] = &[
    "identities",
    "collections",
    "entries",
    "parts",
    "statements",
    "keys",
    "invites",
    "key_entries",
    "forks",
    "fork_entries",
    "fork_counts",
    "standing_rules",
    "documents",
    "followers",
    "snoozes",
];

/// The desk's opening, and the keys from its last recovery up to entry `seq`.
fn chain_of_keys(db: &dyn Db, seq: i64) -> Result<Vec<Entry>> {
    let keys = "seq IN (SELECT seq FROM key_entries WHERE seq < $1
        AND seq > (SELECT coalesce(max(seq), 0) FROM key_entries WHERE seq < $1 AND recovered_at IS NOT NULL))";
    Ok([ledger::range(db, 1, 1)?, ledger::select(db, keys, params![seq])?].concat())
}

pub fn of_instruction(db: &dyn Db, entry: Entry) -> Result<Vec<Exported>> {
    Ok(chain_of_keys(db, entry.body.seq)?.into_iter().chain([entry]).map(Exported::from).collect())
}

/// Gathers the keys, any standing rules, and the fork up to its ruling.
pub fn entries(db: &dyn Db, fork: &Fork, ruling: &Ruling) -> Result<Vec<Exported>> {
    let rule = "seq IN (SELECT seq FROM standing_rules WHERE id = $1)";
    for file in fork.content().all_attachments().chain(&ruling.attachments) {
        crate::attachment::bytes(db, &file.hash)?;
    }
    let mut story = fork::entries_to_fold(db, &fork.id, ruling.seq - 1)?;
    story.extend(ledger::entry(db, ruling.seq)?);
    let is_wording = |entry: &Entry| matches!(entry.body.event, Event::ForkRaised { .. } | Event::ForkRevised { .. });
    let shown = story.iter().rfind(|entry| is_wording(entry)).map(|entry| entry.body.seq);
    // Earlier wordings and remarks prove nothing, and may hold what their reader should not see.
    for entry in story.iter_mut().filter(|entry| entry.body.seq != ruling.seq && Some(entry.body.seq) != shown) {
        entry.parts.clear();
    }
    let mut entries = [chain_of_keys(db, ruling.seq)?, story].concat();
    for id in ruling.rule.iter().chain(&ruling.also) {
        entries.extend(ledger::select(db, rule, params![id])?);
    }
    entries.sort_by_key(|entry| entry.body.seq);
    Ok(entries.into_iter().map(Exported::from).collect())
}

/// What a receipt proves.
#[derive(Debug, Serialize)]
pub struct Proof {
    pub desk: String,
    /// The fork as it was shown, with the ruling. Its remarks and earlier rulings are not proved, and are left out.
    pub fork: Fork,
    /// The key that signed the ruling, if a human made it.
    pub key: Option<Key>,
    pub rule: Option<Standing>,
    /// The further rules that the ruling rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Standing>,
}

fn unproved(why: &str) -> Error {
    Error::Damaged(format!("the receipt {why}"))
}

static PREPARED: Mutex<Option<JoinHandle<Result<Replay>>>> = Mutex::new(None);

/// A hook waits for this, and making every table would take longer than the audit.
fn usual_store() -> Result<Replay> {
    Replay::start(false, |db| schema::define_only(db, USUAL_TABLES))
}

/// Makes the scratch store for the next check on another thread, while the caller waits for the desk.
pub fn prepare() {
    let mut prepared = PREPARED.lock().unwrap_or_else(PoisonError::into_inner);
    if prepared.is_none() {
        *prepared = std::thread::Builder::new().spawn(usual_store).ok();
    }
}

/// Returns the last entry apart.
fn open(entries: Vec<Exported>) -> Result<(Vec<Entry>, Entry)> {
    let mut entries: Vec<Entry> = entries.into_iter().map(Exported::open).collect::<Result<_, _>>()?;
    if !entries.is_sorted_by(|a, b| a.body.seq < b.body.seq) {
        return Err(unproved("is out of order"));
    }
    let last = entries.pop().ok_or_else(|| unproved("does not end in a ruling"))?;
    Ok((entries, last))
}

/// Fails for a receipt that [`check`] would have to audit a second time, with every table.
pub fn check_that_it_is_usual(entries: Vec<Exported>, root: &str) -> Result<()> {
    let (entries, last) = open(entries)?;
    replay(usual_store()?, &entries, &last, root).map(drop)
}

/// Audits a receipt's entries, and returns the store that they make with the last of them.
fn audit(entries: Vec<Exported>, root: &str) -> Result<(Replay, Entry)> {
    let (entries, last) = open(entries)?;
    let prepared = PREPARED.lock().unwrap_or_else(PoisonError::into_inner).take();
    let usual = prepared.and_then(|thread| thread.join().ok()).unwrap_or_else(usual_store)?;
    let replay = replay(usual, &entries, &last, root);
    let replay = replay.or_else(|_| self::replay(Replay::start(false, schema::migrate)?, &entries, &last, root))?;
    Ok((replay, last))
}

fn replay(replay: Replay, entries: &[Entry], last: &Entry, root: &str) -> Result<Replay> {
    let ruled = match &last.body.event {
        Event::ForkRuled { fork, .. } => Some(fork),
        Event::InstructionGiven { .. } => None,
        _ => return Err(unproved("does not end in a ruling")),
    };
    for entry in entries {
        match &entry.body.event {
            // The ruling quotes `shown`, so a lie about the fork's story can only make it fail.
            event if ruled.is_some() && event.fork() == ruled => replay.record(entry)?,
            Event::DeskRecovered {} => return Err(unproved("includes a recovery, so it has two root keys")),
            _ => replay.audit(entry, &NewKey::signed)?,
        }
    }
    if key::root(replay.db())?.as_deref() != Some(root) {
        return Err(unproved("was made under another root key than the one that you trust"));
    }
    replay.audit(last, &NewKey::signed)?;
    Ok(replay)
}

/// What an instruction's receipt proves: that `human` signed `entry` at this desk.
pub struct Signed {
    pub desk: String,
    pub entry: Entry,
    pub human: Identity,
}

pub fn check_instruction(entries: Vec<Exported>, root: &str) -> Result<Signed> {
    let (replay, entry) = audit(entries, root)?;
    let human = identity::get(replay.db(), entry.body.actor.name())?.filter(|found| found.human);
    Ok(Signed { desk: ledger::desk_id(replay.db())?, entry, human: human.ok_or_else(|| unproved("is no human's"))? })
}

pub fn check(entries: Vec<Exported>, root: &str) -> Result<Proof> {
    let (replay, last) = audit(entries, root)?;
    let Event::ForkRuled { fork: id, .. } = &last.body.event else { return Err(unproved("does not end in a ruling")) };
    let db = replay.db();
    let fork = fork::get(db, id)?.filter(|fork| !fork.is_erased());
    let mut fork = fork.ok_or_else(|| unproved("does not hold what was shown"))?;
    fork.remarks.clear();
    fork.superseded.clear();
    fork.closed = None;
    fork.reopened = None;
    // Nobody signed what a mind said, so it is left out too.
    fork.refused.clear();
    fork.delivery = None;
    let ruling = fork.ruling.as_mut().ok_or_else(|| unproved("does not end in a ruling"))?;
    ruling.delivery = None;
    if ruling.title.is_some() {
        return Err(unproved("is of a ruling that was recorded by itself, whose statement does not quote the fork"));
    }
    let also: Result<Vec<_>> = ruling.also.iter().map(|id| standing::get(db, id)).collect();
    Ok(Proof {
        also: also?.into_iter().flatten().collect(),
        desk: ledger::desk_id(db)?,
        key: if let Some(id) = &ruling.key { key::get(db, id)? } else { None },
        rule: if let Some(id) = &ruling.rule { standing::get(db, id)? } else { None },
        fork,
    })
}
