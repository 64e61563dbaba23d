//! Records what each timed job has done, so that it runs once in each interval despite retries and other servers.

use crate::engine::prelude::*;

/// The last interval that a job has done, and when it did.
pub fn done(db: &dyn Db, job: &str) -> Result<Option<(i64, Timestamp)>> {
    Ok(db.pairs("SELECT done, at FROM intervals WHERE job = $1", params![job])?.pop())
}

/// Call this in the transaction that does the interval's work, so that both are kept or neither is.
pub fn mark(db: &dyn Db, job: &str, interval: i64, now: Timestamp) -> Result<()> {
    let sql = "INSERT INTO intervals (job, done, at) VALUES ($1, $2, $3)
               ON CONFLICT (job) DO UPDATE SET done = $2, at = $3";
    db.run(sql, params![job, interval, now])
}
