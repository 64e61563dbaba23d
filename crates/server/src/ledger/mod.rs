//! Proofs from the ledger, erasures from it, and the page that lists it.

mod view;

use crate::core::lookup::visible;
use crate::core::prelude::*;
use forkdesk_api::fork::ById;
use forkdesk_api::ledger::{Erasable, FORK_RECEIPT, Find, LEDGER_FIND, LEDGER_REDACT, Receipt, Redact, Redacted};
use forkdesk_api::session::OneSession;
use forkdesk_rules::fork::{Kind, Status, close_erased};
use forkdesk_rules::mission::outdate;
use forkdesk_rules::redaction::Erasure;
use forkdesk_rules::session::handle as session_handle;
use forkdesk_store::fork::{self, draft};
use forkdesk_store::{ledger, receipt, redaction, session, setting};

pub fn feature() -> Feature {
    Feature {
        operations: vec![
            handle_read(FORK_RECEIPT, fork_receipt),
            handle_read(LEDGER_FIND, find),
            handle(LEDGER_REDACT, redact),
        ],
        pages: vec![Page::new("/audit", "Audit", Menu::Never, view::page).needs(LEDGER_REDACT)],
        ..Feature::default()
    }
}

fn fork_receipt(Read { db, who, .. }: Read, ById { id }: ById) -> Result<Receipt> {
    let id = visible(db, &id.without_ruling(), who)?.id;
    let fork = fork::known(db, &id)?;
    Code::Forbidden.unless(
        who.human || fork.is_asked_by(who) || fork.content().background.is_none(),
        "This fork's receipt holds text that only its asker and humans may read. Have one of them fetch it.",
    )?;
    receipt_of(db, &fork)
}

pub fn receipt_of(db: &dyn Db, fork: &Fork) -> Result<Receipt> {
    let id = &fork.id;
    Code::NotAllowed.unless(!fork.is_erased(), format!("{id} was erased, so it has no receipt."))?;
    let ruling =
        fork.ruling.as_ref().ok_or_else(|| Code::NotAllowed.because(format!("{id} has no ruling to prove.")))?;
    Ok(Receipt { receipt: 1, entries: receipt::entries(db, fork, ruling)? })
}

fn find(Read { db, who, .. }: Read, Find { text, fork }: Find) -> Result<Erasable> {
    const SHORTEST: usize = 4;
    who.require(Capability::Manage)?;
    let secret = text.as_deref().map(str::trim);
    let (erasures, unerasable) = match (secret, fork) {
        (Some(secret), None) if secret.len() >= SHORTEST => {
            input::long("text", secret, limits::WORDS_BYTES)?;
            redaction::holding(db, secret)?
        }
        (None, Some(id)) => (redaction::of_fork(db, &visible(db, &id, who)?)?, Vec::new()),
        _ => {
            let problem = format!("needs {SHORTEST} characters or more, unless you give `fork` alone");
            return Err(invalid("text", problem).into());
        }
    };
    let drafts = redaction::drafts::doomed(db, &erasures, secret)?;
    let titles = redaction::titles(db, &erasures, &drafts)?;
    let suspects = if secret.is_none() { redaction::drafts::suspects(db, &erasures)? } else { BTreeSet::new() };
    let sessions = sessions_repeating(db, &erasures, secret)?;
    Ok(Erasable { erasures, drafts, sessions, titles, unerasable, suspects })
}

fn sessions_repeating(db: &dyn Db, erasures: &[Erasure], secret: Option<&str>) -> Result<Vec<OneSession>> {
    let doomed = redaction::sessions::doomed(db, erasures, secret)?;
    Ok(doomed.into_iter().map(|session| OneSession { agent: session.agent, session: session.id }).collect())
}

async fn redact(call: Call, Redact { erasures, drafts, sessions }: Redact) -> Result<Redacted, Stop> {
    call.write(move |write, who| {
        let db = write.db;
        let mut forks = BTreeSet::new();
        for erasure in &erasures {
            let entry = ledger::entry(db, erasure.seq)?;
            erasure.check(entry.as_ref())?;
            forks.extend(entry.and_then(|entry| entry.body.event.fork().cloned()));
        }
        let drafts = drafts.map_or_else(|| redaction::drafts::doomed(db, &erasures, None), Ok)?;
        let sessions = sessions.map_or_else(|| sessions_repeating(db, &erasures, None), Ok)?;
        let is_empty = erasures.is_empty() && drafts.is_empty() && sessions.is_empty();
        Code::StaleFork.unless(
            !is_empty && redaction::completed(db, erasures.clone())? == erasures,
            "The list of erasures is empty, out of order, or misses a ruling or a citation. Search again; \
             `ledger.find` gives the list.",
        )?;
        redaction::drafts::erase(db, &erasures, &drafts)?;
        for OneSession { agent, session: id } in &sessions {
            session::erase(db, &session_handle(agent, id))?;
        }
        write.record(who, Change::from(Event::Redacted { erasures }))?;
        for id in forks {
            let fork = fork::known(db, &id)?;
            if fork.is_erased() {
                draft::forget(db, &id)?;
            }
            if fork.is_erased() && fork.status == Status::Open && !fork.kind.ends_only_by_ruling() {
                write.append(Actor::Desk, close_erased(id))?;
            } else if fork.is_erased() && fork.status == Status::Open && fork.kind == Kind::Landing {
                write.append(Actor::Desk, outdate(&fork, "Its evidence was erased.".into()))?;
            }
        }
        // A draft that was deleted may have held a file.
        forkdesk_store::attachment::sweep(db, write.now)?;
        setting::set(db, setting::SCRUB_OWED, Some(&ledger::head(db)?.hash))
    })
    .await?;
    Ok(Redacted { scrubbed: call.desk.scrub().await.is_ok() })
}
