//! Reads decision records out of Markdown. Nothing here touches a file or the desk.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod claims;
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

use claims::Claims;
use fields::{Fields, Label};
use forkdesk_rules::record::Imported;
use forkdesk_rules::{limits, text::clip};
use outline::{Line, plain};
use status::Standing;
use title::Title;

/// The front matter key under which an exported file names its ruling.
pub const RULING_KEY: &str = "forkdesk-ruling";
/// How an exported outcome opens when the ruling is words alone.
pub const NO_PICK: &str = "No option was picked.";

#[derive(Debug)]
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
    let mut lines = outline::lines(body);
    let is_export = exported_ruling(&text).is_some();
    if is_export {
        // An export quotes whatever it did not write itself.
        lines.iter_mut().for_each(|line| line.is_inert |= line.raw.starts_with('>'));
    }
    let name = slug(stem(source));
    if text.trim().is_empty() {
        return Err("it is empty");
    }
    let template = pattern!(
        r"^((0+|x+|n+|[a-z]?adr|decision|record|short|long|full|minimal|bare|nygard)-)*template(-(0+|[a-z]?adr|short|long|full|minimal|bare))*$"
    );
    if template.is_match(&name) {
        return Err("it is a template");
    }
    let is_index = pattern!(r"^(0+-)?(adr-)?(readme|index|toc|summary|contents|changelog|contributing)(-[a-z]{2})?$")
        .is_match(&name);

    let entries = if is_export { Vec::new() } else { split::entries(&lines) };
    if !entries.is_empty() {
        let mut records = log(source, &lines, entries);
        if is_index && records.iter().all(|record| record.imported.outcome.is_none()) {
            records.clear();
        }
        return if records.is_empty() { Err("it is an index or a template") } else { Ok(records) };
    }

    let mut fields = Fields::of_front_matter(front);
    let first = lines.iter().enumerate().find_map(|(at, line)| Some((at, &line.heading.as_ref()?.text)));
    let heading = first.filter(|(at, text)| {
        is_export || lines[*at].closes(1) && Label::of(text).is_none() || Label::of_heading(text).is_none()
    });
    let under = heading.map_or(0, |(at, _)| at + 1);
    fields.0.extend([Fields::of(&lines[under..]).0, Fields::of(&lines[..under.saturating_sub(1)]).0].concat());
    // A record may be the README of a folder of its own.
    let file = if is_index { source.rsplit('/').nth(1).unwrap_or_default() } else { stem(source) };
    let written = heading.map(|(_, text)| text.clone()).or(fields.get(Label::Title).map(plain));
    let mut title = Title::of(written.as_deref().unwrap_or(file));
    if is_export {
        title = Title { text: written.clone().unwrap_or_default(), ..Title::default() };
    } else if title.is_placeholder() || fields.get(Label::Status).is_some_and(|it| status::is_menu(&plain(it))) {
        return Err("it is a template");
    }
    let date = date::find(file);
    let number = pattern!(r"^(?i:[a-z]{0,4}[-_ ]?)([0-9]{1,6})(?:[^0-9]|$)").captures(file).filter(|_| date.is_none());
    // Titles are copied from one record to the next with their numbers, so the file's name counts first.
    title.number = number.and_then(|found| found[1].parse().ok()).or(title.number);
    let is_numbered = title.number.is_some();
    let has = |label| fields.get(label).is_some();
    let has_status = fields.get(Label::Status).and_then(status::standing).is_some();
    let is_filed = pattern!(r"(?i)(^|/)(adrs?|decisions|decision-records)/").is_match(source);
    let is_record = has(Label::Outcome)
        && (has_status || has(Label::Context) || has(Label::Options) || has(Label::Date))
        || has_status && (has(Label::Context) || has(Label::Date) || is_filed)
        || (is_numbered || date.is_some()) && (has(Label::Outcome) || has(Label::Context) || has(Label::Status))
        || heading.is_some() && (title.id.is_some() || is_numbered && is_filed)
        || y_statement(&lines).is_some()
        || has(Label::Outcome) && written.is_some();
    if is_index && !(is_record && is_numbered) {
        return Err("it is an index");
    }
    if !is_record {
        return Err("it is not a decision record: it has no status and no decision");
    }
    let mut record = record(source, title, &fields, &lines[under..], text.clone());
    record.imported.date = record.imported.date.or(date);
    Ok(vec![record])
}

fn log(source: &str, lines: &[Line], entries: Vec<std::ops::Range<usize>>) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    for entry in entries {
        let lines = &lines[entry];
        let title = Title::of(lines[0].heading.as_ref().map_or("", |heading| &heading.text));
        let fields = Fields::of(&lines[1..]);
        if title.is_placeholder() || fields.get(Label::Status).is_some_and(|it| status::is_menu(&plain(it))) {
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
    let written = fields.get(Label::Date).and_then(|date| date.lines().next()).map(plain).filter(|it| !it.is_empty());
    let date = written.map(|date| date::find(&date).unwrap_or(date)).or(title.date);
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

/// An outcome without inline images, quotation marks in the margin or a closing rule. The full text keeps them.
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
    front_matter(text).0.lines().find_map(|line| line.strip_prefix(RULING_KEY)?.strip_prefix(':')).map(str::trim)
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
