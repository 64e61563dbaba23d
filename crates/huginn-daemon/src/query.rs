//! Selects and pages documents.

use std::cmp::Reverse;

use serde_json::{Value, json};

use crate::formats::{AUTHORITIES, FACULTIES};
use crate::store::{Entry, Store};
use forkdesk_huginn::deferred::sha256;
use forkdesk_huginn::msgpack::encode;
use forkdesk_huginn::selection::{PAGE_DOCUMENTS, Predicate, schema_id};
use forkdesk_huginn::{Document, Refusal, Selection, Semantic};

const KINDS: [&str; 5] = ["question", "ruling", "resolution", "follow_up", "campaign"];

pub fn page(store: &Store, run: u64, selection: &Selection, semantic: Option<&Semantic>) -> Result<Value, Refusal> {
    check(selection, semantic)?;
    let seal = sha256(&encode(&(run, selection.clone().cursor(None))));
    let (as_of, skip) = match &selection.cursor {
        None => (store.ordinal(), 0),
        Some(cursor) => read_cursor(cursor, &seal)
            .ok_or(Refusal::CursorInvalid { message: "it is from another query or run".into() })?,
    };
    let selected = |entry: &&Entry| {
        entry.admission.ordinal <= as_of
            && selection.schemas.as_ref().is_none_or(|schemas| schemas.contains(&schema_id(entry.document.kind())))
            && selection.keys.as_ref().is_none_or(|keys| keys.contains(&entry.id))
            && selection.fields.iter().all(|predicate| holds(store, entry, as_of, predicate))
    };
    let mut entries: Vec<&Entry> = store.entries.iter().map(|entry| &**entry).filter(selected).collect();
    entries.sort_by_key(|entry| (entry.admission.ordinal, entry.document.kind(), &entry.id));
    if selection.descending {
        entries.reverse();
    }
    let limit = selection.limit.unwrap_or(PAGE_DOCUMENTS).clamp(1, PAGE_DOCUMENTS) as usize;
    let mut scores = None;
    if let Some(Semantic { text, top_k }) = semantic {
        entries.sort_by_cached_key(|entry| Reverse(shared_words(entry, text)));
        entries.truncate(limit.min(*top_k as usize));
        scores = Some(entries.iter().map(|entry| shared_words(entry, text) as f64).collect::<Vec<_>>());
    }
    let views: Vec<_> = entries.iter().skip(skip).take(limit).map(|entry| store.view_at(entry, as_of)).collect();
    let end = skip + views.len();
    let next = (end < entries.len()).then(|| format!("{seal}{as_of}.{end}"));
    let items = json!({"Documents": views});
    Ok(json!({"matched": entries.len(), "as_of": as_of, "next": next, "items": items, "edges": null, "scores": scores}))
}

fn read_cursor(cursor: &str, seal: &str) -> Option<(u64, usize)> {
    let (as_of, skip) = cursor.strip_prefix(seal)?.split_once('.')?;
    Some((as_of.parse().ok()?, skip.parse().ok()?))
}

fn check(selection: &Selection, semantic: Option<&Semantic>) -> Result<(), Refusal> {
    let known =
        |schemas: &Vec<String>| !schemas.is_empty() && schemas.iter().all(|id| KINDS.map(schema_id).contains(id));
    let paged = selection.cursor.is_some() || selection.descending;
    let checks = [
        ("schemas", selection.schemas.as_ref().is_none_or(known)),
        ("keys", selection.keys.as_ref().is_none_or(|keys| !keys.is_empty())),
        ("fields", selection.fields.iter().all(is_valid)),
        ("projection", selection.projection == "document"),
        ("semantic", semantic.is_none_or(|semantic| (1..=PAGE_DOCUMENTS).contains(&semantic.top_k) && !paged)),
    ];
    checks.into_iter().find(|(_, valid)| !valid).map_or(Ok(()), |(field, _)| {
        Err(Refusal::SelectionInvalid {
            field: field.into(),
            value: None,
            message: "it is empty, unknown or out of place".into(),
        })
    })
}

fn is_valid(Predicate { index, op, values }: &Predicate) -> bool {
    let known = |value: &str| match index.as_str() {
        "in_force" => matches!(value, "true" | "false"),
        "faculty" => FACULTIES.contains(&value),
        "authority" => AUTHORITIES.contains(&value),
        "outcome" => matches!(value, "Answered" | "Withdrawn" | "Superseded" | "Recorded" | "Deferred" | "Fixed"),
        "root" | "repo" => true,
        _ => false,
    };
    op == "any_of" && !values.is_empty() && values.iter().all(|value| known(value))
}

fn holds(store: &Store, entry: &Entry, as_of: u64, predicate: &Predicate) -> bool {
    predicate.values.iter().any(|value| match (predicate.index.as_str(), &entry.document) {
        ("root", _) => entry.id.split(':').next() == Some(value),
        ("in_force", _) => store.in_force(&entry.id, as_of) == (value == "true"),
        ("faculty", _) => entry.admission.provenance.faculty == *value,
        ("authority", Document::Ruling(ruling)) => ruling.authority == *value,
        ("outcome", Document::Resolution(resolution)) => resolution.outcome.name() == value,
        ("repo", Document::FollowUp(follow_up)) => follow_up.repo.eq_ignore_ascii_case(value),
        ("repo", Document::Campaign(campaign)) => campaign.repos.iter().any(|repo| repo.eq_ignore_ascii_case(value)),
        _ => false,
    })
}

fn shared_words(entry: &Entry, text: &str) -> usize {
    let document = json!(entry.document).to_string().to_lowercase();
    text.to_lowercase().split_whitespace().filter(|word| document.contains(word)).count()
}
