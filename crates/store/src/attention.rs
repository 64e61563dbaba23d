//! Reads the rows from which the attention figures are worked out.

use crate::engine::prelude::*;
use crate::fork::Filter;
use forkdesk_rules::attention::Sample;

pub fn samples(db: &dyn Db, filter: &Filter) -> Result<Vec<Sample>> {
    let conditions = filter.conditions();
    // Most forks are approvals, whose wait is known from their own row.
    let waited = "CASE WHEN kind <> 'approval' THEN (SELECT blocked_millis FROM collections WHERE fork = forks.id) END";
    let sql = format!(
        "SELECT kind, asker, raised_at, ended_at, authority, followed_recommendation, coalesce({waited}, 0) / 1000
         FROM forks WHERE {conditions}"
    );
    db.all(&sql, &conditions.params, |mut row| {
        Ok(Sample {
            kind: row.take_named()?,
            asker: row.take()?,
            raised_at: row.take()?,
            ended_at: row.take()?,
            authority: row.take_named()?,
            followed: row.take()?,
            waited_seconds: row.take()?,
        })
    })
}
