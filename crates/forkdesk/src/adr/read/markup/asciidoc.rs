//! AsciiDoc. Includes are not followed, and conditions count as met.

use super::super::fields::Label;
use super::{code, extend_cell, heading, table};
use regex::Captures;
use std::collections::HashMap;

/// An attribute is repeated wherever it is named, so a long one could make a small file huge.
const ATTRIBUTE_BYTES: usize = 300;

type Attributes<'a> = HashMap<&'a str, &'a str>;

pub fn to_markdown(lines: &[&str]) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    let mut attributes = Attributes::new();
    while pieces.len() < lines.len() {
        let at = pieces.len();
        let line = lines[at].trim_end();
        if pattern!(r"^(-{4,}|\.{4,}|/{4,}|\+{4,}|\|={3,})$|^```").is_match(line) && !is_underline(lines, at) {
            let closing = if line.starts_with('`') { "```" } else { line };
            let rest = &lines[at + 1..];
            let block = &rest[..rest.iter().take_while(|line| line.trim_end() != closing).count()];
            pieces.push(match &line[..1] {
                "|" => table(&rows(block, lines[..at].last().unwrap_or(&""), &attributes)),
                "/" | "+" => String::new(),
                _ => code(block),
            });
            pieces.resize(lines.len().min(at + block.len() + 2), String::new());
        } else if let Some(found) = pattern!(r"^:([\w-]+):\s*(.*)").captures(line) {
            let [name, value] = found.extract().1;
            attributes.extend(Some((name, value)).filter(|_| value.len() <= ATTRIBUTE_BYTES));
            let label = name.trim_start_matches("page-").trim_start_matches("adr-");
            pieces
                .push(Label::of(label).map(|_| format!("{label}: {}", inline(value, &attributes))).unwrap_or_default());
        } else {
            pieces.push(if is_underline(lines, at) { line.into() } else { prose(line, &attributes) });
        }
    }
    pieces
}

/// The older kind of heading is underlined to its own length.
fn is_underline(lines: &[&str], at: usize) -> bool {
    let above = lines[..at].last().map_or("", |line| line.trim_end());
    let line = lines[at].trim_end();
    pattern!(r"^(-{3,}|={3,})$").is_match(line)
        && pattern!(r"^[\pL\pN].*[^:.]$").is_match(above)
        && above.chars().count().abs_diff(line.len()) <= 1
}

fn prose(line: &str, attributes: &Attributes) -> String {
    let unseen = pattern!(r"^(//|\[.*\]$|(ifn?def|ifeval|endif|include|toc)::|(={4,}|\*{4,}|_{4,}|--|\+|'''|<<<)$)");
    if unseen.is_match(line) {
        return String::new();
    }
    if let Some(found) = pattern!(r"^(={1,6})\s+(.*?)(?:\s+=+)?$").captures(line) {
        return heading(found[1].len(), &inline(&found[2], attributes));
    }
    if let Some(found) = pattern!(r"^\s*(\*{1,5}|\.{1,5})\s+(.*)").captures(line) {
        let marker = if found[1].starts_with('*') { "*" } else { "1." };
        return format!("{}{marker} {}", "   ".repeat(found[1].len() - 1), inline(&found[2], attributes));
    }
    let line = pattern!(r"^\.([^\s.].*)").replace(line, "*$1*");
    let line = pattern!(r"^([^:]+):{2,4}(\s|$)").replace(&line, "* $1:$2");
    inline(line.trim_end_matches(" +"), attributes)
}

/// `settings` is the line above the table, which may say how many columns it has. If not, its first line does.
fn rows(block: &[&str], settings: &str, attributes: &Attributes) -> Vec<Vec<String>> {
    let mut cells: Vec<String> = Vec::new();
    let mut columns = pattern!(r#"cols=(?:"([^"]*)"|([^,\]]*))"#).captures(settings).map(|found| {
        let [listed] = found.extract().1;
        let repeated = listed.split('*').next().and_then(|count| count.parse().ok());
        repeated.filter(|_| !listed.contains([',', ';'])).unwrap_or(listed.split([',', ';']).count())
    });
    for line in block.iter().filter(|line| !line.starts_with("//")) {
        // A cell's style stands before its bar, as in `h|`.
        let line = pattern!(r"(^|\s)[0-9.+*<^>]*[adehlms]?\|").replace_all(line, " |");
        let mut pieces = line.split('|').map(|piece| inline(piece, attributes));
        let continued = pieces.next().unwrap_or_default();
        cells.last_mut().into_iter().for_each(|cell| extend_cell(cell, &continued));
        cells.extend(pieces);
        let is_row_over = cells.len() > 1 && (line.trim().is_empty() || line.matches('|').count() == cells.len());
        columns = columns.or(is_row_over.then_some(cells.len()));
    }
    cells.chunks(columns.unwrap_or(2).max(1)).map(<[String]>::to_vec).collect()
}

fn inline(text: &str, attributes: &Attributes) -> String {
    let value =
        |found: &Captures| attributes.get(&found[1]).map_or_else(|| found[0].to_owned(), |value| (*value).into());
    let text = pattern!(r"\{([\w-]+)\}").replace_all(text, value);
    let link = |found: &Captures| {
        let [target, text] = found.extract().1;
        let name = if text.is_empty() { target } else { text.trim().trim_end_matches('^') };
        format!("[{name}]({target})")
    };
    let links =
        pattern!(r"(?:link|xref):([^\s\[]+)\[([^\]]*)\]|(https?://[^\s\[()]+)\[([^\]]*)\]|<<([^,>]+),?([^>]*)>>");
    let text = links.replace_all(&text, link);
    let text = pattern!(r"image::?([^\s\[]+)\[([^\]]*)\]").replace_all(&text, "![$2]($1)");
    let text = pattern!(r"\[\.?line-through\]#([^#]*)#").replace_all(&text, "~~$1~~");
    pattern!(r"\[\[[\w-]+\]\]|\[\.?[\w-]+\]#([^#]*)#").replace_all(&text, "$1").into()
}
