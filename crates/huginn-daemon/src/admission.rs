//! The checks that a batch must pass, given what is stored.

use crate::formats;
use crate::store::{Entry, Store, now};
use forkdesk_huginn::deferred::sha256;
use forkdesk_huginn::msgpack::encode;
use forkdesk_huginn::{Admission, Document, Outcome, Provenance, Question, Ref, Refusal, Resolution, Ruling};
use std::collections::HashSet;

const BATCH_DOCUMENTS: usize = 64;

pub struct Receipt {
    pub id: String,
    /// This is empty when the batch was stored before.
    pub writes: Vec<Ref>,
}

/// The checks come before replay, as in Huginn, so a batch that once committed can be refused when it is sent again.
pub fn admit(store: &mut Store, provenance: &Provenance, documents: &[Document]) -> Result<Receipt, Refusal> {
    if !(1..=BATCH_DOCUMENTS).contains(&documents.len()) {
        return Err(Refusal::BatchSize { actual: documents.len() as u64 });
    }
    formats::provenance(provenance)?;
    if store.refuses_operators && provenance.faculty == "Operator" {
        return Err(Refusal::MissingReference { kind: "DeskAnswer".into(), id: "desk_answer".into() });
    }
    documents.iter().try_for_each(formats::document)?;
    let mut batch = documents.to_vec();
    batch.extend(documents.iter().filter_map(|document| derive(store, document)));
    let id = format!("mind-commit-{}", sha256(&encode(&(&store.instance, &batch))));
    let ordinal = store.ordinal() + 1;
    let admission = Admission { receipt_id: id.clone(), admitted_at: now(), provenance: provenance.clone(), ordinal };

    let mut after = store.clone();
    let mut writes = Vec::new();
    let mut collision = None;
    for document in &batch {
        let id = document.id().unwrap_or_default();
        let stored = after.get(&id);
        if stored.is_some() {
            let refusal = Refusal::IdentityCollision { kind: Ref::of(&id).kind, id: id.clone() };
            if stored == Some(document) {
                collision = Some(refusal);
                continue;
            }
            // A resolution under a used id fails a later check, whose refusal says more.
            if !matches!(document, Document::Resolution(_)) {
                return Err(refusal);
            }
        }
        writes.push(Ref::of(&id));
        after.push(Entry { id, document: document.clone(), admission: admission.clone() });
    }
    batch.iter().try_for_each(|document| check(&after, document))?;
    if store.receipts.contains(&id) {
        return Ok(Receipt { id, writes: Vec::new() });
    }
    if let Some(refusal) = collision {
        return Err(refusal);
    }
    after.receipts.push(id.clone());
    *store = after;
    Ok(Receipt { id, writes })
}

/// The resolution that a ruling's answer implies: on a replay, the same one as before.
fn derive(store: &Store, document: &Document) -> Option<Document> {
    let Document::Ruling(ruling) = document else { return None };
    let question = ruling.answers.as_ref()?;
    let outcome = Outcome::Answered { by: Ref::of(&document.id()?) };
    let earlier = store.resolutions(question).find(|(_, earlier)| earlier.outcome == outcome);
    let sequence = earlier.map_or(store.resolutions(question).count() as u32 + 1, |(_, earlier)| earlier.sequence);
    let rationale = ruling.ruling.clone();
    let resolved_on = ruling.ruled_on.clone();
    Some(Document::Resolution(Resolution { subject: Ref::of(question), sequence, outcome, rationale, resolved_on }))
}

/// `store` already holds the whole batch.
fn check(store: &Store, document: &Document) -> Result<(), Refusal> {
    let id = document.id().unwrap_or_default();
    match document {
        Document::Question(question) => check_question(store, id, question),
        Document::Ruling(ruling) => check_ruling(store, id, ruling),
        Document::Resolution(resolution) => check_resolution(store, resolution),
        Document::Other { .. } => Ok(()),
    }
}

fn find<'a>(store: &'a Store, to: &Ref) -> Result<&'a Document, Refusal> {
    store.get(&to.id).ok_or_else(|| Refusal::MissingReference { kind: to.kind.clone(), id: to.id.clone() })
}

fn check_question(store: &Store, id: String, question: &Question) -> Result<(), Refusal> {
    let mut labels = HashSet::new();
    if let Some(repeat) = question.options.iter().find(|option| !labels.insert(&option.label)) {
        return Err(Refusal::DuplicateLabel { field: "question.options".into(), label: repeat.label.clone() });
    }
    if labels.len() < 2 || !labels.contains(&question.recommended) {
        return Err(Refusal::InvalidOptions { question: id });
    }
    if let Some(origin) = &question.raised_in {
        find(store, origin)?;
    }
    Ok(())
}

fn check_ruling(store: &Store, id: String, ruling: &Ruling) -> Result<(), Refusal> {
    if ruling.operator_quote.is_some() && ruling.authority != "Operator" {
        return Err(Refusal::QuoteWithoutOperator { ruling: id });
    }
    let Some(answers) = &ruling.answers else { return Ok(()) };
    let Some(Document::Question(question)) = store.get(answers) else {
        return Err(Refusal::MissingReference { kind: "Question".into(), id: answers.clone() });
    };
    let choice = ruling.choice.clone().unwrap_or_default();
    if !question.options.iter().any(|option| option.label == choice) {
        return Err(Refusal::InvalidChoice { ruling: id, choice });
    }
    Ok(())
}

fn check_resolution(store: &Store, resolution: &Resolution) -> Result<(), Refusal> {
    let Resolution { subject, outcome, sequence, .. } = resolution;
    let document = find(store, subject)?;
    let named = match outcome {
        Outcome::Answered { by } => std::slice::from_ref(by),
        Outcome::Superseded { by } if by.is_empty() => return Err(Refusal::EmptySupersession),
        Outcome::Superseded { by } => by,
        _ => &[],
    };
    for by in named {
        if matches!(outcome, Outcome::Superseded { .. }) && store.get(&by.id).is_none() {
            return Err(Refusal::UnknownSupersessor { id: by.id.clone() });
        }
        find(store, by)?;
    }
    let allowed = match (document, outcome) {
        (Document::Question(_), Outcome::Answered { by }) => {
            matches!(store.get(&by.id), Some(Document::Ruling(ruling)) if ruling.answers.as_ref() == Some(&subject.id))
        }
        (Document::Ruling(_), Outcome::Superseded { by }) => by.iter().all(|by| by.kind == subject.kind),
        (Document::Question(_), Outcome::Withdrawn { .. }) => true,
        (Document::Resolution(earlier), Outcome::Withdrawn { .. }) => earlier.subject.kind != "Resolution",
        _ => false,
    };
    if !allowed {
        let outcome = outcome.name().into();
        return Err(Refusal::IncompatibleResolution { subject_kind: subject.kind.clone(), outcome });
    }
    let in_force = |id: &str| store.in_force(id, u64::MAX);
    if store.resolutions(&subject.id).any(|(entry, other)| other != resolution && in_force(&entry.id)) {
        return Err(Refusal::AlreadyResolved { subject: subject.id.clone(), closed_by: None });
    }
    let expected = store.resolutions(&subject.id).take_while(|(_, other)| *other != resolution).count() as u32 + 1;
    if *sequence != expected {
        return Err(Refusal::ResolutionOutOfSequence { subject: subject.id.clone(), expected, actual: *sequence });
    }
    match named.iter().find(|by| !in_force(&by.id)) {
        Some(by) => Err(Refusal::CitesResolvedDocument { kind: by.kind.clone(), id: by.id.clone() }),
        None => Ok(()),
    }
}
