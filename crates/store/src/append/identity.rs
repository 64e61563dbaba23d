//! Keeps the tables of humans, agents and pauses in step with the ledger.

use crate::engine::prelude::*;
use crate::key;
use forkdesk_rules::identity::{Capabilities, Capability, Member, Tenure, fold};
use forkdesk_rules::key::Invite;
use forkdesk_rules::pause::Pause;

fn add_agent(db: &dyn Db, name: &str, capabilities: &Capabilities, tenure: Tenure, entry: &Entry) -> Result<()> {
    let active_at = (tenure == Tenure::Ephemeral).then(|| entry.at());
    db.run(
        "INSERT INTO identities
             (folded, name, human, capabilities, campaigns, always_passkey, added_at, tenure, active_at)
         VALUES ($1, $2, 0, $3, 'null', 0, $4, $5, $6)",
        params![fold(name), name, canonical(capabilities), entry.at(), digest::name(&tenure), active_at],
    )
}

/// A human who had lost every key, or was removed, comes back under the same name.
fn add_human(db: &dyn Db, Member { name, capabilities, campaigns }: &Member, entry: &Entry) -> Result<()> {
    db.run(
        "INSERT INTO identities (folded, name, human, capabilities, campaigns, always_passkey, added_at, tenure)
         VALUES ($1, $2, 1, $3, $4, 0, $5, 'persistent')
         ON CONFLICT (folded) DO UPDATE SET capabilities = $3, campaigns = $4, always_passkey = 0, revoked_at = NULL",
        params![fold(name), name, canonical(capabilities), canonical(campaigns), entry.at()],
    )
}

pub fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let actor = entry.body.actor.name();
    match &entry.body.event {
        Event::KeyJoined { voucher: None, .. } => {
            let first = Member { name: actor.into(), capabilities: Capability::OF_HUMANS.into(), campaigns: None };
            add_human(db, &first, entry)
        }
        Event::KeyJoined { voucher: Some(voucher), .. } => match key::invite(db, &voucher.invite)? {
            Some(Invite { guest: Some(guest), .. }) => add_human(db, &guest, entry),
            _ => Ok(()),
        },
        Event::HumanUpdated { member: Member { name, capabilities, campaigns } } => db.run(
            "UPDATE identities SET capabilities = $2, campaigns = $3 WHERE folded = $1 AND human = 1",
            params![fold(name), canonical(capabilities), canonical(campaigns)],
        ),
        Event::HumanRemoved { name } => db.run(
            "UPDATE identities SET revoked_at = $2 WHERE folded = $1 AND human = 1",
            params![fold(name), entry.at()],
        ),
        Event::PasskeyRequired { always } => {
            db.run("UPDATE identities SET always_passkey = $2 WHERE folded = $1", params![fold(actor), always])
        }
        Event::AgentAdded { name, capabilities, tenure, .. } => {
            add_agent(db, name, capabilities, tenure.unwrap_or_default(), entry)
        }
        Event::Arrived { name } => add_agent(db, name, &[Capability::Commons].into(), Tenure::Ephemeral, entry),
        Event::AgentRevived { name } => db.run(
            "UPDATE identities SET revoked_at = NULL, epoch = epoch + 1,
                 active_at = CASE WHEN tenure = 'ephemeral' THEN $2 END WHERE folded = $1 AND human = 0",
            params![fold(name), entry.at()],
        ),
        Event::AgentUpdated { name, capabilities } => db.run(
            "UPDATE identities SET capabilities = $2 WHERE folded = $1 AND human = 0",
            params![fold(name), canonical(capabilities)],
        ),
        Event::AgentRevoked { name } | Event::Retired { name } => db.run(
            "UPDATE identities SET revoked_at = $2, active_at = NULL WHERE folded = $1",
            params![fold(name), entry.at()],
        ),
        _ => Ok(()),
    }
}

/// A visitor that keeps writing is not retired as idle.
pub fn note_activity(db: &dyn Db, entry: &Entry) -> Result<()> {
    let sql = "UPDATE identities SET active_at = $2 WHERE folded = $1 AND active_at IS NOT NULL";
    db.run(sql, params![fold(entry.body.actor.name()), entry.at()])
}

pub fn set_pause(db: &dyn Db, pause: &Pause, paused: bool) -> Result<()> {
    if !paused {
        return db.run("DELETE FROM pauses WHERE target = $1", params![canonical(pause)]);
    }
    db.run("INSERT INTO pauses (target) VALUES ($1) ON CONFLICT DO NOTHING", params![canonical(pause)])
}
