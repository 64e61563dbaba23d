//! What a human does with sessions.

use super::overview::Overview;
use crate::attachment;
use crate::core::cluster;
use crate::core::paging::{fill_page, page_size};
use crate::core::prelude::*;
use forkdesk_api::session::{ByInstruction, ListSessions, ListedSession, OneInstruction, OneSession, Sessions};
use forkdesk_rules::id::InstructionId;
use forkdesk_rules::session::instruction::{self as rules, Delivery, ENDED, Tell};
use forkdesk_rules::session::{State, handle};
use forkdesk_store::session::{self, Texts, instruction};
use forkdesk_store::{identity, ledger};
use std::cmp::Reverse;
use std::collections::HashSet;

pub fn list(Read { db, who, desk }: Read, wanted: ListSessions) -> Result<Sessions> {
    let limit = page_size(wanted.limit, 50, 500)?;
    let mut sessions = session::all(db, wanted.agent.as_deref())?;
    sessions.retain(|session| wanted.session.as_ref().is_none_or(|start| session.id.starts_with(start)));
    let mut all = Overview::of_all(db, sessions, who, &cluster::blocked(db, desk)?, now())?;
    all.retain(|overview| !wanted.live || overview.state != State::Ended);
    all.sort_by_key(|overview| (overview.state == State::Ended, Reverse(overview.since)));
    Ok(Sessions { sessions: fill_page(&all, limit, |overview| listed(db, desk, who, overview))?, total: all.len() })
}

fn listed(db: &dyn Db, desk: &Desk, reader: &Identity, overview: &Overview) -> Result<ListedSession> {
    let session = overview.session.clone();
    let Texts { prompt, message } = session::texts(db, &session.handle())?;
    Ok(ListedSession {
        url: format!("{}/session/{}", desk.origin(), session.handle()),
        can_be_woken: session.can_be_woken(now()),
        id: session.id,
        agent: session.agent,
        harness: session.harness,
        state: overview.state,
        since: overview.since,
        lost: overview.is_lost(),
        paused: overview.is_paused(),
        needs_a_human: overview.needs_a_human(),
        campaign: session.place.campaign,
        branch: session.place.branch,
        directory: session.place.directory,
        title: session.title,
        task: session.task,
        last_prompt: prompt,
        last_message: message,
        failure: session.doing.failure,
        open_forks: overview.open_forks.iter().map(|fork| fork.id.clone()).collect(),
        instructions: if reader.human { overview.instructions(db, now())? } else { Vec::new() },
    })
}

fn visible(db: &dyn Db, handle: &str, reader: &Identity) -> Result<Overview> {
    let missing = || Code::NotFound.because("You can see no such session. `session.list` gives their agents and ids.");
    Ok(Overview::find(db, handle, reader, &HashSet::new())?.ok_or_else(missing)?)
}

fn named(db: &dyn Db, agent: &str, id: &str, reader: &Identity) -> Result<Overview> {
    let agent = identity::get(db, agent)?.map(|found| found.name).unwrap_or_default();
    visible(db, &handle(&agent, id), reader)
}

fn known(write: &Write, id: &InstructionId) -> Result<instruction::Stored> {
    let missing = || Code::NotFound.because("There is no such instruction. `session.list` gives their ids.");
    Ok(instruction::get(write.db, id, write.now)?.ok_or_else(missing)?)
}

pub fn tell(write: &mut Write, who: &Identity, tell: Tell) -> Result<OneInstruction> {
    let Tell { agent, session, words, mut attachments } = tell;
    attachment::take_in(write, who, &mut attachments)?;
    let db = write.db;
    let overview = named(db, &agent, &session, who)?;
    let session = &overview.session;
    let handle = session.handle();
    Code::LimitReached.unless(
        instruction::pending(db, &handle, write.now)?.len() < limits::QUEUED_INSTRUCTIONS,
        format!("{} instructions wait for this session already. Take some back.", limits::QUEUED_INSTRUCTIONS),
    )?;
    let id = InstructionId::new(random());
    write.record(who, rules::tell(id.clone(), session, words, &attachments)?)?;
    instruction::add(db, ledger::head(db)?.seq, &id, &handle, write.now)?;
    if session.doing.state == State::Ended {
        instruction::give_up(db, Some(&handle), ENDED, write.now)?;
    }
    Ok(OneInstruction { instruction: overview.explained(known(write, &id)?.instruction, write.now) })
}

pub fn take_back(write: &mut Write, who: &Identity, ByInstruction { id }: ByInstruction) -> Result<OneInstruction> {
    let stored = known(write, &id)?;
    let session = visible(write.db, &stored.handle, who)?.session;
    if let Some(change) = rules::take_back(&stored.instruction, &session)? {
        write.record(who, change)?;
        instruction::mark(write.db, &id, Delivery::TakenBack, None, write.now)?;
    }
    Ok(OneInstruction { instruction: known(write, &id)?.instruction })
}

pub fn dismiss(write: &mut Write, who: &Identity, OneSession { agent, session }: OneSession) -> Result<Nothing> {
    let mut session = named(write.db, &agent, &session, who)?.session;
    session.is_unread = false;
    write.redraw_pages();
    session::save(write.db, &session).map(|()| Nothing {})
}
