//! Selects and pages documents.

use crate::store::{Entry, Store};
use forkdesk_huginn::deferred::sha256;
use forkdesk_huginn::msgpack::encode;
use forkdesk_huginn::selection::{PAGE_DOCUMENTS, schema_id};
use forkdesk_huginn::{Refusal, Selection};
use serde_json::{Value, json};

const KINDS: [&str; 3] = ["question", "ruling", "resolution"];

pub fn page(store: &Store, run: u64, selection: &Selection) -> Result<Value, Refusal> {
    check(selection)?;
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
            && (selection.fields.is_empty() || store.in_force(&entry.id, as_of))
    };
    let mut entries: Vec<&Entry> = store.entries.iter().map(|entry| &**entry).filter(selected).collect();
    entries.sort_by_key(|entry| (entry.admission.ordinal, entry.document.kind(), &entry.id));
    if selection.descending {
        entries.reverse();
    }
    let limit = selection.limit.unwrap_or(PAGE_DOCUMENTS).clamp(1, PAGE_DOCUMENTS) as usize;
    let views: Vec<_> = entries.iter().skip(skip).take(limit).map(|entry| store.view_at(entry, as_of)).collect();
    let end = skip + views.len();
    let next = (end < entries.len()).then(|| format!("{seal}{as_of}.{end}"));
    let items = json!({"Documents": views});
    Ok(json!({"matched": entries.len(), "as_of": as_of, "next": next, "items": items, "edges": null, "scores": null}))
}

fn read_cursor(cursor: &str, seal: &str) -> Option<(u64, usize)> {
    let (as_of, skip) = cursor.strip_prefix(seal)?.split_once('.')?;
    Some((as_of.parse().ok()?, skip.parse().ok()?))
}

fn check(selection: &Selection) -> Result<(), Refusal> {
    let known =
        |schemas: &Vec<String>| !schemas.is_empty() && schemas.iter().all(|id| KINDS.map(schema_id).contains(id));
    let checks = [
        ("schemas", selection.schemas.as_ref().is_none_or(known)),
        ("keys", selection.keys.as_ref().is_none_or(|keys| !keys.is_empty())),
        ("fields", selection.fields.is_empty() || selection.fields == Selection::default().in_force().fields),
        ("projection", selection.projection == "document"),
    ];
    let Some((field, _)) = checks.into_iter().find(|(_, is_valid)| !is_valid) else { return Ok(()) };
    Err(Refusal::SelectionInvalid { field: field.into(), value: None, message: "it is empty or unknown".into() })
}
