//! What the servers of a shared store tell each other beside the ledger. All of it lapses unless it is renewed.

use crate::engine::Engine;
use crate::engine::prelude::*;
use serde::de::DeserializeOwned;

/// Publishes this server's `value`, which is JSON, for the other servers to read.
pub fn tell(db: &dyn Db, subject: &str, server: &str, value: &str, until: Timestamp) -> Result<()> {
    let sql = "INSERT INTO presence (subject, server, value, until) VALUES ($1, $2, $3, $4)
               ON CONFLICT (subject, server) DO UPDATE SET value = $3, until = $4";
    db.run(sql, params![subject, server, value, until])
}

/// Returns what each of the other servers has published on a subject.
pub fn told<T: DeserializeOwned>(db: &dyn Db, subject: &str, server: &str, now: Timestamp) -> Result<Vec<T>> {
    if db.engine() != Engine::Postgres {
        return Ok(Vec::new());
    }
    let sql = "SELECT value FROM presence WHERE subject = $1 AND server <> $2 AND until > $3";
    db.all(sql, params![subject, server, now], |mut row| row.take_json())
}

/// Whether another server is still serving this store.
pub fn is_present(db: &dyn Db, server: &str, now: Timestamp) -> Result<bool> {
    Ok(db.count("SELECT count(*) FROM presence WHERE server = $1 AND until > $2", params![server, now])? > 0)
}

/// Returns whether any server has gone.
pub fn forget_lapsed(db: &dyn Db, now: Timestamp) -> Result<bool> {
    Ok(db.execute("DELETE FROM presence WHERE until <= $1", params![now])? > 0)
}

/// Takes or renews the lease on work that one server does for all. Returns false if another server holds it.
pub fn lease(db: &dyn Db, work: &str, server: &str, now: Timestamp, until: Timestamp) -> Result<bool> {
    let sql = "INSERT INTO leases (work, server, until) VALUES ($1, $2, $4)
               ON CONFLICT (work) DO UPDATE SET server = $2, until = $4 WHERE leases.server = $2 OR leases.until <= $3";
    Ok(db.execute(sql, params![work, server, now, until])? == 1)
}
