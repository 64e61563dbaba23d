//! Where notices go, and the outbox of those not yet sent. Addresses are secrets, so none of this is in the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::notice::{Occasion, Settings};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn settings(db: &dyn Db, human: &str) -> Result<Settings> {
    Ok(db.json("SELECT settings FROM notice_settings WHERE human = $1", params![human])?.unwrap_or_default())
}

pub fn save_settings(db: &dyn Db, human: &str, settings: &Settings) -> Result<()> {
    let sql = "INSERT INTO notice_settings (human, settings) VALUES ($1, $2)
               ON CONFLICT (human) DO UPDATE SET settings = $2";
    db.run(sql, params![human, canonical(settings)])
}

/// `A` is the address, which the store keeps and does not read.
#[derive(Debug, Clone)]
pub struct Destination<A> {
    pub id: String,
    pub human: String,
    pub address: A,
    pub enabled: bool,
    pub failures: i64,
    pub not_before: Timestamp,
    pub sent_at: Option<Timestamp>,
    pub problem: Option<String>,
    /// For a push: the key of the device that it goes to.
    pub device: Option<KeyId>,
    /// How many notices it had on the UTC day of `sent_at`.
    pub sent_that_day: i64,
}

pub fn destinations<A: DeserializeOwned>(db: &dyn Db) -> Result<Vec<Destination<A>>> {
    let sql = "SELECT id, human, address, enabled, failures, not_before, sent_at, problem, device, sent_that_day
               FROM destinations ORDER BY id";
    db.all(sql, params![], |mut row| {
        Ok(Destination {
            id: row.take()?,
            human: row.take()?,
            address: row.take_json()?,
            enabled: row.take()?,
            failures: row.take()?,
            not_before: row.take()?,
            sent_at: row.take()?,
            problem: row.take()?,
            device: row.take()?,
            sent_that_day: row.take()?,
        })
    })
}

/// Returns false if the destination was there already.
pub fn add_destination(
    db: &dyn Db,
    id: &str,
    human: &str,
    address: &impl Serialize,
    device: Option<&KeyId>,
) -> Result<bool> {
    let sql = "INSERT INTO destinations (id, human, address, device) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    Ok(db.execute(sql, params![id, human, canonical(address), device])? == 1)
}

pub fn switch(db: &dyn Db, id: &str, enabled: bool) -> Result<()> {
    db.run("DELETE FROM outbox WHERE destination = $1 AND $2 = 0", params![id, enabled])?;
    db.run("UPDATE destinations SET enabled = $2 WHERE id = $1", params![id, enabled])
}

pub fn remove_destination(db: &dyn Db, id: &str) -> Result<()> {
    switch(db, id, false)?;
    db.run("DELETE FROM destinations WHERE id = $1", params![id])
}

/// Queues a notice for every destination, or for one human's. It is `about` a fork's id or a session's handle.
pub fn enqueue(db: &dyn Db, about: &str, occasion: Occasion, human: Option<&str>, now: Timestamp) -> Result<()> {
    db.run(
        "INSERT INTO outbox (destination, fork, occasion, queued_at)
         SELECT id, $1, $2, $3 FROM destinations WHERE enabled = 1 AND human = coalesce($4, human)
         ON CONFLICT DO NOTHING",
        params![about, occasion.name(), now, human],
    )
}

/// Drops a human's unsent notices about one thing.
pub fn drop_about(db: &dyn Db, human: &str, about: &str) -> Result<()> {
    let sql = "DELETE FROM outbox WHERE fork = $2 AND destination IN (SELECT id FROM destinations WHERE human = $1)";
    db.run(sql, params![human, about])
}

/// Keeps notices back, while an asker considers a precedent or a human may reply in the terminal.
pub fn hold(db: &dyn Db, about: &str, until: Timestamp) -> Result<()> {
    db.run("INSERT INTO notice_holds (fork, until) VALUES ($1, $2) ON CONFLICT DO NOTHING", params![about, until])
}

/// Keeps a question out of the queue as well.
pub fn hold_and_hide(db: &dyn Db, id: &str, until: Timestamp) -> Result<()> {
    let sql = "INSERT INTO notice_holds (fork, until, hides) VALUES ($1, $2, 1) ON CONFLICT DO NOTHING";
    db.run(sql, params![id, until])
}

pub fn hidden(db: &dyn Db) -> Result<Vec<ForkId>> {
    db.column("SELECT fork FROM notice_holds WHERE hides = 1", params![])
}

pub fn release(db: &dyn Db, about: &str) -> Result<()> {
    db.run("DELETE FROM notice_holds WHERE fork = $1", params![about])
}

/// What is held only until `by`.
pub fn held(db: &dyn Db, by: Timestamp) -> Result<Vec<String>> {
    db.column("SELECT fork FROM notice_holds WHERE until <= $1", params![by])
}

#[derive(Debug, Clone)]
pub struct Queued {
    pub about: String,
    pub occasion: Occasion,
    pub queued_at: Timestamp,
    pub batch: Option<String>,
}

/// Lists a destination's unsent notices, oldest first, apart from those that are held.
pub fn queued(db: &dyn Db, destination: &str) -> Result<Vec<Queued>> {
    let sql = "SELECT fork, occasion, queued_at, batch FROM outbox WHERE destination = $1
               AND fork NOT IN (SELECT fork FROM notice_holds) ORDER BY queued_at, fork";
    db.all(sql, params![destination], |mut row| {
        Ok(Queued { about: row.take()?, occasion: row.take_named()?, queued_at: row.take()?, batch: row.take()? })
    })
}

/// Puts all that is queued into one batch, and keeps other senders away until `until`.
pub fn claim(db: &dyn Db, destination: &str, batch: Option<&str>, until: Timestamp) -> Result<()> {
    let sql = "UPDATE outbox SET batch = $2
               WHERE destination = $1 AND batch IS NULL AND fork NOT IN (SELECT fork FROM notice_holds)";
    db.run(sql, params![destination, batch])?;
    db.run("UPDATE destinations SET not_before = $2 WHERE id = $1", params![destination, until])
}

pub fn drop_batch(db: &dyn Db, destination: &str, batch: &str) -> Result<()> {
    db.run("DELETE FROM outbox WHERE destination = $1 AND batch = $2", params![destination, batch])
}

/// Stores how the destination's last attempt went.
pub fn note_attempt<A>(db: &dyn Db, destination: &Destination<A>) -> Result<()> {
    let Destination { id, failures, not_before, sent_at, problem, sent_that_day, .. } = destination;
    let sql = "UPDATE destinations SET failures = $2, not_before = $3, sent_at = $4, problem = $5, sent_that_day = $6
               WHERE id = $1";
    db.run(sql, params![id, failures, not_before, sent_at, problem, sent_that_day])
}

/// Whether this reminder is yet to be given. `mark` tells one round of it from the next.
pub fn is_new_reminder(db: &dyn Db, fork: &ForkId, occasion: Occasion, mark: i64) -> Result<bool> {
    let given =
        db.value("SELECT mark FROM reminders WHERE fork = $1 AND occasion = $2", params![fork, occasion.name()])?;
    Ok(given != Some(mark))
}

pub fn remind(db: &dyn Db, fork: &ForkId, occasion: Occasion, mark: i64, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO reminders (fork, occasion, mark) VALUES ($1, $2, $3)
               ON CONFLICT (fork, occasion) DO UPDATE SET mark = $3";
    db.run(sql, params![fork, occasion.name(), mark])?;
    enqueue(db, fork, occasion, None, now)
}
