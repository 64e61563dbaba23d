//! Joins each superseded record to its successor, from whichever side says so.

use super::claims::Reference;
use super::outline::slug;
use super::status::Standing;
use super::{Record, stem};
use forkdesk_rules::precedent::record::Whereabouts;

pub fn resolve(records: &mut [&mut Record]) {
    let mut successors: Vec<Option<usize>> = (0..records.len())
        .map(|at| records[at].claims.superseded_by.iter().flatten().find_map(|it| find(records, at, it)))
        .collect();
    for (new, record) in records.iter().enumerate() {
        for old in record.claims.supersedes.iter().filter_map(|reference| find(records, new, reference)) {
            // A proposal replaces nothing yet, and a record that calls itself partly superseded knows best.
            let holds = record.standing != Standing::Unadopted || records[old].standing == Standing::Superseded;
            let is_partial = records[old].standing == Standing::InForce
                && records[old].imported.status.as_deref().is_some_and(super::status::is_partial);
            if holds && !is_partial && successors[new] != Some(old) {
                successors[old].get_or_insert(new);
            }
        }
    }
    for (old, new) in successors.into_iter().enumerate() {
        let place = new.map(|new| &records[new].imported);
        let place = place.map(|new| Whereabouts { source: new.source.clone(), anchor: new.anchor.clone() });
        records[old].imported.in_force &= place.is_none();
        records[old].imported.superseded_by = place;
    }
}

fn find(records: &[&mut Record], from: usize, reference: &Reference) -> Option<usize> {
    let here = &records[from].imported.source;
    let among = |fits: &dyn Fn(&Record) -> bool| -> Vec<usize> {
        (0..records.len()).filter(|at| *at != from && fits(records[*at])).collect()
    };
    // Numbers collide, so the nearest wins: the same file, then the same folder, then a file over a log's entry.
    // A tie is left unresolved.
    let nearest = |found: Vec<usize>| {
        let nearness = |at: &usize| {
            let there = &records[*at].imported.source;
            (there == here, folder(there) == folder(here), records[*at].imported.anchor.is_none())
        };
        let best = found.iter().map(nearness).max()?;
        let mut nearest = found.iter().filter(|at| nearness(at) == best);
        nearest.next().filter(|_| nearest.next().is_none()).copied()
    };
    let name = slug(&reference.name);
    let is_named = |record: &Record| record.imported.anchor.as_deref().is_some_and(|anchor| slug(anchor) == name);
    let has_number = |record: &Record| reference.number.is_some() && record.number == reference.number;
    if let Some(link) = &reference.link {
        let link = percent_encoding::percent_decode_str(link).decode_utf8_lossy();
        let (path, fragment) = link.split_once('#').unwrap_or((&link, ""));
        let path = if path.is_empty() { here.clone() } else { follow(folder(here), path) };
        let mut linked = among(&|record| record.imported.source == path);
        if linked.is_empty() && !link.contains("://") {
            linked = among(&|record| slug(stem(&record.imported.source)) == slug(stem(&path)));
        }
        let fragment = format!("{}-", slug(fragment));
        linked.retain(|at| {
            let record = &records[*at];
            let is_at = |anchor: &str| fragment.starts_with(&format!("{}-", slug(anchor)));
            record.imported.anchor.as_deref().is_none_or(is_at) || has_number(record)
        });
        if let Some(found) = nearest(linked) {
            return Some(found);
        }
        // A URL may name another project's record with the same number.
        if link.contains("://") {
            return nearest(among(&|record| link.ends_with(&format!("/{}", record.imported.source))));
        }
    }
    let is_called = |record: &Record| [stem(&record.imported.source), &record.imported.title].map(slug).contains(&name);
    nearest(among(&|record| is_named(record) && record.imported.source == *here))
        .or_else(|| nearest(among(&is_called)))
        .or_else(|| nearest(among(&has_number)))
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
