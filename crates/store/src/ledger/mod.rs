//! Reads the ledger's entries. Every entry read is checked against its hashes.

pub mod extent;
pub mod subject;

use crate::engine::Value;
use crate::engine::prelude::*;
use forkdesk_rules::ledger::{Head, Part};
use std::collections::BTreeMap;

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
    match entry(db, 1)?.map(|entry| entry.body.event) {
        Some(Event::DeskOpened { desk }) => Ok(desk),
        _ => Err(Error::Damaged("the ledger does not begin by opening a desk".into())),
    }
}

/// Finds the entry that was already made with this key and nonce.
pub fn signed_once(db: &dyn Db, once: &str) -> Result<Option<Entry>> {
    Ok(select(db, "entries.seq = (SELECT seq FROM statements WHERE once = $1)", params![once])?.pop())
}

pub fn entry(db: &dyn Db, seq: i64) -> Result<Option<Entry>> {
    Ok(range(db, seq, seq)?.pop())
}

pub fn range(db: &dyn Db, first: i64, last: i64) -> Result<Vec<Entry>> {
    select(db, "entries.seq BETWEEN $1 AND $2", params![first, last])
}

/// The number of the first entry made at `time` or later. If there is none, it is that of the next to be made.
pub fn first_since(db: &dyn Db, time: Timestamp) -> Result<i64> {
    let (mut first, mut end) = (1, head(db)?.seq + 1);
    while first < end {
        let middle = first.midpoint(end);
        let entry = select_without(db, "entries.seq = $1", Some("1 = 1"), params![middle])?.pop();
        if entry.is_some_and(|entry| entry.at() < time) { first = middle + 1 } else { end = middle }
    }
    Ok(first)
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
    select_without(db, condition, None, params)
}

/// Leaves out the parts that meet the condition `unwanted`, whose text is then not even read from the disk.
pub(crate) fn select_without(
    db: &dyn Db,
    condition: &'static str,
    unwanted: Option<&str>,
    params: &[Value],
) -> Result<Vec<Entry>> {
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

/// Visits every redaction, and any other entry that has the word in it.
pub(crate) fn each_redaction(db: &dyn Db, visit: &mut dyn FnMut(Entry) -> Result<()>) -> Result<()> {
    assemble("body LIKE '%redacted%'", None, |sql, row| db.scan(sql, params![], row), visit)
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
        "SELECT seq, hash, body, name, salt, {text} FROM entries LEFT JOIN parts USING (seq)
         WHERE {condition} ORDER BY seq"
    );
    let mut finish = |(head, body, parts)| visit(Entry::open(head, body, parts)?);
    let mut current: Option<(Head, String, BTreeMap<String, Part>)> = None;
    query(&sql, &mut |mut row| {
        let head = Head { seq: row.take()?, hash: row.take()? };
        let body = row.take()?;
        if let Some(earlier) = current.take_if(|(earlier, ..)| earlier.seq != head.seq) {
            finish(earlier)?;
        }
        let (.., parts) = current.get_or_insert((head, body, BTreeMap::new()));
        if let (Some(name), Some(salt), Some(text)) = (row.take()?, row.take()?, row.take()?) {
            parts.insert(name, Part { salt, text });
        }
        Ok(())
    })?;
    current.map_or(Ok(()), finish)
}
