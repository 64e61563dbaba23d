//! Appends an entry: audits it, stores it, and brings every derived table up to it.

pub mod before;
mod commons;
mod fork;
mod identity;
mod key;
mod mind;
mod mission;
mod persona;
mod precedent;
mod redaction;
mod standing;

use crate::engine::prelude::*;
use crate::precedent::document_id;
use crate::{ledger, random};
use before::Tables;
use forkdesk_rules::audit::check_author;
use forkdesk_rules::fork::Fork;
use forkdesk_rules::key::NewKey;
use forkdesk_rules::ledger::statement::Signed;
use forkdesk_rules::ledger::{Actor, Body, Change, Head, Part};
use forkdesk_rules::pause::Pause;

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

    /// Audits the entry first, so that nothing is stored that `verify` would refuse.
    pub fn append(&mut self, actor: Actor, at: Timestamp, change: Change, signed: Option<&Signed>) -> Result<()> {
        let head = self.head.clone().map_or_else(|| ledger::head(self.db), Ok)?;
        let entry = Entry::seal(&head, at, actor, change, signed, random);
        let fork = fork_before(self.db, &entry)?;
        check_author(
            &entry,
            &Tables { db: self.db, is_whole: true, has_signed: &NewKey::signed, fork: fork.as_ref() },
        )?;
        self.folded = record(self.db, &entry, fork)?;
        self.head = Some(entry.head());
        self.bytes += entry.bytes();
        self.forks.extend(entry.body.event.fork().cloned());
        self.redraw_pages();
        Ok(())
    }

    pub(crate) fn open_desk(&mut self, id_prefix: &str, now: Timestamp) -> Result<()> {
        let desk = format!("{id_prefix}{}", digest::encode(random::<16>()));
        self.append(Actor::Desk, now, Event::DeskOpened { desk }.into(), None)
    }

    /// Returns a fork as it stands. Nothing is read if this command has just changed it.
    pub fn fork(&mut self, id: &ForkId) -> Result<Fork> {
        self.folded.take().filter(|fork| fork.id == *id).map_or_else(|| crate::fork::known(self.db, id), Ok)
    }

    /// The fork that the last entry was about, as that entry left it.
    pub fn last_fork(&self) -> Option<&Fork> {
        self.folded.as_ref()
    }

    /// Makes open pages redraw after the commit. Appending an entry does this too.
    pub fn redraw_pages(&mut self) {
        self.redraws_pages = true;
    }
}

/// The fork that an entry is about, before that entry is stored.
pub(crate) fn fork_before(db: &dyn Db, entry: &Entry) -> Result<Option<Fork>> {
    // A raise needs no earlier entries, since the table refuses an id that is taken.
    let id = entry.body.event.fork().filter(|_| !matches!(entry.body.event, Event::ForkRaised { .. }));
    id.map_or(Ok(None), |id| crate::fork::get(db, id))
}

/// Stores an entry and brings every derived table up to it. Takes its [`fork_before`], and returns that as it is now.
pub(crate) fn record(db: &dyn Db, entry: &Entry, before: Option<Fork>) -> Result<Option<Fork>> {
    let Body { seq, event, actor, signer, .. } = &entry.body;
    db.run("INSERT INTO entries (seq, hash, body) VALUES ($1, $2, $3)", params![seq, entry.hash, entry.text])?;
    for (name, Part { salt, text }) in &entry.parts {
        db.run("INSERT INTO parts (seq, name, salt, text) VALUES ($1, $2, $3, $4)", params![seq, name, salt, text])?;
    }
    if let Some(signer) = signer {
        if ledger::signed_once(db, &signer.once)?.is_some() {
            return Err(entry.bad("replays an earlier statement").into());
        }
        db.run("INSERT INTO statements (once, seq) VALUES ($1, $2)", params![signer.once, seq])?;
    }
    if let Some((topic, name)) = event.subject() {
        db.run(
            "INSERT INTO subject_entries (seq, topic, name, what, actor, key) VALUES ($1, $2, $3, $4, $5, $6)",
            params![seq, digest::name(&topic), name, event.what(), actor.name(), event.retry_key()],
        )?;
    }
    crate::attachment::note_uses(db, entry)?;
    project(db, entry, before)
}

/// Updates the tables of the entry's own feature. There is no wildcard arm, so a new event must be given one.
fn project(db: &dyn Db, entry: &Entry, before: Option<Fork>) -> Result<Option<Fork>> {
    match &entry.body.event {
        Event::ForkRaised { .. }
        | Event::ForkRevised { .. }
        | Event::ForkRemarked { .. }
        | Event::ForkRuled { .. }
        | Event::ForkWithdrawn { .. }
        | Event::ForkReopened { .. }
        | Event::ForkOutdated { .. }
        | Event::ForkExpired { .. }
        | Event::ForkRedeemed { .. }
        | Event::ForkReviewSet { .. }
        | Event::MindAnswered { .. } => return fork::project(db, entry, before).map(Some),
        Event::DeskOpened { .. } | Event::OriginSet { .. } | Event::AgentRotated { .. } => {}
        // Switches, summons and requests for runs are found through `subject_entries` alone.
        Event::SwitchSet { .. } | Event::Summoned { .. } | Event::RunAsked { .. } => {}
        // How far an instruction has come is kept beside the ledger.
        Event::InstructionGiven { .. } | Event::InstructionTakenBack { .. } => {}
        Event::KeyNamed { key } => key::rename(db, entry, key)?,
        Event::KeyAdded { .. }
        | Event::KeyInvited { .. }
        | Event::KeyRevoked { .. }
        | Event::DeviceRemoved { .. }
        | Event::DeskRecovered {} => key::project(db, entry)?,
        Event::KeyJoined { .. }
        | Event::HumanUpdated { .. }
        | Event::HumanRemoved { .. }
        | Event::PasskeyRequired { .. } => {
            identity::project(db, entry)?;
            key::project(db, entry)?;
        }
        Event::AgentAdded { .. }
        | Event::AgentUpdated { .. }
        | Event::AgentRevoked { .. }
        | Event::AgentRevived { .. }
        | Event::Arrived { .. }
        | Event::Retired { .. } => identity::project(db, entry)?,
        Event::PauseSet { agent, session, paused } => {
            identity::set_pause(db, &Pause { agent: agent.clone(), session: session.clone() }, *paused)?;
        }
        Event::RulingRecorded { record, campaign, .. } => {
            precedent::add_record(db, entry, record, campaign.as_deref())?
        }
        Event::GuidelineSet { record, guideline, .. } => {
            precedent::set_guideline(db, &document_id(record), *guideline, entry.body.seq)?
        }
        Event::RecordImported { record, campaign, unverified, .. } => {
            mind::note_claim(db, entry, record, *unverified)?;
            precedent::add_record(db, entry, record, campaign.as_deref())?;
        }
        Event::RecordVouched { record, stands, .. } => {
            mind::vouch(db, entry, record, *stands)?;
            precedent::note_record(db, record, entry.body.seq)?;
        }
        Event::StandingAdded { rule, effect, expires_in, replaces } => {
            if let Some(replaced) = replaces {
                standing::revoke(db, entry, replaced)?;
            }
            standing::add(db, entry, rule, *effect, *expires_in)?;
        }
        Event::StandingRevoked { rule } => standing::revoke(db, entry, rule)?,
        Event::BlockSet { block, .. } => mission::set_block(db, entry, block)?,
        Event::LetterPosted { mission, .. } | Event::MissionAcknowledged { mission, .. } => {
            mission::project(db, entry, mission)?
        }
        Event::Persona { persona, act, .. } => persona::project(db, entry, persona, act)?,
        Event::Proposal { proposal, .. } => persona::project_proposal(db, proposal)?,
        Event::PageWritten { page, edit, bytes, .. } => commons::write_page(db, entry, page, edit, *bytes)?,
        Event::TicketOpened { ticket, .. }
        | Event::TicketReplied { ticket, .. }
        | Event::TicketDecided { ticket, .. }
        | Event::TicketEscalated { ticket, .. } => commons::project_ticket(db, entry, ticket)?,
        Event::TicketRuled { ticket, .. } => precedent::note_record(db, ticket, entry.body.seq)?,
        Event::WatchSet { agent, watched, on } => commons::set_watch(db, entry, agent, watched, *on)?,
        Event::Redacted { erasures } => redaction::erase(db, entry, erasures)?,
    }
    Ok(None)
}
