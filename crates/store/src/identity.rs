//! The table of humans and agents.

use crate::Result;
use crate::db::{Db, Row, params};
use forkdesk_rules::digest::canonical;
use forkdesk_rules::identity::{Capabilities, Capability, Identity, fold};
use forkdesk_rules::ledger::{Entry, Event};

const SELECT: &str = "SELECT name, human, capabilities, added_at, revoked_at FROM identities";

fn read(mut row: Row) -> Result<Identity> {
    Ok(Identity {
        name: row.take()?,
        human: row.take()?,
        capabilities: row.take_json()?,
        added_at: row.take()?,
        revoked_at: row.take()?,
    })
}

pub fn get(db: &dyn Db, name: &str) -> Result<Option<Identity>> {
    db.one(&format!("{SELECT} WHERE folded = $1"), params![fold(name)], read)
}

pub fn agents(db: &dyn Db) -> Result<Vec<Identity>> {
    db.all(&format!("{SELECT} WHERE human = 0 ORDER BY folded"), params![], read)
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let add = |name: &str, human: bool, capabilities: &Capabilities| {
        db.run(
            "INSERT INTO identities VALUES ($1, $2, $3, $4, $5, NULL)",
            params![fold(name), name, human, canonical(capabilities), entry.at()],
        )
    };
    match &entry.body.event {
        Event::KeyJoined { voucher: None, .. } => add(entry.body.actor.name(), true, &Capability::OF_HUMANS.into()),
        Event::AgentAdded { name, capabilities, .. } => add(name, false, capabilities),
        Event::AgentUpdated { name, capabilities } => db.run(
            "UPDATE identities SET capabilities = $2 WHERE folded = $1",
            params![fold(name), canonical(capabilities)],
        ),
        Event::AgentRevoked { name } => {
            db.run("UPDATE identities SET revoked_at = $2 WHERE folded = $1", params![fold(name), entry.at()])
        }
        _ => Ok(()),
    }
}
