//! Brings back what would otherwise be forgotten: old forks, uncollected answers, due reviews, spent snoozes and holds.

use crate::core::prelude::*;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::notice::{OLD_SECONDS, Occasion, UNCOLLECTED_SECONDS};
use forkdesk_store::fork::{self, Filter, snooze};
use forkdesk_store::notice;

const AT_ONCE: usize = 200;

/// Answers that have waited too long for their askers. A grant lapses instead.
pub fn uncollected(now: Timestamp) -> Filter {
    let ended_before = Some(now.plus(-UNCOLLECTED_SECONDS));
    Filter {
        status: Some(Status::Ruled),
        kind: Some(Kind::Question),
        uncollected: true,
        ended_before,
        ..Filter::default()
    }
}

pub fn due_for_review(now: Timestamp) -> Filter {
    Filter { review_before: Some(now), ..Filter::default() }
}

/// Each with the mark that tells this round of the reminder from the last.
fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<(ForkId, Occasion, i64)>> {
    let rounds = fork::queue(db, &Filter::default())?
        .into_iter()
        .map(|open| (open.id, Occasion::StillWaiting, now.seconds_since(open.raised_at) / OLD_SECONDS));
    let mut candidates: Vec<_> = rounds.filter(|(.., round)| *round > 0).collect();
    for (occasion, filter) in [(Occasion::Uncollected, uncollected(now)), (Occasion::Review, due_for_review(now))] {
        for id in fork::ended(db, &filter, 0, AT_ONCE)? {
            let mark = fork::known(db, &id)?.seq;
            candidates.push((id, occasion, mark));
        }
    }
    let mut due = Vec::new();
    for (id, occasion, mark) in candidates {
        due.extend(notice::is_new_reminder(db, &id, occasion, mark)?.then_some((id, occasion, mark)));
    }
    Ok(due)
}

pub async fn remind(desk: &Desk) -> Result<()> {
    if desk
        .store
        .read(|db| {
            Ok(due(db, now())?.is_empty() && snooze::due(db, now())?.is_empty() && notice::held(db, now())?.is_empty())
        })
        .await?
    {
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
