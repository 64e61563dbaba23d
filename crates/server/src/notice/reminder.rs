//! Brings back what would otherwise be forgotten: old forks, uncollected answers, due reviews, spent snoozes and holds.

use crate::core::prelude::*;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::notice::{OLD_SECONDS, Occasion, UNCOLLECTED_SECONDS};
use forkdesk_store::fork::{self, Filter, snooze};
use forkdesk_store::notice;

const AT_ONCE: usize = 200;

/// Answers that have waited too long for their askers. A grant lapses instead.
pub fn uncollected(now: Timestamp) -> Filter {
    let ruled = Filter { status: Some(Status::Ruled), kind: Some(Kind::Question), ..Filter::default() };
    Filter { uncollected: true, ended_before: Some(now.plus(-UNCOLLECTED_SECONDS)), ..ruled }
}

pub fn due_for_review(now: Timestamp) -> Filter {
    Filter { review_before: Some(now), ..Filter::default() }
}

/// The reminders that are due, each with a mark that tells this round of it from the last.
fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<(ForkId, Occasion, i64)>> {
    let mut due = Vec::new();
    for open in fork::queue(db, &Filter::default())? {
        let round = now.seconds_since(open.raised_at) / OLD_SECONDS;
        if round > 0 && notice::is_new_reminder(db, &open.id, Occasion::StillWaiting, round)? {
            due.push((open.id, Occasion::StillWaiting, round));
        }
    }
    for (occasion, filter) in [(Occasion::Uncollected, uncollected(now)), (Occasion::Review, due_for_review(now))] {
        for id in fork::ended(db, &filter, 0, AT_ONCE)? {
            let mark = fork::known(db, &id)?.seq;
            if notice::is_new_reminder(db, &id, occasion, mark)? {
                due.push((id, occasion, mark));
            }
        }
    }
    Ok(due)
}

pub async fn remind(desk: &Desk) -> Result<()> {
    let is_idle = desk.store.read(|db| {
        Ok(due(db, now())?.is_empty() && snooze::due(db, now())?.is_empty() && notice::held(db, now())?.is_empty())
    });
    if is_idle.await? {
        return Ok(());
    }
    let reminded = desk.store.write(|tx| {
        let now = now();
        notice::held(tx.db, now)?.iter().try_for_each(|id| notice::release(tx.db, id))?;
        for (id, human) in snooze::due(tx.db, now)? {
            snooze::wake(tx.db, &id, &human)?;
            notice::enqueue(tx.db, &id, Occasion::StillWaiting, Some(&human), now)?;
        }
        due(tx.db, now)?
            .into_iter()
            .try_for_each(|(id, occasion, mark)| notice::remind(tx.db, &id, occasion, mark, now))
    });
    reminded.await.inspect(|()| desk.live.beat())
}
