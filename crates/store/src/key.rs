//! The tables of humans' keys and of invites.

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::key::{Invite, Key};
use std::collections::BTreeSet;

const SELECT: &str = "SELECT id, human, public, label, vouched_by, added_at, revoked_at FROM keys";

fn read(mut row: Row) -> Result<Key> {
    Ok(Key {
        id: row.take()?,
        human: row.take()?,
        public: row.take_json()?,
        label: row.take()?,
        vouched_by: row.take()?,
        added_at: row.take()?,
        revoked_at: row.take()?,
    })
}

pub fn get(db: &dyn Db, id: &KeyId) -> Result<Option<Key>> {
    db.one(&format!("{SELECT} WHERE id = $1"), params![id], read)
}

pub fn all(db: &dyn Db) -> Result<Vec<Key>> {
    db.all(&format!("{SELECT} ORDER BY seq, public"), params![], read)
}

/// There is no root key until the desk is claimed, or between a recovery and the next claim.
pub fn root(db: &dyn Db) -> Result<Option<KeyId>> {
    db.value(
        "SELECT id FROM keys WHERE vouched_by IS NULL
         AND seq > (SELECT coalesce(max(seq), 0) FROM key_entries WHERE recovered_at IS NOT NULL)",
        params![],
    )
}

/// The hash of the entry that last recovered the desk.
pub fn last_recovery(db: &dyn Db) -> Result<Option<String>> {
    let sql = "SELECT hash FROM entries WHERE seq = (SELECT max(seq) FROM key_entries WHERE recovered_at IS NOT NULL)";
    db.value(sql, params![])
}

/// When the desk was given a new root, oldest first.
pub fn recoveries(db: &dyn Db) -> Result<Vec<Timestamp>> {
    db.column("SELECT recovered_at FROM key_entries WHERE recovered_at IS NOT NULL ORDER BY seq", params![])
}

pub fn invite(db: &dyn Db, id: &KeyId) -> Result<Option<Invite>> {
    let sql = "SELECT signed_by, public_key, guest, expires_at, used FROM invites WHERE id = $1";
    let invite = db.one(sql, params![id], |mut row| {
        let Some(signer) = get(db, &row.take::<KeyId>()?)? else { return Ok(None) };
        Ok(Some(Invite {
            signer,
            public_key: row.take()?,
            guest: row.take_json()?,
            expires_at: row.take()?,
            used: row.take()?,
        }))
    })?;
    Ok(invite.flatten())
}

/// The live keys that another key signed itself, with no invite.
pub fn added_directly(db: &dyn Db) -> Result<BTreeSet<KeyId>> {
    let entries = ledger::select(db, "seq IN (SELECT seq FROM keys WHERE revoked_at IS NULL)", params![])?;
    let added = |entry: Entry| if let Event::KeyAdded { key } = entry.body.event { Some(key.id()) } else { None };
    Ok(entries.into_iter().filter_map(added).collect())
}

/// The invites that could still be used.
pub fn pending_invites(db: &dyn Db, now: Timestamp) -> Result<Vec<Invite>> {
    let sql = "SELECT id FROM invites WHERE used = 0 AND expires_at >= $1 ORDER BY expires_at";
    let ids: Vec<KeyId> = db.column(sql, params![now])?;
    let invites: Vec<_> = ids.iter().map(|id| invite(db, id)).collect::<Result<_>>()?;
    Ok(invites.into_iter().flatten().filter(|invite| invite.signer.revoked_at.is_none()).collect())
}

/// Whether an invite ran out before the clock went back.
pub fn lapsed_earlier(db: &dyn Db, invite: &Invite) -> Result<bool> {
    let makes_it = |entry: &Entry| match &entry.body.event {
        Event::KeyInvited { public_key, .. } => *public_key == invite.public_key,
        _ => false,
    };
    match ledger::select(db, "seq IN (SELECT seq FROM key_entries)", params![])?.into_iter().find(makes_it) {
        Some(made) => crate::setback::has_passed(db, made.body.seq, invite.expires_at),
        None => Ok(false),
    }
}

/// The invites that someone joined by, each with that human's name.
pub fn taken_invites(db: &dyn Db) -> Result<std::collections::BTreeMap<KeyId, String>> {
    let joining = |entry: Entry| match entry.body.event {
        Event::KeyJoined { voucher: Some(voucher), .. } => Some((voucher.invite, entry.body.actor.name().into())),
        _ => None,
    };
    Ok(crate::ledger::select(db, "seq IN (SELECT seq FROM keys)", params![])?.into_iter().filter_map(joining).collect())
}
