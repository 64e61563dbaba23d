//! What makes an earlier ruling related to a question.

use super::Document;
use super::terms::terms;
use std::collections::BTreeSet;

/// Whether an earlier fork shares enough with a title's terms to be offered unasked.
///
/// One shared word is chance, unless it is half of what the title says and stands in the earlier title too.
pub fn is_related(title_terms: &BTreeSet<String>, earlier: &Document) -> bool {
    const OPENING_CHARS: usize = 1500;
    let Document { title, answer, body } = earlier;
    let opening = |text: &str| text.chars().take(OPENING_CHARS).collect::<String>();
    let shared = |text: &str| title_terms.intersection(&terms(text).into_iter().collect()).count();
    let (wanted, in_title) = (title_terms.len(), shared(title));
    let in_all = shared(&format!("{title} {} {}", opening(answer), opening(body)));
    (in_title >= 1 && in_title * 2 >= wanted) || (in_all >= 2 && (in_all + in_title) * 2 >= wanted)
}

/// Whether an earlier title asks the very same thing.
pub fn is_strong(title_terms: &BTreeSet<String>, earlier: &Document) -> bool {
    title_terms.len() >= 2 && *title_terms == terms(&earlier.title).into_iter().collect()
}
