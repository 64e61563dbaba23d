//! How far each instruction has come. Its words, and who signed them, are read from the ledger.

use crate::engine::Value;
use crate::engine::prelude::*;
use crate::{key, ledger};
use forkdesk_rules::fork::attachments_of;
use forkdesk_rules::id::InstructionId;
use forkdesk_rules::ledger::part;
use forkdesk_rules::limits;
use forkdesk_rules::session::instruction::{Delivery, Instruction, LAPSED, UNSIGNED};
use std::collections::HashMap;

/// An instruction, with its entry and its session's handle.
pub struct Stored {
    pub instruction: Instruction,
    pub entry: Entry,
    pub handle: String,
}

pub fn add(db: &dyn Db, seq: i64, id: &InstructionId, handle: &str, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO instructions (seq, id, handle, delivery, changed_at) VALUES ($1, $2, $3, 'queued', $4)";
    db.run(sql, params![seq, id, handle, now])
}

pub fn mark(db: &dyn Db, id: &InstructionId, delivery: Delivery, obstacle: Option<&str>, now: Timestamp) -> Result<()> {
    let sql = "UPDATE instructions SET delivery = $2, obstacle = $3, changed_at = $4 WHERE id = $1";
    db.run(sql, params![id, digest::name(&delivery), obstacle, now])
}

/// Gives up on what waits for one session, or for all.
pub fn give_up(db: &dyn Db, handle: Option<&str>, why: &str, now: Timestamp) -> Result<()> {
    let sql = "UPDATE instructions SET delivery = 'undeliverable', obstacle = $2, changed_at = $3
               WHERE delivery = 'queued' AND handle = coalesce($1, handle)";
    db.run(sql, params![handle, why, now])
}

pub fn get(db: &dyn Db, id: &InstructionId, now: Timestamp) -> Result<Option<Stored>> {
    Ok(select(db, "id = $1", params![id], now)?.pop())
}

/// A session's last instructions, oldest first.
pub fn latest(db: &dyn Db, handle: &str, most: i64, now: Timestamp) -> Result<Vec<Stored>> {
    let mut latest = select(db, "handle = $1 ORDER BY seq DESC LIMIT $2", params![handle, most], now)?;
    latest.reverse();
    Ok(latest)
}

/// How far the last instruction of each session has come, by the session's handle.
pub fn last_deliveries(db: &dyn Db) -> Result<HashMap<String, Delivery>> {
    let sql =
        "SELECT handle, delivery FROM instructions WHERE seq IN (SELECT max(seq) FROM instructions GROUP BY handle)";
    Ok(db.all(sql, params![], |mut row| Ok((row.take()?, row.take_named()?)))?.into_iter().collect())
}

/// What a session has yet to hear, oldest first.
pub fn pending(db: &dyn Db, handle: &str, now: Timestamp) -> Result<Vec<Stored>> {
    let condition = "handle = $1 AND delivery IN ('queued', 'taken') AND changed_at > $2 ORDER BY seq";
    let mut pending = select(db, condition, params![handle, now.plus(-limits::INSTRUCTION_SECONDS)], now)?;
    pending.retain(|stored| stored.instruction.delivery.is_pending());
    Ok(pending)
}

fn select(db: &dyn Db, condition: &'static str, params: &[Value], now: Timestamp) -> Result<Vec<Stored>> {
    let sql = format!("SELECT seq, id, handle, delivery, obstacle, changed_at FROM instructions WHERE {condition}");
    let found = db.all(&sql, params, |mut row| {
        // A rebuild can accept that the ledger has lost its end.
        let Some(entry) = ledger::entry(db, row.take()?)? else { return Ok(None) };
        let id = row.take()?;
        if !matches!(&entry.body.event, Event::InstructionGiven { instruction, .. } if *instruction == id) {
            return Ok(None);
        }
        let handle = row.take()?;
        let mut instruction = Instruction {
            id,
            by: entry.body.actor.name().into(),
            at: entry.at(),
            words: entry.text_of(part::WORDS).unwrap_or_default(),
            attachments: attachments_of(&entry)?,
            delivery: row.take_named()?,
            obstacle: row.take()?,
            changed_at: row.take()?,
        };
        if instruction.delivery.is_pending()
            && let Some(why) = why_void(db, &entry, now)?
        {
            instruction.delivery = Delivery::Undeliverable;
            instruction.obstacle = Some(why.into());
        }
        Ok(Some(Stored { instruction, entry, handle }))
    })?;
    Ok(found.into_iter().flatten().collect())
}

fn why_void(db: &dyn Db, entry: &Entry, now: Timestamp) -> Result<Option<&'static str>> {
    let key = if let Some(signer) = &entry.body.signer { key::get(db, &signer.key)? } else { None };
    if entry.has_lost(part::STATEMENT) || key.is_none_or(|key| key.revoked_at.is_some()) {
        return Ok(Some(UNSIGNED));
    }
    Ok((now >= entry.at().plus(limits::INSTRUCTION_SECONDS)).then_some(LAPSED))
}
