//! Finds the records in a file that is a log of many.

use super::fields::{Fields, Label};
use super::outline::Line;
use super::title::Title;
use std::ops::Range;

/// The lines of each record, from its heading on. Empty when the file is not a log.
pub fn entries(lines: &[Line]) -> Vec<Range<usize>> {
    let headings: Vec<(usize, usize, &str)> = (lines.iter().enumerate())
        .filter_map(|(at, line)| line.heading.as_ref().map(|heading| (at, heading.level, heading.text.as_str())))
        .collect();
    let Some(&(first_at, first_level, first)) = headings.first() else { return Vec::new() };
    // What a heading holds itself: everything up to the next that is not a label under it.
    let own_fields = |at: usize, level: usize| {
        let is_other = |next: &&(usize, usize, &str)| next.0 > at && (next.1 < level || !is_label(next.2));
        Fields::of(&lines[at + 1..headings.iter().find(is_other).map_or(lines.len(), |next| next.0)])
    };
    let has = |fields: &Fields, labels: &[Label]| labels.iter().any(|label| fields.get(*label).is_some());
    let has_peers = headings[1..].iter().any(|next| next.1 <= first_level && !is_label(next.2));
    let is_one_record = Title::of(first).number.is_some() && Title::of(first).text != first
        || has(&own_fields(first_at, first_level), &[Label::Outcome, Label::Options])
        || headings.iter().any(|next| next.1 <= first_level + 1 && Label::of(next.2) == Some(Label::Outcome));
    if is_one_record && !has_peers {
        return Vec::new();
    }

    let has_ids = headings.iter().any(|heading| Title::of(heading.2).id.is_some());
    let mut starts: Vec<(usize, usize, Title)> = Vec::new();
    let mut open: Option<usize> = None;
    for &(at, level, text) in &headings {
        let title = Title::of(text);
        open.take_if(|open| level <= *open);
        let is_start = match (open, starts.last()) {
            // Inside a record, only another of the same series starts one: "D1" under "ADR-7" is a part of it.
            (Some(_), Some(last)) => {
                title.id.is_some() && series(&title) == series(&last.2) && title.number != last.2.number
            }
            _ if has_ids => title.id.is_some(),
            _ if is_label(text) => false,
            _ => {
                let fields = own_fields(at, level);
                let is_dated = title.date.is_some() || has(&fields, &[Label::Status, Label::Date]);
                has(&fields, &[Label::Outcome])
                    || (at != first_at && is_dated && has(&fields, &[Label::Context, Label::Status]))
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
        let closing = headings.iter().find(|it| it.0 > *at && (it.1 < *level || it.1 == *level && !is_label(it.2)));
        *at..closing.map_or(next, |closing| closing.0.min(next))
    };
    starts.iter().enumerate().map(entry).collect()
}

fn is_label(heading: &str) -> bool {
    Label::of_heading(heading).is_some_and(|(label, value)| value.is_empty() || label != Label::Outcome)
}

fn series(title: &Title) -> Option<String> {
    Some(title.id.as_ref()?.chars().take_while(|it| it.is_alphabetic()).collect::<String>().to_lowercase())
}
