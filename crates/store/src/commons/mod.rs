//! The switches of the commons, its watches, and what has happened in it.

pub mod page;
pub mod ticket;

use crate::engine::prelude::*;
use crate::ledger::subject;
use forkdesk_rules::commons::{Switch, Watched};

pub fn is_on(db: &dyn Db, switch: Switch) -> Result<bool> {
    let last = subject::latest(db, "switch_set", Some(switch.name()), 1)?.pop();
    Ok(last.is_some_and(|entry| matches!(entry.body.event, Event::SwitchSet { on: true, .. })))
}

pub fn is_in_use(db: &dyn Db) -> Result<bool> {
    let sql = "SELECT count(*) FROM
               (SELECT 1 FROM subject_entries WHERE topic IN ('page', 'ticket', 'switch') LIMIT 1) AS found";
    Ok(db.count(sql, params![])? > 0)
}

/// The first entries after `since` in which someone other than `reader` did one of `whats`, to `name` if given.
pub fn news(
    db: &dyn Db,
    reader: &str,
    whats: &[&str],
    name: Option<&str>,
    since: i64,
    limit: usize,
) -> Result<Vec<i64>> {
    let mut seqs = Vec::new();
    for what in whats {
        let mut conditions = Conditions::default();
        conditions
            .and("what = $", Some(what))
            .and("seq > $", Some(since))
            .and("actor <> $", Some(reader))
            .and("name = $", name);
        // The actor of an arrival is a stranger, so the reader's own arrival has to be left out by name.
        conditions.and("name <> $", (*what == "arrived").then_some(reader));
        let sql = format!("SELECT seq FROM subject_entries WHERE {conditions} ORDER BY seq LIMIT {limit}");
        seqs.extend(db.column::<i64>(&sql, &conditions.params)?);
    }
    seqs.sort_unstable();
    seqs.truncate(limit);
    Ok(seqs)
}

/// What happens to pages and tickets, and arrivals. A summons is only for the agent that it names.
const ON_THE_TIMELINE: [&str; 9] = [
    "create",
    "append",
    "replace",
    "ticket_opened",
    "ticket_replied",
    "ticket_decided",
    "ticket_escalated",
    "ticket_ruled",
    "arrived",
];

/// The last entries of the timeline before entry `before`, latest first.
pub fn timeline(db: &dyn Db, before: i64, limit: usize) -> Result<Vec<i64>> {
    let sql = format!("SELECT seq FROM subject_entries WHERE what = $1 AND seq < $2 ORDER BY seq DESC LIMIT {limit}");
    let mut seqs = Vec::new();
    for what in ON_THE_TIMELINE {
        seqs.extend(db.column::<i64>(&sql, params![what, before])?);
    }
    seqs.sort_unstable_by_key(|seq| -seq);
    seqs.truncate(limit);
    Ok(seqs)
}

pub fn watches(db: &dyn Db, agent: &str) -> Result<Vec<Watched>> {
    db.all("SELECT topic, name FROM watches WHERE agent = $1 ORDER BY seq", params![agent], |mut row| {
        Ok(match (row.take::<String>()?.as_str(), row.take()?) {
            ("page", name) => Watched::Page(name),
            ("ticket", id) => Watched::Ticket(TicketId(id)),
            _ => Watched::Proposals,
        })
    })
}
