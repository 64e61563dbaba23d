//! Replays the ledger into a scratch store, auditing each entry, then compares the two stores' tables.

use crate::db::{Db, Value, params};
use crate::sqlite::Sqlite;
use crate::{Error, Result, fork, identity, key, ledger, schema, standing};
use forkdesk_rules::audit::{Before, audit};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::Identity;
use forkdesk_rules::key::{Invite, Key};
use forkdesk_rules::ledger::Head;
use forkdesk_rules::standing::Standing;
use serde::Serialize;
use std::path::Path;

#[derive(Debug, Serialize)]
pub struct Report {
    pub desk: String,
    pub root: Option<KeyId>,
    pub head: Head,
    pub signatures: usize,
}

/// Reads one snapshot and writes nothing, so the desk can be serving.
pub fn verify(folder: &Path) -> Result<Report> {
    let stored = Sqlite::open_for_reading(folder)?;
    stored.script("BEGIN")?;
    schema::check_current(&stored)?;
    let (replay, signatures) = replay(&stored)?;
    for (table, key) in schema::DERIVED {
        compare(&stored, &replay, table, key)?;
    }
    Ok(Report { desk: ledger::desk_id(&replay)?, root: key::root(&replay)?, head: ledger::head(&replay)?, signatures })
}

/// Audits the ledger. Returns the scratch store that it makes, and how many signatures were checked.
pub(crate) fn replay(stored: &dyn Db) -> Result<(Sqlite, usize)> {
    let replay = Sqlite::open_scratch()?;
    replay.script("BEGIN")?;
    schema::migrate(&replay)?;

    let mut signatures = 0;
    ledger::each(stored, "1 = 1", params![], &mut |entry| {
        audit(&entry, &Replayed(&replay))?;
        signatures += usize::from(entry.body.signer.is_some());
        ledger::record(&replay, &entry).map_err(|error| match error {
            Error::Failed(_) | Error::Refused(_) => entry.bad(format!("cannot be applied: {error}")).into(),
            other => other,
        })
    })?;
    Ok((replay, signatures))
}

fn compare(stored: &dyn Db, replay: &dyn Db, table: &str, key: &str) -> Result<()> {
    let differs = |what: String| Error::Damaged(format!("table `{table}` differs from the ledger: {what}"));
    let by_key = format!("SELECT * FROM {table} WHERE {key} = $1");
    stored.each(&format!("SELECT {key}, * FROM {table}"), params![], &mut |mut row| {
        let id = row.0.next().unwrap_or(Value::Null);
        let replayed = replay.one(&by_key, std::slice::from_ref(&id), Ok)?;
        if replayed.is_some_and(|replayed| replayed.0.eq(row.0)) {
            return Ok(());
        }
        Err(differs(format!("the row whose {key} is {id:?} was added or edited")))
    })?;
    let count = |db: &dyn Db| db.value::<i64>(&format!("SELECT count(*) FROM {table}"), params![]);
    if count(stored)? != count(replay)? {
        return Err(differs("rows were removed".into()));
    }
    Ok(())
}

struct Replayed<'a>(&'a dyn Db);

impl Before for Replayed<'_> {
    type Error = Error;

    fn desk(&self) -> Result<String> {
        ledger::desk_id(self.0)
    }

    fn head(&self) -> Result<Head> {
        ledger::head(self.0)
    }

    fn hash_at(&self, seq: i64) -> Result<Option<String>> {
        ledger::hash_at(self.0, seq)
    }

    fn is_claimed(&self) -> Result<bool> {
        Ok(key::root(self.0)?.is_some())
    }

    fn identity(&self, name: &str) -> Result<Option<Identity>> {
        identity::get(self.0, name)
    }

    fn key(&self, id: &str) -> Result<Option<Key>> {
        key::get(self.0, id)
    }

    fn invite(&self, id: &str) -> Result<Option<(Invite, Key)>> {
        key::invite(self.0, id)
    }

    fn fork(&self, id: &str) -> Result<Option<Fork>> {
        fork::get(self.0, id)
    }

    fn standing(&self, id: &str) -> Result<Option<Standing>> {
        standing::get(self.0, id)
    }
}
