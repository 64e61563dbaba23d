//! Huginn's text formats. Every length is in UTF-8 bytes.

const LABEL_BYTES: usize = 64;
pub const TITLE_BYTES: usize = 200;
pub const LINE_BYTES: usize = 1_000;
pub const PARA_BYTES: usize = 4_000;
/// The most options, dependencies, precedents or supersessors in one document.
pub const LIST_ITEMS: usize = 8;

pub fn is_label(text: &str) -> bool {
    (1..=LABEL_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub fn is_slug(text: &str) -> bool {
    text.len() <= LABEL_BYTES && text.split('.').all(is_label)
}

pub fn is_title(text: &str) -> bool {
    let forbidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.len() <= TITLE_BYTES && text.chars().any(char::is_alphanumeric) && !text.chars().any(forbidden)
}
