//! Reads decision records out of text. Nothing here touches a file or the desk.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod bare;
mod claims;
mod date;
mod fields;
mod markup;
mod options;
mod outline;
mod proposal;
mod reference;
mod sorting;
mod split;
mod status;
mod supersession;
#[cfg(test)]
mod tests;
mod title;
mod vocabulary;

pub use markup::Markup;
pub use outline::{one_line, slug};
pub use supersession::resolve;

use claims::Claims;
use fields::{Fields, Label};
use forkdesk_rules::limits;
use forkdesk_rules::precedent::record::{Imported, Lapse, Whereabouts};
use forkdesk_rules::text::clip;
use markup::Converted;
use outline::{Line, plain};
use reference::Serial;
use sorting::{is_blank_form, is_named_index, is_named_template, is_placeholder, is_record};
use status::Standing;
use std::collections::HashMap;
use title::Title;

/// The front matter field under which an exported file names its ruling.
pub const RULING_FIELD: &str = "forkdesk-ruling";
/// How an exported outcome opens when the ruling is words alone.
pub const NO_PICK: &str = "No option was picked.";

pub struct Record {
    pub imported: Imported,
    serial: Option<Serial>,
    is_proposal: bool,
    standing: Standing,
    claims: Claims,
}

impl Record {
    /// Whether it says that it is superseded, by something that `resolve` did not find.
    pub fn lacks_successor(&self) -> bool {
        self.standing == Standing::Superseded && self.imported.superseded_by.is_none()
    }

    pub fn supersede(&mut self, successor: Whereabouts) {
        self.imported.superseded_by = Some(successor);
        self.imported.in_force = false;
        self.imported.lapse = None;
    }

    fn series(&self) -> Option<&str> {
        self.serial.as_ref()?.series.as_deref()
    }
}

/// The records in a file, or why it has none. `metadata` is YAML that is kept beside it, such as a `kep.yaml`.
pub fn records(source: &str, text: &str, metadata: &str) -> Result<Vec<Record>, &'static str> {
    let text = unix_lines(text);
    let (front, body) = front_matter(&text);
    let front = Fields::of_front_matter(&unix_lines(metadata)).and(Fields::of_front_matter(front));
    let body = Converted::of(body, Markup::of(source).unwrap_or(Markup::Markdown));
    let mut lines = outline::lines(&body.markdown);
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
    let mut entries = split::entries(&lines);
    if entries.is_empty() && bare::mark_headings(stem(source), &mut lines) {
        entries = split::entries(&lines);
    }
    if entries.is_empty() {
        return Ok(vec![single(source, front, &lines, &text)?]);
    }
    let is_links = entries.iter().all(|entry| lines[entry.start].raw.contains("]("));
    let records = log(source, &body, &lines, entries);
    match records.iter().all(|record| record.imported.outcome.is_none()) {
        _ if records.is_empty() => Err("it is a template"),
        true if is_links || is_named_index(source) => Err("it is an index"),
        _ => Ok(records.into_iter().map(with_an_outcome).collect()),
    }
}

/// An entry of a log often has no Decision, and says what was decided straight under its heading.
fn with_an_outcome(mut record: Record) -> Record {
    let is_a_byline = |line: &str| line.len() < 100 && date::find(line).is_some() && !line.ends_with('.');
    let is_prose = |line: &&str| {
        pattern!(r"\pL").is_match(line)
            && !line.starts_with(['#', '|'])
            && Label::of_line(line).is_none()
            && !is_a_byline(line)
    };
    let under_its_heading = record.imported.text.lines().skip(1).skip_while(|line| !is_prose(line));
    let paragraph = Vec::from_iter(under_its_heading.take_while(is_prose)).join("\n");
    record.imported.outcome = record.imported.outcome.take().or(Some(tidy(&paragraph)).filter(|text| !text.is_empty()));
    record
}

fn single(source: &str, front: Fields, lines: &[Line], text: &str) -> Result<Record, &'static str> {
    let heading = title_heading(&front, lines);
    let (above, under) = heading.map_or((&lines[..0], lines), |at| (&lines[..at], &lines[at + 1..]));
    let fields = front.and(Fields::of(under)).and(Fields::of(above));
    let name = name(source);
    let written = [heading.map(|at| lines[at].heading_text().into()), fields.get(Label::Title).map(plain)];
    // A template's heading is sometimes left as it was, while the metadata is filled in.
    let written =
        written.into_iter().flatten().filter(|title| !title.is_empty()).min_by_key(|title| is_placeholder(title));
    let mut title = written.map_or_else(|| Title::of_file(name), |written| Title::of(&written));
    let date = date::find(name);
    // Titles are copied from one record to the next with their numbers, so the file's name counts first.
    if let Some(serial) = Serial::of_file(name).filter(|_| date.is_none()) {
        let series = title.serial.and_then(|serial| serial.series).or(serial.series);
        title.serial = Some(Serial { series, ..serial });
    }

    let is_proposal = proposal::is_one(lines);
    let is_record = is_record(source, &title, date.is_some(), is_proposal, &fields) || y_statement(lines).is_some();
    // A record may be the README of a folder of its own.
    let has_decision = fields.get(Label::Outcome).is_some();
    let stands_alone = match (&title.serial, fields.status()) {
        (Some(_), status) => is_proposal || has_decision || status.is_some(),
        (None, status) => has_decision && status.is_some_and(|status| status::is_known(&status)),
    };
    if is_named_index(source) && !stands_alone {
        return Err("it is an index");
    }
    if is_blank_form(&title, &fields) {
        return Err("it is a template");
    }
    if !is_record && lines.iter().any(|line| outline::is_table_divider(line.raw)) {
        return Err("it is not a decision record, and a log that is one table is not split");
    }
    if !is_record {
        return Err("it is not a decision record: it has no status and no decision");
    }
    let mut record = record(source, title, &fields, under, text.into());
    record.imported.date = record.imported.date.or(date);
    Ok(record)
}

/// The first heading, unless that is only the first section.
fn title_heading(front: &Fields, lines: &[Line]) -> Option<usize> {
    let at = lines.iter().position(|line| line.heading.is_some())?;
    let text = lines[at].heading_text();
    let is_titled_above = Fields::of(&lines[..at]).get(Label::Title).is_some();
    let is_title = match Label::of(text) {
        _ if proposal::is_section(text) || status::notice(text).is_some() => false,
        _ if is_titled_above && Title::of(text).serial.is_none() => false,
        None if lines[at].closes(1) => true,
        None => front.get(Label::Title).is_none() && Label::of_heading(text).is_none(),
        Some(label) => lines[at].closes(1) && label == Label::Other,
    };
    is_title.then_some(at)
}

fn log(source: &str, body: &Converted, lines: &[Line], entries: Vec<std::ops::Range<usize>>) -> Vec<Record> {
    let mut records: Vec<Record> = Vec::new();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for entry in entries {
        let lines = &lines[entry.clone()];
        let title = Title::of(lines[0].heading_text());
        let fields = Fields::of(&lines[1..]);
        if is_blank_form(&title, &fields) {
            continue;
        }
        let name = title.id.clone().unwrap_or_else(|| clip(&slug(&title.text), 80));
        let name = if name.is_empty() { "entry".into() } else { name };
        let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let mut record = record(source, title, &fields, &lines[1..], body.as_written(entry).trim_end().into());
        record.imported.anchor = Some(if count == 1 { name } else { format!("{name} ({count})") });
        records.push(record);
    }
    records
}

fn record(source: &str, mut title: Title, fields: &Fields, lines: &[Line], text: String) -> Record {
    // A date or a status may stand alone under the title.
    let byline = lines.iter().find(|line| !line.is_blank());
    if let Some(byline) = byline.filter(|line| line.raw.len() < 100 && !proposal::is_section(line.heading_text())) {
        title.take(&plain(byline.raw));
    }
    let status = fields.status().or(title.status).or_else(|| status::closing_notice(lines));
    let status = status.or_else(|| status::of_folder(source));
    let written = fields.get(Label::Date).and_then(|date| date.lines().next()).map(plain);
    let date = written.filter(|date| !date.is_empty()).map(|date| date::find(&date).unwrap_or(date)).or(title.date);
    let date = date.or_else(|| date::find(status.as_deref().filter(|status| !status.contains(" by "))?));
    // A PEP's `Resolution:` only points to where it was announced.
    let is_pointer = |text: &&str| {
        pattern!(r"\A(https?://\S+|\[[^\]]*\]\([^)]*\)|[0-9]{2}-\w{3}-[0-9]{4})\s*(\n|\z)").is_match(text)
    };
    let decision = fields.all(Label::Outcome).find(|text| !(is_pointer(text) && fields.get(Label::Title).is_some()));
    let decision = decision.map(String::from).or_else(|| y_statement(lines));
    let (options, chosen) = options::read(fields, decision.as_deref().unwrap_or_default());
    let outcome = decision.or_else(|| proposal::gist(lines));
    let claims = Claims::of(fields, status.as_deref(), lines);
    let stated = status.as_deref().map_or(Standing::InForce, status::standing);
    let standing = if claims.superseded_by.is_some() { Standing::Superseded } else { stated };
    let line = |text: &String| clip(text, limits::LINE_CHARS);
    let imported = Imported {
        source: source.into(),
        title: clip(&title.text, limits::TITLE_CHARS),
        date: date.map(|date| clip(&date, limits::LABEL_CHARS)),
        status: status.as_ref().map(line),
        in_force: standing == Standing::InForce,
        options: options.iter().map(line).collect(),
        chosen: chosen.iter().map(line).collect(),
        outcome: outcome.map(|outcome| tidy(&outcome)).filter(|outcome| !outcome.is_empty()),
        text,
        lapse: (standing == Standing::Unknown).then_some(Lapse::UnknownStatus),
        ..Imported::default()
    };
    Record { imported, serial: title.serial, is_proposal: proposal::is_one(lines), standing, claims }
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

/// What a record's file is called or, for a README, its folder.
pub fn name(source: &str) -> &str {
    if is_named_index(source) { source.rsplit('/').nth(1).unwrap_or_default() } else { stem(source) }
}

fn stem(source: &str) -> &str {
    let name = source.rsplit('/').next().unwrap_or(source);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
