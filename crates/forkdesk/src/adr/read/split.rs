//! Finds the records in a file that is a log of many.

use super::fields::{Fields, Label};
use super::outline::Line;
use super::title::Title;
use super::{proposal, status};
use std::ops::Range;

/// The lines of each record, from its heading on. Empty when the file is not a log.
pub fn entries(lines: &[Line]) -> Vec<Range<usize>> {
    let headings: Vec<(usize, usize, &str)> = (lines.iter().enumerate())
        .filter_map(|(at, line)| line.heading.as_ref().map(|heading| (at, heading.level, heading.text.as_str())))
        .collect();
    let Some(&(first_at, first_level, first)) = headings.first() else { return Vec::new() };
    let after = |at: usize| headings[headings.partition_point(|heading| heading.0 <= at)..].iter();
    // What a heading holds itself: everything up to the next that is not a label under it.
    let own_fields = |at: usize, level: usize| {
        let is_other = |next: &&(usize, usize, &str)| next.1 < level || !is_label(next.2);
        Fields::of(&lines[at + 1..after(at).find(is_other).map_or(lines.len(), |next| next.0)])
    };
    let has = |fields: &Fields, labels: &[Label]| labels.iter().any(|label| fields.get(*label).is_some());
    let has_peers = headings[1..].iter().any(|next| next.1 <= first_level && !is_label(next.2));
    let own = own_fields(first_at, first_level);
    let has_ids = headings.iter().any(|heading| Title::of(heading.2).id.is_some());
    let is_one_record = has(&own, &[Label::Outcome, Label::Options])
        || has(&own, &[Label::Status]) && has(&own, &[Label::Context])
        || has(&own, &[Label::Status])
            && has(&own, &[Label::Date])
            && !headings.iter().any(|(_, _, text)| is_adr(text))
            && !is_called_a_log(first)
        || (headings.iter().take_while(|(_, _, text)| !is_adr(text)))
            .any(|(_, level, text)| *level <= first_level + 1 && Label::of(text) == Some(Label::Outcome));
    if is_one_record && !has_peers && Title::of(first).id.is_none() || !has_ids && proposal::is_one(lines) {
        return Vec::new();
    }

    let mut starts: Vec<(usize, usize, Title)> = Vec::new();
    let mut open: Option<usize> = None;
    for &(at, level, text) in &headings {
        let title = Title::of(text);
        open.take_if(|open| level <= *open);
        let fields = own_fields(at, level);
        let is_start = match (open, starts.last()) {
            // Inside a record, "D1" under "ADR-7" is a part of it, and a bare "ADR-3" is a mention.
            (Some(_), Some(last)) => {
                let is_next = title.id.is_some() && series(&title) == series(&last.2) && title.serial != last.2.serial;
                is_next && has(&fields, &[Label::Outcome, Label::Status, Label::Context])
            }
            _ if title.id.is_some() => true,
            _ if is_label(text) || at == first_at && has_ids => false,
            _ => {
                // A design may have a section on the status of the thing designed.
                let has_status = fields.status().is_some_and(|text| status::is_known(&text) || text.len() < 30);
                let is_dated = title.date.is_some() || has_status || has(&fields, &[Label::Date]);
                has(&fields, &[Label::Outcome])
                    || (at != first_at || has_peers && !is_called_a_log(text))
                        && is_dated
                        && (has(&fields, &[Label::Context]) || has_status || title.date.is_some())
            }
        };
        if is_start {
            open = Some(level);
            starts.push((at, level, title));
        }
    }
    if starts.len() == 1 && (starts[0].0 == first_at || !has_ids) {
        return Vec::new();
    }
    let entry = |(index, (at, level, _)): (usize, &(usize, usize, Title))| {
        let next = starts.get(index + 1).map_or(lines.len(), |next| next.0);
        let closing = after(*at).find(|(_, other, text)| other < level || other == level && !is_label(text));
        *at..closing.map_or(next, |closing| closing.0.min(next))
    };
    starts.iter().enumerate().map(entry).collect()
}

fn is_label(heading: &str) -> bool {
    Label::of_heading(heading).is_some_and(|(label, value)| value.is_empty() || label != Label::Outcome)
}

fn is_adr(heading: &str) -> bool {
    series(&Title::of(heading)).is_some_and(|series| series == "adr")
}

pub fn is_called_a_log(heading: &str) -> bool {
    pattern!(r"(?i)(\b|_)(records|adrs|log|register|d[eé]cisions|decisiones|decisões|entscheidungen)(\b|_)")
        .is_match(heading)
}

fn series(title: &Title) -> Option<&str> {
    title.id.as_ref().and(title.serial.as_ref())?.series.as_deref()
}
