//! Appends entries and reads them back. Every entry read is checked against its hashes.

use crate::db::{Db, Value, params};
use crate::{Error, Result, fork, identity, key, mind, pause, precedent, random, redaction, standing};
use forkdesk_rules::Timestamp;
use forkdesk_rules::ledger::{Actor, Change, Entry, Event, Head, Part};
use forkdesk_rules::statement::Signed;
use std::collections::BTreeMap;

/// One command's turn at the writer. If the command fails, nothing that it did is kept.
pub struct Tx<'a> {
    pub db: &'a dyn Db,
    pub(crate) appended: Vec<Entry>,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(db: &'a dyn Db) -> Self {
        Self { db, appended: Vec::new() }
    }

    pub fn append(&mut self, actor: Actor, at: Timestamp, change: Change, signed: Option<&Signed>) -> Result<()> {
        let entry = Entry::seal(&head(self.db)?, at, actor, change, signed, random);
        record(self.db, &entry)?;
        self.appended.push(entry);
        Ok(())
    }
}

/// Stores an entry and brings every derived table up to it.
pub(crate) fn record(db: &dyn Db, entry: &Entry) -> Result<()> {
    db.run("INSERT INTO entries VALUES ($1, $2, $3)", params![entry.body.seq, entry.hash, entry.text])?;
    for (name, part) in &entry.parts {
        db.run("INSERT INTO parts VALUES ($1, $2, $3, $4)", params![entry.body.seq, name, part.salt, part.text])?;
    }
    project(db, entry)
}

fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    if let Some(signer) = &entry.body.signer {
        if signed_once(db, &signer.once)?.is_some() {
            return Err(entry.bad("replays an earlier statement").into());
        }
        db.run("INSERT INTO statements VALUES ($1, $2)", params![signer.once, entry.body.seq])?;
    }
    identity::project(db, entry)?;
    key::project(db, entry)?;
    standing::project(db, entry)?;
    pause::project(db, entry)?;
    mind::project(db, entry)?;
    precedent::project(db, entry)?;
    redaction::project(db, entry)?;
    fork::project(db, entry)
}

pub fn head(db: &dyn Db) -> Result<Head> {
    let last = db.one("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1", params![], |mut row| {
        Ok(Head { seq: row.take()?, hash: row.take()? })
    })?;
    Ok(last.unwrap_or_default())
}

pub fn hash_at(db: &dyn Db, seq: i64) -> Result<Option<String>> {
    db.value("SELECT hash FROM entries WHERE seq = $1", params![seq])
}

pub fn desk_id(db: &dyn Db) -> Result<String> {
    match range(db, 1, 1)?.pop().map(|entry| entry.body.event) {
        Some(Event::DeskOpened { desk }) => Ok(desk),
        _ => Err(Error::Damaged("the ledger does not begin by opening a desk".into())),
    }
}

/// The entry that a key and nonce have made already.
pub fn signed_once(db: &dyn Db, once: &str) -> Result<Option<Entry>> {
    Ok(select(db, "entries.seq = (SELECT seq FROM statements WHERE once = $1)", params![once])?.pop())
}

pub fn entry(db: &dyn Db, seq: i64) -> Result<Option<Entry>> {
    Ok(range(db, seq, seq)?.pop())
}

pub fn range(db: &dyn Db, first: i64, last: i64) -> Result<Vec<Entry>> {
    select(db, "entries.seq BETWEEN $1 AND $2", params![first, last])
}

pub(crate) fn select(db: &dyn Db, condition: &'static str, params: &[Value]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    each(db, condition, params, &mut |entry| {
        entries.push(entry);
        Ok(())
    })?;
    Ok(entries)
}

/// Visits the entries that meet `condition`, in order.
pub(crate) fn each(
    db: &dyn Db,
    condition: &'static str,
    params: &[Value],
    visit: &mut dyn FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let sql = format!("SELECT seq, hash, body FROM entries WHERE {condition} ORDER BY seq");
    db.each(&sql, params, &mut |mut row| {
        let head = Head { seq: row.take()?, hash: row.take()? };
        let parts = db.all("SELECT name, salt, text FROM parts WHERE seq = $1", params![head.seq], |mut row| {
            Ok((row.take()?, Part { salt: row.take()?, text: row.take()? }))
        })?;
        visit(Entry::open(head, row.take()?, BTreeMap::from_iter(parts))?)
    })
}
