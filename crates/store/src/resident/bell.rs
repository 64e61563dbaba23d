//! What the bell has matched for each agent, and what it did about that.

use crate::engine::prelude::*;
use forkdesk_rules::resident::bell::Ring;

#[derive(Debug, Clone)]
pub struct Digest {
    pub agent: String,
    pub at: Timestamp,
    pub ring: Ring,
    pub entries: Vec<i64>,
}

/// Lists the agents that watch something, or have ever been summoned.
pub fn listeners(db: &dyn Db) -> Result<Vec<String>> {
    let sql = "SELECT agent FROM watches UNION SELECT name FROM subject_entries WHERE what = 'summoned' ORDER BY 1";
    db.column(sql, params![])
}

/// Lists the first entries that the bell has not rung an agent for: others' acts on what it watches, and summons.
pub fn matches(db: &dyn Db, agent: &str, limit: usize) -> Result<Vec<i64>> {
    let since = db.count("SELECT seq FROM bell_cursors WHERE agent = $1", params![agent])?;
    let sql = format!(
        "SELECT acts.seq FROM watches CROSS JOIN subject_entries AS acts WHERE agent = $1 AND acts.topic = watches.topic
            AND acts.name = watches.name AND acts.seq > watches.seq AND acts.seq > $2 AND actor <> $1
         UNION SELECT opened_seq FROM watches CROSS JOIN tickets WHERE agent = $1 AND topic = 'proposals'
            AND kind = 'proposal' AND opened_seq > watches.seq AND opened_seq > $2 AND opener <> $1
         UNION SELECT seq FROM subject_entries WHERE what = 'summoned' AND name = $1 AND seq > $2
         ORDER BY 1 LIMIT {limit}"
    );
    db.column(&sql, params![agent, since])
}

pub fn fired(db: &dyn Db, agent: &str) -> Result<Vec<Timestamp>> {
    db.column("SELECT at FROM rings WHERE agent = $1 AND ring = 'fired'", params![agent])
}

/// Records a ring, and moves the agent's cursor past its entries unless they are held for later.
pub fn note(db: &dyn Db, Digest { agent, at, ring, entries }: &Digest) -> Result<()> {
    db.run("DELETE FROM rings WHERE agent = $1 AND ring = 'held'", params![agent])?;
    let sql = "INSERT INTO rings (agent, at, ring, entries) VALUES ($1, $2, $3, $4)";
    db.run(sql, params![agent, at, digest::name(ring), canonical(entries)])?;
    let Some(last) = entries.last().filter(|_| *ring != Ring::Held) else { return Ok(()) };
    let sql = "INSERT INTO bell_cursors (agent, seq) VALUES ($1, $2) ON CONFLICT (agent) DO UPDATE SET seq = $2";
    db.run(sql, params![agent, last])
}

pub fn ring_again_from(db: &dyn Db, agent: &str, entry: i64) -> Result<()> {
    db.run("UPDATE bell_cursors SET seq = $2 WHERE agent = $1 AND seq > $2", params![agent, entry - 1])
}

pub fn latest(db: &dyn Db, limit: usize) -> Result<Vec<Digest>> {
    let sql = format!("SELECT agent, at, ring, entries FROM rings ORDER BY at DESC, agent LIMIT {limit}");
    db.all(&sql, params![], |mut row| {
        Ok(Digest { agent: row.take()?, at: row.take()?, ring: row.take_named()?, entries: row.take_json()? })
    })
}

/// Deletes the rings and the runs from before `at`.
pub fn forget_before(db: &dyn Db, at: Timestamp) -> Result<()> {
    db.run("DELETE FROM rings WHERE at < $1", params![at])?;
    db.run("DELETE FROM runs WHERE queued_at < $1", params![at])
}
