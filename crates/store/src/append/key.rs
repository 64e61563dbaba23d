//! Keeps the tables of keys and invites in step with the ledger.

use super::standing;
use crate::engine::prelude::*;
use crate::key;
use forkdesk_rules::identity::fold;
use forkdesk_rules::key::{NewKey, invite_seconds};
use forkdesk_rules::ledger::part;

pub fn rename(db: &dyn Db, entry: &Entry, id: &KeyId) -> Result<()> {
    db.run("UPDATE keys SET label = $2 WHERE id = $1", params![id, entry.text_of(part::LABEL)])
}

/// Takes each event that [is about keys](Event::is_about_keys), since a receipt must carry them all.
pub fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let seq = entry.body.seq;
    let at = entry.at();
    let recovered_at = (entry.body.event == Event::DeskRecovered {}).then_some(at);
    db.run("INSERT INTO key_entries (seq, recovered_at) VALUES ($1, $2)", params![seq, recovered_at])?;
    let signer = entry.body.signer.as_ref().map(|signer| &signer.key);
    let add = |key: &NewKey, vouched_by: Option<&KeyId>| {
        db.run(
            "INSERT INTO keys (id, human, public, label, vouched_by, added_at, seq)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            params![key.id(), entry.body.actor.name(), canonical(key), entry.text_of(part::LABEL), vouched_by, at, seq],
        )
    };
    match &entry.body.event {
        Event::KeyJoined { key, voucher, companions } => {
            let invite = voucher.as_ref().map(|voucher| &voucher.invite);
            let inviter = db.value("UPDATE invites SET used = 1 WHERE id = $1 RETURNING signed_by", params![invite])?;
            add(key, inviter.as_ref())?;
            companions.iter().try_for_each(|companion| add(companion, signer))
        }
        Event::KeyAdded { key } => add(key, signer),
        Event::KeyInvited { public_key, guest } => {
            let expires_at = at.plus(invite_seconds(guest.as_ref()));
            let sql = "INSERT INTO invites (id, public_key, guest, signed_by, expires_at, used)
                       VALUES ($1, $2, $3, $4, $5, 0)";
            db.run(sql, params![NewKey::device(public_key).id(), public_key, canonical(guest), signer, expires_at])
        }
        Event::KeyRevoked { key } => {
            db.run("UPDATE invites SET used = 1 WHERE id = $1", params![key])?;
            db.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", params![key, at])?;
            standing::end_those_of_revoked_keys(db, entry)
        }
        Event::DeviceRemoved { .. } => revoke_with_invites(db, entry),
        Event::HumanRemoved { name } => {
            // A spare invite in a removed human's name would let them straight back in.
            for invite in key::pending_invites(db, at)? {
                if invite.guest.is_some_and(|guest| fold(&guest.name) == fold(name)) {
                    db.run("UPDATE invites SET used = 1 WHERE public_key = $1", params![invite.public_key])?;
                }
            }
            revoke_with_invites(db, entry)
        }
        Event::DeskRecovered {} => {
            db.run("UPDATE keys SET revoked_at = $1 WHERE revoked_at IS NULL", params![at])?;
            standing::end_those_of_revoked_keys(db, entry)
        }
        _ => Ok(()),
    }
}

fn revoke_with_invites(db: &dyn Db, entry: &Entry) -> Result<()> {
    for key in key::all(db)?.iter().filter(|key| key.revoked_at.is_none() && key.is_revoked_by(&entry.body.event)) {
        db.run("UPDATE invites SET used = 1 WHERE signed_by = $1", params![key.id])?;
        db.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", params![key.id, entry.at()])?;
    }
    standing::end_those_of_revoked_keys(db, entry)
}
