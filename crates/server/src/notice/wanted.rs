//! Which of the notices that were queued for a human they still need, and what each may say.

use crate::core::lookup;
use crate::core::prelude::*;
use crate::session::overview::Overview;
use forkdesk_rules::notice::{Item, Message, Occasion, Topic, compose};
use forkdesk_store::fork::{self, collection, snooze};
use forkdesk_store::notice;
use std::collections::HashSet;

/// Who can read a notice on its way.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    OnlyTheHuman,
    AServiceToo,
}

/// One message for all that is still wanted. `queued` has a fork's id or a session's handle with each occasion.
pub fn message(
    db: &dyn Db,
    human: &Identity,
    readers: Readers,
    queued: impl IntoIterator<Item = (Occasion, String)>,
) -> Result<Option<Message>> {
    let settings = notice::settings(db, &human.name)?;
    let snoozed = snooze::of(db, &human.name)?;
    let mut told = HashSet::new();
    let mut items = Vec::new();
    for (occasion, about) in queued {
        let (item, session) = if occasion == Occasion::TurnEnded {
            let Some(overview) = Overview::find(db, &about, human, &HashSet::new())? else { continue };
            // A session that waits on a fork has that fork's notice.
            let is_news = overview.session.is_unread && overview.state.is_at_rest();
            if !is_news || !settings.topics.contains(&Topic::Sessions) {
                continue;
            }
            (Item::of_session(&overview.session), Some(overview.session))
        } else {
            let id = ForkId(about.clone());
            let Some(fork) = fork::known(db, &id)?.seen_by(human) else { continue };
            let is_collected = collection::get(db, &id)?.seq >= fork.answered_seq();
            if snoozed.contains_key(&id) || !settings.wants(occasion, &fork, is_collected) {
                continue;
            }
            (Item::of_fork(occasion, &fork), lookup::session_of(db, &fork, human)?)
        };
        if told.insert(about) {
            items.push(match session.filter(|_| readers == Readers::OnlyTheHuman) {
                Some(session) => item.naming(&session),
                None => item,
            });
        }
    }
    Ok(compose(&items))
}
