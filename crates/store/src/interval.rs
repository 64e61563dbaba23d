//! The marks by which a timed job runs once in each interval, whatever is retried and however many servers there are.

use crate::engine::prelude::*;

/// The last interval that a job has done, and when it did.
pub fn done(db: &dyn Db, job: &str) -> Result<Option<(i64, Timestamp)>> {
    db.one("SELECT done, at FROM intervals WHERE job = $1", params![job], |mut row| Ok((row.take()?, row.take()?)))
}

/// In the transaction that does the interval's work.
pub fn mark(db: &dyn Db, job: &str, interval: i64, now: Timestamp) -> Result<()> {
    db.run(
        "INSERT INTO intervals (job, done, at)
         VALUES ($1, $2, $3) ON CONFLICT (job) DO UPDATE SET done = $2, at = $3",
        params![job, interval, now],
    )
}
