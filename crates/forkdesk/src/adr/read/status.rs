//! What a free-text status means.

use super::outline::{Line, plain};
use super::{date, vocabulary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    InForce,
    Proposed,
    Rejected,
    Superseded,
    Retired,
    Unknown,
}

/// The line of a Status field that counts, as a reader sees it: the first, or the latest entry of a history.
pub fn current(field: &str) -> Option<String> {
    let field = pattern!(r"(?s)<!--.*?-->|```.*?```+").replace_all(field, "");
    let field = pattern!(r"!\[([^\]]*)\]\(([^)]*)\)").replace_all(&field, |image: &regex::Captures| badge(image));
    let paragraphs =
        pattern!(r"\n\s*\n|\n\s*(?:[-*+|>]|[0-9]+\.)\s|\n([\p{Lu}*~]|[0-9]{4}-)").replace_all(&field, "\0$1");
    let lines: Vec<String> = paragraphs
        .split('\0')
        .map(|line| pattern!(r"^\s*([-*+>]\s+)?(\[[xX]\])?").replace(line, ""))
        .filter(|line| !line.starts_with("[ ]"))
        .map(|line| if is_struck(&line) { line.trim().into() } else { plain(&line.replace('|', " ")) })
        .filter(|line| pattern!(r"[\pL\pN\p{So}]").is_match(line))
        .collect();
    let is_aside = |line: &String| is_relation(line) || is_struck(line) || is_column_names(line);
    let first = lines.iter().position(|line| !is_aside(line)).unwrap_or(0);
    let later = |now, line| if follows(now, line) { line } else { now };
    lines[first..].iter().map(String::as_str).reduce(later).map(String::from)
}

pub fn standing(status: &str) -> Standing {
    if is_menu(status) || is_struck(status) {
        return Standing::Unknown;
    }
    if is_relation(status) || pattern!(r"^[✅✔☑]\W*$").is_match(status) {
        return Standing::InForce;
    }
    // A history may stand on one line: "Proposed → accepted", or "Accepted, later withdrawn".
    let steps = pattern!(r"→|->|=>").split(status).filter_map(|step| Some((step, opening(step)?.0)));
    let Some((step, first)) = steps.last() else { return Standing::Unknown };
    let step = step.trim();
    let clauses = pattern!(r"[,;(&/]|\. | [-–—] | and | but ").split(step).skip(1).filter(|clause| is_entry(clause));
    let changes = clauses.filter_map(|clause| match opening(clause)?.0 {
        Standing::Proposed => None,
        Standing::InForce => (first == Standing::Proposed && date::find(clause).is_some()).then_some(Standing::InForce),
        ended => Some(ended),
    });
    let ended_later =
        pattern!(r"(?i)\b(?:then|later) (\pL+)").captures(step).and_then(|later| vocabulary::status(&later[1]));
    match changes.last().or(ended_later.filter(|later| *later != Standing::Proposed)).unwrap_or(first) {
        Standing::Superseded | Standing::Retired if is_partial(status) => Standing::InForce,
        latest => latest,
    }
}

/// A line such as "This RFC has been withdrawn", as a reader sees it.
pub fn notice(line: &str) -> Option<String> {
    let notice = pattern!(
        r"(?ix)^[^\pL\pN]* (?:(?:note|update|warning)\W+)?
          (this\ (?:adr|decision|record|rfc|[a-z]ep|proposal)\ (?:is|was|has\ been)\ .*)"
    );
    Some(plain(&notice.captures(line)?[1]))
}

/// The notice that ends a record. Further down than its first section, "This proposal was rejected" is an alternative.
pub fn closing_notice(lines: &[Line]) -> Option<String> {
    let mut sections = (0..lines.len()).filter(|at| lines[*at].heading.is_some());
    let top = &lines[..sections.nth(1).unwrap_or(lines.len())];
    let ends_it = |notice: &String| match standing(notice) {
        Standing::Rejected | Standing::Retired => true,
        Standing::Superseded => is_entry(notice),
        _ => false,
    };
    top.iter().filter(|line| !line.is_inert).filter_map(|line| notice(line.raw)).find(ends_it)
}

/// Some projects file their records in folders such as `rejected`. A folder for what is in force says nothing new.
pub fn of_folder(source: &str) -> Option<String> {
    let folder = source.rsplit('/').nth(1)?;
    let is_telling = pattern!(r"(?i)^(proposed|drafts?|rejected|declined|withdrawn|superseded|deprecated|obsolete)$");
    is_telling.is_match(folder).then(|| folder.trim_end_matches(['s', 'S']).into())
}

pub fn is_known(status: &str) -> bool {
    standing(status) != Standing::Unknown
}

/// Whether `text` says that something happened only in part.
pub fn is_partial(text: &str) -> bool {
    let partly = pattern!(
        r"(?ix)\b( partly | partially | partial\W+(super|repla|overr) | partial(\)|\W*\z) | in\ parts?\b
           | teilweise | partiellement | en\ partie | parcialmente | en\ parte | parzialmente | частично ) | 一部 | 部分"
    );
    partly.is_match(text) || keeps_the_rest(text)
}

/// As in "the rest remains in force".
pub fn keeps_the_rest(text: &str) -> bool {
    let kept = pattern!(
        r"(?ix)\b( (remains?|stays?|still)\ (accepted|valid|in\ force|in\ effect|appl(y|ies)|stands?|holds?)
           | (the\ (rest|remainder)|everything\ else|otherwise)\b[^.;]{0,60}\b(remains?|stays?|stands?|holds?|unchanged|unaffected) )\b"
    );
    kept.is_match(text)
}

/// A template lists the statuses to pick from.
pub fn is_menu(status: &str) -> bool {
    let choices: Vec<Standing> = status.split(['|', '/', ',', '、']).filter_map(vocabulary::status).collect();
    choices.len() >= 3 && choices.iter().any(|choice| *choice != choices[0])
}

/// The status that `text` opens with, and what follows it.
fn opening(text: &str) -> Option<(Standing, &str)> {
    let lead_in = pattern!(
        r"(?ix)^ (?: :[a-z_]+: | [^\pL] | (?:status|now|later|since|then|currently|fully|mostly|largely|partly|partially|formally
           | previously|originally|conditionally|provisionally|tentatively|teilweise|partiellement|parcialmente|частично)\b
           | (?:(?:this|the)\ (?:adr|decision|record|document|rfc|[a-z]ep|proposal)|this|it)\ (?:is|was|has\ been)\b )*"
    );
    let text = &text[lead_in.find(text).map_or(0, |found| found.end())..];
    if let Some(not) = pattern!(r"(?i)^(not|never|nicht|non|no|não|не)[ -](yet )?").find(text)
        && let Some((Standing::InForce, rest)) = phrase(&text[not.end()..])
        && !pattern!(r"(?i)^implement").is_match(&text[not.end()..])
    {
        return Some((Standing::Proposed, rest));
    }
    // Chinese, Japanese and Korean name the successor first.
    let is_replaced = || pattern!(r"^(已?被.*(取代|替代)|.*[0-9].*(置き換え|置換|대체됨))").is_match(text);
    phrase(text).or_else(|| is_replaced().then_some((Standing::Superseded, "")))
}

fn phrase(text: &str) -> Option<(Standing, &str)> {
    let ends: Vec<usize> = pattern!(r"[\pL\pM]+").find_iter(text).take(3).map(|word| word.end()).collect();
    ends.into_iter().rev().find_map(|end| Some((vocabulary::status(&text[..end])?, &text[end..])))
}

/// Whether `line` is a later entry in a history that so far ends with `now`.
fn follows(now: &str, line: &str) -> bool {
    if !is_entry(line) || is_partial(line) {
        return false;
    }
    match (date::find(now), date::find(line)) {
        (Some(before), Some(after)) if before != after => before < after,
        _ => standing(line) != Standing::Proposed || matches!(standing(now), Standing::Proposed | Standing::Unknown),
    }
}

/// An entry is a status with at most its date, cause or successor. "Rejected alternatives are below" is a sentence.
fn is_entry(line: &str) -> bool {
    let Some((standing, rest)) = opening(line).filter(|_| !is_relation(line)) else { return false };
    let date = pattern!(
        r"(?ix)^\W* ((on|in|at|since|as\ of|am|le|el|em)\W+)? (\pL{3,9}\.?\ )?
          ([0-9]{4} | [0-9]{1,2}[-/.][0-9] | [0-9]{1,2}\w{0,2},?\ (\pL{3,9},?\ )?[0-9]{4})"
    );
    let successor = pattern!(
        r"(?ix)^\s*( [.,:;–—-] | \pL{2,8}[-\ ]?[0-9]
           | (by|with|because|due\ to|in\ favou?r\ of|see|durch|par|por|da|door|av|przez)\b )"
    );
    pattern!(r"^\W*$|^\s*\(").is_match(rest)
        || date.is_match(rest)
        || match standing {
            Standing::Superseded | Standing::Retired => successor.is_match(rest),
            Standing::Rejected => pattern!(r"(?i)^(\.|,? (by|because|due to|in favou?r of)\b)").is_match(rest),
            _ => rest.starts_with(". "),
        }
}

/// "Supersedes ADR-3" and "Amended by ADR-9" say how it stands to another record.
fn is_relation(line: &str) -> bool {
    let relation = pattern!(
        r"(?ix)^\W*( ((partly|partially)\ )?(super[sc]edes|replaces|amends|extends|refines|clarifies|completes|complements)\b
           | (amended|extended|refined|clarified|complemented)\ by\b | relate[sd]\ to\b | depends\ on\b
           | (remplace|ersetzt|substitui|(reemplaza|sustituye)\ a)\W+(l'|la\ |o\ )?(adr|[0-9]) )"
    );
    relation.is_match(line)
}

fn is_struck(line: &str) -> bool {
    pattern!(r"^\s*~~[^~]*~~\s*$").is_match(line)
}

/// The head of a table, or a field such as `Date:` that stands under the Status heading.
fn is_column_names(line: &str) -> bool {
    let first = pattern!(r"^\pL+").find(line).map_or("", |word| word.as_str());
    vocabulary::label(first).is_some() && opening(line).is_none() && (line.contains(':') || !line.contains('.'))
}

/// A badge says its status in its address, or else in its text.
fn badge(image: &regex::Captures) -> String {
    let words = pattern!(r"\pL+").find_iter(&image[2]).map(|word| word.as_str());
    let said = words.filter(|word| vocabulary::status(word).is_some()).last();
    said.unwrap_or(if image[1].is_empty() { &image[2] } else { &image[1] }).into()
}
