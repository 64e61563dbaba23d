//! The tables of humans' keys and of invites.

use crate::Result;
use crate::db::{Db, Row, params};
use forkdesk_rules::id::KeyId;
use forkdesk_rules::key::{Invite, Key, PublicKey};
use forkdesk_rules::ledger::{Entry, Event, part};
use forkdesk_rules::limits;

const SELECT: &str = "SELECT id, human, public_key, label, vouched_by, added_at, revoked_at FROM keys";

fn read(mut row: Row) -> Result<Key> {
    Ok(Key {
        id: row.take()?,
        human: row.take()?,
        public_key: row.take()?,
        label: row.take()?,
        vouched_by: row.take()?,
        added_at: row.take()?,
        revoked_at: row.take()?,
    })
}

pub fn get(db: &dyn Db, id: &str) -> Result<Option<Key>> {
    db.one(&format!("{SELECT} WHERE id = $1"), params![id], read)
}

pub fn all(db: &dyn Db) -> Result<Vec<Key>> {
    db.all(&format!("{SELECT} ORDER BY added_at, id"), params![], read)
}

/// `None` until the desk is claimed.
pub fn root(db: &dyn Db) -> Result<Option<KeyId>> {
    db.value("SELECT id FROM keys WHERE vouched_by IS NULL", params![])
}

/// An invite, with the key that signed it.
pub fn invite(db: &dyn Db, id: &str) -> Result<Option<(Invite, Key)>> {
    let sql = "SELECT id, public_key, human, signed_by, expires_at, used FROM invites WHERE id = $1";
    let invite = db.one(sql, params![id], |mut row| {
        Ok(Invite {
            id: row.take()?,
            public_key: row.take()?,
            human: row.take()?,
            signed_by: row.take()?,
            expires_at: row.take()?,
            used: row.take()?,
        })
    })?;
    let Some(invite) = invite else { return Ok(None) };
    Ok(get(db, &invite.signed_by)?.map(|signer| (invite, signer)))
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let (human, at) = (entry.body.actor.name(), entry.at());
    match &entry.body.event {
        Event::KeyJoined { public_key, voucher } => {
            let invite = voucher.as_ref().map(|voucher| &voucher.invite);
            db.run("UPDATE invites SET used = 1 WHERE id = $1", params![invite])?;
            db.run(
                "INSERT INTO keys VALUES ($1, $2, $3, $4, (SELECT signed_by FROM invites WHERE id = $5), $6, NULL)",
                params![PublicKey::read(public_key)?.id(), human, public_key, entry.text_of(part::LABEL), invite, at],
            )
        }
        Event::KeyInvited { public_key } => {
            let signer = entry.body.signer.as_ref().map(|signer| &signer.key);
            db.run(
                "INSERT INTO invites VALUES ($1, $2, $3, $4, $5, 0)",
                params![PublicKey::read(public_key)?.id(), public_key, human, signer, at.plus(limits::INVITE_SECONDS)],
            )
        }
        Event::KeyRevoked { key } => db.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", params![key, at]),
        _ => Ok(()),
    }
}
