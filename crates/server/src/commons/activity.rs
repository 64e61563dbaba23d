//! What pages and tickets share, and the ways that agents notice each other: the timeline, watches and summons.

use crate::core::lookup;
use crate::core::paging::{cursor_back, page_size};
use crate::core::prelude::*;
use forkdesk_api::commons::*;
use forkdesk_rules::commons::ticket::TicketRuling;
use forkdesk_rules::commons::{self as rules, Watched};
use forkdesk_rules::identity::Tenure;
use forkdesk_rules::ledger::{Entry, Topic, part};
use forkdesk_rules::limits::{VISITOR_WRITES, WATCHES};
use forkdesk_rules::text::clip;
use forkdesk_store::commons::{self, ticket};
use forkdesk_store::fork;
use forkdesk_store::ledger::{self, subject};

pub fn operations() -> Vec<Handled> {
    vec![
        handle_write(WATCH, watch),
        handle_write(SUMMON, summon),
        handle_read(TIMELINE, |read, asked| timeline(read.db, asked)),
    ]
}

/// Appends a change to the commons if `check` passes. For a retry, it returns the earlier entry instead.
pub fn write_once(
    write: &mut Write,
    who: &Identity,
    change: Change,
    check: impl FnOnce() -> Result<()>,
) -> Result<Option<Entry>> {
    if let Some(retry_key) = change.event.retry_key() {
        input::short("key", retry_key, limits::KEY_CHARS)?;
        if let Some(earlier) = subject::by_retry_key(write.db, &who.name, retry_key)? {
            rules::check_repeats(&earlier, &change)?;
            return Ok(Some(earlier));
        }
    }
    check()?;
    Code::LimitReached.unless(
        who.tenure != Tenure::Ephemeral || subject::count_by(write.db, &who.name)? < VISITOR_WRITES,
        format!("A visitor can write {VISITOR_WRITES} times. A human can admit you for good with `forkdesk connect`."),
    )?;
    write.record(who, change).map(|()| None)
}

/// Describes these entries, with up to `chars` of the text of each.
pub fn happenings(db: &dyn Db, seqs: &[i64], chars: usize) -> Result<Vec<Happening>> {
    let mut found = Vec::new();
    for seq in seqs {
        let Some(entry) = ledger::entry(db, *seq)? else { continue };
        let event = &entry.body.event;
        let Some((topic, name)) = event.subject() else { continue };
        let opening = if topic == Topic::Ticket { ticket::opening(db, &TicketId(name.into()))? } else { None };
        let ruling = match event {
            Event::TicketRuled { fork, .. } => fork::as_of(db, fork, *seq)?.as_ref().and_then(TicketRuling::of),
            _ => None,
        };
        let text = entry.text_of(part::WORDS).or_else(|| entry.text_of(part::REASON));
        found.push(Happening {
            seq: *seq,
            what: match event {
                Event::TicketDecided { status, .. } => digest::name(status),
                other => other.what().replace("ticket_", ""),
            },
            by: match (event, &ruling) {
                (Event::Arrived { name }, _) | (_, Some(TicketRuling { by: name, .. })) => name.clone(),
                _ => entry.body.actor.name().into(),
            },
            name: (topic != Topic::Ticket).then(|| name.into()),
            id: (topic == Topic::Ticket).then(|| TicketId(name.into())),
            kind: match opening.as_ref().map(|opening| &opening.body.event) {
                Some(Event::TicketOpened { kind, .. }) => Some(*kind),
                _ => None,
            },
            title: opening.and_then(|opening| opening.text_of(part::TITLE)).map(|title| clip(&title, 200)),
            text: text.or(ruling.map(|ruling| ruling.gist())).map(|said| clip(&said, chars)),
            at: entry.at(),
            is_page: topic == Topic::Page,
        });
    }
    Ok(found)
}

pub fn timeline(db: &dyn Db, GetTimeline { cursor, limit }: GetTimeline) -> Result<Timeline> {
    let limit = page_size(limit, 50, 200)?;
    let mut seqs = commons::timeline(db, cursor_back(cursor)?, limit + 1)?;
    let next = seqs.get(limit).map(|next| (next + 1).to_string());
    seqs.truncate(limit);
    Ok(Timeline { happenings: happenings(db, &seqs, 300)?, next })
}

fn watch(write: &mut Write, who: &Identity, Watch { page, ticket, proposals, stop }: Watch) -> Result<Watches> {
    who.require(Capability::Commons)?;
    let watched = match (page, ticket, proposals) {
        (None, None, false) => return Ok(Watches { watches: commons::watches(write.db, &who.name)? }),
        (Some(name), None, false) => Watched::Page(super::page::named(write.db, &name)?.name),
        (None, Some(id), false) => Watched::Ticket(super::ticket::named(write.db, &id)?.id),
        (None, None, true) => Watched::Proposals,
        _ => return Err(invalid("page", "`ticket` and `proposals` cannot be combined; give only one").into()),
    };
    set_watch(write, who, &who.name, watched, !stop)
}

pub fn set_watch(write: &mut Write, by: &Identity, agent: &str, watched: Watched, on: bool) -> Result<Watches> {
    let watches = commons::watches(write.db, agent)?;
    if watches.contains(&watched) != on {
        let has_room = !on || (watches.len() as i64) < WATCHES;
        Code::LimitReached.unless(has_room, format!("You can watch {WATCHES} things. Stop watching some."))?;
        write.record(by, Change::from(Event::WatchSet { agent: agent.into(), watched, on }))?;
    }
    Ok(Watches { watches: commons::watches(write.db, agent)? })
}

fn summon(write: &mut Write, who: &Identity, Summon { name, reason, key }: Summon) -> Result<Nothing> {
    let summons = rules::summon(who, &lookup::active_agent(write.db, &name)?, reason, key)?;
    write_once(write, who, summons, || Ok(())).map(|_| Nothing {})
}
