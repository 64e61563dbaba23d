//! The half-hourly bell, which matches news to watches with no model.

use super::{is_local, settings_of};
use crate::core::access;
use crate::core::prelude::*;
use crate::identity::agent::seated;
use forkdesk_api::clock::day;
use forkdesk_rules::commons::Switch;
use forkdesk_rules::commons::run::Goal;
use forkdesk_rules::resident::bell::{Ring, ring};
use forkdesk_rules::time::DAY;
use forkdesk_store::resident::bell::{self, Digest};
use forkdesk_store::resident::{self};
use forkdesk_store::{commons, identity};

const DIGEST_ENTRIES: usize = 50;
/// Roughly the size of a run's first prompt.
const FIRST_PROMPT_BYTES: usize = 10_000;
const KEPT_DAYS: i64 = 30;

pub fn pass(write: &mut Write, _: Option<Timestamp>) -> Result<()> {
    let Write { db, desk, now, .. } = *write;
    bell::forget_before(db, now.plus(-KEPT_DAYS * DAY))?;
    let is_live = commons::is_on(db, Switch::Bell)?;
    for agent in bell::listeners(db)? {
        let who = identity::get(db, &agent)?.filter(|who| who.revoked_at.is_none() && who.can(Capability::Commons));
        let Some(who) = who else { continue };
        let entries = bell::matches(db, &agent, DIGEST_ENTRIES)?;
        if entries.is_empty() {
            continue;
        }
        // The bell wakes only residents that can run, and never a local one.
        let hosted = desk.config.resident(&agent).and_then(|resident| {
            let settings = settings_of(&desk.config, resident).ok()?;
            (seated(db, resident).is_ok() && !is_local(resident, &settings)).then_some((resident.provider, settings))
        });
        let mut ring = ring(hosted.is_some(), is_live, &bell::fired(db, &agent)?, now);
        if let Some((provider, settings)) = hosted.filter(|_| ring == Ring::Fired) {
            let left = settings.daily_cap - resident::spent(db, &provider.name(), &day(now))?;
            // The news is held for a later bell, since a run that could not begin would use it up.
            if left < settings.most_cost(FIRST_PROMPT_BYTES) + settings.reasoning_tokens
                || access::check_not_paused(db, &who, None).is_err()
            {
                ring = Ring::Held;
            }
        }
        if ring == Ring::Fired {
            resident::enqueue(db, std::slice::from_ref(&agent), &Goal::Bell(entries.clone()), None, now)?;
        }
        bell::note(db, &Digest { agent, at: now, ring, entries })?;
        write.redraw_pages();
    }
    Ok(())
}
