//! Tells a record from the templates, indexes and other pages that are kept beside it.

use super::fields::{Fields, Label};
use super::outline::{plain, slug};
use super::title::Title;
use super::{name, status, stem};

/// `0007-use-a-template-engine.md` is a record, so the name must say nothing else.
pub fn is_named_template(source: &str) -> bool {
    let template = pattern!(
        r"template|mod[eè]le|modelo|modello|plantilla|vorlage|sjabloon|szablon|шаблон|テンプレート|模板|템플릿"
    );
    let filler = pattern!(
        r"^([a-z]?adr|rfc|[a-z]ep)?(0*|x+|n+)$|^(y+m*d*|m+|d+|de|decision|record|short|long|full|minimal|bare|nygard)$"
    );
    let name = slug(name(source));
    let says_nothing_else = name.split('-').all(|word| filler.is_match(&template.replace(word, "")));
    template.is_match(&name) && (says_nothing_else || pattern!(r"^0+-.*-template$").is_match(&name))
}

pub fn is_named_index(source: &str) -> bool {
    pattern!(r"^(0+-)?(adr-)?(readme|index|toc|summary|contents|changelog|contributing)(-[a-z]{2})?$")
        .is_match(&slug(stem(source)))
}

pub fn is_placeholder(title: &str) -> bool {
    let placeholder = pattern!(
        r"(?i)^(\{[^}]*\}+|\[[^\]]*\]|<[^>]*>|(adr |decision )?(title|template)|short title\b.*)$|^((adr|rfc|[a-z]ep)[- ]?)?[\[{<]?(n{3,}|x{3,})\b|^adr[- ]?[\[{<]"
    );
    placeholder.is_match(pattern!(r":[a-z_]+:").replace_all(title, "").trim())
}

/// Whether it is still to be filled in. A numbered record whose author left the list of statuses alone is not.
pub fn is_blank_form(title: &Title, fields: &Fields) -> bool {
    let is_numbered = title.serial.as_ref().is_some_and(|serial| serial.number > 0);
    is_placeholder(&title.text)
        || !is_numbered && fields.get(Label::Status).is_some_and(|text| status::is_menu(&plain(text)))
}

/// A decision is enough. Anything less needs a second sign, since design notes have a status too.
pub fn is_record(source: &str, title: &Title, has_dated_name: bool, is_proposal: bool, fields: &Fields) -> bool {
    let has = |label| fields.get(label).is_some();
    let has_status = fields.status().is_some();
    let is_filed = pattern!(r"(?i)(^|/)(adrs?|(architecture-)?(decisions|decision-records))/").is_match(source);
    let is_serial = pattern!(r"^0[0-9]{2,}").is_match(name(source));
    has(Label::Outcome)
        || title.id.is_some()
        || has_status && (has(Label::Context) || has(Label::Date) || is_filed || is_proposal)
        || is_proposal && (has(Label::Date) || pattern!(r"(?i)(^|/)rfcs?/").is_match(source))
        || (title.serial.is_some() || has_dated_name)
            && (has(Label::Context)
                || has(Label::Date) && !has_dated_name
                || has_status
                || is_filed
                || is_serial
                || is_proposal)
}
