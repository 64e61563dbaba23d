//! The half-hourly bell, which matches news to watches with no model.

use crate::desk::Desk;
use crate::ops::{Write, pause};
use forkdesk_rules::Timestamp;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::commons::bell::{Ring, ring};
use forkdesk_rules::identity::Capability;
use forkdesk_rules::time::DAY;
use forkdesk_store::bell::{self, Rung};
use forkdesk_store::resident::{self, Goal};
use forkdesk_store::{Result, commons, identity};

const DIGEST_ENTRIES: usize = 50;
const KEPT_DAYS: i64 = 30;

pub fn pass(write: &mut Write<'_, '_>, desk: &Desk, _: Option<Timestamp>) -> Result<()> {
    let (db, now) = (write.db, write.now);
    bell::forget_before(db, now.plus(-KEPT_DAYS * DAY))?;
    for agent in bell::listeners(db)? {
        let who = identity::get(db, &agent)?.filter(|who| who.revoked_at.is_none() && who.can(Capability::Commons));
        let entries = bell::matches(db, &agent, DIGEST_ENTRIES)?;
        let Some(who) = who.filter(|_| !entries.is_empty()) else { continue };
        let can_be_woken = desk.config.resident(&agent).is_some_and(|resident| {
            super::seated(db, resident).is_ok()
                && super::settings_of(&desk.config, resident)
                    .is_ok_and(|settings| !super::is_local(resident, &settings))
        });
        let ring = match ring(can_be_woken, commons::is_on(db, Switch::Bell)?, &bell::fired(db, &agent)?, now) {
            Ring::Fired if pause::check(db, &who, None).is_err() => Ring::Held,
            ring => ring,
        };
        if ring == Ring::Fired {
            resident::enqueue(db, std::slice::from_ref(&agent), &Goal::Bell(entries.clone()), now)?;
        }
        bell::note(db, &Rung { agent, at: now, ring, entries })?;
        write.stir();
    }
    Ok(())
}
