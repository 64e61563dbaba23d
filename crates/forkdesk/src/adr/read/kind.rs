//! Tells a record from the templates, indexes and other pages that sit beside it.

use super::fields::{Fields, Label};
use super::outline::{plain, slug};
use super::title::Title;
use super::{status, stem};

/// `0007-use-a-template-engine.md` is a record, so the name must say nothing else.
pub fn is_named_template(source: &str) -> bool {
    let name = slug(stem(source));
    let filler = pattern!(
        r"^([a-z]?adr|template)?(0*|x+|n+)$|^(y+m*d*|m+|d+|decision|record|short|long|full|minimal|bare|nygard)$"
    );
    name.contains("template") && name.split('-').all(|word| filler.is_match(word))
}

pub fn is_named_index(source: &str) -> bool {
    pattern!(r"^(0+-)?(adr-)?(readme|index|toc|summary|contents|changelog|contributing)(-[a-z]{2})?$")
        .is_match(&slug(stem(source)))
}

/// Whether its title or status is still to be filled in.
pub fn is_blank_form(title: &Title, fields: &Fields) -> bool {
    let placeholder = pattern!(
        r"(?i)^(\{[^}]*\}+|\[[^\]]*\]|<[^>]*>|(adr |decision )?(title|template)|short title\b.*)$|^(adr[- ]?)?[\[{<]?(n{3,}|x{3,})\b|^adr[- ]?[\[{<]"
    );
    placeholder.is_match(&title.text) || fields.get(Label::Status).is_some_and(|it| status::is_menu(&plain(it)))
}

/// A decision is enough. Anything less needs a second sign, since design notes have a status too.
pub fn is_record(source: &str, title: &Title, has_dated_name: bool, fields: &Fields) -> bool {
    let has = |label| fields.get(label).is_some();
    let has_status = fields.get(Label::Status).and_then(status::standing).is_some();
    let is_filed = pattern!(r"(?i)(^|/)(adrs?|decisions|decision-records)/").is_match(source);
    let is_serial = pattern!(r"^0[0-9]{2,}").is_match(stem(source));
    has(Label::Outcome)
        || title.id.is_some()
        || has_status && (has(Label::Context) || has(Label::Date) || is_filed)
        || (title.number.is_some() || has_dated_name)
            && (has(Label::Context) || has(Label::Status) || is_filed || is_serial)
}
