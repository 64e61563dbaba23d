//! What a record says about replacing others, or being replaced.

use super::fields::{Fields, Label};
use super::outline::{Line, plain};
use super::status::{Standing, is_partial, standing};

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
                if !is_aside && references(rest).iter().any(|it| it.link.is_some() || it.number.is_some()) {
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
        let number = pattern!(r"^(?i:[a-z]{1,8}[-‑_ ]*)?#?([0-9]+)").captures(&name).and_then(|it| it[1].parse().ok());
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
