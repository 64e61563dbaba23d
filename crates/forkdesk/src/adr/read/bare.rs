//! Finds the headings of a file that does not mark them: `ADR-001 — Title` or `Status`, on a line of its own.

use super::fields::Label;
use super::outline::{Heading, Line, plain};
use super::split::is_called_a_log;
use super::title::Title;

/// Levels below any that Markdown has, so that its own headings still group the entries.
const ENTRY: usize = 7;
const SECTION: usize = 8;

/// `name` is the file's. False if the file marks its own headings, and was left alone.
pub fn mark_headings(name: &str, lines: &mut [Line]) -> bool {
    let is_plain_text = lines.iter().all(|line| line.heading.is_none());
    let entries = entries(name, lines);
    if !is_plain_text && entries.is_empty() {
        return false;
    }
    // An entry's own sections may be marked, as in `### Decision`, and must stay inside it.
    let has_sections = lines.iter().any(|line| Label::of_heading(line.heading_text()).is_some());
    for &at in &entries {
        lines[at].heading = Some(Heading { level: if has_sections { 1 } else { ENTRY }, text: text_of(&lines[at]) });
    }
    for line in lines.iter_mut().filter(|line| is_short_prose(line) && !line.raw.contains([':', '|'])) {
        let text = text_of(line);
        line.heading = Label::of(&text).map(|_| Heading { level: SECTION, text });
    }
    if entries.is_empty()
        && let Some(first) = lines.iter_mut().find(|line| !line.is_blank()).filter(|line| is_short_prose(line))
        && Title::of(&text_of(first)).serial.is_some()
    {
        first.heading = Some(Heading { level: 1, text: text_of(first) });
    }
    true
}

/// The lines that open the entries of a log, if the file is one.
fn entries(name: &str, lines: &[Line]) -> Vec<usize> {
    let is_marked = |line: &Line| line.heading.is_some() && Title::of(line.heading_text()).id.is_some();
    if lines.iter().any(is_marked) {
        return Vec::new();
    }
    let written: Vec<usize> = (0..lines.len()).filter(|at| !lines[*at].is_blank()).collect();
    let is_a_log = is_called_a_log(name) || written.first().is_some_and(|at| is_called_a_log(lines[*at].raw));
    let mut with_ids = Vec::new();
    let mut others = Vec::new();
    for (index, &at) in written.iter().enumerate().filter(|(_, at)| is_short_prose(&lines[**at])) {
        let opens_a_paragraph = at == 0 || lines[at - 1].is_blank() || lines[at - 1].heading.is_some();
        let text = text_of(&lines[at]);
        if !(opens_a_paragraph || is_a_log) || Label::of_line(&text).is_some() || Label::of(&text).is_some() {
            continue;
        }
        let title = Title::of(&text);
        let next = written.get(index + 1).and_then(|next| Label::of_line(lines[*next].raw));
        let has_fields = matches!(next, Some(Label::Status | Label::Date));
        match &title.id {
            // A sentence can open with an id too, as in "ADR-3 chose this."
            Some(id) if is_set_apart(&text, id) || has_fields => with_ids.push(at),
            None if index == 0 && is_called_a_log(&text) => {}
            None if opens_a_paragraph && !text.ends_with('.') && (has_fields || is_a_log && title.date.is_some()) => {
                others.push(at);
            }
            _ => {}
        }
    }
    let entries = if with_ids.len() >= 2 || with_ids.len() > others.len() { with_ids } else { others };
    let Some(&first) = entries.first() else { return entries };
    let has_text = |at: &&usize| {
        let next = written.get(written.partition_point(|other| other <= *at));
        next.is_some_and(|next| entries.binary_search(next).is_err())
    };
    // One record may list others, and so may an index.
    let is_inside_a_record = lines[..first].iter().any(|line| {
        let label = Label::of(line.heading_text()).or_else(|| Label::of_line(line.raw));
        matches!(label, Some(Label::Outcome | Label::Context | Label::Options))
    });
    let is_one_of_many = entries.len() >= 2 || is_a_log && first != written[0] && title_has_id(&lines[first]);
    let is_mostly_text = 2 * entries.iter().filter(has_text).count() > entries.len();
    if is_one_of_many && is_mostly_text && !is_inside_a_record { entries } else { Vec::new() }
}

fn title_has_id(line: &Line) -> bool {
    Title::of(&text_of(line)).id.is_some()
}

/// Whether a dash, a colon, a capital or nothing at all follows the id.
fn is_set_apart(text: &str, id: &str) -> bool {
    let rest = text.split_once(id).map_or("", |(_, rest)| rest);
    pattern!(r"^(\s*[:：|·—–\](]|\.? +(- |\p{Lu})|\s*$)").is_match(rest)
}

fn is_short_prose(line: &Line) -> bool {
    let is_listed = pattern!(r"^(\s|[-*+] |[>|])|\]\(").is_match(line.raw);
    line.heading.is_none() && !line.is_inert && !line.is_blank() && line.raw.len() < 300 && !is_listed
}

fn text_of(line: &Line) -> String {
    plain(line.raw).trim_matches(['#', '=', ' ']).into()
}
