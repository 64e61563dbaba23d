//! The table of documents, which are ruled forks and records. What one says is read from the ledger.

pub mod follower;
pub mod vector;

use crate::commons::ticket;
use crate::engine::prelude::*;
use crate::{fork, ledger, setting};
use forkdesk_rules::id::Made;
use forkdesk_rules::identity::{ReadScope, Sight};
use forkdesk_rules::precedent::{Document, Precedent, record};
use std::collections::BTreeSet;

/// Which documents a search may look at.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub campaign: Option<String>,
    pub approvals: bool,
    /// Keeps only what was ruled here. With no `campaign`, it keeps only what has none.
    pub is_for_a_session: bool,
    /// Keeps only what this entry or a later one changed.
    pub since_entry: Option<i64>,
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
            .and_if(self.is_for_a_session, "kind IN ('question', 'recorded')")
            .and_if(self.is_for_a_session && self.campaign.is_none(), "campaign IS NULL")
            .and("version >= $", self.since_entry)
            .and_if(!self.approvals, "kind <> 'approval'")
            .and_readable(&self.readable, "asker = $", "kind <> 'approval'");
        conditions
    }
}

/// The last entries that changed a decision, other than one on a tool call.
pub struct Versions {
    pub latest: i64,
    /// Since this one, there have only been first rulings on questions.
    pub revised: i64,
}

pub fn versions(db: &dyn Db) -> Result<Versions> {
    let sql = "SELECT (SELECT value FROM settings WHERE name = $1), (SELECT value FROM settings WHERE name = $2)";
    let found = db.pairs(sql, params![setting::PRECEDENT_VERSION, setting::PRECEDENT_REVISED])?.pop();
    let (latest, revised) = found.unwrap_or_default();
    let number = |text: Option<String>| text.and_then(|text| text.parse().ok()).unwrap_or(0);
    Ok(Versions { latest: number(latest), revised: number(revised) })
}

/// Some of the documents that have changed since entry `version`.
pub fn changed_after(db: &dyn Db, scope: &Scope, version: i64, limit: usize) -> Result<Vec<i64>> {
    let mut conditions = scope.conditions();
    conditions.and("version > $", Some(version));
    db.column(&format!("SELECT doc FROM documents WHERE {conditions} LIMIT {limit}"), &conditions.params)
}

/// Returns the text by which a document is searched, and its decisions. Both are empty if there is no such document.
pub fn whole(db: &dyn Db, doc: i64) -> Result<(Document, Vec<Precedent>)> {
    let (text, mut decisions) = as_written(db, doc)?;
    if let Some(latest) = decisions.first_mut() {
        latest.guideline =
            db.one("SELECT reach FROM guidelines WHERE doc = $1", params![doc], |mut row| row.take_named())?;
        match changed_behind(db, latest)? {
            Some(Change { id, is_affirmed: false }) => (latest.outdated_by, latest.in_force) = (Some(id), false),
            Some(_) => latest.outcome = latest.outcome.take().map(|citation| format!("{AFFIRMED} {citation}")),
            None => {}
        }
    }
    Ok((text, decisions))
}

const AFFIRMED: &str = "The human has since changed the decision that this quotes, and kept this answer.";

/// A decision that an answer "as before" rests on, and that has changed.
struct Change {
    id: RulingId,
    /// Whether a human has stood by the answer since.
    is_affirmed: bool,
}

fn changed_behind(db: &dyn Db, copy: &Precedent) -> Result<Option<Change>> {
    let read = |id: &RulingId| find(db, id, &Scope::default(), as_written);
    let mut affirmed_at = copy.affirmed_at;
    let mut cites = copy.cites.clone();
    let (mut quoted, mut quoted_at) = (copy.outcome.clone(), copy.at);
    let mut seen = BTreeSet::new();
    while let Some(id) = cites.filter(|id| seen.insert(id.clone()))
        && let Some(cited) = read(&id)?
    {
        if !cited.in_force {
            let replacement = cited.superseded_by.as_ref().map(read).transpose()?.flatten();
            let changed_at = replacement.map_or(cited.at, |replacement| replacement.at.max(cited.at));
            return Ok(Some(Change { id: cited.id, is_affirmed: affirmed_at >= changed_at }));
        }
        // An imported record can be rewritten where it stands.
        let is_rewritten = cited.at > quoted_at && quoted.is_some_and(|quoted| quoted != cited.citation());
        if is_rewritten {
            return Ok(Some(Change { is_affirmed: affirmed_at >= cited.at, id: cited.id }));
        }
        affirmed_at = affirmed_at.max(cited.affirmed_at);
        (quoted, quoted_at) = (cited.outcome, cited.at);
        cites = cited.cites;
    }
    Ok(None)
}

/// A document as its own entries have it.
fn as_written(db: &dyn Db, doc: i64) -> Result<(Document, Vec<Precedent>)> {
    let found = db.one("SELECT id, entry, replaced_by FROM documents WHERE doc = $1", params![doc], Ok)?;
    let Some(mut row) = found else { return Ok(Default::default()) };
    let id: RulingId = row.take()?;
    let seq: Option<i64> = row.take()?;
    let replaced_by = row.take()?;
    let record = if id.made() == Some(Made::OnATicket) {
        let ticket = ticket::with_rulings(db, ticket::known(db, &TicketId(id.to_string()))?)?;
        ticket::without_visitors(db, ticket)?.precedent(replaced_by)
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
    Ok(as_written(db, doc)?.0)
}

/// A document's decisions, latest first. The caller has found it within a [`Scope`].
pub fn decisions(db: &dyn Db, doc: i64) -> Result<Vec<Precedent>> {
    Ok(whole(db, doc)?.1)
}

/// All the rulings of a fork are in one document, which has the fork's id.
pub(crate) fn document_id(id: &RulingId) -> String {
    if id.made() == Some(Made::OnAFork) { ForkId(id.0.clone()).without_ruling().0 } else { id.0.clone() }
}

/// A fork's id finds its latest ruling.
pub fn get(db: &dyn Db, id: &RulingId, scope: &Scope) -> Result<Option<Precedent>> {
    find(db, id, scope, whole)
}

fn find(
    db: &dyn Db,
    id: &RulingId,
    scope: &Scope,
    read: impl Fn(&dyn Db, i64) -> Result<(Document, Vec<Precedent>)>,
) -> Result<Option<Precedent>> {
    let mut conditions = scope.conditions();
    conditions.and("id = $", Some(document_id(id)));
    let doc = db.value(&format!("SELECT doc FROM documents WHERE {conditions}"), &conditions.params)?;
    let Some(doc) = doc else { return Ok(None) };
    let is_named = |decision: &Precedent| decision.id == *id || decision.fork.as_deref() == Some(&**id);
    Ok(read(db, doc)?.1.into_iter().find(is_named))
}

/// Fills in the `successor` of a superseded or outdated decision: the last in the chain of those that replaced it.
pub fn with_successor(db: &dyn Db, decision: Precedent, scope: &Scope) -> Result<Precedent> {
    let next_of = |decision: &Precedent| decision.superseded_by.clone().or(decision.outdated_by.clone());
    // Imported records can point at each other in a ring.
    let mut seen = BTreeSet::from([decision.id.clone()]);
    let mut latest: Option<Precedent> = None;
    while let Some(next) = next_of(latest.as_ref().unwrap_or(&decision))
        && seen.insert(next.clone())
        && let Some(next) = get(db, &next, scope)?
    {
        latest = Some(next);
    }
    let successor = latest.filter(|latest| latest.in_force || Some(&latest.id) != decision.outdated_by.as_ref());
    Ok(Precedent { successor: successor.map(|latest| latest.shortened().into()), ..decision })
}

/// The guidelines in `scope`, after those for everywhere that its reader may see, each latest first.
pub fn guidelines(db: &dyn Db, scope: &Scope) -> Result<Vec<i64>> {
    let mut conditions = Scope::of(scope.readable.clone()).conditions();
    conditions.and("(reach = 'everywhere' OR campaign = $)", scope.campaign.as_ref());
    conditions.and_if(scope.is_for_a_session && scope.campaign.is_none(), "reach = 'everywhere'");
    // Guidelines are few, and a cross join makes SQLite begin with them.
    let sql = format!(
        "SELECT guidelines.doc FROM guidelines CROSS JOIN documents WHERE documents.doc = guidelines.doc AND {conditions}
         ORDER BY reach <> 'everywhere', guidelines.doc DESC"
    );
    db.column(&sql, &conditions.params)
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

/// The rulings that answer no question, latest first.
pub fn recorded(db: &dyn Db, scope: &Scope, limit: usize) -> Result<Vec<i64>> {
    let conditions = scope.conditions();
    let sql =
        format!("SELECT doc FROM documents WHERE kind = 'recorded' AND {conditions} ORDER BY doc DESC LIMIT {limit}");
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
