//! Names what a redaction erases, so that the human knows it before signing.

use crate::commons::ticket;
use crate::engine::prelude::*;
use crate::persona::proposal;
use crate::{fork, ledger};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::precedent::record;
use forkdesk_rules::redaction::{DraftId, Erasure};
use forkdesk_rules::standing::Standing;
use forkdesk_rules::text::{Strictness, one_line, reveal};
use std::collections::BTreeMap;

const TITLE_CHARS: usize = 120;

/// Returns a title under each erasure's `seq`, and under each draft's fork.
pub fn titles(db: &dyn Db, erasures: &[Erasure], drafts: &[DraftId]) -> Result<BTreeMap<String, String>> {
    let mut titles = BTreeMap::new();
    for erasure in erasures {
        if let Some(entry) = ledger::entry(db, erasure.seq)? {
            titles.insert(erasure.seq.to_string(), of_entry(db, &entry)?);
        }
    }
    for draft in drafts {
        titles.insert(draft.fork.to_string(), of_fork(&fork::known(db, &draft.fork)?));
    }
    Ok(titles)
}

fn named(kind: &str, title: &str) -> String {
    format!("{kind} “{}”", reveal(&one_line(title, TITLE_CHARS), Strictness::Prose))
}

fn of_fork(fork: &Fork) -> String {
    named(fork.kind.name(), &fork.content().title)
}

fn of_entry(db: &dyn Db, entry: &Entry) -> Result<String> {
    let event = &entry.body.event;
    if let Some(id) = event.fork() {
        return Ok(of_fork(&fork::known(db, id)?));
    }
    if event.record().is_some() {
        return Ok(named("decision", &record::precedent(entry, None, None)?.title));
    }
    if let Event::StandingAdded { rule, .. } = event {
        let Some(Standing { scope, .. }) = Standing::read(entry, None)? else { return Ok(named("rule", rule)) };
        let effect = Some(digest::name(&scope.effect));
        let pack = scope.pack.map(|pack| digest::name(&pack));
        let fields = scope.fields.as_ref().map(canonical);
        let words = [
            effect,
            scope.agent,
            pack,
            scope.tool,
            scope.command,
            scope.directory,
            scope.domain,
            fields,
            scope.campaign,
        ];
        return Ok(named("standing rule", &Vec::from_iter(words.into_iter().flatten()).join(" ")));
    }
    Ok(match event.subject() {
        Some((Topic::Ticket, id)) => named("ticket", &ticket::known(db, &TicketId(id.into()))?.title),
        Some((Topic::Proposal, id)) => named("proposal", &proposal::known(db, &ProposalId(id.into()))?.content.summary),
        Some((Topic::Session, id)) => named("instruction to the session", id),
        Some((topic, name)) => named(&digest::name(&topic), name),
        None => event.what(),
    })
}
