//! Finds forks through their table, and reads them from the ledger.

pub mod collection;
pub mod draft;
pub mod snooze;

use crate::engine::prelude::*;
use crate::ledger;
use forkdesk_rules::fork::{Authority, Fork, Kind, Status, Wording};
use forkdesk_rules::identity::ReadScope;

pub fn get(db: &dyn Db, id: &ForkId) -> Result<Option<Fork>> {
    as_of(db, id, i64::MAX)
}

/// The fork as it stood just after entry `seq`.
pub fn as_of(db: &dyn Db, id: &ForkId, seq: i64) -> Result<Option<Fork>> {
    Ok(Fork::fold(&entries_to_fold(db, id, seq)?)?)
}

/// How a fork was worded just after entry `seq`.
pub fn wording_at(db: &dyn Db, id: &ForkId, seq: i64) -> Result<Wording> {
    Ok(as_of(db, id, seq)?.ok_or_else(|| Error::Damaged(format!("{id} was not raised by entry {seq}")))?.wording)
}

const ITS_ENTRIES: &str = "seq IN (SELECT seq FROM fork_entries WHERE fork = $1 AND seq <= $2)";

pub(crate) fn entries(db: &dyn Db, id: &ForkId, up_to: i64) -> Result<Vec<Entry>> {
    ledger::select(db, ITS_ENTRIES, params![id, up_to])
}

/// Leaves out the content of every wording but the last, since fifty revisions can hold a hundred megabytes. It also
/// leaves out any statement that is large enough to hold files.
pub(crate) fn entries_to_fold(db: &dyn Db, id: &ForkId, up_to: i64) -> Result<Vec<Entry>> {
    let replaced = "(name = 'statement' AND octet_length(text) > 100000) OR name = 'content' AND seq < (SELECT max(seq) FROM fork_entries JOIN parts USING (seq)
                    WHERE fork = $1 AND seq <= $2 AND name = 'content')";
    ledger::select_without(db, ITS_ENTRIES, Some(replaced), params![id, up_to])
}

/// The id came from a table, so its absence from the ledger is damage.
pub fn known(db: &dyn Db, id: &ForkId) -> Result<Fork> {
    get(db, id)?.ok_or_else(|| Error::not_in_ledger(id))
}

pub fn by_retry_key(db: &dyn Db, asker: &str, retry_key: &str) -> Result<Option<Fork>> {
    let id = db.value("SELECT id FROM forks WHERE asker = $1 AND key = $2", params![asker, retry_key])?;
    id.map(|id| known(db, &id)).transpose()
}

/// The asker's last approval of this same call that a human ruled on.
pub fn last_ruled_call(db: &dyn Db, asker: &str, call_hash: &str) -> Result<Option<Fork>> {
    let sql = "SELECT id FROM forks WHERE call_hash = $1 AND asker = $2 AND authority = 'operator'
               ORDER BY ended_seq DESC LIMIT 1";
    db.value(sql, params![call_hash, asker])?.map(|id| known(db, &id)).transpose()
}

/// The approvals that the same asker raised before `fork` in a session, latest first, less those that a rule answered.
pub fn approvals_before(db: &dyn Db, fork: &Fork, session: &str, limit: usize) -> Result<Vec<ForkId>> {
    let sql = format!(
        "SELECT id FROM forks WHERE raised_seq < $1 AND asker = $2 AND session = $3 AND kind = 'approval'
         AND coalesce(authority, 'operator') = 'operator' ORDER BY raised_seq DESC LIMIT {limit}"
    );
    db.column(&sql, params![fork.raised_seq, fork.asker, session])
}

/// A field that is left at its default matches every fork.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub campaign: Option<String>,
    pub asker: Option<String>,
    pub session: Option<String>,
    pub authority: Option<Authority>,
    /// Leaves out forks ruled with this authority.
    pub not_authority: Option<Authority>,
    /// Keeps only forks that were ruled with no human.
    pub automatic: bool,
    pub uncollected: bool,
    /// Keeps only answers that await a countersignature, apart from a retired agent's.
    pub awaits_countersignature: bool,
    /// Whether their askers withdrew them as settled by an earlier decision.
    pub settled: Option<bool>,
    /// Leaves out the questions that are with their askers, who are weighing earlier rulings.
    pub not_held: bool,
    /// Keeps only forks that were ruled on or ended by this entry or a later one or, if open, were raised by one.
    pub since_entry: Option<i64>,
    pub ended_before: Option<Timestamp>,
    pub raised_before: Option<Timestamp>,
    pub raised_after: Option<Timestamp>,
    pub review_before: Option<Timestamp>,
    /// Leaves out what this human has snoozed.
    pub awake_for: Option<String>,
    pub readable: ReadScope,
    /// Keeps only this agent's own forks.
    pub owned_by: Option<String>,
}

/// The asker of a pairing is only the name that a stranger asked for, so nobody owns a pairing.
const IS_OWN: &str = "asker = $ AND kind <> 'pairing'";

impl Filter {
    fn leaves_out_rules_on_calls(&self) -> bool {
        self.not_authority == Some(Authority::Standing)
            || self.authority.is_some_and(|authority| authority != Authority::Standing)
    }

    pub(crate) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        // Few forks are uncollected and most are ruled, so `|| ''` keeps SQLite from using the index on `status`.
        let status = if self.uncollected { "status || '' = $" } else { "status = $" };
        let to_countersign =
            "awaits_countersignature = 1 AND asker NOT IN (SELECT name FROM identities WHERE revoked_at IS NOT NULL)";
        conditions
            .and(status, self.status.map(Status::name))
            .and_if(self.automatic, "authority <> 'operator'")
            .and("kind = $", self.kind.map(Kind::name))
            .and("campaign = $", self.campaign.as_ref())
            .and("asker = $", self.asker.as_ref())
            .and("session = $", self.session.as_ref())
            .and("authority = $", self.authority.map(Authority::name))
            .and("coalesce(authority, '') <> $", self.not_authority.map(Authority::name))
            // These two say nothing new. A partial index is used only by a query that spells out its condition.
            .and_if(self.leaves_out_rules_on_calls(), "coalesce(authority, '') <> 'standing'")
            .and_if(self.kind == Some(Kind::Pairing), "kind = 'pairing'")
            .and_if(self.uncollected, "id IN (SELECT fork FROM collections WHERE owed > seq)")
            .and_if(self.awaits_countersignature, to_countersign)
            .and_if(self.settled == Some(true), "id IN (SELECT fork FROM followers WHERE how = 'settled')")
            .and_if(
                self.settled == Some(false),
                "NOT EXISTS (SELECT 1 FROM followers WHERE fork = id AND how = 'settled')",
            )
            .and_if(self.not_held, "id NOT IN (SELECT fork FROM notice_holds WHERE hides = 1)")
            .and("coalesce(ended_seq, raised_seq) >= $", self.since_entry)
            .and("ended_at <= $", self.ended_before)
            .and("raised_at <= $", self.raised_before)
            .and("raised_at > $", self.raised_after)
            .and("review_at <= $", self.review_before)
            .and("id NOT IN (SELECT fork FROM snoozes WHERE human = $)", self.awake_for.as_ref())
            .and_readable(&self.readable, IS_OWN, "kind = 'question'")
            .and(IS_OWN, self.owned_by.as_ref());
        conditions
    }
}

pub fn count(db: &dyn Db, filter: &Filter) -> Result<i64> {
    let Filter { status, kind, campaign, asker, readable, owned_by, .. } = filter.clone();
    let tallied = Filter { status, kind, campaign, asker, readable, owned_by, ..Filter::default() };
    let total = match tallied == *filter {
        true => "CAST(coalesce(sum(forks), 0) AS BIGINT) FROM fork_counts",
        false => "count(*) FROM forks",
    };
    let conditions = filter.conditions();
    db.count(&format!("SELECT {total} WHERE {conditions}"), &conditions.params)
}

/// Lists the forks that were raised after entry `after`, oldest first.
pub fn list(db: &dyn Db, filter: &Filter, after: i64, limit: usize) -> Result<Vec<ForkId>> {
    let mut conditions = filter.conditions();
    conditions.and("raised_seq > $", Some(after));
    let sql = format!("SELECT id FROM forks WHERE {conditions} ORDER BY raised_seq LIMIT {limit}");
    db.column(&sql, &conditions.params)
}

/// Lists the forks that have ended, latest first.
pub fn ended(db: &dyn Db, filter: &Filter, skip: usize, limit: usize) -> Result<Vec<ForkId>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT id FROM forks WHERE ended_seq IS NOT NULL AND {conditions}
         ORDER BY ended_seq DESC LIMIT {limit} OFFSET {skip}"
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
        "SELECT id, kind, asker, campaign, raised_at FROM forks WHERE status = 'open' AND {conditions}
         ORDER BY position NULLS LAST, raised_seq"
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

pub(crate) fn askers_in(db: &dyn Db, scope: &ReadScope) -> Result<Vec<String>> {
    let conditions = Filter { readable: scope.clone(), ..Filter::default() }.conditions();
    db.column(&format!("SELECT DISTINCT asker FROM fork_counts WHERE {conditions}"), &conditions.params)
}

pub fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<ForkId>> {
    db.column("SELECT id FROM forks WHERE expires_at <= $1 ORDER BY expires_at LIMIT 256", params![now])
}

/// The entries after `since` in which someone else acted on `asker`'s forks.
pub fn news(db: &dyn Db, asker: &str, session: Option<&str>, since: i64, limit: usize) -> Result<Vec<(i64, ForkId)>> {
    let mut conditions = Conditions::default();
    conditions.and("news_for = $", Some(asker)).and("seq > $", Some(since)).and("session = $", session);
    let sql = format!(
        "SELECT seq, fork FROM fork_entries JOIN forks ON forks.id = fork WHERE {conditions} ORDER BY seq LIMIT {limit}"
    );
    db.pairs(&sql, &conditions.params)
}

/// A request to join is withdrawn when it is admitted. The latest comes first.
pub fn withdrawn_pairings(db: &dyn Db) -> Result<Vec<ForkId>> {
    db.column("SELECT id FROM forks WHERE kind = 'pairing' AND status = 'withdrawn' ORDER BY raised_at DESC", params![])
}
