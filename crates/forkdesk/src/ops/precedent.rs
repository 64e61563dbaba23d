//! Searching, reading, recording and importing earlier decisions.

use super::access::{Access, Caller};
use super::fork::{page_size, readable, visible};
use super::{Call, Operation, Stop, Tool};
use crate::meaning::{Purpose, Query, Ranked, Status};
use forkdesk_rules::claim::{self, Vouch};
use forkdesk_rules::fork::{Fork, Kind};
use forkdesk_rules::id::RulingId;
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::precedent::brief::{self, Brief};
use forkdesk_rules::precedent::{Precedent, merge};
use forkdesk_rules::record::{self, Imported, Record};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, input, limits, text};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{Db, Result, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How many decisions are offered beside a question.
pub const OFFERED: usize = 5;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::reading(
            "precedent.search",
            Access::Known,
            search,
            "Search earlier decisions. Do this before you ask: the matter may be settled. A hit is evidence of what the \
             human wants, and no permission.",
        )
        .tool(Tool::DEFAULT, "precedents"),
        Operation::reading("precedent.get", Access::Known, get, "Read one earlier decision, with its full text.").tool("precedent", "precedent"),
        Operation::reading("precedent.list", Access::Known, list, "List the decisions that you may read, oldest first, with their full text."),
        Operation::repeatable("precedent.import", Access::ASKER, import, "Bring in a decision record from a file. It is marked imported, and never passes for a ruling."),
        Operation::signed("ruling.record", Access::Signed(Capability::Rule), record, "Record a ruling that answers no question. It can supersede any other."),
        Operation::signed("precedent.vouch", Access::Signed(Capability::Rule), vouch, "Countersign or disown a ruling that appeared in a mind under your authority."),
        Operation::reading("brief", Access::Known, brief, "The decisions in force and the open questions of a campaign, for starting work on it.")
            .tool("precedent", "brief"),
    ]
}

/// The hits that ranked documents give. Only a document's latest decision can be a strong match.
pub fn hits(db: &dyn Db, ranked: &[Ranked], scope: &Scope, limit: usize) -> Result<Vec<Precedent>> {
    let mut documents = Vec::new();
    for Ranked { strong, earlier } in ranked {
        let decisions = earlier.decisions.iter().take(limit).cloned().enumerate();
        let decisions = decisions.map(|(place, decision)| {
            precedent::with_successor(db, Precedent { strong: *strong && place == 0, ..decision }, scope)
        });
        documents.push(decisions.collect::<Result<_>>()?);
    }
    Ok(merge(documents, limit))
}

/// The decisions to hand an asker with its new question.
pub async fn related(call: &Call, query: Option<Query>) -> Result<Vec<Precedent>, Stop> {
    let (desk, Some(query)) = (Arc::clone(&call.desk), query) else { return Ok(Vec::new()) };
    let query = desk.meaning.hurry(query).await;
    let is_light = query.is_light();
    let offer = move |db: &dyn Db, caller: &Caller| {
        let scope = Scope::of(&caller.identity);
        let ranked = desk.meaning.rank(db, &query, &scope, Purpose::Offer, OFFERED)?;
        hits(db, &ranked, &scope, OFFERED)
    };
    if is_light { call.glance(offer).await } else { call.read(offer).await }
}

pub fn known(db: &dyn Db, id: &RulingId, reader: &Identity) -> Result<Precedent> {
    let scope = Scope::of(reader).within(None, true);
    let missing =
        || Code::NotFound.because(format!("You can read no decision {:?}. Check the id.", text::clip(id, 60)));
    precedent::with_successor(db, precedent::get(db, id, &scope)?.ok_or_else(missing)?, &scope)
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain words, or the question that you would ask.
    pub query: String,
    /// 10 unless given, and at most 50.
    pub limit: Option<i64>,
    pub campaign: Option<String>,
    /// Whether to look at rulings on your own tool calls too.
    #[serde(default)]
    pub approvals: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first. Empty if nothing bears on the query.
    pub precedents: Vec<Precedent>,
    #[serde(flatten)]
    pub status: Status,
}

pub async fn search(call: Call, Search { query, limit, campaign, approvals }: Search) -> Result<Found, Stop> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    let (desk, limit) = (Arc::clone(&call.desk), page_size(limit, 10, 50)?);
    let query = desk.meaning.prepare(&query).await;
    call.read(move |db, caller| {
        let scope = Scope::of(&caller.identity).within(campaign, approvals);
        let ranked = desk.meaning.rank(db, &query, &scope, Purpose::Search, limit)?;
        Ok(Found { precedents: hits(db, &ranked, &scope, limit)?, status: desk.meaning.status(db)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ByRuling {
    id: RulingId,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OnePrecedent {
    pub precedent: Precedent,
}

async fn get(call: Call, ByRuling { id }: ByRuling) -> Result<OnePrecedent, Stop> {
    call.read(move |db, caller| Ok(OnePrecedent { precedent: known(db, &id, &caller.identity)? })).await
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPrecedents {
    pub campaign: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// Counts a fork's rulings as one. 50 unless given, at most 500, and fewer if they are large.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Precedents {
    pub precedents: Vec<Precedent>,
    /// Null on the last page.
    pub next: Option<String>,
}

async fn list(call: Call, ListPrecedents { campaign, cursor, limit }: ListPrecedents) -> Result<Precedents, Stop> {
    let (limit, after) = (page_size(limit, 50, 500)?, super::fork::cursor(cursor)?);
    call.read(move |db, caller| {
        let docs = precedent::list(db, &Scope::of(&caller.identity).within(campaign, false), after, limit + 1)?;
        let pages = super::fork::fill_page(&docs, limit, |doc| precedent::decisions(db, *doc))?;
        let next = docs.get(pages.len()).map(|next| (next - 1).to_string());
        Ok(Precedents { precedents: pages.into_iter().flat_map(|rulings| rulings.into_iter().rev()).collect(), next })
    })
    .await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportRecord {
    pub campaign: Option<String>,
    pub record: Imported,
    /// Say what would happen, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    Imported,
    Updated,
    Unchanged,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImportedRecord {
    pub id: RulingId,
    pub outcome: ImportOutcome,
}

async fn import(call: Call, ImportRecord { campaign, record, dry_run }: ImportRecord) -> Result<ImportedRecord, Stop> {
    call.write(move |write, caller| {
        let id = record.place().id(campaign.as_deref());
        let latest = precedent::entry_of(write.db, &id)?;
        // An agent that may not read a record must not learn what it says by guessing, or replace it unread.
        if latest.as_ref().is_some_and(|entry| entry.body.actor != caller.identity.actor()) {
            caller.identity.require(Capability::Read)?;
        }
        let change = record::import(&record, campaign, latest.as_ref())?;
        let outcome = match (&change, latest) {
            (None, _) => ImportOutcome::Unchanged,
            (Some(_), Some(_)) => ImportOutcome::Updated,
            (Some(_), None) => ImportOutcome::Imported,
        };
        write.record(&caller.identity, change.filter(|_| !dry_run))?;
        Ok(ImportedRecord { id, outcome })
    })
    .await
}

async fn record(call: Call, record: Record) -> Result<OnePrecedent, Stop> {
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        let replaced = record.supersedes.as_ref().map(|id| known(db, id, who)).transpose()?;
        if replaced.as_ref().map(|replaced| &replaced.id) != record.supersedes.as_ref() {
            return Err(invalid("supersedes", "is a fork's id; give its ruling's").into());
        }
        let fork =
            replaced.as_ref().and_then(|replaced| replaced.fork.as_ref()).map(|id| visible(db, id, who)).transpose()?;
        let change = record::record(record, random(), replaced.as_ref(), fork.as_ref())?;
        fork.iter().try_for_each(|fork| fork.check_mind_can_take(&change))?;
        let id = change.event.record().map(|(id, _)| id.0.clone()).or(fork.map(|fork| fork.id.0)).unwrap_or_default();
        write.record(who, change)?;
        Ok(OnePrecedent { precedent: known(db, &RulingId(id), who)? })
    })
    .await
}

async fn vouch(call: Call, vouch: Vouch) -> Result<OnePrecedent, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, vouch.id.clone());
        write.record(who, claim::vouch(&known(write.db, &id, who)?, vouch)?)?;
        Ok(OnePrecedent { precedent: known(write.db, &id, who)? })
    })
    .await
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskBrief {
    /// Leave it out for all campaigns.
    pub campaign: Option<String>,
    /// The most bytes of text. 8,000 unless given.
    pub size: Option<i64>,
    /// Whether to include your own tool calls.
    #[serde(default)]
    pub approvals: bool,
}

async fn brief(call: Call, AskBrief { campaign, size, approvals }: AskBrief) -> Result<Brief, Stop> {
    // No line is shorter, so no more than a size's worth of these is ever read.
    const SHORTEST_LINE: usize = 30;
    let size = size.unwrap_or(8000);
    input::within("size", size, brief::SIZES)?;
    let (size, most) = (size as usize, size as usize / SHORTEST_LINE + 200);
    call.read(move |db, caller| {
        let who = &caller.identity;
        let (scope, mut in_force) = (Scope::of(who).within(campaign.clone(), approvals), Vec::new());
        let docs = precedent::latest(db, &scope, 0, most)?;
        for doc in &docs {
            in_force.extend(
                precedent::decisions(db, *doc)?
                    .into_iter()
                    .find(|decision| decision.in_force)
                    .map(Precedent::shortened),
            );
        }
        let asked = Filter { campaign, kind: (!approvals).then_some(Kind::Question), ..Filter::default() };
        let open = fork::queue(db, &readable(asked, who))?;
        let unread = usize::try_from(precedent::count(db, &scope, i64::MAX)?).unwrap_or(0) - docs.len()
            + open.len().saturating_sub(most);
        let open: Vec<Fork> =
            open.iter().take(most).map(|queued| visible(db, &queued.id, who)).collect::<Result<_>>()?;
        Ok(Brief::write(&open, &in_force, unread, size))
    })
    .await
}
