//! Keeps the table of standing rules in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::standing::Effect;

pub fn add(db: &dyn Db, entry: &Entry, id: &StandingId, effect: Effect, expires_in: i64) -> Result<()> {
    let ends_with_key = entry.body.signer.as_ref().map(|signer| &signer.key).filter(|_| effect != Effect::Deny);
    let sql = "INSERT INTO standing_rules (id, seq, expires_at, ends_with_key) VALUES ($1, $2, $3, $4)";
    db.run(sql, params![id, entry.body.seq, entry.at().plus(expires_in), ends_with_key])
}

pub fn revoke(db: &dyn Db, entry: &Entry, id: &StandingId) -> Result<()> {
    db.run("UPDATE standing_rules SET revoked_at = $2 WHERE id = $1", params![id, entry.at()])
}

/// A stolen key must not go on answering through the rules that it signed.
pub fn end_those_of_revoked_keys(db: &dyn Db, entry: &Entry) -> Result<()> {
    let sql = "UPDATE standing_rules SET revoked_at = $1
               WHERE revoked_at IS NULL AND ends_with_key IN (SELECT id FROM keys WHERE revoked_at IS NOT NULL)";
    db.run(sql, params![entry.at()])
}
