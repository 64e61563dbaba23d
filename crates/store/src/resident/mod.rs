//! The queue of residents' runs, and the tokens spent at each provider.

pub mod bell;

use crate::engine::prelude::*;
use crate::{ledger, random};
use forkdesk_rules::commons::run::{Goal, Run, Step};
use forkdesk_rules::ledger::part;

fn select(db: &dyn Db, rest: &str, params: &[crate::engine::Value]) -> Result<Vec<Run>> {
    let columns = "id, resident, goal, queued_at, started_at, tokens, outcome, steps, ticket, server, answer";
    let rows = db.all(&format!("SELECT {columns} FROM runs {rest}"), params, |mut row| {
        let run = Run {
            id: row.take()?,
            resident: row.take()?,
            goal: row.take_json()?,
            queued_at: row.take()?,
            started_at: row.take()?,
            tokens: row.take()?,
            outcome: row.take()?,
            steps: row.take_json()?,
            ticket: row.take()?,
            server: row.take()?,
            asked: None,
            answer: None,
        };
        Ok((run, row.take::<Option<i64>>()?))
    })?;
    let words = |seq: Option<i64>| -> Result<Option<String>> {
        Ok(seq.map(|seq| ledger::entry(db, seq)).transpose()?.flatten().and_then(|entry| entry.text_of(part::WORDS)))
    };
    let with_its_texts = |(run, answer): (Run, Option<i64>)| {
        let asked = words(if let Goal::Asked(seq) = run.goal { Some(seq) } else { None })?;
        Ok(Run { asked, answer: words(answer)?, ..run })
    };
    rows.into_iter().map(with_its_texts).collect()
}

pub fn enqueue(
    db: &dyn Db,
    residents: &[String],
    goal: &Goal,
    ticket: Option<&TicketId>,
    now: Timestamp,
) -> Result<()> {
    let sql =
        "INSERT INTO runs (id, resident, goal, place, queued_at, ticket, tokens) VALUES ($1, $2, $3, $4, $5, $6, 0)";
    for (position, resident) in (0_i64..).zip(residents) {
        let id = format!("r-{}", digest::legible(&random::<12>()));
        db.run(sql, params![id, resident, canonical(goal), position, now, ticket])?;
    }
    Ok(())
}

pub fn get(db: &dyn Db, id: &str) -> Result<Option<Run>> {
    Ok(select(db, "WHERE id = $1", params![id])?.pop())
}

/// Lists the runs that have not ended, in the order that they are to run.
pub fn unfinished(db: &dyn Db) -> Result<Vec<Run>> {
    select(db, "WHERE outcome IS NULL ORDER BY queued_at, goal, place", params![])
}

/// Lists runs, latest first: all of them, or those of the roundtables on a ticket.
pub fn latest(db: &dyn Db, ticket: Option<&TicketId>, limit: usize) -> Result<Vec<Run>> {
    let mut conditions = Conditions::default();
    conditions.and("ticket = $", ticket);
    select(
        db,
        &format!("WHERE {conditions} ORDER BY queued_at DESC, place DESC, resident LIMIT {limit}"),
        &conditions.params,
    )
}

pub fn start(db: &dyn Db, id: &str, server: &str, now: Timestamp) -> Result<()> {
    db.run("UPDATE runs SET started_at = $2, server = $3 WHERE id = $1", params![id, now, server])
}

pub fn note_steps(db: &dyn Db, id: &str, steps: &[Step]) -> Result<()> {
    db.run("UPDATE runs SET steps = $2 WHERE id = $1", params![id, canonical(&steps)])
}

/// `entry` holds the run's last words.
pub fn note_answer(db: &dyn Db, id: &str, entry: i64) -> Result<()> {
    db.run("UPDATE runs SET answer = $2 WHERE id = $1", params![id, entry])
}

/// A run ends once, so one that was cancelled stays so.
pub fn finish(db: &dyn Db, id: &str, outcome: &str) -> Result<()> {
    db.run("UPDATE runs SET outcome = $2 WHERE id = $1 AND outcome IS NULL", params![id, outcome])
}

pub fn spent(db: &dyn Db, provider: &str, day: &str) -> Result<i64> {
    db.count("SELECT tokens FROM spend WHERE provider = $1 AND day = $2", params![provider, day])
}

/// Adds to a provider's day and to the run. A reservation is settled by adding the difference.
pub fn spend(db: &dyn Db, run: &str, provider: &str, day: &str, tokens: i64) -> Result<()> {
    db.run("UPDATE runs SET tokens = tokens + $2 WHERE id = $1", params![run, tokens])?;
    let sql = "INSERT INTO spend (provider, day, tokens) VALUES ($1, $2, $3)
               ON CONFLICT (provider, day) DO UPDATE SET tokens = spend.tokens + $3";
    db.run(sql, params![provider, day, tokens])
}

pub fn spent_in_run(db: &dyn Db, id: &str) -> Result<i64> {
    db.count("SELECT tokens FROM runs WHERE id = $1", params![id])
}
