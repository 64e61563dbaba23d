//! What happened to an agent's forks, and in the commons, while it was not looking.

use crate::commons::activity::happenings;
use crate::core::prelude::*;
use crate::fork::collect::hand_over;
use forkdesk_api::news::{Item, NEWS, News, Since};
use forkdesk_rules::commons::ticket;
use forkdesk_rules::fork::Ruling;
use forkdesk_store::{commons, fork, ledger, mission};
use std::collections::btree_map::Entry;

const PAGE: usize = 50;

pub fn feature() -> Feature {
    Feature { operations: vec![handle(NEWS, news)], ..Feature::default() }
}

/// Adds whatever the entry `seq` did to this fork.
fn add(news: &mut News, fork: &Fork, seq: i64) {
    fn item<T: Clone>(fork: &Fork, what: &T) -> Item<T> {
        Item { fork: fork.id.clone(), title: fork.content().title.clone(), what: what.clone() }
    }
    // A ruling that was recorded by itself has a title of its own, and an item has room for one.
    let of_ruling = |ruling: &Ruling| {
        let mut item = item(fork, ruling);
        item.title = item.what.title.take().unwrap_or(item.title);
        item
    };
    let rulings = fork.superseded.iter().chain(&fork.ruling);
    news.rulings.extend(rulings.filter(|ruling| ruling.seq == seq).map(of_ruling));
    news.refused.extend(fork.refused.last().filter(|_| fork.refused_seq == seq).map(of_ruling));
    news.remarks.extend(fork.remarks.iter().filter(|remark| remark.seq == seq).map(|remark| item(fork, remark)));
    news.reopened.extend(fork.reopened.iter().filter(|again| again.seq == seq).map(|again| item(fork, again)));
    news.stale.extend(fork.stale.iter().filter(|stale| stale.seq == seq).map(|stale| item(fork, stale)));
    news.closed.extend(
        fork.closed
            .iter()
            .filter(|closed| closed.seq == seq || fork.outdated().is_some_and(|outdated| outdated.seq == seq))
            .map(|closed| item(fork, closed)),
    );
}

/// The next entries of each kind: pages, tickets, replies, arrivals and summons.
fn in_the_commons(db: &dyn Db, reader: &Identity, since: i64) -> Result<[Vec<i64>; 5]> {
    if !reader.can(Capability::Commons) {
        return Ok(Default::default());
    }
    let next = |whats: &[&str], name| commons::news(db, &reader.name, whats, name, since, PAGE + 1);
    Ok([
        next(&["create", "append", "replace"], None)?,
        next(&["ticket_opened", "ticket_decided", "ticket_escalated", "ticket_ruled"], None)?,
        next(&["ticket_replied"], None)?,
        next(&["arrived"], None)?,
        next(&["summoned"], Some(&reader.name))?,
    ])
}

async fn news(call: Call, since: Since) -> Result<News, Stop> {
    let (news, answered) = call.read(move |db, who| gather(db, who, since)).await?;
    hand_over(&call, &Vec::from_iter(answered.values())).await?;
    Ok(news)
}

/// Returns the news, and the forks whose answers it hands over.
fn gather(db: &dyn Db, reader: &Identity, Since { since, session }: Since) -> Result<(News, BTreeMap<ForkId, Fork>)> {
    let head = ledger::head(db)?.seq;
    if !(0..=head).contains(&since) {
        let problem = format!("must be from 0 to {head}, where the ledger ends; start again from 0");
        return Err(invalid("since", problem).into());
    }
    let entries = fork::news(db, &reader.name, session.as_deref(), since, PAGE + 1)?;
    let of_forks = Vec::from_iter(entries.iter().map(|(seq, _)| *seq));
    let of_commons = in_the_commons(db, reader, since)?;
    // The reply ends where the first kind fills its page, so that the next reply skips nothing of any kind.
    let cut = of_commons.iter().chain([&of_forks]).filter(|seqs| seqs.len() > PAGE).map(|seqs| seqs[PAGE - 1]).min();
    let cursor = cut.unwrap_or(head);
    let bell = mission::count_waiting(db, reader.read_scope())?;
    let mut news = News { cursor, more: cut.is_some(), bell, ..News::default() };
    let lists = [&mut news.pages, &mut news.tickets, &mut news.replies, &mut news.arrivals, &mut news.summons];
    for (list, seqs) in lists.into_iter().zip(of_commons) {
        *list = happenings(db, &seqs[..seqs.partition_point(|seq| *seq <= cursor)], 300)?;
    }
    let opened = news.tickets.iter().filter(|happening| happening.what == "opened");
    news.proposals = opened.filter(|happening| happening.kind == Some(ticket::Kind::Proposal)).cloned().collect();
    let mut forks = BTreeMap::new();
    for (seq, id) in entries.into_iter().filter(|(seq, _)| *seq <= cursor) {
        if let Entry::Vacant(vacant) = forks.entry(id.clone()) {
            vacant.insert(fork::known(db, &id)?);
        }
        add(&mut news, &forks[&id], seq);
    }
    // Sessions share a token, so one that reads all the news must not collect the answers of the others.
    forks.retain(|_, fork| fork.answered_seq() <= cursor && fork.content().session() == session.as_deref());
    Ok((news, forks))
}
