//! Turns text into the terms that full-text search goes by.

use icu_properties::CodePointMapData;
use icu_properties::props::Script;
use rust_stemmers::{Algorithm, Stemmer};
use std::collections::BTreeSet;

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

pub fn is_unspaced(character: char) -> bool {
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
