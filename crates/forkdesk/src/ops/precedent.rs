//! Searching earlier rulings.

use super::access::Access;
use super::fork::{page_size, readable, visible};
use super::{Call, Operation, Stop, Tool};
use forkdesk_rules::fork::{Fork, Kind, Status};
use forkdesk_rules::identity::Identity;
use forkdesk_rules::precedent::{Precedent, hits, is_related, query_terms};
use forkdesk_rules::{input, limits};
use forkdesk_store::fork::Filter;
use forkdesk_store::search::{self, Match};
use forkdesk_store::{Db, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            "precedent.search",
            Access::Known,
            search,
            "Search earlier rulings. Do this before you ask: the matter may be settled. A hit is evidence of what the \
             human wants, and no permission.",
        )
        .tool(Tool::reading(Tool::DEFAULT, "precedents")),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Plain words, or the question that you would ask.
    pub query: String,
    /// 10 unless given, and at most 50.
    pub limit: Option<i64>,
    pub campaign: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub precedents: Vec<Precedent>,
}

fn ruled_questions(
    db: &dyn Db,
    terms: &BTreeSet<String>,
    campaign: Option<String>,
    reader: &Identity,
    limit: usize,
) -> Result<Vec<Fork>> {
    let filter = Filter { status: Some(Status::Ruled), kind: Some(Kind::Question), campaign, ..Filter::default() };
    let ids = search::find(db, terms, Match::Any, &readable(filter, reader), 0, limit)?;
    ids.iter().map(|id| visible(db, id, reader)).collect()
}

async fn search(call: Call, Search { query, limit, campaign }: Search) -> Result<Found, Stop> {
    input::long("query", &query, limits::QUERY_BYTES)?;
    let limit = page_size(limit, 10, 50)?;
    call.read(move |db, caller| {
        let forks = ruled_questions(db, &query_terms(&query), campaign, &caller.identity, limit)?;
        Ok(Found { precedents: hits(&forks, limit) })
    })
    .await
}

/// The rulings to offer beside a question, unasked.
pub fn related(db: &dyn Db, fork: &Fork, reader: &Identity) -> Result<Vec<Precedent>> {
    const CANDIDATES: usize = 8;
    const OFFERED: usize = 5;
    if fork.kind != Kind::Question {
        return Ok(Vec::new());
    }
    let terms = query_terms(&fork.content().title);
    let mut forks = ruled_questions(db, &terms, None, reader, CANDIDATES)?;
    forks.retain(|earlier| earlier.id != fork.id && is_related(&terms, earlier));
    Ok(hits(&forks, OFFERED))
}
