//! Brings the ledger into step with one document of a mind. Doing it twice changes nothing.

use super::documents::{self, DISOWNED};
use crate::core::prelude::*;
use forkdesk_huginn::{Document, Outcome, Question, Ruling, Status, View};
use forkdesk_rules::fork::{self as rules, Delivery, Kind, Link, mind_asker, resolved_in_mind};
use forkdesk_rules::ledger::{ERASED, Terms, part};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::precedent::claim::{self, OPERATOR, Vetting};
use forkdesk_rules::precedent::record::Whereabouts;
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{fork, mind, notice};

/// A fork that still owes its mind something is left alone, since delivering that brings the mind's state with it.
pub fn question(write: &mut Write, instance: &str, view: &View) -> Result<()> {
    let Document::Question(question) = &view.document else { return Ok(()) };
    let latest = mind::fork_of(write.db, instance, &view.id.id)?;
    let is_open = latest.as_ref().is_some_and(|fork| fork.status == rules::Status::Open);
    match (&view.status, latest) {
        (_, Some(fork)) if fork.owed().is_some() => Ok(()),
        (Status::Resolved { record, .. }, Some(fork)) if is_open => {
            let answer = match &record.outcome {
                Outcome::Answered { by } => Some(claim::id_of(instance, &by.id)),
                _ => None,
            };
            let how = documents::how_it_ended(record);
            write.append(Actor::Mind(instance.into()), resolved_in_mind(&fork.id, how, answer))
        }
        (Status::InForce, Some(fork)) if super::answers::is_answered(&fork) => Ok(()),
        // Mirroring an erased question again would bring its secret back.
        (Status::InForce, latest)
            if !is_open && !latest.as_ref().is_some_and(Fork::is_erased) && is_of_a_sane_size(view) =>
        {
            raise(write, instance, &view.id.id, question)
        }
        _ => Ok(()),
    }
}

pub fn vanished(write: &mut Write, instance: &str, question: &str) -> Result<()> {
    match mind::fork_of(write.db, instance, question)? {
        Some(fork) if fork.status == rules::Status::Open && fork.owed().is_none() => {
            let how = "The mind no longer has this question.".into();
            write.append(Actor::Mind(instance.into()), resolved_in_mind(&fork.id, how, None))
        }
        _ => Ok(()),
    }
}

/// Huginn's own bounds are far lower, so only a broken peer fails this.
fn is_of_a_sane_size(view: &View) -> bool {
    let is_sane = digest::canonical(view).len() <= limits::CONTEXT_BYTES;
    if !is_sane {
        tracing::warn!("a mind's document is larger than Huginn allows, and is not mirrored");
    }
    is_sane
}

pub fn raise(write: &mut Write, instance: &str, id: &str, question: &Question) -> Result<()> {
    let fork = ForkId::new(random());
    let asker = mind_asker(instance);
    let stakes = write.desk.config.high_stakes.of(&asker);
    let terms = Terms { campaign: Some(question.campaign.clone()), stakes, expires_in: None };
    let mind = Some(Link { instance: instance.into(), question: id.into(), asked_on: Some(question.asked_on.clone()) });
    let event = Event::ForkRaised { fork: fork.clone(), kind: Kind::Question, asker, key: None, terms, mind };
    let change = Change::from(event).with(part::CONTENT, documents::content(question).stored());
    write.append(Actor::Mind(instance.into()), change)?;
    notice::enqueue(write.db, &fork, Occasion::Raised, None, write.now)
}

/// `asked` holds the question that the ruling answers. `first_seen` is the last batch from before the bridge.
pub fn ruling(
    write: &mut Write,
    instance: &str,
    view: &View,
    asked: &BTreeMap<String, Question>,
    first_seen: u64,
) -> Result<()> {
    let Document::Ruling(ruling) = &view.document else { return Ok(()) };
    if !is_of_a_sane_size(view) || was_sent_from_here(write.db, instance, view, ruling)? {
        return Ok(());
    }
    let unknown = Outcome::Other(Value::Null);
    let ended = match &view.status {
        Status::InForce => None,
        Status::Resolved { record, .. } => Some(&record.outcome),
        Status::Other(_) => Some(&unknown),
    };
    let locate = |id: &str| Whereabouts { source: id.into(), anchor: Some(instance.into()) };
    let question = ruling.answers.as_deref().unwrap_or_default();
    // The record quotes its question, which must not bring back what a human erased.
    let was_erased = mind::fork_of(write.db, instance, question)?.is_some_and(|fork| fork.is_erased());
    let mut record = documents::record(ruling, locate, asked.get(question).filter(|_| !was_erased), ended);
    if was_erased && asked.get(question).is_some_and(|asked| asked.title == record.title) {
        record.title = ERASED.into();
    }
    let is_unverified = ruling.authority == OPERATOR && record.in_force && view.admission.ordinal > first_seen;
    let latest = precedent::entry_of(write.db, &claim::id_of(instance, &record.source))?;
    let change = claim::mirror(&record, ruling.campaign.clone(), is_unverified, latest.as_ref());
    write.append(Actor::Mind(instance.into()), change)
}

/// Whether this desk sent the ruling. Only the ledger can say, since any writer can copy a label and a provenance.
fn was_sent_from_here(db: &dyn Db, instance: &str, view: &View, ruling: &Ruling) -> Result<bool> {
    if let Some(source) = ruling.ruling.strip_prefix(DISOWNED).and_then(|rest| rest.strip_suffix('.')) {
        let mirrored = precedent::get(db, &claim::id_of(instance, source), &Scope::default())?;
        let claim = mirrored.and_then(|decision| decision.claim);
        let at = claim.filter(|claim| claim.verdict == Vetting::Disowned).and_then(|claim| claim.vouched_at);
        return Ok(at.is_some_and(|at| documents::disowning(instance, source, at) == view.document));
    }
    let Some(fork) = fork::get(db, &ForkId(ruling.label.clone()).without_ruling())? else { return Ok(false) };
    let Some(link) = fork.owner().filter(|link| link.instance == instance) else { return Ok(false) };
    Ok(fork.ruling.iter().chain(&fork.superseded).any(|ruling| {
        documents::ruling_id(link, ruling) == view.id.id && matches!(ruling.delivery, Some(Delivery::Admitted { .. }))
    }))
}
