//! The table of documents, which are ruled forks and records. What one says is read from the ledger.

pub mod vector;

use crate::commons::ticket;
use crate::engine::prelude::*;
use crate::{fork, ledger};
use forkdesk_rules::id::Made;
use forkdesk_rules::identity::{ReadScope, Sight};
use forkdesk_rules::precedent::{Document, Precedent, record};
use std::collections::BTreeSet;

/// Which documents a search may look at.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub campaign: Option<String>,
    pub approvals: bool,
    readable: ReadScope,
}

impl Scope {
    /// Leaves out approvals.
    pub fn of(readable: ReadScope) -> Self {
        Self { readable, ..Self::default() }
    }

    pub fn within(self, campaign: Option<String>, approvals: bool) -> Self {
        Self { campaign, approvals, ..self }
    }

    /// Leaves out approvals, which makes the scope the same for most agents.
    pub fn less_approvals(&self) -> Self {
        let mut scope = Self { approvals: false, ..self.clone() };
        if let Sight::OwnAndShared(_) = scope.readable.sight {
            scope.readable.sight = Sight::Everything;
        }
        scope
    }

    /// The conditions are on the columns of `documents`.
    pub(crate) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions
            .and("campaign = $", self.campaign.as_ref())
            .and_if(!self.approvals, "kind <> 'approval'")
            .and_readable(&self.readable, "asker = $", "kind <> 'approval'");
        conditions
    }
}

/// Returns the text by which a document is searched, and its decisions. Both are empty if there is no such document.
pub fn whole(db: &dyn Db, doc: i64) -> Result<(Document, Vec<Precedent>)> {
    let found = db.one("SELECT id, entry, replaced_by FROM documents WHERE doc = $1", params![doc], Ok)?;
    let Some(mut row) = found else { return Ok(Default::default()) };
    let id: RulingId = row.take()?;
    let seq: Option<i64> = row.take()?;
    let replaced_by = row.take()?;
    let record = if id.made() == Some(Made::OnATicket) {
        ticket::without_visitors(db, ticket::known(db, &TicketId(id.to_string()))?)?.precedent(replaced_by)
    } else if let Some(seq) = seq {
        let entry = ledger::entry(db, seq)?.ok_or_else(|| Error::not_in_ledger(&id))?;
        let vouched = ledger::select(db, "seq = (SELECT vouched FROM claims WHERE id = $1)", params![id])?;
        record::precedent(&entry, replaced_by, vouched.last())?
    } else {
        let fork = fork::known(db, &ForkId(id.0))?;
        return Ok((Document::of(&fork), Precedent::all_of(&fork)));
    };
    Ok((Document::of_record(&record), vec![record]))
}

pub fn text_of(db: &dyn Db, doc: i64) -> Result<Document> {
    Ok(whole(db, doc)?.0)
}

/// A document's decisions, latest first. The caller has found it within a [`Scope`].
pub fn decisions(db: &dyn Db, doc: i64) -> Result<Vec<Precedent>> {
    Ok(whole(db, doc)?.1)
}

pub fn get(db: &dyn Db, id: &RulingId, scope: &Scope) -> Result<Option<Precedent>> {
    let as_fork = ForkId(id.0.clone());
    let mut conditions = scope.conditions();
    conditions.and(
        "id = $",
        Some(if id.made() == Some(Made::OnAFork) { as_fork.without_ruling().0 } else { id.to_string() }),
    );
    let doc = db.value(&format!("SELECT doc FROM documents WHERE {conditions}"), &conditions.params)?;
    let Some(doc) = doc else { return Ok(None) };
    Ok(decisions(db, doc)?.into_iter().find(|decision| decision.id == *id || decision.fork.as_ref() == Some(&as_fork)))
}

/// Fills in a superseded decision's `successor`, which is the last in the chain of those that replaced it.
pub fn with_successor(db: &dyn Db, decision: Precedent, scope: &Scope) -> Result<Precedent> {
    // Imported records can point at each other in a ring.
    let mut seen = BTreeSet::from([decision.id.clone()]);
    let mut latest: Option<Precedent> = None;
    while let Some(next) = latest.as_ref().unwrap_or(&decision).superseded_by.clone()
        && seen.insert(next.clone())
        && let Some(next) = get(db, &next, scope)?
    {
        latest = Some(next);
    }
    Ok(Precedent { successor: latest.map(|latest| latest.shortened().into()), ..decision })
}

/// Lists the documents that follow document `after`, oldest first.
pub fn list(db: &dyn Db, scope: &Scope, after: i64, limit: usize) -> Result<Vec<i64>> {
    let mut conditions = scope.conditions();
    conditions.and("doc > $", Some(after));
    let sql = format!("SELECT doc FROM documents WHERE {conditions} ORDER BY doc LIMIT {limit}");
    db.column(&sql, &conditions.params)
}

/// What was decided at the desk comes first and the imported after it, each with the latest first.
pub fn latest(db: &dyn Db, scope: &Scope, skip: usize, limit: usize) -> Result<Vec<i64>> {
    let conditions = scope.conditions();
    let sql = format!(
        "SELECT doc FROM documents WHERE {conditions}
         ORDER BY kind IN ('imported', 'ticket'), version DESC LIMIT {limit} OFFSET {skip}"
    );
    db.column(&sql, &conditions.params)
}

/// Counts no further than `most`.
pub fn count(db: &dyn Db, scope: &Scope, most: i64) -> Result<i64> {
    let conditions = scope.conditions();
    let sql = format!("SELECT count(*) FROM (SELECT 1 FROM documents WHERE {conditions} LIMIT {most}) AS found");
    db.count(&sql, &conditions.params)
}

pub fn campaigns(db: &dyn Db, scope: &Scope) -> Result<Vec<String>> {
    let conditions = scope.conditions();
    let sql = format!("SELECT DISTINCT campaign FROM documents WHERE campaign IS NOT NULL AND {conditions}");
    db.column(&sql, &conditions.params)
}

/// The entry that holds a record now.
pub fn entry_of(db: &dyn Db, id: &RulingId) -> Result<Option<Entry>> {
    Ok(ledger::select(db, "seq = (SELECT entry FROM documents WHERE id = $1)", params![id])?.pop())
}
