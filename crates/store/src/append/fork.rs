//! Keeps the tables of forks in step with the ledger.

use super::{mind, precedent};
use crate::engine::prelude::*;
use crate::fork::{collection, snooze};
use crate::precedent::follower;
use crate::search;
use forkdesk_rules::fork::{Fork, Status};
use forkdesk_rules::ledger::Actor;

pub fn project(db: &dyn Db, entry: &Entry, before: Option<Fork>) -> Result<Fork> {
    let is_raise = before.is_none();
    if let Some(before) = &before {
        tally(db, before, -1)?;
    }
    let fork = Fork::after(before, entry)?;
    let id = &fork.id;
    tally(db, &fork, 1)?;

    // A mind's receipt changes nothing that anyone must hear of.
    let is_quiet = fork.seq < entry.body.seq;
    let is_news =
        fork.has_an_asker() && !is_quiet && !matches!(&entry.body.actor, Actor::Agent(name) if *name == fork.asker);
    let sql = "INSERT INTO fork_entries (seq, fork, news_for) VALUES ($1, $2, $3)";
    db.run(sql, params![entry.body.seq, id, is_news.then_some(&fork.asker)])?;

    if is_news && fork.answered_seq() == entry.body.seq {
        collection::owe(db, id, entry.body.seq)?;
    }
    if !is_quiet && !is_raise {
        snooze::wake_for_all(db, id)?;
    }
    index(db, &fork, entry.body.seq)?;
    if !is_raise {
        follower::note(db, &fork)?;
    }
    if let Event::ForkRuled { guideline: guideline @ Some(_), .. } = entry.body.event {
        precedent::set_guideline(db, id, guideline, entry.body.seq)?;
    }
    Ok(fork)
}

fn tally(db: &dyn Db, fork: &Fork, change: i64) -> Result<()> {
    let Fork { kind, status, asker, .. } = fork;
    let campaign = fork.wording.campaign.as_deref();
    let id = format!("{} {} {asker} {}", kind.name(), status.name(), campaign.unwrap_or_default());
    let sql = "INSERT INTO fork_counts (id, kind, status, asker, campaign, forks) VALUES ($1, $2, $3, $4, $5, $6)
               ON CONFLICT (id) DO UPDATE SET forks = fork_counts.forks + $6";
    db.run(sql, params![id, kind.name(), status.name(), asker, campaign, change])?;
    if change < 0 { db.run("DELETE FROM fork_counts WHERE id = $1 AND forks = 0", params![id]) } else { Ok(()) }
}

pub fn index(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    let is_open = fork.status == Status::Open;
    let content = fork.content();
    let first_ruling = fork.superseded.first().or(fork.ruling.as_ref());
    let ended_at = fork.closed.as_ref().map(|closed| closed.at).or(first_ruling.map(|ruling| ruling.at));
    let followed =
        fork.ruling.as_ref().zip(content.recommended.as_ref()).map(|(ruling, label)| ruling.choices.contains(label));
    db.run(
        "INSERT INTO forks (raised_seq, id, kind, status, asker, key, session, campaign, position,
             expires_at, ended_seq, raised_at, ended_at, authority, followed_recommendation, call_hash,
             review_at, awaits_countersignature)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
         ON CONFLICT (raised_seq) DO UPDATE SET status = $4, session = $7, campaign = $8, position = $9,
             expires_at = $10, ended_seq = $11, ended_at = $13, authority = $14, followed_recommendation = $15,
             call_hash = $16, review_at = $17, awaits_countersignature = $18",
        params![
            fork.raised_seq,
            fork.id,
            fork.kind.name(),
            fork.status.name(),
            fork.asker,
            fork.key,
            content.session(),
            fork.wording.campaign,
            content.order.map(i64::from),
            fork.expires_at.filter(|_| is_open),
            (!is_open).then(|| fork.answered_seq()),
            fork.raised_at,
            ended_at,
            fork.ruling.as_ref().map(|ruling| ruling.authority.name()),
            followed,
            content.call_hash(),
            fork.review_at,
            fork.awaits_countersignature().is_some(),
        ],
    )?;
    if fork.ruling.is_some() && fork.makes_precedent() {
        precedent::note_fork(db, fork, version)?;
    } else if !fork.refused.is_empty() {
        precedent::forget_fork(db, fork, version)?;
    }
    mind::index_fork(db, fork)?;
    search::index_fork(db, fork)
}
