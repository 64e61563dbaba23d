//! What happened to an agent's forks while it was not looking.

use super::access::Access;
use super::{Call, Operation, Stop, Tool, wait};
use forkdesk_rules::fork::{Closed, Fork, Remark, Ruling};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::refusal::invalid;
use forkdesk_store::{fork, ledger, mission};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

const PAGE: usize = 50;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            "news",
            Access::ASKER,
            news,
            "What others did to your forks since a cursor: rulings, changes of mind, remarks and expiries. Keep the \
             returned `cursor` for next time.",
        )
        .tool(Tool::reading(Tool::DEFAULT, "news")),
    ]
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Since {
    /// The `cursor` of the last reply. 0, or left out, for everything.
    #[serde(default)]
    since: i64,
    /// Only forks with this `source.session`.
    session: Option<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
struct News {
    cursor: i64,
    /// True if more waits after `cursor`.
    more: bool,
    /// How many missions are waiting for a human to land them.
    bell: i64,
    rulings: Vec<Item<Ruling>>,
    remarks: Vec<Item<Remark>>,
    /// Forks that ended with no ruling.
    closed: Vec<Item<Closed>>,
    /// Rulings that a mind refused, which are therefore not in force.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refused: Vec<Item<Ruling>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}News")]
struct Item<T> {
    fork: ForkId,
    title: String,
    #[serde(flatten)]
    what: T,
}

impl News {
    fn add(&mut self, fork: &Fork, seq: i64) {
        fn item<T: Clone>(fork: &Fork, what: &T) -> Item<T> {
            Item { fork: fork.id.clone(), title: fork.content().title.clone(), what: what.clone() }
        }
        let rulings = fork.superseded.iter().chain(&fork.ruling);
        self.rulings.extend(rulings.filter(|ruling| ruling.seq == seq).map(|ruling| item(fork, ruling)));
        self.refused.extend(fork.refused.last().filter(|_| fork.refused_seq == seq).map(|ruling| item(fork, ruling)));
        self.remarks.extend(fork.remarks.iter().filter(|remark| remark.seq == seq).map(|remark| item(fork, remark)));
        self.closed.extend(fork.closed.iter().filter(|closed| closed.seq == seq).map(|closed| item(fork, closed)));
    }
}

async fn news(call: Call, Since { since, session }: Since) -> Result<News, Stop> {
    let (news, delivered) = call
        .read(move |db, caller| {
            let head = ledger::head(db)?.seq;
            if !(0..=head).contains(&since) {
                return Err(invalid(
                    "since",
                    format!("must be from 0 to {head}, where the ledger ends; start again from 0"),
                )
                .into());
            }
            let mut entries = fork::news(db, &caller.identity.name, session.as_deref(), since, PAGE + 1)?;
            let more = entries.len() > PAGE;
            entries.truncate(PAGE);
            let cursor = entries.last().filter(|_| more).map_or(head, |(seq, _)| *seq);
            let mut news = News { cursor, more, bell: mission::bell(db, &caller.identity)?, ..News::default() };
            let mut forks = BTreeMap::new();
            for (seq, id) in entries {
                if let Entry::Vacant(vacant) = forks.entry(id.clone()) {
                    vacant.insert(fork::known(db, &id)?);
                }
                news.add(&forks[&id], seq);
            }
            // Sessions share a token, and one that reads all the news has not told the others theirs.
            forks.retain(|_, fork| fork.answered_seq() <= cursor && fork.content().session() == session.as_deref());
            Ok((news, forks))
        })
        .await?;
    wait::collect(&call, &Vec::from_iter(delivered.values())).await?;
    Ok(news)
}
