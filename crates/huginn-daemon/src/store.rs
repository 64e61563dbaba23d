//! The daemon's documents, and which of them are in force.

use forkdesk_huginn::{Admission, Document, Ref, Resolution, Status, View};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Store {
    pub instance: String,
    pub entries: Vec<Arc<Entry>>,
    pub receipts: Vec<String>,
    pub refuses_operators: bool,
    by_id: HashMap<String, Arc<Entry>>,
    by_subject: HashMap<String, Vec<Arc<Entry>>>,
}

pub struct Entry {
    pub id: String,
    pub document: Document,
    pub admission: Admission,
}

impl Store {
    pub fn new(instance: &str) -> Self {
        Self { instance: instance.into(), ..Self::default() }
    }

    pub fn ordinal(&self) -> u64 {
        self.receipts.len() as u64
    }

    pub fn push(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        if let Document::Resolution(resolution) = &entry.document {
            self.by_subject.entry(resolution.subject.id.clone()).or_default().push(entry.clone());
        }
        self.by_id.entry(entry.id.clone()).or_insert(entry.clone());
        self.entries.push(entry);
    }

    pub fn get(&self, id: &str) -> Option<&Document> {
        self.by_id.get(id).map(|entry| &entry.document)
    }

    /// Oldest first, withdrawn ones included.
    pub fn resolutions(&self, subject: &str) -> impl Iterator<Item = (&Entry, &Resolution)> {
        self.by_subject.get(subject).into_iter().flatten().filter_map(|entry| match &entry.document {
            Document::Resolution(resolution) => Some((&**entry, resolution)),
            _ => None,
        })
    }

    /// Whether it was in force once the batch numbered `as_of` had committed.
    pub fn in_force(&self, id: &str, as_of: u64) -> bool {
        self.closer(id, as_of).is_none()
    }

    fn closer(&self, id: &str, as_of: u64) -> Option<(&Entry, &Resolution)> {
        self.resolutions(id).find(|(entry, _)| entry.admission.ordinal <= as_of && self.in_force(&entry.id, as_of))
    }

    pub fn view(&self, id: &str) -> Option<View> {
        self.by_id.get(id).map(|entry| self.view_at(entry, self.ordinal()))
    }

    pub fn view_at(&self, entry: &Entry, as_of: u64) -> View {
        let status = self.closer(&entry.id, as_of).map_or(Status::InForce, |(closer, record)| Status::Resolved {
            resolution: Ref::of(&closer.id),
            record: record.clone(),
        });
        View { id: Ref::of(&entry.id), document: entry.document.clone(), admission: entry.admission.clone(), status }
    }
}

/// The time in RFC 3339, to the second.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
