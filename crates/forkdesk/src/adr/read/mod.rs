//! Reads decision records out of Markdown. Nothing here touches a file or the desk.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod date;
mod fields;
mod options;
mod outline;
mod split;
mod status;
mod supersession;
mod title;

pub use outline::{one_line, slug};
pub use supersession::resolve;

use fields::{Fields, Label};
use forkdesk_rules::limits;
use forkdesk_rules::precedent::record::Imported;
use forkdesk_rules::text::clip;
use outline::{Line, plain};
use status::Standing;
use supersession::Claims;
use title::Title;

/// The front matter field under which an exported file names its ruling.
pub const RULING_FIELD: &str = "forkdesk-ruling";
/// How an exported outcome opens when the ruling is words alone.
pub const NO_PICK: &str = "No option was picked.";

pub struct Record {
    pub imported: Imported,
    number: Option<u64>,
    standing: Standing,
    claims: Claims,
}

impl Record {
    /// Whether it says that it is superseded, by something that `resolve` did not find.
    pub fn lacks_successor(&self) -> bool {
        self.standing == Standing::Superseded && self.imported.superseded_by.is_none()
    }
}

/// The records in a file, or why it has none.
pub fn records(source: &str, text: &str) -> Result<Vec<Record>, &'static str> {
    let text = unix_lines(text);
    let (front, body) = front_matter(&text);
    let front = Fields::of_front_matter(front);
    let mut lines = outline::lines(body);
    if text.trim().is_empty() {
        return Err("it is empty");
    }
    if exported_ruling(&text).is_some() {
        // An export quotes whatever it did not write itself, and its title is nothing but a title.
        lines.iter_mut().for_each(|line| line.is_inert |= line.raw.starts_with('>'));
        let at = lines.iter().position(|line| line.heading.is_some()).ok_or("it has no title")?;
        let title = Title { text: lines[at].heading_text().into(), ..Title::default() };
        let fields = front.and(Fields::of(&lines[at + 1..]));
        return Ok(vec![record(source, title, &fields, &lines[at + 1..], text.clone())]);
    }
    if is_named_template(source) {
        return Err("it is a template");
    }
    let entries = split::entries(&lines);
    if entries.is_empty() {
        return Ok(vec![single(source, front, &lines, &text)?]);
    }
    let is_links = entries.iter().all(|entry| lines[entry.start].raw.contains("]("));
    let records = log(source, &lines, entries);
    match records.iter().all(|record| record.imported.outcome.is_none()) {
        _ if records.is_empty() => Err("it is a template"),
        true if is_links || is_named_index(source) => Err("it is an index"),
        _ => Ok(records),
    }
}

fn single(source: &str, front: Fields, lines: &[Line], text: &str) -> Result<Record, &'static str> {
    let is_title = |at: &usize| match Label::of(lines[*at].heading_text()) {
        None if lines[*at].closes(1) => true,
        None => front.get(Label::Title).is_none() && Label::of_heading(lines[*at].heading_text()).is_none(),
        Some(label) => lines[*at].closes(1) && label == Label::Other,
    };
    let heading = lines.iter().position(|line| line.heading.is_some()).filter(is_title);
    let (above, under) = heading.map_or((&lines[..0], lines), |at| (&lines[..at], &lines[at + 1..]));
    let fields = front.and(Fields::of(under)).and(Fields::of(above));
    // A record may be the README of a folder of its own.
    let is_index = is_named_index(source);
    let name = if is_index { source.rsplit('/').nth(1).unwrap_or_default() } else { stem(source) };
    let written = heading.map(|at| lines[at].heading_text().into()).or(fields.get(Label::Title).map(plain));
    let mut title = Title::of(&written.filter(|title| !title.is_empty()).unwrap_or(name.replace(['-', '_'], " ")));
    let date = date::find(name);
    let number =
        pattern!(r"^(?i:[a-z]?adr|[a-z]{1,8}[-_ ])?([0-9]{1,6})(?:[-_. ]|$)").captures(name).filter(|_| date.is_none());
    // Titles are copied from one record to the next with their numbers, so the file's name counts first.
    title.number = number.and_then(|found| found[1].parse().ok()).or(title.number);

    let is_record = is_record(source, &title, date.is_some(), &fields) || y_statement(lines).is_some();
    if is_index && !(title.number.is_some() && fields.get(Label::Outcome).is_some()) {
        return Err("it is an index");
    }
    if is_blank_form(&title, &fields) {
        return Err("it is a template");
    }
    if !is_record {
        return Err("it is not a decision record: it has no status and no decision");
    }
    let mut record = record(source, title, &fields, under, text.into());
    record.imported.date = record.imported.date.or(date);
    Ok(record)
}

fn log(source: &str, lines: &[Line], entries: Vec<std::ops::Range<usize>>) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    for entry in entries {
        let lines = &lines[entry];
        let title = Title::of(lines[0].heading_text());
        let fields = Fields::of(&lines[1..]);
        if is_blank_form(&title, &fields) {
            continue;
        }
        let name = title.id.clone().unwrap_or_else(|| clip(&slug(&title.text), 80));
        let is_free = |anchor: &String| records.iter().all(|record| record.imported.anchor.as_ref() != Some(anchor));
        let anchor = [name.clone()].into_iter().chain((2..).map(|count| format!("{name} ({count})"))).find(is_free);
        let mut record = record(source, title, &fields, &lines[1..], outline::joined(lines).trim_end().into());
        record.imported.anchor = anchor;
        records.push(record);
    }
    records
}

fn record(source: &str, mut title: Title, fields: &Fields, lines: &[Line], text: String) -> Record {
    // A date or a status may stand alone under the title.
    if let Some(byline) = lines.iter().find(|line| !line.raw.trim().is_empty()).filter(|line| line.raw.len() < 100) {
        title.take(&plain(byline.raw));
    }
    let status = fields.all(Label::Status).find_map(status::current).or(title.status);
    let written = fields.get(Label::Date).and_then(|date| date.lines().next()).map(plain);
    let date = written.filter(|date| !date.is_empty()).map(|date| date::find(&date).unwrap_or(date)).or(title.date);
    let date = date.or_else(|| date::find(status.as_deref().filter(|status| !status.contains(" by "))?));
    let outcome = fields.get(Label::Outcome).map(String::from).or_else(|| y_statement(lines));
    let (options, chosen) = options::read(fields, outcome.as_deref().unwrap_or_default());
    let claims = Claims::of(fields, status.as_deref(), lines);
    let stated = status.as_deref().and_then(status::standing).unwrap_or(Standing::InForce);
    let is_partial = stated == Standing::InForce && status.as_deref().is_some_and(status::is_partial);
    let claims = Claims { superseded_by: claims.superseded_by.filter(|_| !is_partial), ..claims };
    let standing = if claims.superseded_by.is_some() { Standing::Superseded } else { stated };
    let line = |text: &String| clip(text, limits::LINE_CHARS);
    let imported = Imported {
        source: source.into(),
        anchor: None,
        title: clip(&title.text, limits::TITLE_CHARS),
        date: date.map(|date| clip(&date, limits::LABEL_CHARS)),
        status: status.as_ref().map(line),
        in_force: standing == Standing::InForce,
        options: options.iter().map(line).collect(),
        chosen: chosen.iter().map(line).collect(),
        outcome: outcome.map(|outcome| tidy(&outcome)).filter(|outcome| !outcome.is_empty()),
        text,
        superseded_by: None,
    };
    Record { imported, number: title.number, standing, claims }
}

/// `0007-use-a-template-engine.md` is a record, so the name must say nothing else.
fn is_named_template(source: &str) -> bool {
    let name = slug(stem(source));
    let filler = pattern!(
        r"^([a-z]?adr|template)?(0*|x+|n+)$|^(y+m*d*|m+|d+|decision|record|short|long|full|minimal|bare|nygard)$"
    );
    name.contains("template") && name.split('-').all(|word| filler.is_match(word))
}

fn is_named_index(source: &str) -> bool {
    pattern!(r"^(0+-)?(adr-)?(readme|index|toc|summary|contents|changelog|contributing)(-[a-z]{2})?$")
        .is_match(&slug(stem(source)))
}

/// Whether its title or status is still to be filled in.
fn is_blank_form(title: &Title, fields: &Fields) -> bool {
    let placeholder = pattern!(
        r"(?i)^(\{[^}]*\}+|\[[^\]]*\]|<[^>]*>|(adr |decision )?(title|template)|short title\b.*)$|^(adr[- ]?)?[\[{<]?(n{3,}|x{3,})\b|^adr[- ]?[\[{<]"
    );
    placeholder.is_match(&title.text) || fields.get(Label::Status).is_some_and(|text| status::is_menu(&plain(text)))
}

/// A decision is enough. Anything less needs a second sign, since design notes have a status too.
fn is_record(source: &str, title: &Title, has_dated_name: bool, fields: &Fields) -> bool {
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

/// An outcome without inline images, quotation marks in the margin or a closing divider. The full text keeps them.
fn tidy(outcome: &str) -> String {
    let tidy = pattern!(r"(?m)^> ?|data:[\w/+.-]+;base64,[A-Za-z0-9+/=]+|\n\s*---+\s*\z").replace_all(outcome, "");
    tidy[..tidy.floor_char_boundary(limits::WORDS_BYTES)].trim().into()
}

/// "In the context of …, facing …, we decided for …".
fn y_statement(lines: &[Line]) -> Option<String> {
    let prose: Vec<&str> = lines.iter().filter(|line| !line.is_inert).map(|line| line.raw).collect();
    let statement =
        pattern!(r"(?is)in the context of.*?facing.*?we decided.*?(?:accepting.*?)?(?:\.\s*\n\s*\n|\n#|\z)");
    statement.find(&prose.join("\n")).map(|found| plain(found.as_str().trim_end_matches('#')))
}

/// The id of the ruling that `forkdesk export` wrote this file for.
pub fn exported_ruling(text: &str) -> Option<&str> {
    front_matter(text).0.lines().find_map(|line| line.strip_prefix(RULING_FIELD)?.strip_prefix(':')).map(str::trim)
}

pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn front_matter(text: &str) -> (&str, &str) {
    let found =
        pattern!(r"(?s)\A\s*(?:<!--.*?-->\s*)?(?:---|\+\+\+)[ \t\r]*\n(\S.*?\n)(?:---|\+\+\+|\.\.\.)[ \t\r]*(?:\n|\z)")
            .captures(text)
            .filter(|found| pattern!(r"(?m)^(# )?[\w-]+ ?[:=]").is_match(&found[1]));
    found.map_or(("", text), |found| (found.extract::<1>().1[0], &text[found[0].len()..]))
}

fn stem(source: &str) -> &str {
    let name = source.rsplit('/').next().unwrap_or(source);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
