//! Hears what any server commits. A notification only says "look": the ledger says what changed, so none is missed.

use super::Heard;
use crate::engine::postgres::{DatabaseUrl, Postgres};
use crate::engine::prelude::*;
use std::sync::Weak;
use std::time::Duration;

/// How long a lost notification can delay a waiter.
const LOOK_ANYWAY: Duration = Duration::from_secs(1);
const RECONNECT: Duration = Duration::from_millis(250);

pub struct Follower {
    url: DatabaseUrl,
    db: Postgres,
    /// The ledger's head and the pulse, as they were last passed to the listener.
    seen: Option<(i64, i64)>,
}

impl Follower {
    /// While this connection is open, commands that need the database to themselves are refused.
    pub fn connect(url: &DatabaseUrl) -> Result<Self> {
        let db = Postgres::connect(url)?.impatient();
        db.lock("pg_advisory_lock_shared", "a forkdesk command is at work on this database; wait for it to end")?;
        db.script("LISTEN forkdesk")?;
        Ok(Self { url: url.clone(), db, seen: None })
    }

    pub fn catch_up(&mut self, tell: &dyn Fn(Heard<'_>)) -> Result<()> {
        let db: &dyn Db = &self.db;
        let sql = "SELECT (SELECT max(seq) FROM entries), beats FROM pulse";
        let now = db.pairs(sql, params![])?.pop();
        let (head, pulse) = now.ok_or_else(|| Error::Damaged("the table `pulse` is empty".into()))?;
        if now != self.seen {
            let last = self.seen.map_or(head, |(last, _)| last);
            let forks = db.column("SELECT fork FROM fork_entries WHERE seq > $1 AND seq <= $2", params![last, head])?;
            tell(Heard { forks: &forks, pulse: Some(pulse) });
            self.seen = now;
        }
        Ok(())
    }

    /// Runs for as long as there is someone to tell.
    pub fn run(mut self, listener: &Weak<dyn Fn(Heard<'_>) + Send + Sync>) {
        let mut is_lost = false;
        while let Some(outcome) = listener.upgrade().map(|tell| self.catch_up(&*tell)) {
            match (&outcome, std::mem::replace(&mut is_lost, outcome.is_err())) {
                (Err(error), false) => tracing::error!(%error, "lost the database, and will keep trying"),
                (Ok(()), true) => tracing::info!("the database is back"),
                _ => {}
            }
            if is_lost {
                std::thread::sleep(RECONNECT);
                if let Ok(again) = Self::connect(&self.url) {
                    self.db = again.db;
                }
            } else {
                self.db.listen(LOOK_ANYWAY);
            }
        }
    }
}
