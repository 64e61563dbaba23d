//! Finds forks through their table, and reads them from the ledger.

use crate::db::{Conditions, Db, params};
use crate::{Error, Result, collection, ledger, mind, precedent, search, snooze};
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::{Authority, Fork, Kind, Status, Wording};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::{Actor, Entry, Event};
use std::collections::BTreeSet;

pub fn get(db: &dyn Db, id: &str) -> Result<Option<Fork>> {
    as_of(db, id, i64::MAX)
}

/// The fork as it stood just after entry `seq`.
pub fn as_of(db: &dyn Db, id: &str, seq: i64) -> Result<Option<Fork>> {
    Ok(Fork::fold(&entries_to_fold(db, id, seq)?)?)
}

/// How a fork was worded just after entry `seq`.
pub fn wording_at(db: &dyn Db, id: &ForkId, seq: i64) -> Result<Wording> {
    Ok(as_of(db, id, seq)?.ok_or_else(|| Error::Damaged(format!("{id} was not raised by entry {seq}")))?.wording)
}

const ITS_ENTRIES: &str = "seq IN (SELECT seq FROM fork_entries WHERE fork = $1 AND seq <= $2)";

pub(crate) fn entries(db: &dyn Db, id: &str, up_to: i64) -> Result<Vec<Entry>> {
    ledger::select(db, ITS_ENTRIES, params![id, up_to])
}

/// Leaves out the content of every wording but the last, since fifty revisions can hold a hundred megabytes.
pub(crate) fn entries_to_fold(db: &dyn Db, id: &str, up_to: i64) -> Result<Vec<Entry>> {
    let replaced = "name = 'content' AND seq < (SELECT max(seq) FROM fork_entries JOIN parts USING (seq)
                    WHERE fork = $1 AND seq <= $2 AND name = 'content')";
    ledger::select_without(db, ITS_ENTRIES, replaced, params![id, up_to])
}

/// For an id that came from a table.
pub fn known(db: &dyn Db, id: &ForkId) -> Result<Fork> {
    get(db, id)?.ok_or_else(|| Error::Damaged(format!("{id} is in a table and not in the ledger")))
}

pub fn by_key(db: &dyn Db, asker: &str, key: &str) -> Result<Option<Fork>> {
    let id = db.value("SELECT id FROM forks WHERE asker = $1 AND key = $2", params![asker, key])?;
    id.map(|id| known(db, &id)).transpose()
}

/// The asker's last approval of this same call that a human ruled on.
pub fn last_ruled_call(db: &dyn Db, asker: &str, call_hash: &str) -> Result<Option<Fork>> {
    let sql = "SELECT id FROM forks WHERE call_hash = $1 AND asker = $2 AND authority = 'operator' ORDER BY ended_seq DESC LIMIT 1";
    db.value(sql, params![call_hash, asker])?.map(|id| known(db, &id)).transpose()
}

/// A field that is `None` does not narrow.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub campaign: Option<String>,
    pub campaigns: Option<BTreeSet<String>>,
    pub asker: Option<String>,
    pub session: Option<String>,
    pub authority: Option<Authority>,
    /// Leaves out forks ruled with this authority.
    pub not_authority: Option<Authority>,
    /// Ruled with no human.
    pub automatic: bool,
    pub uncollected: bool,
    /// A retired agent's reports are left out.
    pub awaits_countersignature: bool,
    pub ended_before: Option<Timestamp>,
    pub raised_before: Option<Timestamp>,
    pub raised_after: Option<Timestamp>,
    pub review_before: Option<Timestamp>,
    /// Leaves out what this human has snoozed.
    pub awake_for: Option<String>,
    /// Only questions, and this agent's own forks.
    pub readable_by: Option<String>,
    /// Only this agent's own forks.
    pub owned_by: Option<String>,
}

impl Filter {
    pub(crate) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        // Few forks are uncollected and most are ruled, which SQLite cannot know, so it is kept from that index.
        let status = if self.uncollected { "status || '' = $" } else { "status = $" };
        conditions
            .and(status, self.status.map(Status::name))
            .and_if(self.automatic, "authority <> 'operator'")
            .and("kind = $", self.kind.map(Kind::name))
            .and("campaign = $", self.campaign.as_ref())
            .and_among("campaign", self.campaigns.as_ref())
            .and("asker = $", self.asker.as_ref())
            .and("session = $", self.session.as_ref())
            .and("authority = $", self.authority.map(Authority::name))
            .and("coalesce(authority, '') <> $", self.not_authority.map(Authority::name))
            .and_if(self.uncollected, "id IN (SELECT fork FROM collections WHERE owed > seq)")
            .and_if(self.awaits_countersignature, "awaits_countersignature = 1 AND asker NOT IN (SELECT name FROM identities WHERE revoked_at IS NOT NULL)")
            .and("ended_at <= $", self.ended_before)
            .and("raised_at <= $", self.raised_before)
            .and("raised_at > $", self.raised_after)
            .and("review_at <= $", self.review_before)
            .and("id NOT IN (SELECT fork FROM snoozes WHERE human = $)", self.awake_for.as_ref())
            .and("(kind = 'question' OR (asker = $ AND kind <> 'pairing'))", self.readable_by.as_ref())
            .and("asker = $ AND kind <> 'pairing'", self.owned_by.as_ref());
        conditions
    }
}

pub fn count(db: &dyn Db, filter: &Filter) -> Result<i64> {
    let Filter { status, kind, campaign, campaigns, asker, readable_by, owned_by, .. } = filter.clone();
    let tallied = Filter { status, kind, campaign, campaigns, asker, readable_by, owned_by, ..Filter::default() };
    let total = match tallied == *filter {
        true => "CAST(coalesce(sum(forks), 0) AS BIGINT) FROM fork_counts",
        false => "count(*) FROM forks",
    };
    let conditions = filter.conditions();
    db.count(&format!("SELECT {total} WHERE {}", conditions.sql()), &conditions.params)
}

/// Oldest first, from those raised after entry `after`.
pub fn list(db: &dyn Db, filter: &Filter, after: i64, limit: usize) -> Result<Vec<ForkId>> {
    let mut conditions = filter.conditions();
    conditions.and("raised_seq > $", Some(after));
    db.column(
        &format!("SELECT id FROM forks WHERE {} ORDER BY raised_seq LIMIT {limit}", conditions.sql()),
        &conditions.params,
    )
}

/// The last to end come first.
pub fn ended(db: &dyn Db, filter: &Filter, skip: usize, limit: usize) -> Result<Vec<ForkId>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT id FROM forks WHERE ended_seq IS NOT NULL AND {} ORDER BY ended_seq DESC LIMIT {limit} OFFSET {skip}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// An open fork's place in the queue.
#[derive(Debug, Clone)]
pub struct Queued {
    pub id: ForkId,
    pub kind: Kind,
    pub asker: String,
    pub campaign: Option<String>,
    pub raised_at: Timestamp,
}

/// The open forks, by `order` and then by age.
pub fn queue(db: &dyn Db, filter: &Filter) -> Result<Vec<Queued>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT id, kind, asker, campaign, raised_at FROM forks WHERE status = 'open' AND {}
         ORDER BY position NULLS LAST, raised_seq",
        conditions.sql()
    );
    db.all(&sql, &conditions.params, |mut row| {
        Ok(Queued {
            id: row.take()?,
            kind: row.take_named()?,
            asker: row.take()?,
            campaign: row.take()?,
            raised_at: row.take()?,
        })
    })
}

pub fn campaigns(db: &dyn Db) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT campaign FROM fork_counts WHERE campaign IS NOT NULL ORDER BY campaign", params![])
}

pub(crate) fn askers_in(db: &dyn Db, campaigns: &BTreeSet<String>) -> Result<Vec<String>> {
    let conditions = Filter { campaigns: Some(campaigns.clone()), ..Filter::default() }.conditions();
    db.column(&format!("SELECT DISTINCT asker FROM fork_counts WHERE {}", conditions.sql()), &conditions.params)
}

pub fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<ForkId>> {
    db.column("SELECT id FROM forks WHERE expires_at <= $1 ORDER BY expires_at LIMIT 256", params![now])
}

/// The entries after `since` in which someone else acted on `asker`'s forks.
pub fn news(db: &dyn Db, asker: &str, session: Option<&str>, since: i64, limit: usize) -> Result<Vec<(i64, ForkId)>> {
    let mut conditions = Conditions::default();
    conditions.and("news_for = $", Some(asker)).and("seq > $", Some(since)).and("session = $", session);
    let sql = format!(
        "SELECT seq, fork FROM fork_entries JOIN forks ON forks.id = fork WHERE {} ORDER BY seq LIMIT {limit}",
        conditions.sql()
    );
    db.all(&sql, &conditions.params, |mut row| Ok((row.take()?, row.take()?)))
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
    let Some(id) = entry.body.event.fork() else { return Ok(None) };
    // A second raise of one id is refused by the table.
    let is_raise = matches!(entry.body.event, Event::ForkRaised { .. });
    let earlier = if is_raise { Vec::new() } else { entries_to_fold(db, id, entry.body.seq)? };
    let Some(fork) = Fork::fold(earlier.iter().chain([entry]))? else { return Ok(None) };
    if let Some(before) = Fork::fold(&earlier)? {
        tally(db, &before, -1)?;
    }
    tally(db, &fork, 1)?;

    // A mind's receipt changes nothing that anyone must hear of.
    let is_quiet = fork.seq < entry.body.seq;
    let is_news =
        fork.has_an_asker() && !is_quiet && !matches!(&entry.body.actor, Actor::Agent(name) if *name == fork.asker);
    db.run(
        "INSERT INTO fork_entries VALUES ($1, $2, $3)",
        params![entry.body.seq, id, is_news.then_some(&fork.asker)],
    )?;

    if is_news && fork.answered_seq() == entry.body.seq {
        collection::owe(db, id, entry.body.seq)?;
    }
    if !is_quiet && !is_raise {
        snooze::wake_for_all(db, id)?;
    }
    index(db, &fork, entry.body.seq).map(|()| Some(fork))
}

fn tally(db: &dyn Db, fork: &Fork, change: i64) -> Result<()> {
    let (kind, status, campaign) = (fork.kind.name(), fork.status.name(), &fork.wording.campaign);
    let id = format!("{kind} {status} {} {}", fork.asker, campaign.as_deref().unwrap_or_default());
    db.run(
        "INSERT INTO fork_counts VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET forks = fork_counts.forks + $6",
        params![id, kind, status, fork.asker, campaign, change],
    )?;
    if change < 0 { db.run("DELETE FROM fork_counts WHERE id = $1 AND forks = 0", params![id]) } else { Ok(()) }
}

pub(crate) fn index(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    let (is_open, content) = (fork.status == Status::Open, fork.content());
    let first_ruling = fork.superseded.first().or(fork.ruling.as_ref());
    let ended_at = fork.closed.as_ref().map(|closed| closed.at).or(first_ruling.map(|ruling| ruling.at));
    let followed =
        fork.ruling.as_ref().zip(content.recommended.as_ref()).map(|(ruling, label)| ruling.choices.contains(label));
    db.run(
        "INSERT INTO forks VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
         ON CONFLICT (raised_seq) DO UPDATE SET status = $4, session = $7, campaign = $8, position = $9, expires_at = $10,
             ended_seq = $11, ended_at = $13, authority = $14, followed_recommendation = $15, call_hash = $16,
             review_at = $17, awaits_countersignature = $18",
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
