//! Finds the documents that bear on a text.

use crate::cli::print::Printer;
use crate::desk::Desk;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::precedent::rank::{is_related, is_strong};
use forkdesk_rules::precedent::terms::query_terms;
use forkdesk_store::precedent::{Scope, text_of};
use forkdesk_store::{Db, Result, search};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _: Printer) -> anyhow::Result<()> {
        match self {}
    }
}

pub struct Meaning {}

#[derive(Debug, Clone, Copy)]
pub enum Haste<'a> {
    /// This question was just raised, and its asker is waiting for the reply.
    Raise(&'a Fork),
    Search,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Someone asked for these.
    Search,
    /// They are offered beside a question, unasked.
    Offer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    FullText,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub method: Method,
    /// How many records are not yet indexed by meaning. Full text finds them meanwhile.
    pub pending: i64,
}

pub struct Query {
    terms: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Ranked {
    pub doc: i64,
    pub strong: bool,
}

impl Meaning {
    pub fn open(_data: &Path) -> Self {
        Self {}
    }

    pub async fn prepare(&self, text: &str, _: Haste<'_>) -> Query {
        Query { terms: query_terms(text) }
    }

    pub fn rank(
        &self,
        db: &dyn Db,
        query: &Query,
        scope: &Scope,
        purpose: Purpose,
        limit: usize,
    ) -> Result<Vec<Ranked>> {
        let mut ranked = Vec::new();
        for doc in search::documents(db, &query.terms, scope, limit)? {
            let text = text_of(db, doc)?;
            if purpose == Purpose::Search || is_related(&query.terms, &text) {
                ranked.push(Ranked { doc, strong: is_strong(&query.terms, &text) });
            }
        }
        Ok(ranked)
    }

    /// For a card on the page.
    pub fn related_to_open(&self, db: &dyn Db, fork: &Fork, scope: &Scope, limit: usize) -> Result<Vec<Ranked>> {
        self.rank(db, &Query { terms: query_terms(&fork.content().title) }, scope, Purpose::Offer, limit)
    }

    /// Those of `others` that seem to ask what `fork` does.
    pub fn similar_open(&self, fork: &Fork, others: &[Fork]) -> Vec<ForkId> {
        let terms = query_terms(&fork.content().title);
        let is_similar = |other: &&Fork| {
            let theirs = query_terms(&other.content().title);
            other.id != fork.id && terms.intersection(&theirs).count() * 2 > terms.union(&theirs).count()
        };
        others.iter().filter(is_similar).map(|other| other.id.clone()).collect()
    }

    pub fn status(&self, _: &dyn Db) -> Result<Status> {
        Ok(Status { method: Method::FullText, pending: 0 })
    }
}

pub async fn index_some(_: &Desk) -> Result<()> {
    Ok(())
}
