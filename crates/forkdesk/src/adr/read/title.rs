//! A heading such as `ADR-007 — Title (2026-08-30)`, taken apart.

use super::{date, status};

#[derive(Debug, Default)]
pub struct Title {
    /// As written, such as `ADR-007`. A bare number is not one.
    pub id: Option<String>,
    pub number: Option<u64>,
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
        if let Some(found) = id.captures(rest).or_else(|| numbered.captures(rest)) {
            title.id = found.name("id").map(|id| id.as_str().into());
            title.number = found.name("n").or(found.name("padded")).and_then(|number| number.as_str().parse().ok());
            rest = &rest[found[0].len()..];
        }
        let prefix = pattern!(r"(?i)^(adr|(architectur(e|al) )?decision( record)?) ?[:—–] *").find(rest);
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

    /// Takes a note such as `2026-08-30, accepted`, if it is a date and a status and nothing more.
    pub fn take(&mut self, note: &str) -> bool {
        let dates = pattern!(
            r"(?i)[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|(?:[0-9]{1,2}(?:st|nd|rd|th)? [a-z]{3,9}|[a-z]{3,9} [0-9]{1,2}(?:st|nd|rd|th)?),? [0-9]{4}"
        );
        let written = dates.find(note).map(|date| date.as_str());
        let rest = dates.replace(note, "");
        let rest = rest.trim_matches(|character: char| !character.is_alphanumeric());
        let is_status = pattern!(r"(?i)^(\pL+|(part\pL+ )?(super\pL+|replaced) by .*)$").is_match(rest)
            && status::standing(rest).is_some();
        if !is_status && (!rest.is_empty() || written.is_none()) {
            return false;
        }
        self.date = written.map(|date| date::find(date).unwrap_or(date.into())).or(self.date.take());
        self.status = is_status.then(|| rest.into()).or(self.status.take());
        true
    }
}
