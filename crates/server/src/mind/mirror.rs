//! Brings the ledger into step with one document of a mind. Doing it twice changes nothing.

use super::documents::{self, DISOWNED};
use crate::core::prelude::*;
use forkdesk_huginn::{Document, Mind, Outcome, Question, Ruling, Status, View};
use forkdesk_rules::fork::{self as rules, Delivery, Kind, Link, Stakes, mind_asker, resolved_in_mind};
use forkdesk_rules::ledger::{ERASED, Terms, part};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::precedent::claim::{self, OPERATOR, Verdict};
use forkdesk_rules::precedent::record::Whereabouts;
use forkdesk_store::precedent::{self, Scope};
use forkdesk_store::{fork, mind, notice, random};
use std::collections::BTreeMap;

/// The mind whose documents these are.
#[derive(Debug, Clone)]
pub struct Owner {
    instance: String,
    /// Of its questions, by the config's policy.
    stakes: Stakes,
}

impl Owner {
    pub fn new(desk: &Desk, mind: &Mind) -> Self {
        let is_high = desk.config.high_stakes.covers(&mind_asker(mind.instance()), None);
        Self { instance: mind.instance().into(), stakes: if is_high { Stakes::High } else { Stakes::Normal } }
    }

    pub fn actor(&self) -> Actor {
        Actor::Mind(self.instance.clone())
    }
}

/// A fork that still owes its mind something is left alone: delivering that will bring the truth with it.
pub fn question(write: &mut Write<'_, '_>, owner: &Owner, view: &View) -> Result<()> {
    let Document::Question(question) = &view.document else { return Ok(()) };
    let latest = mind::fork_of(write.db, &owner.instance, &view.id.id)?;
    let is_open = latest.as_ref().is_some_and(|fork| fork.status == rules::Status::Open);
    match (&view.status, latest) {
        (_, Some(fork)) if fork.owed().is_some() => Ok(()),
        (Status::Resolved { record, .. }, Some(fork)) if is_open => {
            let answer = if let Outcome::Answered { by } = &record.outcome {
                Some(claim::id_of(&owner.instance, &by.id))
            } else {
                None
            };
            write.append(owner.actor(), resolved_in_mind(&fork.id, documents::how_it_ended(record), answer))
        }
        // Mirroring an erased question again would bring its secret back.
        (Status::InForce, latest)
            if !is_open && !latest.as_ref().is_some_and(Fork::is_erased) && is_of_a_sane_size(view) =>
        {
            raise(write, owner, &view.id.id, question)
        }
        _ => Ok(()),
    }
}

pub fn vanished(write: &mut Write<'_, '_>, owner: &Owner, question: &str) -> Result<()> {
    match mind::fork_of(write.db, &owner.instance, question)? {
        Some(fork) if fork.status == rules::Status::Open && fork.owed().is_none() => {
            let how = "The mind no longer has this question.".into();
            write.append(owner.actor(), resolved_in_mind(&fork.id, how, None))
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

fn raise(write: &mut Write<'_, '_>, owner: &Owner, id: &str, question: &Question) -> Result<()> {
    let fork = ForkId::new(random());
    let event = Event::ForkRaised {
        fork: fork.clone(),
        kind: Kind::Question,
        asker: mind_asker(&owner.instance),
        key: None,
        terms: Terms { campaign: Some(question.campaign.clone()), stakes: owner.stakes, expires_in: None },
        mind: Some(Link {
            instance: owner.instance.clone(),
            question: id.into(),
            asked_on: Some(question.asked_on.clone()),
        }),
    };
    let change = Change::from(event).with(part::CONTENT, documents::content(question).stored());
    write.append(owner.actor(), change)?;
    notice::enqueue(write.db, &fork, Occasion::Raised, None, write.now)
}

/// `asked` holds the question that it answers. `first_seen` is the last batch from before the bridge.
pub fn ruling(
    write: &mut Write<'_, '_>,
    owner: &Owner,
    view: &View,
    asked: &BTreeMap<String, Question>,
    first_seen: u64,
) -> Result<()> {
    let Document::Ruling(ruling) = &view.document else { return Ok(()) };
    if !is_of_a_sane_size(view) || is_this_desks(write.db, &owner.instance, view, ruling)? {
        return Ok(());
    }
    let unknown = Outcome::Other(serde_json::Value::Null);
    let ended = match &view.status {
        Status::InForce => None,
        Status::Resolved { record, .. } => Some(&record.outcome),
        Status::Other(_) => Some(&unknown),
    };
    let place = |id: &str| Whereabouts { source: id.into(), anchor: Some(owner.instance.clone()) };
    let question = ruling.answers.as_deref().unwrap_or_default();
    // The record quotes its question, which must not bring back what she erased.
    let was_erased = mind::fork_of(write.db, &owner.instance, question)?.is_some_and(|fork| fork.is_erased());
    let mut record = documents::record(ruling, place, asked.get(question).filter(|_| !was_erased), ended);
    if was_erased && asked.get(question).is_some_and(|asked| asked.title == record.title) {
        record.title = ERASED.into();
    }
    let is_unverified = ruling.authority == OPERATOR && record.in_force && view.admission.ordinal > first_seen;
    let latest = precedent::entry_of(write.db, &claim::id_of(&owner.instance, &record.source))?;
    write.append(owner.actor(), claim::mirror(&record, ruling.campaign.clone(), is_unverified, latest.as_ref()))
}

/// Goes by the ledger. The label and the provenance prove nothing, since any writer can copy them.
fn is_this_desks(db: &dyn Db, instance: &str, view: &View, ruling: &Ruling) -> Result<bool> {
    if let Some(source) = ruling.ruling.strip_prefix(DISOWNED).and_then(|rest| rest.strip_suffix('.')) {
        let claim = precedent::get(db, &claim::id_of(instance, source), &Scope::default())?.and_then(|it| it.claim);
        let at = claim.filter(|claim| claim.verdict == Verdict::Disowned).and_then(|claim| claim.vouched_at);
        return Ok(at.is_some_and(|at| documents::disowning(instance, source, at) == view.document));
    }
    let Some(fork) = fork::get(db, ForkId(ruling.label.clone()).without_ruling())? else { return Ok(false) };
    let Some(link) = fork.owner().filter(|link| link.instance == instance) else { return Ok(false) };
    Ok(fork.ruling.iter().chain(&fork.superseded).any(|ruling| {
        documents::ruling_id(link, ruling) == view.id.id && matches!(ruling.delivery, Some(Delivery::Admitted { .. }))
    }))
}
