//! Appends entries and reads them back. Every entry read is checked against its hashes.

use crate::before::Tables;
use crate::db::{Db, Row, Value, params};
use crate::{
    Error, Result, block, commons, fork, identity, key, mind, mission, page, pause, persona, precedent, proposal,
    random, redaction, standing, subject, ticket,
};
use forkdesk_rules::audit::check_author;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::{Actor, Change, Entry, Event, Head, Part};
use forkdesk_rules::statement::Signed;
use forkdesk_rules::{Timestamp, digest};
use std::collections::BTreeMap;

/// One command's turn at the writer. If the command fails, nothing that it did is kept.
pub struct Tx<'a> {
    pub db: &'a dyn Db,
    /// The last entry appended in this transaction.
    pub(crate) head: Option<Head>,
    pub(crate) forks: Vec<ForkId>,
    pub(crate) stirs: bool,
    /// The size of the entries that this command has appended.
    pub bytes: usize,
    /// The fork that the last entry was about, as that left it.
    pub(crate) folded: Option<Fork>,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(db: &'a dyn Db) -> Self {
        Self { db, head: None, forks: Vec::new(), stirs: false, bytes: 0, folded: None }
    }

    /// Refuses an entry that `verify` would not accept.
    pub fn append(&mut self, actor: Actor, at: Timestamp, change: Change, signed: Option<&Signed>) -> Result<()> {
        let head = self.head.clone().map_or_else(|| head(self.db), Ok)?;
        let entry = Entry::seal(&head, at, actor, change, signed, random);
        check_author(&entry, &Tables { db: self.db, is_whole: true })?;
        self.folded = record(self.db, &entry)?;
        self.head = Some(entry.head());
        self.bytes += entry.text.len() + entry.parts.values().map(|part| part.text.len()).sum::<usize>();
        self.forks.extend(entry.body.event.fork().cloned());
        self.stir();
        Ok(())
    }

    pub(crate) fn open_desk(&mut self, id_prefix: &str, now: Timestamp) -> Result<()> {
        let desk = format!("{id_prefix}{}", digest::encode(random::<16>()));
        self.append(Actor::Desk, now, Event::DeskOpened { desk }.into(), None)
    }

    /// A fork as it stands, which needs no reading if this command has just changed it.
    pub fn fork(&mut self, id: &ForkId) -> Result<Fork> {
        self.folded.take().filter(|fork| fork.id == *id).map_or_else(|| fork::known(self.db, id), Ok)
    }

    /// Has open pages look again, as an entry does.
    pub fn stir(&mut self) {
        self.stirs = true;
    }
}

/// Stores an entry and brings every derived table up to it. Returns its fork, if it has one.
pub(crate) fn record(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
    db.run("INSERT INTO entries VALUES ($1, $2, $3)", params![entry.body.seq, entry.hash, entry.text])?;
    for (name, part) in &entry.parts {
        db.run("INSERT INTO parts VALUES ($1, $2, $3, $4)", params![entry.body.seq, name, part.salt, part.text])?;
    }
    project(db, entry)
}

fn project(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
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
    subject::project(db, entry)?;
    block::project(db, entry)?;
    mission::project(db, entry)?;
    persona::project(db, entry)?;
    proposal::project(db, entry)?;
    page::project(db, entry)?;
    ticket::project(db, entry)?;
    commons::project(db, entry)?;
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

/// Checks the hashes and links of up to `most` entries after `from`. Returns the last of them.
pub fn check_links(db: &dyn Db, mut from: Head, most: i64) -> Result<Head> {
    let bounds = [Value::Integer(from.seq), Value::Integer(from.seq + most)];
    assemble("seq > $1 AND seq <= $2", None, |sql, row| db.scan(sql, &bounds, row), &mut |entry| {
        forkdesk_rules::audit::check_link(&entry, &from)?;
        from = entry.head();
        Ok(())
    })?;
    Ok(from)
}

pub(crate) fn select(db: &dyn Db, condition: &'static str, params: &[Value]) -> Result<Vec<Entry>> {
    gather(db, condition, None, params)
}

/// The same, less the parts that meet the condition `unwanted`. Their text is not even read from the disk.
pub(crate) fn select_without(
    db: &dyn Db,
    condition: &'static str,
    unwanted: &'static str,
    params: &[Value],
) -> Result<Vec<Entry>> {
    gather(db, condition, Some(unwanted), params)
}

fn gather(db: &dyn Db, condition: &'static str, unwanted: Option<&str>, params: &[Value]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    assemble(condition, unwanted, |sql, row| db.each(sql, params, row), &mut |entry| {
        entries.push(entry);
        Ok(())
    })?;
    Ok(entries)
}

/// Visits the whole ledger in order, in bounded memory.
pub(crate) fn each(db: &dyn Db, visit: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
    assemble("1 = 1", None, |sql, row| db.scan(sql, params![], row), visit)
}

/// Makes entries of rows, of which there is one for each part.
fn assemble(
    condition: &'static str,
    unwanted: Option<&str>,
    query: impl FnOnce(&str, &mut dyn FnMut(Row) -> Result<()>) -> Result<()>,
    visit: &mut dyn FnMut(Entry) -> Result<()>,
) -> Result<()> {
    let text = unwanted.map_or("text".into(), |unwanted| format!("CASE WHEN {unwanted} THEN NULL ELSE text END"));
    let sql = format!(
        "SELECT seq, hash, body, name, salt, {text} FROM entries LEFT JOIN parts USING (seq) WHERE {condition} ORDER BY seq"
    );
    let mut finish = |(head, body, parts)| visit(Entry::open(head, body, parts)?);
    let mut current: Option<(Head, String, BTreeMap<String, Part>)> = None;
    query(&sql, &mut |mut row| {
        let (head, body) = (Head { seq: row.take()?, hash: row.take()? }, row.take()?);
        current.take_if(|(earlier, ..)| earlier.seq != head.seq).map(&mut finish).transpose()?;
        let (.., parts) = current.get_or_insert((head, body, BTreeMap::new()));
        if let (Some(name), Some(salt), Some(text)) = (row.take()?, row.take()?, row.take()?) {
            parts.insert(name, Part { salt, text });
        }
        Ok(())
    })?;
    current.map_or(Ok(()), finish)
}
