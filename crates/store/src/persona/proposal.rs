//! Finds proposals through their table, and reads them from the ledger. A memory is a proposal that was remembered.

use crate::engine::prelude::*;
use crate::ledger::subject;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::persona::proposal::{Effect, Noticed, Proposal, State};

/// A field that is left at its default matches every proposal.
#[derive(Debug, Clone, Default)]
pub struct Filter<'a> {
    pub persona: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub effect: Option<Effect>,
    pub state: Option<State>,
    pub addressee: Option<&'a str>,
    pub moved_since: Option<Timestamp>,
    pub opened_before: Option<i64>,
    /// Keeps only those on the desk. A retired persona has none.
    pub pinned: bool,
    /// Leaves out what the router opened on the persona's behalf.
    pub own: bool,
    /// Keeps only those that are not final, all of which have a deadline.
    pub unfinished: bool,
    /// Keeps only those that an executor carries out.
    pub leased: bool,
}

impl<'a> Filter<'a> {
    pub fn of(persona: &'a str) -> Self {
        Self { persona: Some(persona), ..Self::default() }
    }

    pub fn done(self, effect: Effect) -> Self {
        Self { effect: Some(effect), state: Some(State::Executed), ..self }
    }

    pub(crate) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions
            .and("persona = $", self.persona)
            .and("kind = $", self.kind)
            .and("effect = $", self.effect.as_ref().map(digest::name))
            .and("state = $", self.state.as_ref().map(digest::name))
            .and("addressee = $", self.addressee)
            .and("moved_at > $", self.moved_since)
            .and("opened_seq < $", self.opened_before)
            .and_if(self.own, "noticed IS NULL")
            .and_if(
                self.pinned,
                "pinned = 1 AND persona NOT IN (SELECT name FROM identities WHERE revoked_at IS NOT NULL)",
            )
            .and_if(self.unfinished, "due_at IS NOT NULL")
            .and_if(self.leased, "effect IN ('photo', 'lease')");
        conditions
    }
}

pub fn get(db: &dyn Db, id: &ProposalId) -> Result<Option<Proposal>> {
    Ok(Proposal::fold(&subject::entries(db, Topic::Proposal, id)?)?)
}

/// The id came from a table, so its absence from the ledger is damage.
pub fn known(db: &dyn Db, id: &ProposalId) -> Result<Proposal> {
    get(db, id)?.ok_or_else(|| Error::not_in_ledger(id))
}

pub(crate) fn read_all(db: &dyn Db, ids: Vec<ProposalId>) -> Result<Vec<Proposal>> {
    ids.iter().map(|id| known(db, id)).collect()
}

pub fn by_retry_key(db: &dyn Db, persona: &str, retry_key: &str) -> Result<Option<Proposal>> {
    let ids = db.column("SELECT id FROM proposals WHERE persona = $1 AND key = $2", params![persona, retry_key])?;
    Ok(read_all(db, ids)?.pop())
}

pub fn by_fork(db: &dyn Db, fork: &ForkId) -> Result<Option<Proposal>> {
    Ok(read_all(db, db.column("SELECT id FROM proposals WHERE fork = $1", params![fork])?)?.pop())
}

/// Lists proposals, latest first.
pub fn latest(db: &dyn Db, filter: &Filter, limit: usize) -> Result<Vec<Proposal>> {
    let conditions = filter.conditions();
    let sql = format!("SELECT id FROM proposals WHERE {conditions} ORDER BY opened_seq DESC LIMIT {limit}");
    read_all(db, db.column(&sql, &conditions.params)?)
}

pub fn count(db: &dyn Db, filter: &Filter) -> Result<i64> {
    let conditions = filter.conditions();
    db.count(&format!("SELECT count(*) FROM proposals WHERE {conditions}"), &conditions.params)
}

pub fn due(db: &dyn Db, now: Timestamp) -> Result<Vec<Proposal>> {
    read_all(db, db.column("SELECT id FROM proposals WHERE due_at <= $1 ORDER BY due_at LIMIT 256", params![now])?)
}

/// Lists what the router has lately opened. The limit is more than any guardrail looks back over.
pub fn noticed(db: &dyn Db) -> Result<Vec<Noticed>> {
    let sql = "SELECT noticed, state, opened_at, moved_at FROM proposals WHERE noticed IS NOT NULL
               ORDER BY opened_seq DESC LIMIT 3200";
    db.all(sql, params![], |mut row| {
        Ok(Noticed {
            signal: row.take_json()?,
            state: row.take_named()?,
            opened_at: row.take()?,
            moved_at: row.take()?,
        })
    })
}
