//! The table of documents, which are ruled forks and records. What one says is read from the ledger.

use crate::db::{Conditions, Db, Row, params};
use crate::{Error, Result, fork, ledger, mind, search, setting, ticket, vector};
use forkdesk_rules::commons::ticket::Ticket;
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::{ForkId, RulingId};
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::{Entry, Event};
use forkdesk_rules::precedent::{Document, Precedent};
use forkdesk_rules::record;
use std::collections::BTreeSet;

/// Which documents a search may look at.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub campaign: Option<String>,
    pub approvals: bool,
    campaigns: Option<BTreeSet<String>>,
    /// An agent, which sees only its own approvals.
    agent: Option<String>,
    /// An agent that sees nothing but its own.
    only: Option<String>,
}

impl Scope {
    /// All that `reader` may read, less approvals.
    pub fn of(reader: &Identity) -> Self {
        let name = Some(reader.name.clone());
        Self {
            campaigns: reader.campaigns.clone(),
            agent: name.clone().filter(|_| !reader.human),
            only: name.filter(|_| !reader.can(Capability::Read)),
            ..Self::default()
        }
    }

    pub fn within(self, campaign: Option<String>, approvals: bool) -> Self {
        Self { campaign, approvals, ..self }
    }

    /// Without approvals, and so the same for most agents.
    pub fn less_approvals(&self) -> Self {
        Self { approvals: false, agent: None, ..self.clone() }
    }

    /// Over the columns of `documents`.
    pub(crate) fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        conditions
            .and("campaign = $", self.campaign.as_ref())
            .and_among("campaign", self.campaigns.as_ref())
            .and_if(!self.approvals, "kind <> 'approval'")
            .and("(kind <> 'approval' OR asker = $)", self.agent.as_ref())
            .and("asker = $", self.only.as_ref());
        conditions
    }
}

/// A document as the ledger has it.
enum Stored {
    Fork(Box<Fork>),
    Record(Box<Precedent>),
}

fn read(db: &dyn Db, mut row: Row) -> Result<Stored> {
    let (id, entry, replaced_by) = (row.take::<ForkId>()?, row.take::<Option<i64>>()?, row.take()?);
    if id.starts_with("t-") {
        return Ok(Stored::Record(
            ticket::without_visitors(db, ticket::known(db, &id)?)?.precedent(replaced_by).into(),
        ));
    }
    let Some(seq) = entry else { return Ok(Stored::Fork(fork::known(db, &id)?.into())) };
    let entry =
        ledger::entry(db, seq)?.ok_or_else(|| Error::Damaged(format!("{id} is in a table and not in the ledger")))?;
    Ok(Stored::Record(record::precedent(&entry, replaced_by, mind::vouched(db, &id)?.as_ref())?.into()))
}

fn stored(db: &dyn Db, doc: i64) -> Result<Option<Stored>> {
    db.one("SELECT id, entry, replaced_by FROM documents WHERE doc = $1", params![doc], |row| read(db, row))
}

/// What a document is searched by, and its decisions. Both are empty if there is no such document.
pub fn whole(db: &dyn Db, doc: i64) -> Result<(Document, Vec<Precedent>)> {
    Ok(match stored(db, doc)? {
        Some(Stored::Fork(fork)) => (Document::of(&fork), Precedent::all_of(&fork)),
        Some(Stored::Record(record)) => (Document::of_record(&record), vec![*record]),
        None => Default::default(),
    })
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
    conditions.and("id = $", Some(if id.starts_with("f-") { as_fork.without_ruling() } else { id }));
    let doc = db.value(&format!("SELECT doc FROM documents WHERE {}", conditions.sql()), &conditions.params)?;
    let decisions = doc.map(|doc| decisions(db, doc)).transpose()?.unwrap_or_default();
    Ok(decisions.into_iter().find(|decision| decision.id == *id || decision.fork.as_ref() == Some(&as_fork)))
}

/// Gives a superseded decision the latest one in its line.
pub fn with_successor(db: &dyn Db, decision: Precedent, scope: &Scope) -> Result<Precedent> {
    // Imported records can point at each other in a ring.
    let (mut seen, mut latest) = (BTreeSet::from([decision.id.clone()]), None::<Precedent>);
    while let Some(next) = latest.as_ref().unwrap_or(&decision).superseded_by.clone()
        && seen.insert(next.clone())
        && let Some(next) = get(db, &next, scope)?
    {
        latest = Some(next);
    }
    Ok(Precedent { successor: latest.map(|latest| latest.shortened().into()), ..decision })
}

/// Oldest first, from those after document `after`.
pub fn list(db: &dyn Db, scope: &Scope, after: i64, limit: usize) -> Result<Vec<i64>> {
    let mut conditions = scope.conditions();
    conditions.and("doc > $", Some(after));
    db.column(
        &format!("SELECT doc FROM documents WHERE {} ORDER BY doc LIMIT {limit}", conditions.sql()),
        &conditions.params,
    )
}

/// What was decided at the desk comes first and the imported after it, each with the latest first.
pub fn latest(db: &dyn Db, scope: &Scope, skip: usize, limit: usize) -> Result<Vec<i64>> {
    let conditions = scope.conditions();
    let sql = format!(
        "SELECT doc FROM documents WHERE {} ORDER BY kind IN ('imported', 'ticket'), version DESC LIMIT {limit} OFFSET {skip}",
        conditions.sql()
    );
    db.column(&sql, &conditions.params)
}

/// Counts no further than `most`.
pub fn count(db: &dyn Db, scope: &Scope, most: i64) -> Result<i64> {
    let conditions = scope.conditions();
    let sql =
        format!("SELECT count(*) FROM (SELECT 1 FROM documents WHERE {} LIMIT {most}) AS found", conditions.sql());
    db.count(&sql, &conditions.params)
}

pub fn campaigns(db: &dyn Db, scope: &Scope) -> Result<Vec<String>> {
    let conditions = scope.conditions();
    db.column(
        &format!("SELECT DISTINCT campaign FROM documents WHERE campaign IS NOT NULL AND {}", conditions.sql()),
        &conditions.params,
    )
}

/// The entry that holds a record now.
pub fn entry_of(db: &dyn Db, id: &RulingId) -> Result<Option<Entry>> {
    Ok(ledger::select(db, "seq = (SELECT entry FROM documents WHERE id = $1)", params![id])?.pop())
}

/// Outdates whatever was worked out from a document.
fn changed(db: &dyn Db, doc: i64, version: i64) -> Result<()> {
    vector::forget(db, doc)?;
    setting::set(db, setting::PRECEDENT_VERSION, Some(&version.to_string()))
}

/// Notes that entry `version` changed a ruled fork.
pub(crate) fn note_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    if fork.kind != Kind::Approval {
        changed(db, fork.raised_seq, version)?;
    }
    db.run(
        "INSERT INTO documents VALUES ($1, $2, $3, $4, $5, $6, NULL, NULL) ON CONFLICT (doc) DO UPDATE SET version = $6",
        params![fork.raised_seq, fork.id, fork.kind.name(), fork.wording.campaign, fork.asker, version],
    )
}

/// For a fork whose only ruling a mind refused.
pub(crate) fn forget_fork(db: &dyn Db, fork: &Fork, version: i64) -> Result<()> {
    changed(db, fork.raised_seq, version)?;
    search::forget(db, fork.raised_seq)?;
    db.run("DELETE FROM documents WHERE doc = $1", params![fork.raised_seq])
}

/// One that a human has superseded stays, so that closing it again cannot put it back in force.
pub(crate) fn note_ticket(db: &dyn Db, ticket: &Ticket, is_precedent: bool, version: i64) -> Result<()> {
    let doc = ticket.opened_seq;
    if is_precedent {
        let sql = "INSERT INTO documents VALUES ($1, $2, 'ticket', NULL, NULL, $3, $1, NULL) ON CONFLICT DO NOTHING";
        db.run(sql, params![doc, ticket.id, version])?;
    } else if db.execute("DELETE FROM documents WHERE doc = $1 AND replaced_by IS NULL", params![doc])? > 0 {
        changed(db, doc, version)?;
        return search::forget(db, doc);
    }
    note_record(db, &RulingId(ticket.id.clone()), version)
}

/// Notes that entry `version` changed a record, and indexes it again.
pub(crate) fn note_record(db: &dyn Db, id: &RulingId, version: i64) -> Result<()> {
    let Some(doc) = db.value("UPDATE documents SET version = $2 WHERE id = $1 RETURNING doc", params![id, version])?
    else {
        return Ok(());
    };
    changed(db, doc, version)?;
    search::index(db, doc, &text_of(db, doc)?, search::Among::Decisions)
}

pub(crate) fn project(db: &dyn Db, entry: &Entry) -> Result<()> {
    let (seq, Some((id, campaign))) = (entry.body.seq, entry.body.event.record()) else { return Ok(()) };
    if let Event::RecordVouched { .. } = entry.body.event {
        return note_record(db, id, seq);
    }
    let mut kind = "imported";
    if let Event::RulingRecorded { supersedes, .. } = &entry.body.event {
        kind = "recorded";
        db.run("UPDATE documents SET replaced_by = $2 WHERE id = $1", params![supersedes, id])?;
    }
    let changed = db.execute(
        "INSERT INTO documents VALUES ($1, $2, $3, $4, NULL, $1, $1, NULL)
         ON CONFLICT (id) DO UPDATE SET entry = $1 WHERE $3 = 'imported' AND documents.kind = 'imported'",
        params![seq, id, kind, campaign],
    )?;
    if changed == 0 {
        return Err(entry.bad("takes the id of another decision").into());
    }
    note_record(db, id, seq)
}
