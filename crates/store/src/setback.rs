//! The times that the clock went back. What had expired by then must stay expired.

use crate::engine::prelude::*;
use crate::{ledger, setting};

/// The latest time that the desk is known to have seen, since its clock last went back.
pub fn latest_time(db: &dyn Db) -> Result<Timestamp> {
    let saved = setting::get(db, setting::LATEST_TIME)?;
    Ok(Timestamp { millis: saved.and_then(|millis| millis.parse().ok()).unwrap_or(0) })
}

/// The latest time that the desk has seen since entry `seq`, even if the clock has gone back from it.
pub(crate) fn latest_time_since(db: &dyn Db, seq: i64) -> Result<Timestamp> {
    let reached = "SELECT reached FROM setbacks WHERE seq >= $1 ORDER BY reached DESC LIMIT 1";
    let latest = latest_time(db)?;
    Ok(db.value(reached, params![seq])?.map_or(latest, |reached: Timestamp| reached.max(latest)))
}

pub fn save_time(db: &dyn Db, now: Timestamp) -> Result<()> {
    setting::set(db, setting::LATEST_TIME, Some(&now.millis.to_string()))
}

/// Notes that the clock has gone back from `reached`.
pub fn note(db: &dyn Db, reached: Timestamp) -> Result<()> {
    let sql = "INSERT INTO setbacks (seq, reached) VALUES ($1, $2)
               ON CONFLICT (seq) DO UPDATE SET reached = $2 WHERE setbacks.reached < $2";
    db.run(sql, params![ledger::head(db)?.seq, reached])
}

/// Whether the clock passed `deadline` at some time after entry `seq`, and then went back.
pub fn has_passed(db: &dyn Db, seq: i64, deadline: Timestamp) -> Result<bool> {
    Ok(db.count("SELECT count(*) FROM setbacks WHERE seq >= $1 AND reached >= $2", params![seq, deadline])? > 0)
}
