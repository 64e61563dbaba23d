//! Appends an entry: audits it, stores it, and brings every derived table up to it.

pub mod before;
mod block;
mod fork;
mod identity;
mod key;
mod mind;
mod mission;
mod page;
mod pause;
mod persona;
mod precedent;
mod proposal;
mod redaction;
pub mod reindex;
mod standing;
mod subject;
mod ticket;
mod watch;

use crate::engine::prelude::*;
use crate::fork::known;
use crate::ledger::{head, signed_once};
use crate::random;
use before::Tables;
use forkdesk_rules::audit::check_author;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::ledger::statement::Signed;
use forkdesk_rules::ledger::{Actor, Change, Head};

/// One command's turn at the writer. If the command fails, nothing that it did is kept.
pub struct Tx<'a> {
    pub db: &'a dyn Db,
    /// The last entry appended in this transaction.
    pub(crate) head: Option<Head>,
    pub(crate) forks: Vec<ForkId>,
    pub(crate) redraws_pages: bool,
    /// The size of the entries that this command has appended.
    pub bytes: usize,
    /// The fork that the last entry was about, as that left it.
    pub(crate) folded: Option<Fork>,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(db: &'a dyn Db) -> Self {
        Self { db, head: None, forks: Vec::new(), redraws_pages: false, bytes: 0, folded: None }
    }

    /// Refuses an entry that `verify` would not accept.
    pub fn append(&mut self, actor: Actor, at: Timestamp, change: Change, signed: Option<&Signed>) -> Result<()> {
        let head = self.head.clone().map_or_else(|| head(self.db), Ok)?;
        let entry = Entry::seal(&head, at, actor, change, signed, random);
        check_author(&entry, &Tables { db: self.db, is_whole: true })?;
        self.folded = record(self.db, &entry)?;
        self.head = Some(entry.head());
        self.bytes += entry.text.len() + entry.parts.values().map(|part| part.text.len()).sum::<usize>();
        self.forks.extend(entry.body.event.fork().cloned());
        self.redraw_pages();
        Ok(())
    }

    pub(crate) fn open_desk(&mut self, id_prefix: &str, now: Timestamp) -> Result<()> {
        let desk = format!("{id_prefix}{}", digest::encode(random::<16>()));
        self.append(Actor::Desk, now, Event::DeskOpened { desk }.into(), None)
    }

    /// A fork as it stands, which needs no reading if this command has just changed it.
    pub fn fork(&mut self, id: &ForkId) -> Result<Fork> {
        self.folded.take().filter(|fork| fork.id == *id).map_or_else(|| known(self.db, id), Ok)
    }

    /// The fork that the last entry was about, as that entry left it.
    pub fn last_fork(&self) -> Option<&Fork> {
        self.folded.as_ref()
    }

    /// Has open pages look again, as an entry does.
    pub fn redraw_pages(&mut self) {
        self.redraws_pages = true;
    }
}

/// Stores an entry and brings every derived table up to it. Returns its fork, if it has one.
pub(crate) fn record(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
    db.run(
        "INSERT INTO entries (seq, hash, body)
        VALUES ($1, $2, $3)",
        params![entry.body.seq, entry.hash, entry.text],
    )?;
    for (name, part) in &entry.parts {
        db.run(
            "INSERT INTO parts (seq, name, salt, text)
            VALUES ($1, $2, $3, $4)",
            params![entry.body.seq, name, part.salt, part.text],
        )?;
    }
    project(db, entry)
}

fn project(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
    if let Some(signer) = &entry.body.signer {
        if signed_once(db, &signer.once)?.is_some() {
            return Err(entry.bad("replays an earlier statement").into());
        }
        db.run("INSERT INTO statements (once, seq) VALUES ($1, $2)", params![signer.once, entry.body.seq])?;
    }
    type Projection = fn(&dyn Db, &Entry) -> Result<()>;
    let projections: &[Projection] = match entry.body.event {
        Event::ForkRaised { .. }
        | Event::ForkRevised { .. }
        | Event::ForkRemarked { .. }
        | Event::ForkRuled { .. }
        | Event::ForkWithdrawn { .. }
        | Event::ForkExpired { .. }
        | Event::ForkRedeemed { .. }
        | Event::ForkReviewSet { .. }
        | Event::MindAnswered { .. } => return fork::project(db, entry),
        Event::DeskOpened { .. } | Event::OriginSet { .. } | Event::AgentRotated { .. } => &[],
        Event::KeyAdded { .. } | Event::KeyInvited { .. } | Event::KeyNamed { .. } => &[key::project],
        Event::KeyJoined { .. } | Event::HumanUpdated { .. } | Event::PasskeyRequired { .. } => {
            &[identity::project, key::project]
        }
        Event::KeyRevoked { .. } | Event::DeviceRemoved { .. } | Event::DeskRecovered {} => {
            &[key::project, standing::project]
        }
        Event::HumanRemoved { .. } => &[identity::project, key::project, standing::project],
        Event::AgentAdded { .. }
        | Event::AgentUpdated { .. }
        | Event::AgentRevoked { .. }
        | Event::AgentRevived { .. }
        | Event::Retired { .. } => &[identity::project],
        Event::Arrived { .. } => &[identity::project, subject::project],
        Event::RulingRecorded { .. } => &[precedent::project],
        Event::RecordImported { .. } | Event::RecordVouched { .. } => &[mind::project, precedent::project],
        Event::StandingAdded { .. } | Event::StandingRevoked { .. } => &[standing::project],
        Event::PauseSet { .. } => &[pause::project],
        Event::BlockSet { .. } => &[block::project],
        Event::LetterPosted { .. } | Event::MissionAcknowledged { .. } => &[subject::project, mission::project],
        Event::Persona { .. } => &[subject::project, persona::project],
        Event::Proposal { .. } => &[subject::project, proposal::project],
        Event::PageWritten { .. } => &[identity::project, subject::project, page::project],
        Event::TicketOpened { .. }
        | Event::TicketReplied { .. }
        | Event::TicketDecided { .. }
        | Event::TicketEscalated { .. } => &[identity::project, subject::project, ticket::project],
        Event::SwitchSet { .. } | Event::Summoned { .. } | Event::RunAsked { .. } => &[subject::project],
        Event::WatchSet { .. } => &[watch::project],
        Event::Redacted { .. } => &[redaction::project],
    };
    for project in projections {
        project(db, entry)?;
    }
    Ok(None)
}
