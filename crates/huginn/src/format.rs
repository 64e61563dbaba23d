//! Huginn's text formats. Every length is in UTF-8 bytes.

pub const LABEL_BYTES: usize = 64;
pub const TITLE_BYTES: usize = 200;
pub const SHORT_BYTES: usize = 200;
pub const LINE_BYTES: usize = 1_000;
pub const PARA_BYTES: usize = 4_000;
/// The most options, dependencies, precedents or supersessors in one document.
pub const LIST_ITEMS: usize = 8;
pub const BATCH_DOCUMENTS: usize = 64;

pub fn is_label(text: &str) -> bool {
    (1..=LABEL_BYTES).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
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

/// A real calendar date, as `YYYY-MM-DD`.
pub fn is_date(text: &str) -> bool {
    let shaped = |(at, b): (usize, u8)| if at == 4 || at == 7 { b == b'-' } else { b.is_ascii_digit() };
    if text.len() != 10 || !text.bytes().enumerate().all(shaped) {
        return false;
    }
    let [year, month, day] = [&text[..4], &text[5..7], &text[8..]].map(|part| part.parse().unwrap_or(0));
    (1..=days_in_month(year, month)).contains(&day)
}

pub fn days_in_month(year: u32, month: u32) -> u32 {
    match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
        4 | 6 | 9 | 11 => 30,
        2 => 28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))),
        _ => 0,
    }
}
