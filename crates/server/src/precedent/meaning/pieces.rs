//! Cuts a document into pieces of prose that are short enough for the model.

use forkdesk_rules::ledger::ERASED;
use forkdesk_rules::precedent::Document;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const PIECE_BYTES: usize = 700;
const MOST_OF_THE_ANSWER: usize = 4;
const MOST: usize = 24;
/// Anything longer without a space is a hash or encoded data.
const LONGEST_WORD: usize = 80;

/// Names how documents are cut and their vectors stored. Change it with those, and the desk indexes them again.
pub const METHOD: &str = "2";

/// Each piece starts with the title, which says what the rest is about. The first piece counts for most.
pub fn of(Document { title, answer, body, .. }: &Document) -> Vec<String> {
    let mut answer = passages(answer);
    answer.truncate(MOST_OF_THE_ANSWER);
    let mut body = passages(body);
    body.truncate(MOST - answer.len());
    // A question is best summed up with its answer, and a record by how it opens.
    let is_a_question = title.ends_with('?');
    let passages = if is_a_question { [answer, body] } else { [body, answer] }.concat();
    let mut pieces = Vec::from_iter(passages.iter().map(|passage| format!("{title}. {}", passage.trim_end())));
    // A question that is asked again is most like the bare question, and not like its options.
    if is_a_question || (pieces.is_empty() && title != ERASED) {
        pieces.push(title.clone());
    }
    pieces
}

/// Cuts prose into passages, keeping each sentence whole if it fits in one.
fn passages(markdown: &str) -> Vec<String> {
    let mut passages = Vec::new();
    let mut passage = String::new();
    let is_prose = |word: &&str| word.len() <= LONGEST_WORD && !word.contains("://");
    for paragraph in prose(markdown).lines() {
        let words: Vec<_> = paragraph.split_whitespace().filter(is_prose).collect();
        for sentence in words.split_inclusive(|word| word.ends_with(['.', '?', '!'])) {
            let mut to_fit = sentence.iter().map(|word| word.len() + 1).sum();
            for word in sentence {
                if !passage.is_empty() && passage.len() + word.len().max(to_fit) > PIECE_BYTES {
                    passages.push(std::mem::take(&mut passage));
                }
                to_fit = 0;
                passage.extend([word, " "]);
            }
        }
    }
    if !passage.is_empty() {
        passages.push(passage);
    }
    passages
}

/// Gives a line for each block. Headings are left out with the markup, since every record has the same ones.
fn prose(markdown: &str) -> String {
    let mut prose = String::new();
    let mut hidden = 0;
    for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::Image { .. } | Tag::MetadataBlock(_)) => hidden += 1,
            Event::End(TagEnd::Heading(_) | TagEnd::Image | TagEnd::MetadataBlock(_)) => hidden -= 1,
            Event::Text(text) | Event::Code(text) if hidden == 0 => prose.push_str(&text),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => prose.push(' '),
            Event::Start(Tag::Item) | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow) => {
                prose.push('\n')
            }
            _ => {}
        }
    }
    prose
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(body: &str) -> Vec<String> {
        of(&Document { title: "Title".into(), body: body.into(), ..Document::default() })
    }

    #[test]
    fn only_prose_is_kept() {
        let body =
            "---\nnav: 3\n---\n## Context\n![plan](a.png) See [the `plan`](b.md) at https://example.com <br> now.";
        assert_eq!(pieces(body), ["Title. See the plan at now."]);
    }

    #[test]
    fn pieces_are_bounded_in_size_and_number() {
        for endless in ["A short sentence. ".repeat(20_000), "word ".repeat(20_000)] {
            let pieces = pieces(&endless);
            assert_eq!(pieces.len(), MOST);
            assert!(pieces.iter().all(|piece| (600..PIECE_BYTES + 10).contains(&piece.len())));
        }
    }
}
