//! The entries in which the desk itself has repeated a text, and which must therefore be erased with it.

use crate::commons::ticket;
use crate::engine::prelude::*;
use crate::ledger::{self, subject};
use crate::persona::proposal;
use crate::{fork, standing};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::ledger::{Actor, Topic, part};
use forkdesk_rules::persona::Act;
use forkdesk_rules::persona::proposal::{State, Step};
use forkdesk_rules::redaction::{Erasure, Quoted, parts_holding};

/// What a fork was made from, and what was made from it.
pub fn of_fork(db: &dyn Db, fork: &Fork) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    if let Some(proposal) = proposal::by_fork(db, &fork.id)? {
        for step in subject::entries(db, Topic::Proposal, &proposal.id)? {
            entries.extend(effects_after(db, &step)?);
            entries.push(step);
        }
    }
    if let Some(evidence) = &fork.content().evidence {
        entries.extend(subject::entries(db, Topic::Mission, &evidence.mission)?);
    }
    entries.extend(escalated_ticket(db, fork)?);
    entries.extend(records_in_its_mind(db, fork)?);
    let mut earlier_calls = Vec::new();
    for earlier in &fork.earlier_wordings {
        earlier_calls.extend(fork::wording_at(db, &fork.id, earlier.until_seq)?.content.action);
    }
    for rule in standing::all(db)?.iter().filter(|rule| rule.is_made_from(fork, &earlier_calls)) {
        entries.extend(ledger::entry(db, rule.seq)?);
    }
    Ok(entries)
}

/// The entries that a proposal's step brought about, such as a thought or a photo, which repeat its text.
fn effects_after(db: &dyn Db, step: &Entry) -> Result<Vec<Entry>> {
    let is_effect = |next: &Entry| match (&step.body.event, &next.body.event) {
        (Event::Proposal { step: Step::Moved { to }, .. }, Event::Persona { act, .. }) => {
            *to == State::Executing || matches!((to, act), (State::Executed, Act::Photographed { .. }))
        }
        _ => false,
    };
    let mut effects = Vec::new();
    while let Some(next) = ledger::entry(db, step.body.seq + 1 + effects.len() as i64)?.filter(is_effect) {
        effects.push(next);
    }
    Ok(effects)
}

/// The ticket that the fork quotes, as far as it had come by then.
fn escalated_ticket(db: &dyn Db, fork: &Fork) -> Result<Vec<Entry>> {
    let Some(id) = ticket::escalated_to(db, fork)? else { return Ok(Vec::new()) };
    let mut entries = subject::entries(db, Topic::Ticket, &id)?;
    entries.retain(|entry| entry.body.seq < fork.raised_seq);
    Ok(entries)
}

/// The desk's record of a ruling in a mind quotes the question that it answers.
fn records_in_its_mind(db: &dyn Db, fork: &Fork) -> Result<Vec<Entry>> {
    let Some(link) = fork.mind.as_ref().filter(|_| !fork.is_erased()) else { return Ok(Vec::new()) };
    let content = fork.content();
    let question = content.context.as_ref().unwrap_or(&content.title);
    let imports = "seq > $1 AND body LIKE '%\"type\":\"record_imported\"%'";
    let mut records = ledger::select(db, imports, params![fork.raised_seq])?;
    records.retain(|record| {
        record.body.actor == Actor::Mind(link.instance.clone()) && !parts_holding(record, question).is_empty()
    });
    Ok(records)
}

/// Erases each "as before" that quotes one of these decisions, and each that quotes such an answer in its turn.
pub fn citations(db: &dyn Db, mut quoted: Quoted) -> Result<Vec<Erasure>> {
    let mut erasures = Vec::new();
    if quoted.is_empty() {
        return Ok(erasures);
    }
    // A citation comes after what it cites, so one pass follows a chain to its end.
    for entry in ledger::select(db, "body LIKE '%\"cites\":\"%'", params![])? {
        if let Event::ForkRuled { cites: Some(cited), .. } = &entry.body.event
            && quoted.includes(cited)
            && entry.parts.contains_key(part::CITATION)
        {
            let erasure = Erasure::of(&entry, [part::CITATION.into()].into());
            quoted.add(&entry.body.event, &erasure.parts);
            erasures.push(erasure);
        }
    }
    Ok(erasures)
}
