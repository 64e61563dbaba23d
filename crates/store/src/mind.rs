//! Finds what belongs to a Huginn mind: its forks, what it is owed, and the rulings in it that await a human.

use crate::engine::prelude::*;
use crate::fork;
use crate::precedent::Scope;
use forkdesk_rules::fork::Fork;

/// The forks with something to deliver, oldest first.
pub fn owing(db: &dyn Db, instance: &str, limit: usize) -> Result<Vec<ForkId>> {
    let sql =
        format!("SELECT fork FROM mind_forks WHERE instance = $1 AND owed IS NOT NULL ORDER BY owed LIMIT {limit}");
    db.column(&sql, params![instance])
}

/// The latest fork of a question. A question gets a new fork each time that it is reopened.
pub fn fork_of(db: &dyn Db, instance: &str, question: &str) -> Result<Option<Fork>> {
    let sql = "SELECT fork FROM mind_forks WHERE instance = $1 AND question = $2 ORDER BY raised_seq DESC LIMIT 1";
    db.value(sql, params![instance, question])?.map(|id| fork::known(db, &id)).transpose()
}

pub fn open_questions(db: &dyn Db, instance: &str) -> Result<Vec<String>> {
    let sql = "SELECT question FROM mind_forks JOIN forks USING (raised_seq) WHERE instance = $1 AND status = 'open'";
    db.column(sql, params![instance])
}

/// The documents that claim a human's authority and await a countersignature, oldest first.
pub fn unverified(db: &dyn Db, scope: &Scope) -> Result<Vec<i64>> {
    let conditions = scope.conditions();
    let sql = format!(
        "SELECT doc FROM documents WHERE id IN (SELECT id FROM claims WHERE unverified = 1 AND vouched IS NULL)
         AND replaced_by IS NULL AND {conditions} ORDER BY doc"
    );
    db.column(&sql, &conditions.params)
}

/// The documents that were disowned here, and are still in force in the mind.
pub fn disowned(db: &dyn Db, instance: &str) -> Result<Vec<i64>> {
    let sql = "SELECT doc FROM claims JOIN documents USING (id) WHERE instance = $1 AND unverified = 1 AND stands = 0";
    db.column(sql, params![instance])
}
