//! Makes agents' text safe to look at: every character that could hide or reorder what is shown becomes visible.

use icu_properties::props::{DefaultIgnorableCodePoint, Emoji, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Leaves alone what ordinary writing needs: CRLF, wide spaces, and the joiners inside emoji and joined scripts.
    Prose,
    /// For a command or a file, where every character counts.
    Exact,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Plain(&'a str),
    Hidden(char),
}

/// Splits `text` around its hidden characters.
pub fn pieces(text: &str, strictness: Strictness) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for (at, this) in text.char_indices() {
        let end = at + this.len_utf8();
        if is_unseen(this) && !(strictness == Strictness::Prose && is_needed(&text[start..at], this, &text[end..])) {
            pieces.extend([Piece::Plain(&text[start..at]), Piece::Hidden(this)]);
            start = end;
        }
    }
    pieces.push(Piece::Plain(&text[start..]));
    pieces
}

/// `text` with each hidden character spelled out, such as `<U+202E>`. The result is safe to print in a terminal.
pub fn reveal(text: &str, strictness: Strictness) -> String {
    let spell = |piece| match piece {
        Piece::Plain(plain) => plain.to_owned(),
        Piece::Hidden(hidden) => format!("<{}>", code_point(hidden)),
    };
    pieces(text, strictness).into_iter().map(spell).collect()
}

pub fn code_point(character: char) -> String {
    format!("U+{:04X}", u32::from(character))
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

fn is_unseen(character: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator, SpaceSeparator};
    const BRAILLE_BLANK: char = '\u{2800}';
    match character {
        ' '..='~' | '\n' | '\t' => false,
        BRAILLE_BLANK => true,
        _ => {
            matches!(category(character), Control | Format | LineSeparator | ParagraphSeparator | SpaceSeparator)
                || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        }
    }
}

fn is_needed(before: &str, this: char, after: &str) -> bool {
    let previous = before.chars().next_back();
    let is_shaped = |neighbour: char| !neighbour.is_ascii() && !is_unseen(neighbour);
    match this {
        '\r' => after.starts_with('\n'),
        '\u{fe0e}' | '\u{fe0f}' => previous.is_some_and(|base| {
            CodePointSetData::new::<Emoji>().contains(base) && (!base.is_ascii() || after.starts_with('\u{20e3}'))
        }),
        '\u{200c}' | '\u{200d}' => {
            previous.is_some_and(|base| is_shaped(base) || base == '\u{fe0f}') && after.starts_with(is_shaped)
        }
        _ => category(this) == GeneralCategory::SpaceSeparator,
    }
}

/// Collapses all white space, and clips.
pub fn one_line(text: &str, limit: usize) -> String {
    clip(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

/// Puts `> ` before each line, so that none of the text can pass for the words around it.
pub fn behind_a_margin(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(|line| format!("> {line}")).collect();
    lines.join("\n")
}

/// Lines with their ends. A lone carriage return ends one too, as it does in Markdown and in a diff.
pub fn lines_with_ends(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = rest.find(['\n', '\r']).map_or(rest.len(), |at| at + 1 + usize::from(rest[at..].starts_with("\r\n")));
        let (line, after) = rest.split_at(end);
        rest = after;
        (!line.is_empty()).then_some(line)
    })
}

pub fn size(bytes: usize) -> String {
    match bytes {
        ..1000 => counted(bytes, "byte"),
        1000..1_000_000 => format!("{} KB", bytes / 1000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub fn counted(count: impl TryInto<i64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(i64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn what_hides_or_reorders_text_is_spelled_out() {
        let sly = "rm\u{200b} \u{202e}txt.exe\u{1b}[2K\r\u{e0041}a\u{200d}b";
        let spelled = "rm<U+200B> <U+202E>txt.exe<U+001B>[2K<U+000D><U+E0041>a<U+200D>b";
        assert_eq!(reveal(sly, Strictness::Prose), spelled);
    }

    #[test]
    fn ordinary_writing_is_left_alone_in_prose_only() {
        for writing in ["⚠️ careful", "👩‍💻", "❤️‍🔥", "1️⃣", "می‌خواهم", "one\r\ntwo", "10\u{a0}km", "全角\u{3000}空白"]
        {
            assert_eq!(reveal(writing, Strictness::Prose), writing);
            assert_ne!(reveal(writing, Strictness::Exact), writing);
        }
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([clip("ééé", 3), clip("éééé", 3)], ["ééé", "éé…"]);
    }

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn revealed_text_hides_nothing_and_loses_nothing(text in "[a <\\p{Cc}\\p{Cf}\\p{Z}é👩\u{fe0f}]{0,20}") {
            let exact = reveal(&text, Strictness::Exact);
            prop_assert!(exact.chars().all(|shown| shown.is_ascii_graphic() || " \n\té👩".contains(shown)));
            for strictness in [Strictness::Prose, Strictness::Exact] {
                let as_written = |piece| match piece {
                    Piece::Plain(plain) => plain.to_owned(),
                    Piece::Hidden(hidden) => hidden.to_string(),
                };
                prop_assert_eq!(&String::from_iter(pieces(&text, strictness).into_iter().map(as_written)), &text);
                let revealed = reveal(&text, strictness);
                prop_assert_eq!(&reveal(&revealed, strictness), &revealed);
            }
        }
    }
}
