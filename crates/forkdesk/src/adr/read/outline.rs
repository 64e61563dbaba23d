//! Markdown as lines that know whether they are a heading, or an example that says nothing about the record.

use pulldown_cmark::{Event, Options, Parser, Tag};

pub struct Line<'a> {
    pub raw: &'a str,
    pub heading: Option<Heading>,
    /// Code, a comment, or the underline of a heading.
    pub is_inert: bool,
}

pub struct Heading {
    pub level: usize,
    pub text: String,
}

impl Line<'_> {
    pub fn heading_text(&self) -> &str {
        self.heading.as_ref().map_or("", |heading| &heading.text)
    }

    /// Whether it is empty, or only a divider or an underline.
    pub fn is_blank(&self) -> bool {
        self.raw.chars().all(|character| character.is_whitespace() || "-=_*".contains(character))
    }

    /// Whether this heading ends a section that began at `level`.
    pub fn closes(&self, level: usize) -> bool {
        self.heading.as_ref().is_some_and(|heading| heading.level <= level)
    }
}

pub fn lines(markdown: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = markdown.split('\n').map(|raw| Line { raw, heading: None, is_inert: false }).collect();
    let ends: Vec<usize> = markdown.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| ends.partition_point(|end| *end < offset);
    let mut depth = 0;
    // Some keyboards type a no-break space after `#`. Two spaces take as many bytes.
    let markdown = markdown.replace("#\u{a0}", "#  ");
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        let first = line_at(range.start);
        let last = line_at(range.end.saturating_sub(1).max(range.start));
        let is_example = match &event {
            Event::Start(Tag::CodeBlock(_)) => true,
            Event::Start(Tag::HtmlBlock) => markdown[range].trim_start().starts_with("<!--"),
            _ => false,
        };
        if is_example {
            lines[first..=last].iter_mut().for_each(|line| line.is_inert = true);
        }
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                // Plain text often has a rule above a heading too.
                let first = first + usize::from(last - first == 2 && lines[first].is_blank());
                // A paragraph with a divider right under it is a heading only by accident.
                let is_accident = first < last
                    && level as usize == 2
                    && (last - first > 1 || pattern!(r"^\W*[\pL ]+[*_]*:|\.$").is_match(lines[first].raw));
                if !is_accident {
                    let text = pattern!(r"^\s*#+\s*|\s+#+\s*$|\s*\{#[\w-]+\}\s*$").replace_all(lines[first].raw, "");
                    // A title that is struck out is still the title.
                    lines[first].heading =
                        Some(Heading { level: level as usize, text: plain(&text.replace("~~", "")) });
                }
                lines[last].is_inert = first < last;
                depth += 1;
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    lines
}

/// Inline Markdown as the one line that a reader sees, less what is struck out.
pub fn plain(markdown: &str) -> String {
    // The leading word keeps a number or a dash from being read as a list.
    let paragraph = format!("x {}", one_line(markdown));
    let mut text = String::new();
    let mut is_struck = false;
    for event in Parser::new_ext(&paragraph, Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::Strikethrough) => is_struck = true,
            Event::End(pulldown_cmark::TagEnd::Strikethrough) => is_struck = false,
            _ if is_struck => {}
            Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
            // Other angle brackets are prose, as in `Vec<T>`.
            Event::InlineHtml(tag) if !pattern!(r"^<(!--|/?(a|b|br|i|u|em|strong|span|img|sup)\b)").is_match(&tag) => {
                text.push_str(&tag);
            }
            _ => {}
        }
    }
    match one_line(&text[1..]) {
        text if text.is_empty() && markdown.contains("~~") => plain(&markdown.replace("~~", "")),
        text => text,
    }
}

pub fn one_line(text: &str) -> String {
    forkdesk_rules::text::one_line(text, usize::MAX)
}

pub fn joined(lines: &[Line]) -> String {
    lines.iter().map(|line| line.raw).collect::<Vec<_>>().join("\n")
}

/// Lower-case words with dashes between, for comparing names.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// A table row's cells.
pub fn cells(row: &str) -> Option<Vec<&str>> {
    row.contains('|').then(|| row.trim().trim_matches('|').split('|').map(str::trim).collect())
}

pub fn is_table_divider(row: &str) -> bool {
    row.contains('|') && row.contains('-') && row.chars().all(|character| "|-: \t".contains(character))
}
