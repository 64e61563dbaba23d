//! reStructuredText, with the roles and directives that Sphinx adds.

use super::{code, extend_cell, heading, table};
use regex::Captures;

pub fn to_markdown(lines: &[&str]) -> Vec<String> {
    let mut pieces = Vec::new();
    // A heading's level is the order in which its adornment first appears.
    let mut styles = Vec::new();
    while pieces.len() < lines.len() {
        let rest = &lines[pieces.len()..];
        let (piece, length) = match title(rest) {
            Some((text, style, length)) => {
                if !styles.contains(&style) {
                    styles.push(style);
                }
                (heading(1 + styles.iter().take_while(|known| **known != style).count(), &inline(text)), length)
            }
            None => directive(rest)
                .or_else(|| grid_table(rest))
                .or_else(|| simple_table(rest))
                .unwrap_or_else(|| prose(rest)),
        };
        pieces.push(piece);
        pieces.resize(pieces.len() + length - 1, String::new());
    }
    pieces
}

/// Its text, its style, and how many lines it takes.
fn title<'a>(lines: &[&'a str]) -> Option<(&'a str, (char, bool), usize)> {
    let adornment = |at: usize| {
        let line = lines.get(at)?.trim_end();
        let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
        (line.len() >= 3 && line.chars().all(|other| other == mark)).then_some(mark)
    };
    let has_overline = adornment(0).is_some();
    let at = usize::from(has_overline);
    let text = lines.get(at)?.trim();
    let is_text = !text.is_empty() && adornment(at).is_none() && (has_overline || indent(lines[0]) == 0);
    Some((text, (adornment(at + 1).filter(|_| is_text)?, has_overline), at + 2))
}

/// A directive, a comment or a link's target, with all that is indented under it.
fn directive(lines: &[&str]) -> Option<(String, usize)> {
    let found = pattern!(r"^\s*\.\.(?:\s+([\w:-]+?)\s?::\s*(.*)|\s.*)?$").captures(lines[0])?;
    let block = indented(lines);
    let is_content = |line: &&&str| !pattern!(r"^\s*:[\w-]+:(\s|$)").is_match(line);
    let content = || block.iter().filter(is_content).map(|line| inline(line.trim()));
    let piece = match found.get(1).map_or("", |name| name.as_str()) {
        "list-table" => list_table(block),
        "code" | "code-block" | "sourcecode" | "parsed-literal" => code(block),
        "note" | "warning" | "important" | "attention" | "caution" | "admonition" | "tip" | "seealso" => {
            [inline(&found[2])].into_iter().chain(content()).collect::<Vec<_>>().join("\n")
        }
        "image" => format!("![]({})", &found[2]),
        _ => String::new(),
    };
    Some((piece, 1 + block.len()))
}

fn list_table(block: &[&str]) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut column = 0;
    for line in block {
        if let Some(opening) = pattern!(r"^(\s*\*\s+)-(\s|$)").captures(line) {
            column = opening[1].len();
            rows.push(Vec::new());
        }
        let Some(row) = rows.last_mut() else { continue };
        match line.get(column..).and_then(|cell| cell.strip_prefix('-')) {
            Some(cell) => row.push(inline(cell)),
            None => row.last_mut().into_iter().for_each(|cell| extend_cell(cell, &inline(line))),
        }
    }
    table(&rows)
}

fn grid_table(lines: &[&str]) -> Option<(String, usize)> {
    let is_border = |line: &str| pattern!(r"^\s*\+[-=+]{3,}\s*$").is_match(line);
    if !is_border(lines[0]) {
        return None;
    }
    let length = lines.iter().take_while(|line| line.trim_start().starts_with(['+', '|'])).count();
    let row = |lines: &[&str]| {
        let mut cells: Vec<String> = Vec::new();
        for (at, piece) in lines.iter().flat_map(|line| line.trim().trim_matches('|').split('|').enumerate()) {
            cells.resize(cells.len().max(at + 1), String::new());
            extend_cell(&mut cells[at], piece);
        }
        cells.iter().map(|cell| inline(cell)).collect()
    };
    let rows: Vec<_> = lines[..length].split(|line| is_border(line)).filter(|row| !row.is_empty()).map(row).collect();
    Some((table(&rows), length))
}

fn simple_table(lines: &[&str]) -> Option<(String, usize)> {
    let is_border = |line: &str| pattern!(r"^\s*=+( +=+)+\s*$").is_match(line);
    if !is_border(lines[0]) {
        return None;
    }
    let length = lines.iter().take_while(|line| !line.trim().is_empty()).count();
    let starts: Vec<usize> = pattern!("=+").find_iter(lines[0]).map(|column| column.start()).collect();
    let row = |line: &&str| {
        let characters: Vec<char> = line.chars().collect();
        let ends = starts.iter().skip(1).copied().chain([usize::MAX]);
        let spans = starts.iter().zip(ends).take_while(|(start, _)| **start < characters.len());
        spans.map(|(start, end)| inline(&String::from_iter(&characters[*start..end.min(characters.len())]))).collect()
    };
    let rows: Vec<_> = lines[..length].iter().filter(|line| !is_border(line)).map(row).collect();
    Some((table(&rows), length))
}

/// One line, with the literal block that `::` opens.
fn prose(lines: &[&str]) -> (String, usize) {
    let line = pattern!(r"^ {0,3}:([^:`]+):(\s|$)").replace(lines[0], "$1:$2");
    let line = inline(&pattern!(r"^(\s*)#\. ").replace(&line, "${1}1. "));
    match line.trim_end().strip_suffix("::") {
        Some(text) => (format!("{text}\n{}", code(indented(lines))), 1 + indented(lines).len()),
        // A line that Markdown would take for a heading or a fence is none here.
        None if line.starts_with(['#', '~']) => (format!("\\{line}"), 1),
        None => (line, 1),
    }
}

/// The lines after the first that are indented under it.
fn indented<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let margin = indent(lines[0]);
    let length = lines[1..].iter().take_while(|line| line.trim().is_empty() || indent(line) > margin).count();
    &lines[1..=length]
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn inline(text: &str) -> String {
    let markup =
        pattern!(r"``(?<code>.+?)``|(?::(?<role>[\w:-]+):)?`(?<text>[^`<]*?)\s*(?:<(?<target>[^`>]*)>)?`(?<link>_*)");
    let convert = |found: &Captures| {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let (text, target) = (part("text"), part("target"));
        match part("role") {
            _ if !part("code").is_empty() => format!("`{}`", part("code")),
            series @ ("pep" | "rfc") if target.is_empty() => format!("{} {text}", series.to_uppercase()),
            "doc" if target.is_empty() => format!("[{text}]({text}.rst)"),
            "doc" => format!("[{text}]({target}.rst)"),
            "" if part("link").is_empty() => found[0].into(),
            "" if !target.is_empty() => format!("[{text}]({target})"),
            _ => text.into(),
        }
    };
    markup.replace_all(text, convert).into()
}
