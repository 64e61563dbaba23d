//! What a record says under each label, whether that is a heading, a `Label:` line, a table cell or front matter.

use super::outline::{Line, cells, is_table_divider, joined, plain};
use super::{status, vocabulary};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Title,
    Status,
    /// A label that often means the status, and often something else.
    Stage,
    Date,
    Supersedes,
    SupersededBy,
    Metadata,
    Context,
    Options,
    /// Options that are listed because they were not chosen.
    Alternatives,
    ProsAndCons,
    Outcome,
    /// Known only so that it ends the field before it.
    Other,
}

impl Label {
    pub fn of(name: &str) -> Option<Self> {
        if name.len() > 80 {
            return None;
        }
        // A label may be given in two languages.
        let name = pattern!(r"[(（].*[)）]").replace(name, "");
        let (first, second) = name.split_once(" / ").unwrap_or((&name, ""));
        vocabulary::label(first).or_else(|| vocabulary::label(second).filter(|_| !first.is_ascii()))
    }

    /// The label of a line such as `Status: accepted`.
    pub fn of_line(line: &str) -> Option<Self> {
        label_in(line).map(|(label, _)| label)
    }

    /// A heading such as `Status` or `Status: accepted`, with what follows the colon.
    pub fn of_heading(text: &str) -> Option<(Self, &str)> {
        let (name, value) = text.split_once([':', '：']).unwrap_or((text, ""));
        // "Decision 7: Use SQLite" has no label, since its number is part of the name.
        Some((Self::of(name)?, value.trim()))
    }

    /// A line or a paragraph, where the others run on to the next label.
    fn is_brief(self) -> bool {
        matches!(self, Self::Title | Self::Status | Self::Stage | Self::Date | Self::Supersedes | Self::SupersededBy)
    }
}

/// Each label with its Markdown, in the order of the file.
#[derive(Debug, Default)]
pub struct Fields(Vec<(Label, String)>);

impl Fields {
    pub fn get(&self, label: Label) -> Option<&str> {
        self.all(label).next()
    }

    pub fn all(&self, label: Label) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |field| field.0 == label).map(|field| field.1.trim()).filter(|text| !text.is_empty())
    }

    /// The status that counts, as written.
    pub fn status(&self) -> Option<String> {
        let is_a_status = |stage: &String| status::is_known(stage) || stage.split_whitespace().count() <= 3;
        let stage = || self.all(Label::Stage).filter_map(status::current).find(is_a_status);
        self.all(Label::Status).find_map(status::current).or_else(stage)
    }

    pub fn and(self, later: Self) -> Self {
        Self([self.0, later.0].concat())
    }

    pub fn of_front_matter(yaml: &str) -> Self {
        fn text(value: &Value) -> String {
            match value {
                Value::String(text) => text.clone(),
                Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
                Value::Number(number) => number.to_string(),
                _ => String::new(),
            }
        }
        // Each field is parsed alone, since one such as `status: superseded by [2](b.md): why` is often not YAML.
        let starts: Vec<usize> = pattern!(r"(?m)^\pL[\w -]*[:=]").find_iter(yaml).map(|name| name.start()).collect();
        let ends = starts.iter().skip(1).copied().chain([yaml.len()]);
        let field = |(start, end): (&usize, usize)| {
            let (name, written) = yaml[*start..end].split_once([':', '='])?;
            let label = Label::of(name)?;
            // YAML would read 0010 as a number, and `#7` as a comment.
            let parsed = serde_saphyr::from_str::<Value>(&format!("value: {}", written.trim_start_matches(' ')))
                .ok()
                .filter(|_| !pattern!(r"^\s*(- )?\[?\d|#\d").is_match(written));
            let as_written = || written.trim().trim_matches(['"', '\'']).to_owned();
            Some((label, parsed.map_or_else(as_written, |parsed| text(&parsed["value"]))))
        };
        Self(starts.iter().zip(ends).filter_map(field).collect())
    }

    /// `lines` are what stands under a record's title.
    pub fn of(lines: &[Line]) -> Self {
        let mut sections = Vec::new();
        let mut inline = Vec::new();
        // Under most headings, a `Status:` line is about an option or an example.
        let mut is_about_the_record = true;
        let mut enclosing: Vec<(usize, Option<Label>)> = Vec::new();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_inert) {
            let after = &lines[at + 1..];
            if let Some(heading) = &line.heading {
                let labelled = Label::of_heading(&heading.text);
                is_about_the_record = matches!(labelled, Some((Label::Metadata | Label::Status | Label::Date, _)));
                enclosing.retain(|(level, _)| *level < heading.level);
                if let Some((label, value)) = labelled {
                    let is_underlined = after.first().is_some_and(|next| next.is_inert && next.is_blank());
                    let after = &after[usize::from(is_underlined)..];
                    let value = line.raw.split_once(':').filter(|_| !value.is_empty()).map_or(value, |raw| raw.1);
                    let text = format!("{value}\n{}", section(label, heading.level, after));
                    let is_status = matches!(label, Label::Status | Label::Stage);
                    if !is_status || enclosing.last().is_none_or(|(_, parent)| is_the_records_status(*parent, &text)) {
                        sections.push((label, text));
                    } else {
                        is_about_the_record = false;
                    }
                }
                enclosing.push((heading.level, labelled.map(|(label, _)| label)));
            } else if is_about_the_record {
                inline.extend(in_table(line.raw, after).unwrap_or_else(|| in_line(line.raw, after)));
            }
        }
        // A short `Decision:` line yields to the section, and a Status section to the labelled line inside it.
        let (brief, long): (Vec<_>, Vec<_>) = inline.into_iter().partition(|field| field.0.is_brief());
        Self([brief, sections, long].concat())
    }
}

/// A Status heading inside another section may be about an option, or about a field of the thing designed.
fn is_the_records_status(parent: Option<Label>, text: &str) -> bool {
    match parent {
        Some(Label::Metadata | Label::Title | Label::Status | Label::Outcome) => true,
        Some(Label::Options | Label::Alternatives | Label::ProsAndCons) => false,
        _ => status::current(text).is_some_and(|status| status::is_known(&status) || !status.contains(' ')),
    }
}

fn section(label: Label, level: usize, after: &[Line]) -> String {
    let ends = |line: &Line| {
        let inner = line.heading.as_ref().map(|heading| Label::of_heading(&heading.text));
        let is_next = |inner: Option<_>| label.is_brief() || (label == Label::Outcome && inner.is_some());
        line.closes(level) || inner.is_some_and(is_next)
    };
    let (inside, rest) = after.split_at(after.iter().position(ends).unwrap_or(after.len()));
    match rest.first() {
        // The status may be a heading itself.
        Some(next)
            if label == Label::Status && inside.iter().all(Line::is_blank) && status::is_known(next.heading_text()) =>
        {
            next.heading_text().into()
        }
        _ => joined(inside),
    }
}

/// Labels across the top with values below, or a label and its value in each row.
fn in_table(row: &str, after: &[Line]) -> Option<Vec<(Label, String)>> {
    let is_header = after.first().is_some_and(|next| is_table_divider(next.raw));
    let names = cells(row).filter(|_| is_header || row.trim_start().starts_with('|') || !row.contains(':'))?;
    let labels: Vec<Option<Label>> = names.iter().map(|name| Label::of(&plain(name))).collect();
    let below = |rows: usize| after.get(rows).and_then(|line| cells(line.raw));
    if is_header && (names.len() != 2 || labels[1].is_some()) {
        // More rows make it an index or a history.
        let values = below(1).filter(|_| below(2).is_none()).unwrap_or_default();
        let fields = labels.into_iter().zip(values).filter_map(|(label, value)| Some((label?, value.into())));
        return Some(fields.collect());
    }
    Some(labels[0].zip(names.get(1)).map(|(label, value)| (label, (*value).into())).into_iter().collect())
}

fn in_line(line: &str, after: &[Line]) -> Vec<(Label, String)> {
    // Several may share a line, as in `**Status:** accepted · **Date:** 2024-01-02`.
    let spaced = pattern!(r"\s+[·•|]\s+|<br\s*/?>|[\s,;—–-]+((?:\*\*[\pL ]+(?::\*\*|\*\*:))|(?:Status|Date):)");
    if let Some(badge) = pattern!(r"(?i)!\[[^\]]*\]\([^)]*/badge/(adr|status)[-/][^)]*\)").find(line) {
        return vec![(Label::Status, badge.as_str().into())];
    }
    let cells = pattern!(r"(?i)<t[hd][^>]*>(.*?)</t[hd]>\s*<td[^>]*>(.*?)</td>").captures_iter(line);
    let in_html = Vec::from_iter(cells.filter_map(|row| Some((Label::of(&plain(&row[1]))?, plain(&row[2])))));
    if !in_html.is_empty() {
        return in_html;
    }
    let opening = label_in(line);
    if let Some((label, value)) = opening.filter(|(label, _)| !label.is_brief() && *label != Label::Other) {
        let is_next = |line: &Line| {
            let is_outer = !line.is_inert && !line.raw.starts_with([' ', '\t']);
            line.heading.is_some() || (is_outer && label_in(line.raw).is_some())
        };
        let end = after.iter().position(is_next).unwrap_or(after.len());
        return vec![(label, format!("{value}\n{}", joined(&after[..end])))];
    }
    if let Some((label, "")) = opening {
        let next = after.iter().find(|line| !line.raw.trim().is_empty());
        let value = next.filter(|line| line.heading.is_none() && label_in(line.raw).is_none());
        return vec![(label, value.map_or("", |line| line.raw).into())];
    }
    let parts = spaced.replace_all(line, "\n$1");
    parts.lines().filter_map(label_in).map(|(label, value)| (label, value.into())).collect()
}

fn label_in(line: &str) -> Option<(Label, &str)> {
    let found = pattern!(r"^[^\pL\pN`]*(\pL[\pL\pM _/-]{1,40}?)(?:[*_]*\s*[:：](?:[*_]+(?:\s|$)|\*\*)?|\.?\*\*\.?)")
        .captures(line)?;
    Some((Label::of(&found[1])?, line[found[0].len()..].trim()))
}
