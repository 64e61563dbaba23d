//! Reads what records say about replacing each other, and joins each superseded record to its successor.

use super::fields::{Fields, Label};
use super::outline::{Line, plain, slug};
use super::status::{Standing, is_partial, standing};
use super::{Record, stem};
use forkdesk_rules::precedent::record::Whereabouts;

#[derive(Debug, Default)]
pub struct Claims {
    pub supersedes: Vec<Reference>,
    /// Present, though perhaps empty, when the record says that it is superseded as a whole.
    pub superseded_by: Option<Vec<Reference>>,
}

/// One mention of another record. The link counts first, then the name, then the number.
#[derive(Debug, Default)]
pub struct Reference {
    pub link: Option<String>,
    pub name: String,
    pub number: Option<u64>,
}

impl Claims {
    pub fn of(fields: &Fields, status: Option<&str>, lines: &[Line]) -> Self {
        let mut claims = Self::default();
        for (label, is_passive) in [(Label::Supersedes, false), (Label::SupersededBy, true)] {
            for value in fields.all(label).filter(|value| !is_partial(value)) {
                let value = value.trim_start_matches(['-', '*', ' ']).replace("\n- ", ", ").replace("\n* ", ", ");
                // An empty field reads "none", "n/a" or a dash.
                if pattern!(r"[0-9]|\]\(|\.md").is_match(&value) {
                    claims.add(is_passive, &value);
                }
            }
        }
        let anywhere = pattern!(
            r"(?i)\b(?:(?<passive>(?:super[sc]ee?ded|replaced|obsoleted|deprecated)(?: (?:on|in) \S+| \S*[0-9]\S*)?[\s*_:]+(?:by|with|in favou?r of)|superseded\W+see)|super[sc]edes|replaces)\b[\s*_:]*"
        );
        for status in fields.all(Label::Status).chain(status) {
            for paragraph in status.split("\n\n").filter(|paragraph| !is_partial(paragraph)) {
                for found in anywhere.captures_iter(paragraph) {
                    claims.add(found.name("passive").is_some(), &paragraph[found.get_match().end()..]);
                }
            }
        }
        // A bare "Superseded" is often followed by "See" and a link.
        if claims.superseded_by.is_none() && status.and_then(standing) == Some(Standing::Superseded) {
            let field = fields.get(Label::Status).unwrap_or_default();
            if let Some(found) = pattern!(r"(?i)\bsee:? |→ ?|-> ?").find(field) {
                claims.add(true, &field[found.end()..]);
            }
        }
        // In prose, the record itself must be the subject: "these ranges are superseded" is about a part of it.
        let opening = pattern!(
            r"(?i)(?:^[^\pL\pN]*(?:(?:note|update|warning|rationale|decision|status)\W+)?|[.!] )(?:(?:this(?: adr| decision| record| document)?|it)(?: is| was| has been)?(?: now)? )?(?:(?<passive>super[sc]ee?ded[\s*_]+by)|super[sc]edes)\b[\s*_:]*|\bthis (?:adr|decision|record) replaces "
        );
        for line in lines.iter().filter(|line| !line.is_inert && !is_partial(line.raw)) {
            for found in opening.captures_iter(line.raw) {
                let rest = &line.raw[found.get_match().end()..];
                // After another sentence, "Superseded by" is about that sentence.
                let is_aside =
                    found.name("passive").is_some() && found[0].starts_with(". ") && !found[0].contains("his ");
                if !is_aside && references(rest).iter().any(|named| named.link.is_some() || named.number.is_some()) {
                    claims.add(found.name("passive").is_some(), rest);
                }
            }
        }
        claims
    }

    fn add(&mut self, is_passive: bool, rest: &str) {
        let list = if is_passive { self.superseded_by.get_or_insert_default() } else { &mut self.supersedes };
        list.extend(references(rest));
    }
}

/// The records that `text` opens with: one, or several with commas or "and" between.
fn references(mut text: &str) -> Vec<Reference> {
    let mention = pattern!(
        r#"(?i)^[\s*_`"'\[]*?(?:the |adrs? |decision )?(?:\[(?<text>[^\]]*)\]\(<?(?<link>[^)>]*?)>?(?: "[^"]*")?\)|(?<file>[\w./%-]+\.(?:md|markdown))|(?<name>(?:[a-z]{1,8}(?:-[a-z]+)?[-‑_]?|adr )?#?[0-9]+(?:[-.]\w+)*))[*_`"'\]]*"#
    );
    let mut references = Vec::new();
    while let Some(found) = mention.captures(text) {
        let part = |name| found.name(name).map(|part| part.as_str());
        let name = plain(part("text").or(part("name")).or(part("file")).unwrap_or_default());
        let link = part("link").or(part("file"));
        let number = pattern!(r"^(?i:[a-z]{1,8}[-‑_ ]*)?#?([0-9]+)").captures(&name).and_then(|id| id[1].parse().ok());
        text = &text[found[0].len()..];
        // "ADR-4's retry policy" and "ADR-4 §2" are parts of a record.
        if !pattern!(r"(?i)^(['’]?s\b|,? ?\(?(§|section\b))").is_match(text) {
            references.push(Reference { link: link.map(String::from), name, number });
        }
        match pattern!(r"^(?: ?\([^)]*\))?(?:,? and |, ?| & )").find(text) {
            Some(between) => text = &text[between.end()..],
            None => return references,
        }
    }
    if references.is_empty() {
        references.push(Reference { name: plain(text.lines().next().unwrap_or_default()), ..Reference::default() });
    }
    references
}

/// Either side may say that one record supersedes the other.
pub fn resolve(records: &mut [&mut Record]) {
    let mut successors: Vec<Option<usize>> = (0..records.len())
        .map(|at| records[at].claims.superseded_by.iter().flatten().find_map(|named| find(records, at, named)))
        .collect();
    for (new, record) in records.iter().enumerate() {
        for old in record.claims.supersedes.iter().filter_map(|reference| find(records, new, reference)) {
            // A proposal replaces nothing yet, and a record that calls itself partly superseded knows best.
            let holds = record.standing != Standing::Unadopted || records[old].standing == Standing::Superseded;
            let is_partly_kept = records[old].standing == Standing::InForce
                && records[old].imported.status.as_deref().is_some_and(is_partial);
            if holds && !is_partly_kept && successors[new] != Some(old) {
                successors[old].get_or_insert(new);
            }
        }
    }
    for (old, new) in successors.into_iter().enumerate() {
        let successor = new.map(|new| &records[new].imported);
        let successor = successor.map(|new| Whereabouts { source: new.source.clone(), anchor: new.anchor.clone() });
        records[old].imported.in_force &= successor.is_none();
        records[old].imported.superseded_by = successor;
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
