//! What a prompt or a last message says, as far as the desk needs to know without a model.

use crate::text::one_line;

const LINE_CHARS: usize = 200;

/// Words that only tell an agent to go on, or that any sentence has.
const FILLER: &str = "a again agree agreed ahead all also alright an and approve approved awesome both but by can \
    carry continue cool correct do does done excellent fine first for go going good great i is it just keep lets lgtm \
    last looks me more much next nice no nope now of ok okay on one option other perfect please proceed resume retry \
    right s second so sounds sure t thank thanks that the them then these third this those to too try very way with \
    works yeah yep yes you yup";

/// Whether a prompt says what to do, rather than only "yes, go on".
pub fn names_a_task(prompt: &str) -> bool {
    const WORDS: usize = 2;
    /// For scripts that put no spaces between words.
    const IDEOGRAPHS: usize = 8;
    let start = task(prompt).unwrap_or_default().to_lowercase();
    let words = start.split(|character: char| !character.is_alphanumeric());
    let is_telling =
        |word: &&str| word.contains(char::is_alphabetic) && !FILLER.split(' ').any(|filler| filler == *word);
    words.filter(is_telling).count() >= WORDS
        || start.chars().filter(|letter| *letter >= '\u{3040}').count() >= IDEOGRAPHS
}

/// The start of a prompt, on one line.
pub fn task(prompt: &str) -> Option<String> {
    Some(one_line(prompt, LINE_CHARS)).filter(|line| !line.is_empty())
}

/// The question in the last paragraph of a message. Options may be listed after it.
pub fn closing_question(message: &str) -> Option<String> {
    let mut lines = message.lines().rev().map(str::trim).skip_while(|line| line.is_empty());
    let mut is_in_prose = false;
    lines.find_map(|line| {
        if line.starts_with("```") || (line.is_empty() && is_in_prose) {
            return Some(None);
        }
        is_in_prose |= !line.is_empty() && !is_list_item(line);
        question_in(line).map(Some)
    })?
}

fn is_list_item(line: &str) -> bool {
    let marker = line.split(' ').next().unwrap_or_default().trim_matches('*');
    ["", "-", "+", "•"].contains(&marker) || (marker.len() <= 3 && marker.ends_with(['.', ')']))
}

/// The last sentence of a line that ends in a question mark, outside code and links.
fn question_in(line: &str) -> Option<String> {
    let plain = line.replace("**", "");
    let mut is_code = false;
    let mut start = 0;
    let mut found = None;
    for (at, character) in plain.char_indices() {
        let end = at + character.len_utf8();
        is_code ^= character == '`';
        let ends_a_word = plain[end..].chars().next().is_none_or(|next| next.is_whitespace() || "*_)".contains(next));
        let ends_a_sentence = (".!?؟".contains(character) && ends_a_word) || "。！？".contains(character);
        if ends_a_sentence && !is_code {
            if "?？؟".contains(character) {
                found = Some(one_line(&plain[start..end].replace('`', ""), LINE_CHARS));
            }
            start = end;
        }
    }
    found
}
