//! The forks that follow an earlier decision: those answered "as before", and those that their askers found settled.

use super::document_id;
use crate::engine::prelude::*;
use crate::fork;
use forkdesk_rules::fork::{Fork, Kind};

pub(crate) fn note(db: &dyn Db, fork: &Fork) -> Result<()> {
    if fork.kind != Kind::Question {
        return Ok(());
    }
    let copied = fork.ruling.as_ref().and_then(|ruling| Some(("copy", ruling.cites.as_ref()?, ruling.seq)));
    let settled =
        fork.settled_by().zip(fork.closed.as_ref()).map(|(decision, closed)| ("settled", decision, closed.seq));
    let rejected = fork.reopened.as_ref().map(|reopened| ("rejected", &reopened.settled_by, reopened.seq));
    let Some((how, decision, seq)) = copied.or(settled).or(rejected) else {
        return db.run("DELETE FROM followers WHERE fork = $1", params![fork.id]);
    };
    let sql = "INSERT INTO followers (fork, document, how, seq) VALUES ($1, $2, $3, $4)
               ON CONFLICT (fork) DO UPDATE SET document = $2, how = $3, seq = $4";
    db.run(sql, params![fork.id, document_id(decision), how, seq])
}

/// The questions of which a human has said that one of these decisions, or another on its fork, does not settle them.
pub fn rejecting<'a>(db: &dyn Db, decisions: impl Iterator<Item = &'a RulingId>) -> Result<Vec<ForkId>> {
    let mut conditions = Conditions::default();
    conditions.and_among("document", Some(decisions.map(document_id)));
    db.column(&format!("SELECT fork FROM followers WHERE {conditions} AND how = 'rejected'"), &conditions.params)
}

/// For a store from before followers were kept.
pub(crate) fn note_all(db: &dyn Db) -> Result<()> {
    let sql = r#"SELECT DISTINCT fork FROM fork_entries JOIN entries USING (seq)
                 WHERE body LIKE '%"cites":"%' OR body LIKE '%"settled_by":"%'"#;
    db.column::<ForkId>(sql, params![])?.iter().try_for_each(|id| note(db, &fork::known(db, id)?))
}

/// The followers whose decision may have changed since they followed it, directly or through other forks.
const IN_DOUBT: &str = "WITH RECURSIVE doubted (fork) AS (
        SELECT fork FROM followers CROSS JOIN documents
        WHERE documents.id = document AND (version > seq OR replaced_by IS NOT NULL)
        UNION SELECT followers.fork FROM doubted JOIN followers ON document = doubted.fork)
    SELECT fork FROM doubted JOIN followers USING (fork) JOIN forks ON forks.id = fork";

/// The answers "as before" that may be outdated, latest first.
pub fn copies_in_doubt(db: &dyn Db) -> Result<Vec<ForkId>> {
    db.column(&format!("{IN_DOUBT} WHERE how = 'copy' ORDER BY seq DESC"), params![])
}

/// The same for the questions that were settled from `since` on.
pub fn settled_in_doubt(db: &dyn Db, since: Timestamp) -> Result<Vec<ForkId>> {
    db.column(&format!("{IN_DOUBT} WHERE how = 'settled' AND ended_at >= $1 ORDER BY seq"), params![since])
}
