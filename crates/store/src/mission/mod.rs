//! Finds missions through their table, and reads them from the ledger.

pub mod block;

use crate::engine::prelude::*;
use crate::fork;
use crate::ledger::{self, subject};
use forkdesk_rules::identity::ReadScope;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::mission::{Mission, Phase};
use serde::Serialize;

/// Where the board keeps a mission.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shelf {
    /// Failures that no human has acknowledged.
    Pinned,
    Waiting,
    UnderWay,
    Ended,
}

/// A field that is left at its default matches every mission.
#[derive(Debug, Clone, Default)]
pub struct Filter<'a> {
    pub shelf: Option<Shelf>,
    pub phase: Option<Phase>,
    pub agent: Option<&'a str>,
    pub readable: ReadScope,
}

impl Filter<'_> {
    fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        // A retired agent's failures and unfinished work need nobody's attention, so they count as ended.
        let shelf = match self.shelf {
            Some(Shelf::Pinned | Shelf::UnderWay) => {
                "shelf = $ AND agent NOT IN (SELECT name FROM identities WHERE revoked_at IS NOT NULL)"
            }
            Some(Shelf::Ended) => {
                "(shelf = $ OR (shelf <> 'waiting'
                  AND agent IN (SELECT name FROM identities WHERE revoked_at IS NOT NULL)))"
            }
            Some(Shelf::Waiting) | None => "shelf = $",
        };
        conditions
            .and(shelf, self.shelf.as_ref().map(digest::name))
            .and("phase = $", self.phase.map(Phase::name))
            .and("agent = $", self.agent)
            .and_readable(&self.readable, "agent = $", "1 = 1");
        conditions
    }
}

/// A letter that a ruling made has the ruling's author, words and comments, which are stored only there.
pub fn get(db: &dyn Db, name: &str) -> Result<Option<Mission>> {
    let mut mission = Mission::fold(&subject::entries(db, Topic::Mission, name)?)?;
    for letter in mission.iter_mut().flat_map(|mission| &mut mission.letters) {
        if let Some(id) = letter.fork.as_ref().filter(|_| letter.ruling.is_some())
            && let Some(ruling) = fork::known(db, id)?.ruling
        {
            letter.by = ruling.by;
            letter.words = ruling.words;
            letter.comments = ruling.comments;
        }
    }
    Ok(mission)
}

/// Where a mission stands, from its opening letter and its last two. See [`Mission::fold_ends`].
pub fn ends(db: &dyn Db, name: &str) -> Result<Option<Mission>> {
    let letters = "SELECT seq FROM subject_entries WHERE topic = 'mission' AND name = $1 AND what = 'letter_posted'";
    let opening: Option<i64> = db.value(&format!("{letters} ORDER BY seq LIMIT 1"), params![name])?;
    let last_two: Vec<i64> = db.column(&format!("{letters} ORDER BY seq DESC LIMIT 2"), params![name])?;
    let condition = "seq IN (SELECT seq FROM subject_entries WHERE topic = 'mission' AND name = $1 AND seq >= $2
                     UNION SELECT $3)";
    let (Some(opening), Some(from)) = (opening, last_two.last()) else { return Ok(None) };
    let entries = ledger::select(db, condition, params![name, from, opening])?;
    Ok(if last_two.contains(&opening) { Mission::fold(&entries)? } else { Mission::fold_ends(&entries)? })
}

/// The size of what a mission's letters say.
pub fn bytes(db: &dyn Db, name: &str) -> Result<usize> {
    let sql = "SELECT coalesce(sum(octet_length(text)), 0) FROM parts
               WHERE seq IN (SELECT seq FROM subject_entries WHERE topic = 'mission' AND name = $1)";
    Ok(db.count(sql, params![name])? as usize)
}

/// The name came from a table, so its absence from the ledger is damage.
pub fn known(db: &dyn Db, name: &str) -> Result<Mission> {
    get(db, name)?.ok_or_else(|| Error::not_in_ledger("a mission"))
}

/// The mission that waits on this landing.
pub fn waiting_on(db: &dyn Db, fork: &ForkId) -> Result<Option<Mission>> {
    let name: Option<String> = db.value("SELECT name FROM missions WHERE fork = $1", params![fork])?;
    name.map(|name| known(db, &name)).transpose()
}

/// The open landings, each with its mission's name.
pub fn landings(db: &dyn Db) -> Result<Vec<(String, ForkId)>> {
    db.pairs("SELECT name, fork FROM missions WHERE shelf = 'waiting'", params![])
}

pub fn count(db: &dyn Db, filter: &Filter) -> Result<i64> {
    let conditions = filter.conditions();
    db.count(&format!("SELECT count(*) FROM missions WHERE {conditions}"), &conditions.params)
}

/// How many of the missions in this scope are at `merge_wait`.
pub fn count_waiting(db: &dyn Db, readable: ReadScope) -> Result<i64> {
    count(db, &Filter { shelf: Some(Shelf::Waiting), readable, ..Filter::default() })
}

/// Lists missions, with the last to change first.
pub fn latest(db: &dyn Db, filter: &Filter, limit: usize) -> Result<Vec<String>> {
    let conditions = filter.conditions();
    let sql = format!("SELECT name FROM missions WHERE {conditions} ORDER BY seq DESC LIMIT {limit}");
    db.column(&sql, &conditions.params)
}

/// Lists the missions that were opened after entry `after`, oldest first, each with the entry that opened it.
pub fn list(db: &dyn Db, filter: &Filter, after: i64, limit: usize) -> Result<Vec<(String, i64)>> {
    let mut conditions = filter.conditions();
    conditions.and("opened_seq > $", Some(after));
    let sql = format!("SELECT name, opened_seq FROM missions WHERE {conditions} ORDER BY opened_seq LIMIT {limit}");
    db.pairs(&sql, &conditions.params)
}
