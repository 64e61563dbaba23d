//! Searching, reading, recording and importing earlier decisions.

use super::brief::brief;
use super::following::tell_of_changes;
use super::meaning::{self, Purpose, Query, Ranked};
use crate::core::lookup::visible;
use crate::core::paging::{self, fill_page, page_size};
use crate::core::prelude::*;
use forkdesk_api::precedent::*;
use forkdesk_rules::fork::Kind;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::claim::{self, Vouch};
use forkdesk_rules::precedent::guideline::{self, SetGuideline};
use forkdesk_rules::precedent::offer::merge;
use forkdesk_rules::precedent::record::{self, Record};
use forkdesk_rules::text;
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{Error, ledger};

pub fn operations() -> Vec<Handled> {
    vec![
        handle(PRECEDENT_SEARCH, search),
        handle_read(PRECEDENT_GET, get),
        handle_read(PRECEDENT_LIST, list),
        handle_write(PRECEDENT_IMPORT, import),
        handle_write(RULING_RECORD, record),
        handle_write(PRECEDENT_VOUCH, vouch),
        handle_write(GUIDELINE_SET, set_guideline),
        handle_write(MODEL_FETCH, meaning::download::ask_for),
        handle_read(BRIEF, brief),
    ]
}

/// The decisions in these ranked documents. Only a document's latest decision can be a strong match.
pub fn hits(db: &dyn Db, ranked: &[Ranked], scope: &Scope, limit: usize) -> Result<Vec<Precedent>> {
    let mut documents = Vec::new();
    for Ranked { strong, earlier } in ranked {
        let mut decisions = Vec::new();
        for decision in earlier.decisions.iter().take(limit) {
            let strong = *strong && decisions.is_empty();
            decisions.push(precedent::with_successor(db, Precedent { strong, ..decision.clone() }, scope)?);
        }
        documents.push(decisions);
    }
    Ok(merge(documents, limit))
}

pub fn known(db: &dyn Db, id: &RulingId, reader: &Identity) -> Result<Precedent> {
    let scope = Scope::of(reader.read_scope()).within(None, true);
    let missing =
        || Code::NotFound.because(format!("You can read no decision {:?}. Check the id.", text::clip(id, 60)));
    precedent::with_successor(db, precedent::get(db, id, &scope)?.ok_or_else(missing)?, &scope)
}

async fn search(call: Call, Search { query, limit, campaign, approvals }: Search) -> Result<Found, Stop> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    let limit = page_size(limit, 10, 50)?;
    let desk = Arc::clone(&call.desk);
    let query = meaning::prepare(&desk, Query::searching(&query)).await;
    call.read(move |db, who| {
        let scope = Scope::of(who.read_scope()).within(campaign, approvals);
        let ranked = desk.meaning().rank(db, &query, &scope, Purpose::Search, limit)?;
        Ok(Found { precedents: hits(db, &ranked, &scope, limit)?, status: desk.meaning().status(db)? })
    })
    .await
}

fn get(Read { db, who, .. }: Read, ByRuling { id }: ByRuling) -> Result<OnePrecedent> {
    Ok(OnePrecedent { precedent: known(db, &id, who)? })
}

fn list(Read { db, who, .. }: Read, wanted: ListPrecedents) -> Result<Precedents> {
    let ListPrecedents { campaign, since, cursor, limit } = wanted;
    let limit = page_size(limit, 50, 500)?;
    let after = paging::cursor(cursor)?;
    let mut scope = Scope::of(who.read_scope()).within(campaign, false);
    scope.since_entry = since.map(|since| ledger::first_since(db, since)).transpose()?;
    let docs = precedent::list(db, &scope, after, limit + 1)?;
    let pages = fill_page(&docs, limit, |doc| precedent::decisions(db, *doc))?;
    let next = docs.get(pages.len()).map(|next| (next - 1).to_string());
    let decisions = pages.into_iter().flat_map(|rulings| rulings.into_iter().rev());
    let is_recent = |decision: &Precedent| since.is_none_or(|since| decision.was_made_since(since));
    Ok(Precedents { precedents: decisions.filter(is_recent).collect(), next })
}

fn import(write: &mut Write, who: &Identity, input: ImportRecord) -> Result<ImportedRecord> {
    let ImportRecord { campaign, record, dry_run } = input;
    let id = record.identity().id(campaign.as_deref());
    let latest = precedent::entry_of(write.db, &id)?;
    // An agent that may not read a record must not learn what it says by guessing, or replace it unread.
    if latest.as_ref().is_some_and(|entry| entry.body.actor != who.actor()) {
        who.require(Capability::Read)?;
    }
    let change = record::import(&record, campaign, latest.as_ref())?;
    let outcome = match (&change, latest) {
        (None, _) => ImportOutcome::Unchanged,
        (Some(_), Some(_)) => ImportOutcome::Updated,
        (Some(_), None) => ImportOutcome::Imported,
    };
    let is_an_update = outcome == ImportOutcome::Updated && !dry_run;
    let db = write.db;
    let decided = || Ok::<_, Error>(precedent::get(db, &id, &Scope::default())?.map(|old| (old.in_force, old.gist())));
    let before = is_an_update.then(decided).transpose()?;
    write.record(who, change.filter(|_| !dry_run))?;
    if is_an_update {
        tell_of_changes(write, (before != Some(decided()?)).then_some(&id))?;
    }
    Ok(ImportedRecord { id, outcome })
}

fn record(write: &mut Write, who: &Identity, record: Record) -> Result<OnePrecedent> {
    let replaced = record.supersedes.as_ref().map(|id| known(write.db, id, who)).transpose()?;
    if replaced.as_ref().map(|replaced| &replaced.id) != record.supersedes.as_ref() {
        return Err(invalid("supersedes", "is the id of a fork; give the id of its ruling").into());
    }
    replaced.iter().try_for_each(|replaced| guideline::check_may_change(replaced, who))?;
    let fork = replaced.as_ref().and_then(|replaced| replaced.fork.as_ref());
    let fork = fork.map(|id| visible(write.db, id, who)).transpose()?;
    let change = record::record(record, random(), replaced.as_ref(), fork.as_ref())?;
    if let Some(fork) = &fork {
        fork.check_mind_can_take(&change)?;
    }
    let id = change.event.record().map(|(id, _)| id.0.clone()).or(fork.map(|fork| fork.id.0)).unwrap_or_default();
    write.record(who, change)?;
    if replaced.is_some() {
        tell_of_changes(write, None)?;
    }
    Ok(OnePrecedent { precedent: known(write.db, &RulingId(id), who)? })
}

fn vouch(write: &mut Write, who: &Identity, vouch: Vouch) -> Result<OnePrecedent> {
    let id = vouch.id.clone();
    write.record(who, claim::vouch(&known(write.db, &id, who)?, vouch)?)?;
    Ok(OnePrecedent { precedent: known(write.db, &id, who)? })
}

fn set_guideline(write: &mut Write, who: &Identity, set: SetGuideline) -> Result<OnePrecedent> {
    let id = set.id.clone();
    let decision = known(write.db, &id, who)?;
    if let Some(fork) = &decision.fork
        && write.fork(fork)?.kind != Kind::Question
    {
        return Err(invalid("id", "is a ruling on a tool call; sign a standing rule instead").into());
    }
    write.record(who, guideline::set(&decision, set, who)?)?;
    Ok(OnePrecedent { precedent: known(write.db, &id, who)? })
}
