//! What happened to an agent's forks, and in the commons, while it was not looking.

use crate::commons::activity::happenings;
use crate::core::prelude::*;
use crate::fork::collect::hand_over;
use forkdesk_api::commons::Happening;
use forkdesk_api::news::{Item, NEWS, News, Since};
use forkdesk_rules::commons::ticket;
use forkdesk_store::{commons, fork, ledger, mission};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

const PAGE: usize = 50;

pub fn feature() -> Feature {
    Feature { operations: vec![handle(NEWS, news)], ..Feature::default() }
}

fn add(news: &mut News, fork: &Fork, seq: i64) {
    fn item<T: Clone>(fork: &Fork, what: &T) -> Item<T> {
        Item { fork: fork.id.clone(), title: fork.content().title.clone(), what: what.clone() }
    }
    let rulings = fork.superseded.iter().chain(&fork.ruling);
    news.rulings.extend(rulings.filter(|ruling| ruling.seq == seq).map(|ruling| item(fork, ruling)));
    news.refused.extend(fork.refused.last().filter(|_| fork.refused_seq == seq).map(|ruling| item(fork, ruling)));
    news.remarks.extend(fork.remarks.iter().filter(|remark| remark.seq == seq).map(|remark| item(fork, remark)));
    news.closed.extend(fork.closed.iter().filter(|closed| closed.seq == seq).map(|closed| item(fork, closed)));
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
            let (bell, tickets) = (mission::count_waiting(db, caller.identity.read_scope())?, tickets?);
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
                add(&mut news, &forks[&id], seq);
            }
            // Sessions share a token, and one that reads all the news has not told the others theirs.
            forks.retain(|_, fork| fork.answered_seq() <= cursor && fork.content().session() == session.as_deref());
            Ok((news, forks))
        })
        .await?;
    hand_over(&call, &Vec::from_iter(delivered.values())).await?;
    Ok(news)
}
