//! Keeps the tables of keys and invites in step with the ledger.

use crate::engine::prelude::*;
use crate::key::{all, pending_invites};
use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::fold;
use forkdesk_rules::key::{NewKey, invite_seconds};
use forkdesk_rules::ledger::part;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let (event, seq, at) = (&entry.body.event, entry.body.seq, entry.at());
    if let Event::KeyNamed { key } = event {
        return db.run("UPDATE keys SET label = $2 WHERE id = $1", params![key, entry.text_of(part::LABEL)]);
    }
    if !event.is_about_keys() {
        return Ok(());
    }
    db.run(
        "INSERT INTO key_entries (seq, recovered_at)
        VALUES ($1, $2)",
        params![seq, (*event == Event::DeskRecovered {}).then_some(at)],
    )?;
    let signer = entry.body.signer.as_ref().map(|signer| &signer.key);
    let add = |key: &NewKey, vouched_by: Option<&KeyId>| {
        db.run(
            "INSERT INTO keys (id, human, public, label, vouched_by, added_at, revoked_at, seq)
             VALUES ($1, $2, $3, $4, $5, $6, NULL, $7)",
            params![key.id(), entry.body.actor.name(), canonical(key), entry.text_of(part::LABEL), vouched_by, at, seq],
        )
    };
    match event {
        Event::KeyJoined { key, voucher, companions } => {
            let invite = voucher.as_ref().map(|voucher| &voucher.invite);
            let inviter = db.value("UPDATE invites SET used = 1 WHERE id = $1 RETURNING signed_by", params![invite])?;
            add(key, inviter.as_ref())?;
            companions.iter().try_for_each(|companion| add(companion, signer))
        }
        Event::KeyAdded { key } => add(key, signer),
        Event::KeyInvited { public_key, guest } => db.run(
            "INSERT INTO invites (id, public_key, guest, signed_by, expires_at, used) VALUES ($1, $2, $3, $4, $5, 0)",
            params![
                NewKey::device(public_key).id(),
                public_key,
                canonical(guest),
                signer,
                at.plus(invite_seconds(guest.as_ref()))
            ],
        ),
        Event::KeyRevoked { key } => {
            db.run("UPDATE invites SET used = 1 WHERE id = $1", params![key])?;
            db.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", params![key, at])
        }
        Event::DeviceRemoved { .. } => revoke_with_invites(db, entry),
        Event::HumanRemoved { name } => {
            // A spare invite in their name would let them straight back in.
            for invite in pending_invites(db, at)? {
                if invite.guest.is_some_and(|guest| fold(&guest.name) == fold(name)) {
                    db.run("UPDATE invites SET used = 1 WHERE public_key = $1", params![invite.public_key])?;
                }
            }
            revoke_with_invites(db, entry)
        }
        Event::DeskRecovered {} => db.run("UPDATE keys SET revoked_at = $1 WHERE revoked_at IS NULL", params![at]),
        _ => Ok(()),
    }
}

fn revoke_with_invites(db: &dyn Db, entry: &Entry) -> Result<()> {
    for key in all(db)?.iter().filter(|key| key.revoked_at.is_none() && key.is_revoked_by(&entry.body.event)) {
        db.run("UPDATE invites SET used = 1 WHERE signed_by = $1", params![key.id])?;
        db.run("UPDATE keys SET revoked_at = $2 WHERE id = $1", params![key.id, entry.at()])?;
    }
    Ok(())
}
