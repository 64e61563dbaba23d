//! Keeps a restore from bringing back what has been ended since the backup.
//!
//! The acts that [outlive a restore](Event::outlives_a_restore) are appended to the restored ledger, each with its own
//! signed statement and time, so they pass the same audit. The desk revokes and erases nothing on its own word.

use crate::engine::prelude::*;
use crate::secret::{self, Purpose};
use crate::{Tx, fork, identity, key, ledger, notice, redaction, setback, setting, standing};
use forkdesk_rules::fork::{close_erased, orphan};
use forkdesk_rules::ledger::statement::Signed;
use forkdesk_rules::ledger::{Actor, Change, part};
use forkdesk_rules::limits;
use forkdesk_rules::redaction::Erasure;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize)]
pub struct Carried {
    /// What each act was, and who did it.
    pub acts: Vec<String>,
    /// This is false if some of the replaced store could not be read, so that not all it had ended is known.
    pub is_complete: bool,
}

/// Refuses if an act that ends something cannot be carried over.
pub(crate) fn carry_over(replaced: &dyn Db, tx: &mut Tx, now: Timestamp) -> Result<Carried> {
    let Some(Later { acts, is_complete, shared }) = later_acts(replaced, tx.db)? else { return Ok(Carried::default()) };
    let backup_is_older = shared == ledger::head(tx.db)?.seq;
    // The replaced store cannot say what became of an agent, a rule or a text that only the backup has.
    let mut carried = Carried { acts: Vec::new(), is_complete: is_complete && backup_is_older };
    let mut was_recovered = false;
    for entry in &acts {
        let act = format!("{} by {}", entry.body.event.what().replace('_', " "), entry.body.actor.name());
        match append_again(replaced, tx, entry) {
            Ok(true) => carried.acts.push(act),
            Ok(false) => {}
            Err(Error::Refused(_)) if only_adds(&entry.body.event) => {}
            // A claim holds only in the history that it was made for, so the keys that came of it are gone.
            Err(Error::Refused(_)) if was_recovered => carried.is_complete = false,
            Err(Error::Refused(refusal)) => {
                return Err(cannot_carry(&format!("entry {} of the present store ({act})", entry.body.seq), &refusal));
            }
            Err(other) => return Err(other),
        }
        was_recovered |= entry.body.event == Event::DeskRecovered {};
    }
    carried.is_complete &= remember_the_time(replaced, tx.db, shared).is_ok();
    if backup_is_older {
        let has_erased = acts.iter().any(|entry| matches!(entry.body.event, Event::Redacted { .. }));
        carried.is_complete &= forget_what_was_deleted(replaced, tx.db, has_erased).is_ok();
    }
    close_the_unanswerable(tx, now)?;
    Ok(carried)
}

pub(crate) fn cannot_carry(what: &str, why: &dyn std::fmt::Display) -> Error {
    Error::Failed(format!(
        "it would undo {what}, which cannot be carried over. {why} \
         To go back to the backup all the same, pass --exactly"
    ))
}

/// If the clock has gone back since the backup, the desk sees that when it starts, and ends what had run out of time.
fn remember_the_time(replaced: &dyn Db, db: &dyn Db, shared: i64) -> Result<()> {
    setback::save_time(db, setback::latest_time_since(replaced, shared)?.max(setback::latest_time(db)?))
}

/// A grant in a backup may have been used or taken back since, so it lapses as though its time had passed.
pub(crate) fn lapse_grants(db: &dyn Db) -> Result<()> {
    let Some(last) = ledger::entry(db, ledger::head(db)?.seq)? else { return Ok(()) };
    setback::note(db, last.at().plus(limits::GRANT_SECONDS))
}

struct Later {
    acts: Vec<Entry>,
    is_complete: bool,
    /// The last entry that both stores have.
    shared: i64,
}

/// What the replaced store did after it parted from the backup. `None` if it is unreadable, or another desk's.
fn later_acts(replaced: &dyn Db, backup: &dyn Db) -> Result<Option<Later>> {
    let Ok(head) = ledger::head(replaced) else { return Ok(None) };
    let mut acts = Vec::new();
    let mut is_complete = true;
    for seq in (1..=head.seq).rev() {
        match ledger::entry(replaced, seq) {
            Ok(Some(entry)) if ledger::hash_at(backup, seq)?.as_ref() == Some(&entry.hash) => {
                acts.reverse();
                return Ok(Some(Later { acts, is_complete, shared: seq }));
            }
            Ok(Some(entry)) if entry.body.event.outlives_a_restore() => acts.push(entry),
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => is_complete = false,
        }
    }
    Ok(None)
}

fn only_adds(event: &Event) -> bool {
    matches!(event, Event::KeyJoined { .. } | Event::KeyAdded { .. } | Event::KeyInvited { .. })
}

/// Returns false if the act is about something that the backup does not have.
fn append_again(replaced: &dyn Db, tx: &mut Tx, entry: &Entry) -> Result<bool> {
    let db = tx.db;
    let signed = entry.json_of(part::STATEMENT)?.map(Signed::read).transpose()?;
    let Some(event) = as_it_applies(db, &entry.body.event, signed.as_ref())? else { return Ok(false) };
    if let Some(signed) = &signed
        && ledger::signed_once(db, &signed.signer().once)?.is_some()
    {
        return Ok(false);
    }
    let change = Change::from(event.clone()).with(part::LABEL, entry.text_of(part::LABEL));
    let change = change.with(part::CONTENT, entry.text_of(part::CONTENT));
    let change = change.with(part::RESTORED, entry.body.seq.to_string());
    tx.append(entry.body.actor.clone(), entry.at(), change, signed.as_ref())?;
    match &event {
        Event::AgentRotated { name } | Event::AgentRevoked { name } | Event::AgentRevived { name } => {
            secret::forget_tokens(db, name)?;
            // If the newer token cannot be read, the agent is left with none.
            for hash in secret::tokens_of(replaced, name).unwrap_or_default() {
                secret::keep(db, &hash, Purpose::Token, name, None)?;
            }
        }
        Event::HumanRemoved { name } => identity::forget_human(db, name)?,
        Event::Redacted { .. } => setting::set(db, setting::SCRUB_OWED, Some(&entry.hash))?,
        _ => {}
    }
    Ok(true)
}

fn as_it_applies(db: &dyn Db, event: &Event, signed: Option<&Signed>) -> Result<Option<Event>> {
    let applies = match event {
        Event::Redacted { erasures } => {
            // A redaction that was carried over before lists only what that backup had. Its statement lists all.
            let all = signed.and_then(|signed| Vec::deserialize(&signed.statement.input["erasures"]).ok());
            let mut held: Vec<Erasure> = Vec::new();
            for erasure in all.as_ref().unwrap_or(erasures) {
                if ledger::hash_at(db, erasure.seq)?.as_ref() == Some(&erasure.hash) {
                    held.push(erasure.clone());
                }
            }
            redaction::drafts::erase(db, &held, &redaction::drafts::doomed(db, &held, None)?)?;
            return Ok(Some(Event::Redacted { erasures: held }));
        }
        // Without its statement, the rule was erased, and so ended.
        Event::StandingAdded { rule, .. } => signed.is_some() && standing::get(db, rule)?.is_none(),
        Event::KeyRevoked { key } => key::get(db, key)?.is_some() || key::invite(db, key)?.is_some(),
        Event::StandingRevoked { rule } => standing::get(db, rule)?.is_some(),
        Event::HumanUpdated { member } => identity::get(db, &member.name)?.is_some(),
        Event::HumanRemoved { name }
        | Event::AgentUpdated { name, .. }
        | Event::AgentRotated { name }
        | Event::AgentRevoked { name }
        | Event::AgentRevived { name }
        | Event::PauseSet { agent: Some(name), .. } => identity::get(db, name)?.is_some(),
        _ => true,
    };
    Ok(applies.then(|| event.clone()))
}

/// Short-lived tokens, notice destinations and redacted drafts end with no entry, so the two stores are compared.
fn forget_what_was_deleted(replaced: &dyn Db, db: &dyn Db, has_erased: bool) -> Result<()> {
    let deleted = |query: &str| -> Result<Vec<String>> {
        let kept: Vec<String> = replaced.column(query, params![])?;
        Ok(db.column(query, params![])?.into_iter().filter(|row| !kept.contains(row)).collect())
    };
    for hash in deleted("SELECT hash FROM secrets WHERE purpose = 'visit'")? {
        secret::forget_one(db, &hash)?;
    }
    for id in deleted("SELECT id FROM destinations")? {
        notice::remove_destination(db, &id)?;
    }
    for id in replaced.column::<String>("SELECT id FROM destinations WHERE enabled = 0", params![])? {
        notice::switch(db, &id, false)?;
    }
    if has_erased {
        for draft in deleted("SELECT draft FROM drafts")? {
            db.run("DELETE FROM drafts WHERE draft = $1", params![draft])?;
        }
        crate::attachment::sweep(db, Timestamp { millis: i64::MAX })?;
    }
    Ok(())
}

/// Closes the forks of revoked agents, and erased forks. A proposal's fork is left to expire, which ends both.
fn close_the_unanswerable(tx: &mut Tx, now: Timestamp) -> Result<()> {
    for open in fork::queue(tx.db, &fork::Filter::default())?.into_iter().filter(|open| open.kind.is_raised_freely()) {
        if identity::get(tx.db, &open.asker)?.is_some_and(|asker| asker.revoked_at.is_some()) {
            tx.append(Actor::Desk, now, orphan(open.id, "A human"), None)?;
        } else if fork::known(tx.db, &open.id)?.is_erased() {
            tx.append(Actor::Desk, now, close_erased(open.id), None)?;
        }
    }
    Ok(())
}
