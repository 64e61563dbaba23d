//! What happened to an agent's forks, and in the commons, while it was not looking.

use super::access::Access;
use super::collect::hand_over;
use super::commons::{Happening, happenings};
use super::{Call, Operation, Stop, Tool};
use forkdesk_rules::commons::ticket;
use forkdesk_rules::fork::{Closed, Fork, Remark, Ruling};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::refusal::invalid;
use forkdesk_store::{Db, Result, commons, fork, ledger, mission};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

const PAGE: usize = 50;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::reading(
            "news",
            Access::Listener,
            news,
            "What others did since a cursor: rulings, remarks and expiries on your forks, and what is new in the \
             commons. Keep the returned `cursor` for next time.",
        )
        .tool(Tool::DEFAULT, "news"),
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
    pages: Vec<Happening>,
    /// Tickets that were opened, decided or escalated.
    tickets: Vec<Happening>,
    /// Those of them that opened a proposal.
    proposals: Vec<Happening>,
    replies: Vec<Happening>,
    arrivals: Vec<Happening>,
    /// Those of you.
    summons: Vec<Happening>,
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

/// The next entries of each kind: pages, tickets, replies, arrivals and summons.
fn in_the_commons(db: &dyn Db, reader: &Identity, since: i64) -> Result<[Vec<i64>; 5]> {
    if !reader.can(Capability::Commons) {
        return Ok(Default::default());
    }
    let next = |whats: &[&str], name| commons::news(db, &reader.name, whats, name, since, PAGE + 1);
    Ok([
        next(&["create", "append", "replace"], None)?,
        next(&["ticket_opened", "ticket_decided", "ticket_escalated"], None)?,
        next(&["ticket_replied"], None)?,
        next(&["arrived"], None)?,
        next(&["summoned"], Some(&reader.name))?,
    ])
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
            let lately = in_the_commons(db, &caller.identity, since)?;
            // The reply ends where its fullest kind does, so that the next one skips nothing of any.
            let of_forks = Vec::from_iter(entries.iter().map(|(seq, _)| *seq));
            let cut =
                lately.iter().chain([&of_forks]).filter(|seqs| seqs.len() > PAGE).map(|seqs| seqs[PAGE - 1]).min();
            let (more, cursor) = (cut.is_some(), cut.unwrap_or(head));
            entries.retain(|(seq, _)| *seq <= cursor);
            let [pages, tickets, replies, arrivals, summons] =
                lately.map(|seqs| happenings(db, &seqs[..seqs.partition_point(|seq| *seq <= cursor)], 300));
            let (bell, tickets) = (mission::bell(db, &caller.identity)?, tickets?);
            let opens_a_proposal = |it: &&Happening| it.what == "opened" && it.kind == Some(ticket::Kind::Proposal);
            let proposals = tickets.iter().filter(opens_a_proposal).cloned().collect();
            let (pages, replies, arrivals, summons) = (pages?, replies?, arrivals?, summons?);
            let mut news =
                News { cursor, more, bell, pages, tickets, proposals, replies, arrivals, summons, ..News::default() };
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
    hand_over(&call, &Vec::from_iter(delivered.values())).await?;
    Ok(news)
}
