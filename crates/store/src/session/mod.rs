//! What the desk has last heard of each session. None of this is in the ledger.

pub mod instruction;

use crate::engine::prelude::*;
use forkdesk_rules::limits;
use forkdesk_rules::session::instruction::RETIRED;
use forkdesk_rules::session::{OpenFork, Report, Session, State, handle};
use std::collections::HashMap;

#[derive(Debug, Default)]
pub struct Texts {
    pub prompt: Option<String>,
    pub message: Option<String>,
}

pub fn get(db: &dyn Db, handle: &str) -> Result<Option<Session>> {
    db.json("SELECT session FROM sessions WHERE handle = $1", params![handle])
}

/// Every session that is kept, or one agent's.
pub fn all(db: &dyn Db, agent: Option<&str>) -> Result<Vec<Session>> {
    let mut conditions = Conditions::default();
    conditions.and("agent = $", agent);
    db.all(&format!("SELECT session FROM sessions WHERE {conditions}"), &conditions.params, |mut row| row.take_json())
}

/// The sessions that have not said that they ended, and had not fallen silent by `since`.
pub fn live(db: &dyn Db, since: Timestamp) -> Result<Vec<Session>> {
    db.all("SELECT session FROM sessions WHERE lapses_at > $1", params![since], |mut row| row.take_json())
}

pub fn exist(db: &dyn Db) -> Result<bool> {
    Ok(db.value::<String>("SELECT handle FROM sessions LIMIT 1", params![])?.is_some())
}

/// Whether any session fell silent between the two times.
pub fn any_lapsed(db: &dyn Db, after: Timestamp, until: Timestamp) -> Result<bool> {
    Ok(db.count("SELECT count(*) FROM sessions WHERE lapses_at > $1 AND lapses_at <= $2", params![after, until])? > 0)
}

pub fn save(db: &dyn Db, session: &Session) -> Result<()> {
    let lapses_at = (session.doing.state != State::Ended).then(|| session.lapses_at());
    db.run(
        "INSERT INTO sessions (handle, agent, heard_at, lapses_at, session) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (handle) DO UPDATE SET heard_at = $3, lapses_at = $4, session = $5",
        params![session.handle(), session.agent, session.heard_at, lapses_at, canonical(session)],
    )
}

pub fn texts(db: &dyn Db, handle: &str) -> Result<Texts> {
    let found = db.pairs("SELECT prompt, message FROM session_texts WHERE handle = $1", params![handle])?.pop();
    Ok(found.map(|(prompt, message)| Texts { prompt, message }).unwrap_or_default())
}

/// A text that is `None` stays as it was.
pub fn save_texts(db: &dyn Db, handle: &str, Texts { prompt, message }: &Texts) -> Result<()> {
    db.run(
        "INSERT INTO session_texts (handle, prompt, message) VALUES ($1, $2, $3) ON CONFLICT (handle) DO UPDATE
         SET prompt = coalesce($2, session_texts.prompt), message = coalesce($3, session_texts.message)",
        params![handle, prompt, message],
    )
}

/// Ends the sessions of an agent that was revoked, and so can report nothing more.
pub fn end_all(db: &dyn Db, agent: &str, now: Timestamp) -> Result<()> {
    for mut session in all(db, Some(agent))? {
        session.hear(&Report { doing: Some(State::Ended.into()), ..Report::default() }, now);
        save(db, &session)?;
        instruction::give_up(db, Some(&session.handle()), RETIRED, now)?;
    }
    Ok(())
}

/// Drops all the text of a session, for a redaction.
pub fn erase(db: &dyn Db, handle: &str) -> Result<()> {
    let Some(mut session) = get(db, handle)? else { return Ok(()) };
    session.erase();
    db.run("DELETE FROM session_texts WHERE handle = $1", params![handle])?;
    save(db, &session)
}

/// Forgets an agent's sessions beyond the limit. Those that have ended go first, and then the longest silent.
pub fn trim(db: &dyn Db, agent: &str) -> Result<()> {
    let sql = "SELECT handle FROM sessions WHERE agent = $1 ORDER BY coalesce(lapses_at, 0) DESC, heard_at DESC
               LIMIT 1000 OFFSET $2";
    forget(db, db.column(sql, params![agent, limits::SESSIONS])?)
}

pub fn forget_old(db: &dyn Db, now: Timestamp) -> Result<()> {
    let before = now.plus(-limits::SESSION_SECONDS);
    forget(db, db.column("SELECT handle FROM sessions WHERE heard_at < $1", params![before])?)
}

/// A session that is paused by itself is kept, since its page is where it is resumed.
fn forget(db: &dyn Db, handles: Vec<String>) -> Result<()> {
    let pauses = crate::pause::all(db)?.into_iter();
    let paused = Vec::from_iter(pauses.filter_map(|pause| Some(handle(&pause.agent?, &pause.session?))));
    for handle in handles.iter().filter(|handle| !paused.contains(handle)) {
        for table in ["sessions", "session_texts", "instructions"] {
            db.run(&format!("DELETE FROM {table} WHERE handle = $1"), params![handle])?;
        }
    }
    Ok(())
}

/// The open forks of each session, by its agent and id. `only` narrows that to one session.
pub fn open_forks(db: &dyn Db, only: Option<(&str, &str)>) -> Result<HashMap<(String, String), Vec<OpenFork>>> {
    let mut conditions = Conditions::default();
    conditions.and_if(true, "status = 'open' AND session IS NOT NULL");
    conditions.and("asker = $", only.map(|(agent, _)| agent)).and("session = $", only.map(|(_, id)| id));
    let sql =
        format!("SELECT asker, session, id, kind, key, raised_at FROM forks WHERE {conditions} ORDER BY raised_seq");
    let mut by_session = HashMap::<_, Vec<_>>::new();
    db.each(&sql, &conditions.params, &mut |mut row| {
        by_session.entry((row.take()?, row.take()?)).or_default().push(OpenFork {
            id: row.take()?,
            kind: row.take_named()?,
            key: row.take()?,
            raised_at: row.take()?,
            is_waited_on: false,
        });
        Ok(())
    })?;
    Ok(by_session)
}
