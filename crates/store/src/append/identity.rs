//! Keeps the table of humans and agents in step with the ledger.

use crate::engine::prelude::*;
use crate::key;
use forkdesk_rules::identity::{Capabilities, Capability, Member, Tenure, fold};
use forkdesk_rules::ledger::Topic;

fn add(db: &dyn Db, name: &str, capabilities: &Capabilities, tenure: Tenure, entry: &Entry) -> Result<()> {
    let active_at = (tenure == Tenure::Ephemeral).then(|| entry.at());
    db.run(
        "INSERT INTO identities (folded, name, human, capabilities, campaigns, always_passkey, added_at,
             revoked_at, tenure, epoch, active_at)
         VALUES ($1, $2, 0, $3, 'null', 0, $4, NULL, $5, 1, $6)",
        params![fold(name), name, canonical(capabilities), entry.at(), digest::name(&tenure), active_at],
    )
}

/// A human who had lost every key, or was removed, comes back under the same name.
fn admit(db: &dyn Db, Member { name, capabilities, campaigns }: &Member, entry: &Entry) -> Result<()> {
    db.run(
        "INSERT INTO identities (folded, name, human, capabilities, campaigns, always_passkey, added_at,
             revoked_at, tenure, epoch, active_at)
         VALUES ($1, $2, 1, $3, $4, 0, $5, NULL, 'persistent', 1, NULL)
         ON CONFLICT (folded) DO UPDATE SET capabilities = $3, campaigns = $4, always_passkey = 0, revoked_at = NULL",
        params![fold(name), name, canonical(capabilities), canonical(campaigns), entry.at()],
    )
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let actor = entry.body.actor.name();
    match &entry.body.event {
        Event::KeyJoined { voucher: None, .. } => admit(
            db,
            &Member { name: actor.into(), capabilities: Capability::OF_HUMANS.into(), campaigns: None },
            entry,
        ),
        Event::KeyJoined { voucher: Some(voucher), .. } => key::invite(db, &voucher.invite)?
            .and_then(|invite| invite.guest)
            .map_or(Ok(()), |guest| admit(db, &guest, entry)),
        Event::HumanUpdated { member: Member { name, capabilities, campaigns } } => db.run(
            "UPDATE identities SET capabilities = $2, campaigns = $3 WHERE folded = $1 AND human = 1",
            params![fold(name), canonical(capabilities), canonical(campaigns)],
        ),
        Event::HumanRemoved { name } => {
            db.run("UPDATE identities SET revoked_at = $2 WHERE folded = $1 AND human = 1", params![fold(name), entry.at()])
        }
        Event::PasskeyRequired { always } => {
            db.run("UPDATE identities SET always_passkey = $2 WHERE folded = $1", params![fold(actor), always])
        }
                Event::AgentAdded { name, capabilities, tenure, .. } => add(db, name, capabilities, tenure.unwrap_or_default(), entry),
        Event::Arrived { name } => add(db, name, &[Capability::Commons].into(), Tenure::Ephemeral, entry),
        Event::AgentRevived { name } => db.run(
            "UPDATE identities SET revoked_at = NULL, epoch = epoch + 1, active_at = CASE WHEN tenure = 'ephemeral' THEN $2 END
             WHERE folded = $1 AND human = 0",
            params![fold(name), entry.at()],
        ),
Event::AgentUpdated { name, capabilities } => db.run(
            "UPDATE identities SET capabilities = $2 WHERE folded = $1 AND human = 0",
            params![fold(name), canonical(capabilities)],
        ),
                Event::AgentRevoked { name } | Event::Retired { name } => {
            db.run("UPDATE identities SET revoked_at = $2, active_at = NULL WHERE folded = $1", params![fold(name), entry.at()])
        }
        event if matches!(event.subject(), Some((Topic::Page | Topic::Ticket, _))) => {
            db.run("UPDATE identities SET active_at = $2 WHERE folded = $1 AND active_at IS NOT NULL", params![fold(actor), entry.at()])
        }
        _ => Ok(()),
    }
}
