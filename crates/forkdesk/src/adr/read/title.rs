//! A heading such as `ADR-007 — Title (2026-08-30)`, taken apart.

use super::reference::Serial;
use super::{date, status};

#[derive(Debug, Default)]
pub struct Title {
    /// As written, such as `ADR-007`. A bare number is not one.
    pub id: Option<String>,
    pub serial: Option<Serial>,
    pub text: String,
    pub date: Option<String>,
    pub status: Option<String>,
}

impl Title {
    pub fn of(heading: &str) -> Self {
        let mut title = Self::default();
        let mut rest = heading;
        let id = pattern!(
            r"^[^\pL\pN]*(?<id>(?:(?i:[a-z]?adr|decision(?: record)?|architecture decision record)(?:-[A-Z]+)*[-_‑ :#]*|(?:AD|DR|DEC|DD|D)[-‑]?)(?<n>[0-9]{1,9})(?:[-.][0-9]+)*[a-z]?)\b\]?[\s:：.)|·—–-]*"
        );
        if let Some(found) = pattern!(r"^\[?([0-9]{4}-[0-9]{2}-[0-9]{2})\]?[\s:|·—–-]+").captures(rest) {
            title.date = Some(found[1].into());
            rest = &rest[found[0].len()..];
        }
        let numbered = pattern!(r"^\[?(?<n>[0-9]{1,4})(?:[.:)\]]| [—–-])\s+|^(?<padded>0[0-9]{1,4})[\s-]+");
        // Such a number names the document, where an id may also open an entry of a log.
        let proposal = pattern!(r"^(?<series>RF[CD]|[A-Z]{1,3}[EI]P)[- #]*(?<n>[0-9]{1,6})(?:\s*[:：.—–]|\s+-)\s*");
        if let Some(found) = [id, numbered, proposal].iter().find_map(|pattern| pattern.captures(rest)) {
            let part = |name| found.name(name).map(|part| part.as_str());
            title.id = part("id").map(String::from);
            let letters = part("id").and_then(|id| pattern!(r"(?i)^(?:architecture )?([a-z]+)").captures(id));
            let series = part("series").or(letters.map(|letters| letters.extract::<1>().1[0]));
            let number = part("n").or(part("padded")).and_then(|number| number.parse().ok());
            title.serial = number.map(|number| Serial::new(series, number));
            rest = &rest[found[0].len()..];
        }
        if let Some(found) = pattern!(r"^[\[(]([^()\[\]]+)[\])]:?\s+").captures(rest)
            && !pattern!(r"(?i)^(rfc|proposal)$").is_match(&found[1])
            && title.take(&found[1])
        {
            rest = &rest[found[0].len()..];
        }
        let prefix = pattern!(r"(?i)^(adr|rfc|(architectur(e|al) )?decision( record)?) ?[:—–] *").find(rest);
        rest = &rest[prefix.map_or(0, |prefix| prefix.end())..];
        while let Some(found) = pattern!(r"\s*(?:[(\[]([^()\[\]]+)[)\]]|\s[—–·|-]\s([^—–·|]+))$").captures(rest)
        {
            let note = found.get(1).or(found.get(2)).map_or("", |note| note.as_str());
            if !title.take(note) {
                break;
            }
            rest = &rest[..rest.len() - found[0].len()];
        }
        title.text = if rest.is_empty() { heading } else { rest }.into();
        title
    }

    /// For a record that has no title but its file's name.
    pub fn of_file(name: &str) -> Self {
        let words =
            pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[-_ ]|^(?i:(rfc|[a-z]ep)[-_ ]?)?[0-9]+[-_. ]").replace(name, "");
        Self::of(&words.replace(['-', '_'], " "))
    }

    /// Takes a note such as `2026-08-30, accepted`, if it is a date and a status and nothing more.
    pub fn take(&mut self, note: &str) -> bool {
        let dates = pattern!(
            r"(?i)[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|(?:[0-9]{1,2}(?:st|nd|rd|th)? [a-z]{3,9}|[a-z]{3,9} [0-9]{1,2}(?:st|nd|rd|th)?),? [0-9]{4}"
        );
        let written = dates.find(note).map(|date| date.as_str());
        let rest = dates.replace(note, "");
        let rest = rest.trim_matches(|character: char| !character.is_alphanumeric());
        let is_status =
            pattern!(r"(?i)^(\pL+|(part\pL+ )?(super\pL+|replaced) by .*)$").is_match(rest) && status::is_known(rest);
        if !is_status && (!rest.is_empty() || written.is_none()) {
            return false;
        }
        self.date = written.map(|date| date::find(date).unwrap_or(date.into())).or(self.date.take());
        self.status = is_status.then(|| rest.into()).or(self.status.take());
        true
    }
}
