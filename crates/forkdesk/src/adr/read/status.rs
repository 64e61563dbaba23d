//! What a free-text status means.

use super::outline::plain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    InForce,
    /// Proposed, rejected and the like: it never held, so it replaces nothing.
    Unadopted,
    Superseded,
    Retired,
}

/// The line of a Status field that counts, as a reader sees it. In a history, that is the last.
pub fn current(field: &str) -> Option<String> {
    let field = pattern!(r"(?s)<!--.*?-->").replace_all(field, "");
    let paragraphs = pattern!(r"\n\s*\n|\n\s*(?:[-*+|>]|[0-9]+\.)\s|\n([A-Z*~])").replace_all(&field, "\0$1");
    let lines: Vec<String> = paragraphs
        .split('\0')
        .map(|line| pattern!(r"^\s*([-*+>]\s+)?(\[[xX]\])?").replace(line, ""))
        .filter(|line| !line.starts_with("[ ]"))
        .map(|line| plain(&line.replace('|', " ")))
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect();
    let opens_with_one = |line: &&String| {
        let first = line.split(is_no_letter).find(|word| !word.is_empty());
        first.and_then(word).is_some()
            && !is_partial(line)
            && !pattern!(r"(?i)^(proposed|approved|amended) by").is_match(line)
    };
    lines.iter().rfind(opens_with_one).or(lines.first()).cloned()
}

/// None when no word of it is known.
pub fn standing(status: &str) -> Option<Standing> {
    let latest = pattern!(r"(?i)^(proposed|draft)\b.*(→|->|=>)").replace(status, "").to_lowercase();
    if pattern!(r"^\W*(not (yet )?(accepted|approved|adopted|decided)|on hold|in (review|progress|discussion)|under |awaiting |needs |won.?t |to be )").is_match(&latest) {
        return Some(Standing::Unadopted);
    }
    let mut words = latest.split(is_no_letter).filter_map(word);
    Some(match words.next()? {
        Standing::Superseded | Standing::Retired if is_partial(&latest) => Standing::InForce,
        Standing::InForce
            if pattern!(r"[,;(] ?(now |later |since )?(deprecated|super[sc]eded)\W*$").is_match(&latest) =>
        {
            Standing::Retired
        }
        first => first,
    })
}

pub fn is_partial(text: &str) -> bool {
    pattern!(r"(?i)\b(partly|partial(ly)?|in parts?|(parts?|portions?|some) of|(remains?|still) (accepted|valid|in force|applies|stands))\b")
        .is_match(text)
}

/// A template lists the statuses to pick from.
pub fn is_menu(status: &str) -> bool {
    let choices = status.split(['|', '/', ',']).map(|choice| choice.trim_matches(is_no_letter));
    choices.filter_map(word).count() >= 3
}

fn is_no_letter(character: char) -> bool {
    !character.is_alphabetic()
}

fn word(word: &str) -> Option<Standing> {
    Some(match word.to_lowercase().as_str() {
        "accepted" | "approved" | "adopted" | "active" | "decided" | "implemented" | "done" | "final" | "agreed"
        | "amended" => Standing::InForce,
        "proposed" | "proposal" | "draft" | "pending" | "rejected" | "declined" | "withdrawn" | "abandoned"
        | "deferred" | "postponed" | "open" | "wip" | "rfc" | "tbd" | "undecided" | "cancelled" | "canceled"
        | "vorgeschlagen" | "abgelehnt" | "proposé" | "rejeté" | "propuesto" | "rechazado" | "proposto"
        | "rejeitado" => Standing::Unadopted,
        "superseded" | "superceded" | "superseeded" | "replaced" | "ersetzt" | "remplacé" | "reemplazado"
        | "substituído" => Standing::Superseded,
        "deprecated" | "obsolete" | "obsoleted" | "retired" | "reverted" | "reversed" | "revoked" | "archived"
        | "outdated" | "inactive" | "expired" | "veraltet" | "obsolète" | "obsoleto" => Standing::Retired,
        _ => return None,
    })
}
