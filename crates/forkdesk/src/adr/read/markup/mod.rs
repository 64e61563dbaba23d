//! Turns reStructuredText and AsciiDoc into enough Markdown that one reader serves all three.

mod asciidoc;
mod rst;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Markup {
    Markdown,
    ReStructuredText,
    AsciiDoc,
}

impl Markup {
    pub fn of(file_name: &str) -> Option<Self> {
        match file_name.rsplit_once('.')?.1.to_lowercase().as_str() {
            "md" | "markdown" | "mdx" | "mdown" | "mkd" | "txt" => Some(Self::Markdown),
            "rst" | "rest" => Some(Self::ReStructuredText),
            "adoc" | "asciidoc" => Some(Self::AsciiDoc),
            _ => None,
        }
    }
}

/// A text as Markdown, which knows where each of its lines came from.
pub struct Converted<'a> {
    pub markdown: String,
    written: Vec<&'a str>,
    origins: Vec<usize>,
}

impl<'a> Converted<'a> {
    pub fn of(text: &'a str, markup: Markup) -> Self {
        let written: Vec<&str> = text.split('\n').collect();
        // Each gives one piece for each line, which is empty or several lines long where a block was rewritten.
        let pieces = match markup {
            Markup::Markdown => written.iter().map(|line| (*line).into()).collect(),
            Markup::ReStructuredText => rst::to_markdown(&written),
            Markup::AsciiDoc => asciidoc::to_markdown(&written),
        };
        let origins = pieces.iter().enumerate().flat_map(|(at, piece)| piece.split('\n').map(move |_| at)).collect();
        Self { markdown: pieces.join("\n"), written, origins }
    }

    /// What the file has for these lines of the Markdown.
    pub fn as_written(&self, lines: std::ops::Range<usize>) -> String {
        let origin = |line: usize| self.origins.get(line).copied().unwrap_or(self.written.len());
        self.written[origin(lines.start)..origin(lines.end)].join("\n")
    }
}

fn heading(level: usize, text: &str) -> String {
    format!("{} {text}", "#".repeat(level.min(6)))
}

fn table(rows: &[Vec<String>]) -> String {
    let row = |cells: &Vec<String>| {
        let cells: Vec<String> = cells.iter().map(|cell| cell.trim().replace('|', "/")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let Some((head, body)) = rows.split_first() else { return String::new() };
    format!("\n{}|{}\n{}", row(head), "---|".repeat(head.len()), body.iter().map(row).collect::<String>())
}

fn code(lines: &[&str]) -> String {
    // Longer than any fence that an example is likely to hold.
    format!("`````\n{}\n`````", lines.join("\n").trim_matches('\n'))
}

/// Adds a line to a table's cell.
fn extend_cell(cell: &mut String, line: &str) {
    cell.push(' ');
    cell.push_str(line.trim());
}
