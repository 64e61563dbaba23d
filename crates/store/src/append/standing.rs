//! Keeps the table of standing rules in step with the ledger.

use crate::engine::prelude::*;
use forkdesk_rules::standing::Effect;

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    match &entry.body.event {
        Event::StandingAdded { rule, effect, expires_in } => {
            let signer = entry.body.signer.as_ref().map(|signer| &signer.key).filter(|_| *effect != Effect::Deny);
            db.run(
                "INSERT INTO standing_rules (id, seq, expires_at, revoked_at, ends_with_key)
                 VALUES ($1, $2, $3, NULL, $4)",
                params![rule, entry.body.seq, entry.at().plus(*expires_in), signer],
            )
        }
        // A stolen key must not go on answering through the rules that it signed.
        Event::KeyRevoked { .. }
        | Event::DeviceRemoved { .. }
        | Event::HumanRemoved { .. }
        | Event::DeskRecovered {} => db.run(
            "UPDATE standing_rules SET revoked_at = $1
             WHERE revoked_at IS NULL AND ends_with_key IN (SELECT id FROM keys WHERE revoked_at IS NOT NULL)",
            params![entry.at()],
        ),
        Event::StandingRevoked { rule } => {
            db.run("UPDATE standing_rules SET revoked_at = $2 WHERE id = $1", params![rule, entry.at()])
        }
        _ => Ok(()),
    }
}
