//! Requests to join as a manager meets them: which are open, which accounts were admitted, and admitting one.

use crate::core::prelude::*;
use forkdesk_rules::fork::{Account, Kind};
use forkdesk_rules::identity::fold;
use forkdesk_rules::key::{Invite, NewKey};
use forkdesk_rules::sign_in as rules;
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{identity, key};

pub fn open_requests(db: &dyn Db) -> Result<Vec<Fork>> {
    let mut requests = Vec::new();
    for queued in fork::queue(db, &Filter { kind: Some(Kind::Pairing), ..Filter::default() })? {
        requests.extend(Some(fork::known(db, &queued.id)?).filter(|pairing| pairing.content().newcomer.is_some()));
    }
    Ok(requests)
}

/// Each account that was admitted, with the human whom it became. The latest comes first.
pub fn members(db: &dyn Db) -> Result<Vec<(Account, Identity)>> {
    let (mut members, taken) = (Vec::new(), key::taken_invites(db)?);
    for id in fork::withdrawn_pairings(db)? {
        let Some(newcomer) = fork::known(db, &id)?.wording.content.newcomer else { continue };
        if let Some(name) = taken.get(&NewKey::device(&newcomer.public_key).id()) {
            members.extend(identity::get(db, name)?.map(|human| (newcomer.account, human)));
        }
    }
    Ok(members)
}

/// Follows a manager's invite for this key, in its transaction.
pub fn close_request_of(write: &mut Write, public_key: &str, by: &Identity, name: &str) -> Result<()> {
    let db = write.db;
    for request in open_requests(db)? {
        let Some(newcomer) = request.content().newcomer.as_ref().filter(|it| it.public_key == public_key) else {
            continue;
        };
        let promises_it = |other: &Invite| {
            other.public_key != public_key && other.guest.as_ref().is_some_and(|guest| fold(&guest.name) == fold(name))
        };
        let taken = |why: &str| Code::NameTaken.because(format!("The name {name} {why}. Choose another."));
        if key::pending_invites(db, write.now)?.iter().any(promises_it) {
            return Err(taken("is promised in an invite that is still open").into());
        }
        // Whoever takes a name takes over its rulings.
        let was_theirs = |(account, human): &(Account, Identity)| account.is(&newcomer.account) && human.name == name;
        if identity::get(db, name)?.is_some() && !members(db)?.iter().any(was_theirs) {
            return Err(taken("was someone's who did not join with this account").into());
        }
        write.append(Actor::Desk, rules::admitted(&request, &by.name, name))?;
    }
    Ok(())
}
