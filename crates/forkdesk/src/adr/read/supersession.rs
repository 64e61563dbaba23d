//! Joins each superseded record to its successor.

use super::outline::slug;
use super::reference::{Reference, Serial};
use super::status::{Standing, is_partial};
use super::{Record, name};
use std::collections::HashMap;

/// Either side may say that one record supersedes the other.
pub fn resolve(records: &mut [Record]) {
    let index = Index::of(records);
    let mut successors: Vec<Option<usize>> = (0..records.len())
        .map(|at| records[at].claims.superseded_by.iter().flatten().find_map(|named| index.find(at, named)))
        .collect();
    for (new, record) in records.iter().enumerate() {
        let was_adopted = !matches!(record.standing, Standing::Proposed | Standing::Rejected | Standing::Unknown);
        for old in record.claims.supersedes.iter().filter_map(|reference| index.find(new, reference)) {
            // A proposal replaces nothing yet, and a record that calls itself partly superseded knows best.
            let holds = was_adopted || records[old].standing == Standing::Superseded;
            let is_partly_kept = records[old].standing == Standing::InForce
                && records[old].imported.status.as_deref().is_some_and(is_partly_superseded);
            if holds && !is_partly_kept && successors[new] != Some(old) {
                successors[old].get_or_insert(new);
            }
        }
    }
    for (old, new) in successors.into_iter().enumerate() {
        if let Some(successor) = new.map(|new| records[new].imported.identity()) {
            records[old].supersede(successor);
        }
    }
}

/// "Partially implemented" is another matter.
fn is_partly_superseded(status: &str) -> bool {
    is_partial(status) && !pattern!(r"(?i)part\w+ implemented").is_match(status)
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Path(String),
    /// A file's name or a title, as a slug.
    Name(String),
    /// A file, and an entry's anchor as a slug.
    Entry(String, String),
    Number(u64),
    /// The number in the name that its file had at first.
    FormerNumber(u64),
}

struct Index<'a> {
    records: &'a [Record],
    by_key: HashMap<Key, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn of(records: &'a [Record]) -> Self {
        let mut by_key: HashMap<Key, Vec<usize>> = HashMap::new();
        for (at, record) in records.iter().enumerate() {
            let imported = &record.imported;
            let mut keys = vec![Key::Name(slug(&imported.title))];
            keys.extend(record.serial.as_ref().map(|serial| Key::Number(serial.number)));
            if let Some(anchor) = &imported.anchor {
                keys.push(Key::Entry(imported.source.clone(), slug(anchor)));
            } else {
                keys.extend([Key::Path(imported.source.clone()), Key::Name(slug(name(&imported.source)))]);
                // Other records may still use the name that it had before it moved.
                if let Some(former) = imported.known_as.as_ref().filter(|former| former.anchor.is_none()) {
                    keys.push(Key::Name(slug(name(&former.source))));
                    keys.extend(Serial::of_file(name(&former.source)).map(|serial| Key::FormerNumber(serial.number)));
                }
            }
            for key in keys {
                let found = by_key.entry(key).or_default();
                found.extend(Some(at).filter(|at| found.last() != Some(at)));
            }
        }
        Self { records, by_key }
    }

    fn find(&self, from: usize, reference: &Reference) -> Option<usize> {
        let here = &self.records[from].imported.source;
        let nearest = |key| self.nearest(from, key, reference);
        let mut serial = reference.serial.clone();
        if let Some(link) = &reference.link {
            let link = percent_encoding::percent_decode_str(link).decode_utf8_lossy();
            let (path, fragment) = link.split_once('#').unwrap_or((&link, ""));
            // A URL may name another project's record with the same number.
            if path.contains("://") {
                return path.match_indices('/').find_map(|(at, _)| nearest(Key::Path(path[at + 1..].into())));
            }
            let path = if path.is_empty() { here.clone() } else { follow(folder(here), path) };
            let fragment = format!("{}-", slug(fragment));
            let entry = |(end, _)| nearest(Key::Entry(path.clone(), fragment[..end].into()));
            let linked = nearest(Key::Path(path.clone()))
                .or_else(|| fragment.rmatch_indices('-').find_map(entry))
                .or_else(|| nearest(Key::Entry(path.clone(), slug(&reference.name))))
                .or_else(|| nearest(Key::Name(slug(name(&path)))));
            if linked.is_some() {
                return linked;
            }
            // A link to a file beside this one outlives a change of that file's title.
            serial = serial
                .or_else(|| Serial::of_file(name(&path)).filter(|_| folder(&path) == folder(here) && path != *here));
        }
        let reference = &Reference { serial, ..reference.clone() };
        let by_number = |key: fn(u64) -> Key| self.nearest(from, key(reference.serial.as_ref()?.number), reference);
        nearest(Key::Entry(here.clone(), slug(&reference.name)))
            .or_else(|| nearest(Key::Name(slug(&reference.name))))
            .or_else(|| by_number(Key::Number))
            .or_else(|| by_number(Key::FormerNumber))
    }

    /// Numbers collide, so the nearest wins: the same folder, then the same series, then the same file, then a file
    /// over a log's entry. A tie is left unresolved.
    fn nearest(&self, from: usize, key: Key, reference: &Reference) -> Option<usize> {
        let here = &self.records[from];
        let named = reference.serial.as_ref().and_then(|serial| serial.series.as_deref());
        let is_by_number = matches!(key, Key::Number(_) | Key::FormerNumber(_));
        let fits = |at: &&usize| **at != from && (!is_by_number || is_of_series(&self.records[**at], named));
        let nearness = |at: &usize| {
            let there = &self.records[*at];
            let (source, own) = (&there.imported.source, &here.imported.source);
            let is_same_series = there.series().is_some() && there.series() == named.or(here.series());
            (folder(source) == folder(own), is_same_series, source == own, there.imported.anchor.is_none())
        };
        let found = self.by_key.get(&key)?.iter().filter(fits);
        let best = found.clone().map(nearness).max()?;
        let mut nearest = found.filter(|at| nearness(at) == best);
        nearest.next().filter(|_| nearest.next().is_none()).copied()
    }
}

/// `ADR-1` is not `DECISION-1`. A record with a bare number answers to any name for a record, but not to `PR-1`.
fn is_of_series(record: &Record, named: Option<&str>) -> bool {
    match (record.series(), named) {
        (_, None) => true,
        (Some(own), Some(named)) => own == named,
        (None, Some(named)) if pattern!(r"^(adr|ad|dr|d|dd|dec|decision|record)$").is_match(named) => true,
        (None, Some(named)) => pattern!(r"^(rf[cd]|[a-z]{1,3}[ei]p)$").is_match(named) && record.is_proposal,
    }
}

fn folder(source: &str) -> &str {
    source.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn follow(folder: &str, link: &str) -> String {
    let mut path = Vec::new();
    for step in folder.split('/').filter(|_| !link.starts_with('/')).chain(link.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}
