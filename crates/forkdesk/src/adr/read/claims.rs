//! What a record says about replacing others, and being replaced. Only a claim to a whole record counts.

use super::fields::{Fields, Label};
use super::outline::Line;
use super::reference::Reference;
use super::status::{Standing, is_partial, keeps_the_rest, standing};
use std::collections::HashSet;

#[derive(Debug, Default)]
pub struct Claims {
    pub supersedes: Vec<Reference>,
    /// Present, though perhaps empty, when the record says that it is superseded as a whole.
    pub superseded_by: Option<Vec<Reference>>,
}

impl Claims {
    pub fn of(fields: &Fields, status: Option<&str>, lines: &[Line]) -> Self {
        let mut claims = Self::default();
        claims.read_fields(fields);
        fields.all(Label::Status).chain(status).for_each(|text| claims.read_status(text));
        claims.read_prose(lines);

        let parts = Parts::named_in(lines);
        claims.supersedes.retain(|old| !old.is_to_a_part && !parts.has(old));
        if status.map(standing) == Some(Standing::Superseded) {
            let successors = claims.superseded_by.get_or_insert_default();
            // Whatever its wording or language, such a status goes on to name the successor.
            if !successors.iter().any(Reference::is_exact) {
                let field = fields.get(Label::Status).unwrap_or_default();
                let said = pattern!(r"(?i)super[sc]edes|replaces|amends|relate[sd]").split(field).next();
                successors.extend(Reference::all_in(said.unwrap_or_default()).take(1));
            }
        } else {
            let is_partly_kept = status.is_some_and(is_partial);
            claims
                .superseded_by
                .take_if(|new| is_partly_kept || new.iter().all(|new| new.is_to_a_part || parts.has(new)));
        }
        claims
    }

    fn read_fields(&mut self, fields: &Fields) {
        for (label, is_passive) in [(Label::Supersedes, false), (Label::SupersededBy, true)] {
            for value in fields.all(label).filter(|value| !is_about_a_part(value)) {
                let value = value.trim_start_matches(['-', '*', ' ']).replace("\n- ", ", ").replace("\n* ", ", ");
                // An empty field reads "none", "n/a" or a dash.
                if pattern!(r"[0-9]|\]\(|\.(md|rst|adoc)").is_match(&value) {
                    self.add(is_passive, &value);
                }
            }
        }
    }

    fn read_status(&mut self, text: &str) {
        let verb = pattern!(
            r"(?ix)\b(?: (?<passive> (?:super[sc]ee?ded|replaced|obsoleted|deprecated)
                                     (?:\ (?:on|in)\ \S+|\ \S*[0-9]\S*)?[\s*_:]+(?:by|with|in\ favou?r\ of)
                                   | superseded\W+see | ersetzt\ durch )
                       | super[sc]edes | replaces | remplace | ersetzt | substitui | (?:reemplaza|sustituye)\ a )\b[\s*_:]*"
        );
        for sentence in text.split("\n\n").flat_map(sentences).filter(|sentence| !is_about_a_part(sentence)) {
            for found in verb.captures_iter(sentence) {
                let (before, rest) = (&sentence[..found.get_match().start()], &sentence[found.get_match().end()..]);
                if !has_another_subject(before) && !is_only_foreseen(before) {
                    self.add(found.name("passive").is_some(), rest);
                }
            }
        }
    }

    /// In prose, the record itself must be the subject: "these ranges are superseded" is about a part of it.
    fn read_prose(&mut self, lines: &[Line]) {
        let opening = pattern!(
            r"(?ix)(?:^[^\pL\pN]*(?:(?:note|update|warning|rationale|decision|status)\W+)?|[.!]\ )
              (?:(?:this(?:\ (?:adr|decision|record|document|rfc|[a-z]ep|proposal))?|it)(?:\ is|\ was|\ has\ been)?(?:\ now)?\ )?
              (?:(?<passive>super[sc]ee?ded[\s*_]+by)|super[sc]edes)\b[\s*_:]*
              | \bthis(?:\ (?:adr|decision|record))?\ replaces\ "
        );
        for line in lines.iter().filter(|line| !line.is_inert) {
            for found in opening.captures_iter(line.raw) {
                let rest = &line.raw[found.get_match().end()..];
                // After another sentence or under an item, "Superseded by" is about that.
                let follows_another = found[0].starts_with(". ") || found[0].starts_with("  ");
                let is_aside = found.name("passive").is_some() && follows_another && !found[0].contains("his ");
                if !is_aside && (rest.starts_with(['"', '“']) || Reference::list(rest).iter().any(Reference::is_exact))
                {
                    self.add(found.name("passive").is_some(), rest);
                }
            }
        }
    }

    fn add(&mut self, is_passive: bool, rest: &str) {
        let list = if is_passive { self.superseded_by.get_or_insert_default() } else { &mut self.supersedes };
        list.extend(Reference::list(rest));
    }
}

/// The records of which a record says, anywhere, that only a part is replaced. That outweighs a bare `supersedes:`.
#[derive(Default)]
struct Parts {
    links: HashSet<String>,
    numbers: HashSet<u64>,
}

impl Parts {
    fn named_in(lines: &[Line]) -> Self {
        let verb = pattern!(r"(?i)super[sc]e|replac|overrid|ersetz|remplac|reemplaz|sustitu|substitu");
        let mut parts = Self::default();
        for paragraph in lines.split(|line| line.is_inert || line.is_blank()) {
            let paragraph = super::outline::joined(paragraph);
            if !verb.is_match(&paragraph) && !keeps_the_rest(&paragraph) {
                continue;
            }
            let mut just_replaced = Vec::new();
            for sentence in sentences(&paragraph) {
                let named: Vec<Reference> = Reference::all_in(sentence).collect();
                if keeps_the_rest(sentence) && named.is_empty() {
                    parts.add(std::mem::take(&mut just_replaced));
                } else if keeps_the_rest(sentence) || verb.is_match(sentence) && is_about_a_part(sentence) {
                    parts.add(named);
                } else if let Some(verb) = verb.find(sentence) {
                    let object = sentence[verb.end()..].split_once(' ').map_or("", |(_, object)| object);
                    parts.add(Reference::list(object).into_iter().filter(|old| old.is_to_a_part).collect());
                    just_replaced = named;
                }
            }
        }
        parts
    }

    fn add(&mut self, references: Vec<Reference>) {
        for reference in references {
            self.links.extend(reference.link);
            self.numbers.extend(reference.serial.map(|serial| serial.number));
        }
    }

    fn has(&self, reference: &Reference) -> bool {
        reference.link.as_ref().is_some_and(|link| self.links.contains(link))
            || reference.serial.as_ref().is_some_and(|serial| self.numbers.contains(&serial.number))
    }
}

/// As in "The old queue was", before "replaced by".
fn has_another_subject(before: &str) -> bool {
    let subject = pattern!(r"(?i)(\w+) (?:is|was|are|were|has been|have been)(?: now| later)? \W*$").captures(before);
    let itself = pattern!(r"(?i)^(this|it|adr|decision|record|document|rfc|[a-z]ep|proposal|one|and|but)$");
    subject.is_some_and(|subject| !itself.is_match(&subject[1]))
}

/// As in "May be", before "superseded by".
fn is_only_foreseen(before: &str) -> bool {
    pattern!(r"(?i)\b(may|might|could|should|will|would)( \w+){0,2} \W*$|\bto be \W*$|\b(not|if|once|until)( yet| it is)? \W*$").is_match(before)
}

/// A link's title says nothing about how much is replaced, and a note in brackets is about one record of a list.
fn is_about_a_part(sentence: &str) -> bool {
    let sentence = pattern!(r"\[[^\[\]]*\]\([^)]*\)(?: ?\([^)]*\))?|[0-9] ?\([^)]*\)").replace_all(sentence, "it");
    let part = pattern!(
        r"(?ix)\b( (some|aspects?)\ of | (part|portion|section|clause)s?\ (of|in)
           | only\ (super[sc]ede|replace)[sd]? | (super[sc]edes|replaces)\ (only|just) )\b"
    );
    is_partial(&sentence) || part.is_match(&sentence)
}

/// Sentences, items and clauses that each make one claim. A full stop inside a link ends none.
fn sentences(text: &str) -> Vec<&str> {
    let stop = pattern!(
        r"(?x) \[[^\[\]]*\] | [.;]\s+() | \n()\s*(?:[-*+|>]\s|\*\*|\p{Lu}[\pL\ -]*:)
             | (?:,|\sand|\sbut)\s+()(?i:partly|partially|amends|super[sc]edes)\b"
    );
    let starts = stop.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.start()));
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}
