//! One write transaction, for a call or for timed work.

use crate::core::prelude::*;
use forkdesk_rules::ledger::statement::Signed;
use forkdesk_rules::pause::{self, Pause};
use forkdesk_store::{Tx, fork};

pub struct Write<'a, 'tx> {
    pub db: &'tx dyn Db,
    pub desk: &'a Desk,
    pub now: Timestamp,
    pub(super) tx: &'a mut Tx<'tx>,
    /// The signed statement, which is stored with the first entry that a human makes.
    pub(super) statement: Option<&'a Signed>,
    /// The pauses that bind this write. There are none for humans, for timed work, or for winding down.
    pub(super) pauses: Vec<Pause>,
    /// Whether an agent may do this even when it has used up its quota of bytes.
    pub is_free_of_quota: bool,
}

impl<'a, 'tx> Write<'a, 'tx> {
    pub(super) fn new(tx: &'a mut Tx<'tx>, desk: &'a Desk) -> Self {
        Self { db: tx.db, desk, now: now(), tx, statement: None, pauses: Vec::new(), is_free_of_quota: false }
    }

    /// Does nothing if there is no change, so a retry succeeds even while its agent is paused.
    pub fn append(&mut self, actor: Actor, change: impl Into<Option<Change>>) -> Result<()> {
        let Some(change) = change.into() else { return Ok(()) };
        if let Actor::Agent(agent) = &actor
            && !self.pauses.is_empty()
        {
            self.check_not_paused(agent, self.session_of(agent, &change.event)?.as_deref())?;
        }
        let statement = self.statement.take_if(|_| matches!(actor, Actor::Human(_)));
        let ends_a_fork =
            matches!(change.event, Event::ForkRuled { .. } | Event::ForkWithdrawn { .. } | Event::ForkExpired { .. });
        self.tx.append(actor, self.now, change, statement)?;
        if ends_a_fork && let Some(ended) = self.tx.last_fork().cloned() {
            (self.desk.features.follow_fork)(self, &ended)?;
        }
        Ok(())
    }

    pub fn check_not_paused(&self, agent: &str, session: Option<&str>) -> Result<()> {
        Ok(pause::check(&self.pauses, agent, session)?)
    }

    /// The session that raised the fork which an event is about, if that fork is the agent's own.
    fn session_of(&self, agent: &str, event: &Event) -> Result<Option<String>> {
        let Some(id) = event.fork() else { return Ok(None) };
        let own = fork::get(self.db, id)?.filter(|fork| fork.asker == agent);
        Ok(own.and_then(|fork| fork.wording.content.source?.session))
    }

    /// Counts bytes that are kept beside the ledger against the caller's quota.
    pub fn count_bytes(&mut self, bytes: usize) {
        self.tx.bytes += bytes;
    }

    /// Has open pages redraw, for a change that appends no entry.
    pub fn redraw_pages(&mut self) {
        self.tx.redraw_pages();
    }

    pub fn fork(&mut self, id: &ForkId) -> Result<Fork> {
        self.tx.fork(id)
    }

    /// Appends what `who` did.
    pub fn record(&mut self, who: &Identity, change: impl Into<Option<Change>>) -> Result<()> {
        self.append(who.actor(), change)
    }

    pub fn record_all(&mut self, who: &Identity, changes: Vec<Change>) -> Result<()> {
        changes.into_iter().try_for_each(|change| self.record(who, change))
    }
}
