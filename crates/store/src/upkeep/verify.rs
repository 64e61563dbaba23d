//! Replays a ledger into a scratch store, auditing each entry, then compares the two stores' tables.

use super::ahead::{Checked, Keys};
use crate::append::before::{HasSigned, Tables};
use crate::attachment;
use crate::engine::prelude::*;
use crate::engine::sqlite::{Sqlite, damaged_file};
use crate::engine::{Engine, Value};
use crate::{Location, append, key, ledger, schema, search};
use forkdesk_rules::audit::{check_author, check_link, check_restated};
use forkdesk_rules::digest;
use forkdesk_rules::fork::{Fork, attachments_of};
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::redaction::Erasure;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::panic::resume_unwind;
use std::sync::mpsc::{self, SyncSender};

#[derive(Debug, Serialize)]
pub struct Report {
    pub desk: String,
    pub root: Option<KeyId>,
    /// When every key was given up and a new root begun.
    pub recoveries: Vec<Timestamp>,
    pub head: Head,
    pub signatures: usize,
    /// How many entries were accepted on the signature of a later redaction that restates them.
    pub restated: usize,
    /// How many acts a restore carried over. Their signatures are valid, but cover none of this ledger's history.
    pub carried_over: usize,
}

pub type Visit<'a> = &'a mut dyn FnMut(Entry) -> Result<()>;

/// Reads one snapshot and writes nothing, so the desk can be serving.
pub fn verify(location: &Location) -> Result<Report> {
    verify_and_keep(location).map(|(report, _)| report)
}

pub fn verify_and_keep(location: &Location) -> Result<(Report, Replay)> {
    let stored = location.snapshot()?;
    if stored.engine() == Engine::Postgres {
        return check_contents(&*stored);
    }
    let second = location.snapshot()?;
    [&stored, &second].iter().try_for_each(|db| db.script("PRAGMA cache_size = -32768"))?;
    std::thread::scope(|threads| {
        let pages = threads.spawn(move || check_pages(&*second));
        let contents = check_contents(&*stored);
        // A damaged page explains whatever else is wrong.
        pages.join().unwrap_or_else(|panic| resume_unwind(panic)).and(contents)
    })
}

/// Verifies a store that is not yet committed, and so has only one connection.
pub(crate) fn verify_stored(stored: &dyn Db) -> Result<(Report, Replay)> {
    check_pages(stored)?;
    check_contents(stored)
}

fn check_contents(stored: &dyn Db) -> Result<(Report, Replay)> {
    let (report, replay) = audit_stored(stored)?;
    check_none_lost(stored, &report.head)?;
    schema::derived(stored)?.try_for_each(|(table, id_column)| compare(stored, replay.db(), table, id_column))?;
    attachment::in_use(replay.db())?.iter().try_for_each(|hash| attachment::bytes(stored, hash).map(drop))?;
    if schema::has_todays_search_index(stored)? {
        search::check_whole(stored, replay.db())?;
    }
    Ok((report, replay))
}

/// A ledger cut short is still a sound chain. The tables are then the only sign of it, and a rebuild would erase that.
pub(super) fn check_none_lost(stored: &dyn Db, head: &Head) -> Result<()> {
    for table in ["statements", "fork_entries", "key_entries", "subject_entries"] {
        // A table too damaged to read is no evidence either way.
        stored.script("SAVEPOINT look")?;
        let last: Option<i64> = stored.value(&format!("SELECT max(seq) FROM {table}"), params![]).unwrap_or(None);
        stored.script("ROLLBACK TO look; RELEASE look")?;
        if let Some(last) = last.filter(|last| *last > head.seq) {
            return Err(Error::Damaged(format!(
                "the ledger ends at entry {}, but table `{table}` knows of entry {last}, so entries may have been \
                 removed; restore a backup, or run `forkdesk rebuild --accept-lost-entries`",
                head.seq
            )));
        }
    }
    Ok(())
}

/// Has SQLite read every page and index of its file. PostgreSQL looks after its own.
pub fn check_pages(stored: &dyn Db) -> Result<()> {
    if stored.engine() == Engine::Postgres {
        return Ok(());
    }
    let found = stored.value::<String>("PRAGMA integrity_check(1)", params![])?.unwrap_or_default();
    if found == "ok" { Ok(()) } else { Err(damaged_file(found.lines().last().unwrap_or_default())) }
}

/// Visits every entry of one snapshot, in order, each with the files that it is the first to name.
pub fn export(location: &Location, visit: &mut dyn FnMut(Exported) -> Result<()>) -> Result<()> {
    let db = &*location.snapshot()?;
    let mut seen = HashSet::new();
    ledger::each(db, &mut |entry| {
        let new = attachments_of(&entry)?.into_iter().filter(|file| seen.insert(file.hash.clone()));
        let files = new.map(|file| Ok((file.hash.clone(), digest::encode(attachment::bytes(db, &file.hash)?))));
        visit(Exported { files: files.collect::<Result<_>>()?, ..entry.into() })
    })
}

/// Audits a store's ledger, and ignores its tables.
pub fn audit_stored(stored: &dyn Db) -> Result<(Report, Replay)> {
    audit_with(|visit| ledger::each_redaction(stored, visit), |visit| ledger::each(stored, visit))
}

/// `each` visits the whole ledger in order. It is called twice, since a redaction comes after what it restates.
pub fn audit(each: impl Fn(Visit<'_>) -> Result<()>) -> Result<(Report, Replay)> {
    audit_with(&each, &each)
}

/// `redactions` may visit other entries too.
fn audit_with(
    redactions: impl Fn(Visit<'_>) -> Result<()>,
    each: impl Fn(Visit<'_>) -> Result<()>,
) -> Result<(Report, Replay)> {
    let mut restated = HashMap::<i64, Vec<Erasure>>::new();
    let gathered = redactions(&mut |entry| {
        if let Event::Redacted { erasures } = entry.body.event {
            for erasure in erasures.into_iter().filter(|erasure| erasure.seq < entry.body.seq) {
                restated.entry(erasure.seq).or_default().push(erasure);
            }
        }
        Ok(())
    });
    let keys = Keys::default();
    // Signed entries come in runs, which hold up the reader. The others hold up the replay.
    let (ahead, waiting) = mpsc::sync_channel(32);
    let (read, replayed) = std::thread::scope(|threads| {
        let replaying = threads.spawn(|| replay(waiting.into_iter().flatten(), &keys, &restated, &gathered));
        (read_ahead(&each, &keys, ahead), replaying.join())
    });
    // The replay is behind the reader, so its fault is the earlier one.
    let replayed = replayed.unwrap_or_else(|panic| resume_unwind(panic))?;
    read.and(gathered)?;
    let Replayed { replay, head, signatures, carried_over } = replayed;
    let report = Report {
        desk: ledger::desk_id(replay.db())?,
        root: key::root(replay.db())?,
        recoveries: key::recoveries(replay.db())?,
        head,
        signatures,
        restated: restated.len(),
        carried_over,
    };
    Ok((report, replay))
}

type Ahead = (Entry, Option<Checked>);

/// Entries go over in batches, since waking the other thread for each would cost more than it saves.
fn read_ahead(each: &impl Fn(Visit<'_>) -> Result<()>, keys: &Keys, ahead: SyncSender<Vec<Ahead>>) -> Result<()> {
    const BATCH_BYTES: usize = 256 << 10;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let send = |batch| ahead.send(batch).map_err(|_| Error::Failed("the replay has stopped".into()));
    let read = each(&mut |entry| {
        bytes += entry.bytes();
        let checked = keys.check(&entry);
        batch.push((entry, checked));
        if bytes < BATCH_BYTES {
            return Ok(());
        }
        bytes = 0;
        send(std::mem::take(&mut batch))
    });
    read.and(send(batch))
}

struct Replayed {
    replay: Replay,
    head: Head,
    signatures: usize,
    carried_over: usize,
}

/// `gathered` is how the search for the redactions in `restated` ended.
fn replay(
    entries: impl Iterator<Item = Ahead>,
    keys: &Keys,
    restated: &HashMap<i64, Vec<Erasure>>,
    gathered: &Result<()>,
) -> Result<Replayed> {
    let replay = Replay::start(true, schema::migrate)?;
    // Ids are random, so with the usual 2 MB nearly every entry would read the indexes back from the disk.
    replay.db().script("PRAGMA cache_size = -65536")?;
    let (mut head, mut signatures, mut carried_over) = (Head::default(), 0, 0);
    for (entry, checked) in entries {
        carried_over += usize::from(entry.is_carried_over());
        check_link(&entry, &head)?;
        head = entry.head();
        if let Some(erasures) = restated.get(&head.seq) {
            check_restated(&entry, erasures)?;
            replay.record(&entry)?;
            continue;
        }
        signatures += usize::from(entry.body.signer.is_some());
        // If a later entry is unreadable, its redactions are unknown, and erased text is not what is wrong.
        if entry.parts.len() < entry.body.parts.len() {
            gathered.clone()?;
        }
        replay.audit(&entry, &|key, envelope| keys.has_signed(key, envelope, checked.as_ref()))?;
    }
    Ok(Replayed { replay, head, signatures, carried_over })
}

fn compare(stored: &dyn Db, replay: &dyn Db, table: &str, id_column: &str) -> Result<()> {
    let differs = |what: String| Error::Damaged(format!("table `{table}` differs from the ledger: {what}"));
    let by_id = format!("SELECT * FROM {table} WHERE {id_column} = $1");
    stored.scan(&format!("SELECT {id_column}, * FROM {table}"), params![], &mut |mut row| {
        let id = row.0.next().unwrap_or(Value::Null);
        let replayed = replay.one(&by_id, std::slice::from_ref(&id), Ok)?;
        if replayed.is_some_and(|replayed| replayed.0.eq(row.0)) {
            return Ok(());
        }
        Err(differs(format!("the row whose {id_column} is {id:?} was added or edited")))
    })?;
    let count = |db: &dyn Db| db.count(&format!("SELECT count(*) FROM {table}"), params![]);
    if count(stored)? != count(replay)? {
        return Err(differs("rows were removed".into()));
    }
    Ok(())
}

/// A scratch store that holds the entries accepted so far.
pub struct Replay {
    sqlite: Sqlite,
    is_whole: bool,
}

impl Replay {
    /// `is_whole` is false for a receipt, which holds only some of a ledger's entries. `define` makes the tables.
    pub(crate) fn start(is_whole: bool, define: fn(&dyn Db) -> Result<()>) -> Result<Self> {
        let sqlite = Sqlite::open_scratch()?;
        sqlite.script("BEGIN")?;
        define(&sqlite)?;
        Ok(Self { sqlite, is_whole })
    }

    pub fn db(&self) -> &dyn Db {
        &self.sqlite
    }

    pub(crate) fn audit(&self, entry: &Entry, has_signed: HasSigned<'_>) -> Result<()> {
        let fork = append::fork_before(self.db(), entry)?;
        match check_author(entry, &Tables { db: self.db(), is_whole: self.is_whole, has_signed, fork: fork.as_ref() }) {
            Err(Error::Refused(refusal)) => return Err(entry.bad(format!("fails the audit. {refusal}")).into()),
            audited => audited?,
        }
        self.apply(entry, fork)
    }

    pub(crate) fn record(&self, entry: &Entry) -> Result<()> {
        self.apply(entry, append::fork_before(self.db(), entry)?)
    }

    fn apply(&self, entry: &Entry, fork: Option<Fork>) -> Result<()> {
        append::record(self.db(), entry, fork).map(drop).map_err(|error| match error {
            Error::Failed(_) | Error::Refused(_) => entry.bad(format!("cannot be applied: {error}")).into(),
            other => other,
        })
    }
}
