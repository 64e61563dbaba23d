//! Earlier rulings as evidence: what a hit says, and what makes two texts related.

use crate::Timestamp;
use crate::fork::{Authority, Choice, Fork, Ruling};
use crate::id::{ForkId, RulingId};
use icu_properties::CodePointMapData;
use icu_properties::props::Script;
use rust_stemmers::{Algorithm, Stemmer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Ruled at this desk.
    Desk,
}

/// An earlier ruling. It is evidence of what the human wants, and no permission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Precedent {
    pub id: RulingId,
    pub fork: ForkId,
    /// The question that was asked.
    pub title: String,
    pub campaign: Option<String>,
    pub origin: Origin,
    pub choices: Vec<String>,
    /// The options picked, as their asker wrote them.
    pub chosen: Vec<Choice>,
    pub rejected: Vec<Choice>,
    /// What the human typed.
    pub words: Option<String>,
    pub authority: Authority,
    pub by: String,
    pub at: Timestamp,
    pub in_force: bool,
    pub superseded_by: Option<RulingId>,
    /// How to read this ruling.
    pub note: String,
}

impl Precedent {
    pub fn of(fork: &Fork, ruling: &Ruling) -> Self {
        let (chosen, rejected) =
            fork.content().options.iter().cloned().partition(|option| ruling.choices.contains(&option.label));
        Self {
            id: ruling.id.clone(),
            fork: fork.id.clone(),
            title: fork.content().title.clone(),
            campaign: fork.wording.campaign.clone(),
            origin: Origin::Desk,
            choices: ruling.choices.clone(),
            chosen,
            rejected,
            words: ruling.words.clone(),
            authority: ruling.authority,
            by: ruling.by.clone(),
            at: ruling.at,
            in_force: ruling.superseded_by.is_none(),
            superseded_by: ruling.superseded_by.clone(),
            note: ruling.note.clone(),
        }
    }
}

/// The rulings of `forks`, best first. A superseded one follows its successor, and never crowds out one in force.
pub fn hits(forks: &[Fork], limit: usize) -> Vec<Precedent> {
    let forks = &forks[..forks.len().min(limit)];
    let mut spare = limit - forks.len();
    let mut hits = Vec::new();
    for fork in forks {
        let superseded = fork.superseded.iter().rev().take(spare);
        spare -= superseded.len();
        hits.extend(fork.ruling.iter().chain(superseded).map(|ruling| Precedent::of(fork, ruling)));
    }
    hits
}

/// A fork's searchable text, from what weighs most to what weighs least. Private parts are left out.
pub struct Document {
    pub title: String,
    pub answer: String,
    pub body: String,
}

impl Document {
    pub fn of(fork: &Fork) -> Self {
        let content = fork.content();
        let words = fork.ruling.iter().chain(&fork.superseded).filter_map(|ruling| ruling.words.clone());
        let options = content.options.iter().filter(|_| content.action.is_none());
        let answer = words.chain(options.map(|option| format!("{} {}", option.label, option.text)));
        let body = (content.context.iter().cloned())
            .chain(content.action.iter().map(|action| format!("{} {}", action.tool, action.input)))
            .chain(fork.remarks.iter().map(|remark| remark.words.clone()))
            .chain(fork.closed.iter().map(|closed| closed.reason.clone()));
        Self {
            title: content.title.clone(),
            answer: answer.collect::<Vec<_>>().join("\n"),
            body: body.collect::<Vec<_>>().join("\n"),
        }
    }
}

/// Whether an earlier fork shares enough with a title's terms to be offered unasked.
///
/// One shared word is chance, unless it is half of what the title says and stands in the earlier title too.
pub fn is_related(title_terms: &BTreeSet<String>, earlier: &Fork) -> bool {
    const OPENING_CHARS: usize = 1500;
    let Document { title, answer, body } = Document::of(earlier);
    let opening = |text: &str| text.chars().take(OPENING_CHARS).collect::<String>();
    let shared = |text: &str| title_terms.intersection(&terms(text).into_iter().collect()).count();
    let (wanted, in_title) = (title_terms.len(), shared(&title));
    let in_all = shared(&format!("{title} {} {}", opening(&answer), opening(&body)));
    (in_title >= 1 && in_title * 2 >= wanted) || (in_all >= 2 && (in_all + in_title) * 2 >= wanted)
}

/// The terms that a search for `text` looks for: the first few distinct ones.
pub fn query_terms(text: &str) -> BTreeSet<String> {
    const MOST: usize = 32;
    let mut distinct = BTreeSet::new();
    for term in terms(text) {
        if distinct.len() < MOST {
            distinct.insert(term);
        }
    }
    distinct
}

/// Splits text into stemmed, lower-case terms of letters and digits, so that no query syntax survives.
///
/// Scripts written without spaces give overlapping pairs of characters.
pub fn terms(text: &str) -> Vec<String> {
    const LONGEST_BYTES: usize = 100;
    let stemmer = Stemmer::create(Algorithm::English);
    let mut terms = Vec::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        let characters: Vec<char> = word.chars().collect();
        for run in characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            let word = String::from_iter(run);
            if is_unspaced(run[0]) {
                terms.extend(run.windows(run.len().min(2)).map(String::from_iter));
            } else if word.len() <= LONGEST_BYTES && COMMON.binary_search(&word.as_str()).is_err() {
                terms.push(stemmer.stem(&word).into_owned());
            }
        }
    }
    terms
}

fn is_unspaced(character: char) -> bool {
    const PROLONGED_SOUND: char = 'ー';
    let scripts = [Script::Han, Script::Hiragana, Script::Katakana, Script::Hangul, Script::Thai];
    !character.is_ascii()
        && (character == PROLONGED_SOUND || scripts.contains(&CodePointMapData::<Script>::new().get(character)))
}

/// Words that most questions contain, sorted.
const COMMON: &[&str] = &[
    "a", "about", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by", "can", "could", "did", "do",
    "does", "for", "from", "has", "have", "how", "i", "if", "in", "into", "is", "it", "its", "may", "me", "my", "of",
    "on", "or", "our", "s", "shall", "should", "so", "t", "than", "that", "the", "their", "them", "then", "there",
    "these", "they", "this", "those", "to", "us", "use", "used", "using", "was", "we", "were", "what", "when", "where",
    "whether", "which", "who", "why", "will", "with", "would", "you", "your",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_words_are_sorted_for_binary_search() {
        assert!(COMMON.is_sorted());
    }

    #[test]
    fn terms_are_stemmed_and_free_of_query_syntax() {
        assert_eq!(terms("Should the \"Tables\" be drop-ped OR near(x*)?"), ["tabl", "drop", "ped", "near", "x"]);
        assert_eq!(terms("用SQLite数据库"), ["用", "sqlite", "数据", "据库"]);
    }
}
