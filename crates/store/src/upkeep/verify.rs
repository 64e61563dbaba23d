//! Replays a ledger into a scratch store, auditing each entry, then compares the two stores' tables.

use crate::append::before::Tables;
use crate::attachment;
use crate::engine::prelude::*;
use crate::engine::sqlite::{Sqlite, damaged_file};
use crate::engine::{Engine, Value};
use crate::{Location, append, key, ledger, schema, search};
use forkdesk_rules::audit::{check_author, check_link, check_restated};
use forkdesk_rules::digest;
use forkdesk_rules::fork::attachments_of;
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::redaction::Erasure;
use serde::Serialize;
use std::collections::{HashMap, HashSet};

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
    verify_stored(&*location.snapshot()?).map(|(report, _)| report)
}

pub fn verify_stored(stored: &dyn Db) -> Result<(Report, Replay)> {
    check_pages(stored)?;
    let (report, replay) = audit_stored(stored)?;
    schema::derived(stored)?.try_for_each(|(table, id_column)| compare(stored, replay.db(), table, id_column))?;
    attachment::in_use(replay.db())?.iter().try_for_each(|hash| attachment::bytes(stored, hash).map(drop))?;
    if schema::has_todays_search_index(stored)? {
        search::check_whole(stored, replay.db())?;
    }
    Ok((report, replay))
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
    audit(|visit| ledger::each(stored, visit))
}

/// `each` visits the whole ledger in order. It is called twice, since a redaction comes after what it restates.
pub fn audit(each: impl Fn(Visit<'_>) -> Result<()>) -> Result<(Report, Replay)> {
    let mut restated = HashMap::<i64, Vec<Erasure>>::new();
    let gathered = each(&mut |entry| {
        if let Event::Redacted { erasures } = entry.body.event {
            for erasure in erasures.into_iter().filter(|erasure| erasure.seq < entry.body.seq) {
                restated.entry(erasure.seq).or_default().push(erasure);
            }
        }
        Ok(())
    });
    let replay = Replay::start(true)?;
    let mut head = Head::default();
    let mut signatures = 0;
    let mut carried_over = 0;
    let audited = each(&mut |entry| {
        carried_over += usize::from(entry.is_carried_over());
        check_link(&entry, &head)?;
        head = entry.head();
        if let Some(erasures) = restated.get(&head.seq) {
            check_restated(&entry, erasures)?;
            return replay.record(&entry);
        }
        signatures += usize::from(entry.body.signer.is_some());
        // If a later entry is unreadable, its redactions are unknown, and erased text is not what is wrong.
        if entry.parts.len() < entry.body.parts.len() {
            gathered.clone()?;
        }
        replay.audit(&entry)
    });
    audited.and(gathered)?;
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
    /// `is_whole` is false for a receipt, which holds only some of a ledger's entries.
    pub(crate) fn start(is_whole: bool) -> Result<Self> {
        let sqlite = Sqlite::open_scratch()?;
        sqlite.script("BEGIN")?;
        schema::migrate(&sqlite)?;
        Ok(Self { sqlite, is_whole })
    }

    pub fn db(&self) -> &dyn Db {
        &self.sqlite
    }

    pub(crate) fn audit(&self, entry: &Entry) -> Result<()> {
        match check_author(entry, &Tables { db: self.db(), is_whole: self.is_whole }) {
            Err(Error::Refused(refusal)) => return Err(entry.bad(format!("fails the audit. {refusal}")).into()),
            audited => audited?,
        }
        self.record(entry)
    }

    pub(crate) fn record(&self, entry: &Entry) -> Result<()> {
        append::record(self.db(), entry).map(drop).map_err(|error| match error {
            Error::Failed(_) | Error::Refused(_) => entry.bad(format!("cannot be applied: {error}")).into(),
            other => other,
        })
    }
}
