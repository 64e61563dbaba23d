//! A text attachment, line by line. A diff is coloured, and folds by file.

use super::view::language_of;
use crate::core::prelude::*;
use crate::core::view::parts::{exact, revealed};
use forkdesk_api::attachment::ByHash;
use forkdesk_rules::attachment::text_of;
use forkdesk_rules::text::{Strictness, clip, lines_with_ends};

/// A longer text shows its beginning and its end, and says what is left out.
const FIRST_LINES: usize = 4000;
const LAST_LINES: usize = 1000;
const LINE_CHARS: usize = 2000;
/// What the first lines may fill, and the last. Hidden characters swell when they are spelled out.
const ROOM_BYTES: usize = 1 << 20;
/// How many files of a diff are named, if none of their lines can be shown.
const NAMED_FILES: usize = 1500;
/// A diff of several files that has more lines than this begins folded.
const UNFOLDED_LINES: usize = 300;

pub async fn in_full(call: Call, ByHash { hash }: ByHash) -> Result<Value, Stop> {
    call.read(move |db, who| {
        let (file, bytes) = super::read(db, &hash, who)?;
        Ok(json!({"html": render(&file.name, &text_of(&bytes).unwrap_or_default()).into_string()}))
    })
    .await
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    /// A diff's own words, about the lines that follow.
    Heading,
    Added,
    Removed,
    Kept,
}

/// A whole text, or the part of a diff that is about one file.
#[derive(Default)]
struct Section<'a> {
    file: Option<&'a str>,
    added: usize,
    removed: usize,
    left_out: usize,
    rows: Vec<Markup>,
}

fn render(name: &str, text: &str) -> Markup {
    let count = lines_with_ends(text).count();
    let mut lines = lines_with_ends(text).enumerate().peekable();
    let begins = |prefix: &str| lines_with_ends(text).take(200).any(|line| line.starts_with(prefix));
    let is_a_diff = ["diff", "patch"].contains(&language_of(name)) || (begins("+++ ") && begins("@@ -"));
    let mut sections = vec![Section::default()];
    let (mut is_in_a_hunk, mut has_a_hunk, mut room) = (true, true, ROOM_BYTES);
    let mut old_lines_left = 0_usize;
    while let Some((at, line)) = lines.next() {
        // A hunk may remove a line that begins with two dashes.
        let heads_a_file = old_lines_left == 0
            && line.starts_with("--- ")
            && lines.peek().is_some_and(|(_, next)| next.starts_with("+++ "));
        if is_a_diff && (line.starts_with("diff --") || (heads_a_file && has_a_hunk)) {
            let last_name = line.rfind(" b/").or(line.rfind(' ')).map(|space| line[space..].trim());
            sections.push(Section { file: last_name, ..Section::default() });
            (is_in_a_hunk, has_a_hunk, old_lines_left) = (false, false, 0);
        }
        let role = match line.bytes().next() {
            _ if !is_a_diff => Role::Plain,
            Some(b'+') if is_in_a_hunk => Role::Added,
            Some(b'-') if is_in_a_hunk => Role::Removed,
            Some(b' ') if is_in_a_hunk => Role::Kept,
            _ => Role::Heading,
        };
        if line.starts_with("@@") {
            (is_in_a_hunk, has_a_hunk, old_lines_left) = (true, true, old_lines_of(line).unwrap_or_default());
        } else if matches!(role, Role::Removed | Role::Kept) || line.trim().is_empty() {
            old_lines_left = old_lines_left.saturating_sub(1);
        }
        if at + LAST_LINES == count {
            room = ROOM_BYTES;
        }
        let Some(section) = sections.last_mut() else { break };
        let is_shown = room > 0 && (at < FIRST_LINES || at + LAST_LINES >= count);
        room = room.saturating_sub(section.take(at + 1, line, role, is_shown));
    }
    sections.retain(|section| !section.rows.is_empty() || section.file.is_some());
    let (files, mut bare) = (sections.len(), 0);
    sections.retain(|section| {
        bare += usize::from(section.rows.is_empty());
        bare <= NAMED_FILES || !section.rows.is_empty()
    });
    let is_open = sections.len() == 1 || count <= UNFOLDED_LINES;
    html! {
        @for section in &sections { (section.draw(name, is_a_diff, is_open)) }
        @if files > sections.len() {
            div.left-out { "⋯ " (counted(files - sections.len(), "more file")) " left out. Download the diff to read them." }
        }
    }
}

impl<'a> Section<'a> {
    /// Returns how many bytes that adds.
    fn take(&mut self, number: usize, line: &'a str, role: Role, is_shown: bool) -> usize {
        self.added += usize::from(role == Role::Added);
        self.removed += usize::from(role == Role::Removed);
        let named = line.strip_prefix("+++ ").or(line.strip_prefix("--- ")).filter(|_| role == Role::Heading);
        let named = named.and_then(|rest| rest.trim_end().split('\t').next()).filter(|path| *path != "/dev/null");
        let is_in_the_summary = role == Role::Heading && self.file.is_some_and(|file| only_names(line, file));
        self.file = named.or(self.file);
        if is_in_the_summary {
            return 0;
        }
        if !is_shown {
            self.left_out += 1;
            return 0;
        }
        let row = html! { (gap(std::mem::take(&mut self.left_out))) (row(number, line, role)) };
        let bytes = row.0.len();
        self.rows.push(row);
        bytes
    }

    fn draw(&self, name: &str, is_a_diff: bool, is_open: bool) -> Markup {
        let rows = html! {
            div.diff.signed[is_a_diff].numbered[!is_a_diff] data-language=(language_of(self.file.unwrap_or(name))) {
                @for row in &self.rows { (row) }
                (gap(self.left_out))
            }
        };
        let Some(file) = self.file else { return rows };
        let file = file.strip_prefix("b/").or(file.strip_prefix("a/")).unwrap_or(file);
        html! {
            details.changed-file open[is_open] {
                summary { (exact(&clip(file, 200))) " " span.added { "+" (self.added) } " " span.removed { "−" (self.removed) } }
                (rows)
            }
        }
    }
}

/// Reads the 4 from `@@ -12,4 +12,6 @@`.
fn old_lines_of(heading: &str) -> Option<usize> {
    let range = heading.strip_prefix("@@ -")?.split(' ').next()?;
    range.split_once(',').map_or(Some(1), |(_, count)| count.parse().ok())
}

/// Whether one of Git's lines about a file says nothing but its name, or its blobs' ids.
fn only_names(line: &str, file: &str) -> bool {
    let (line, file) = (line.trim_end(), file.strip_prefix("b/").or(file.strip_prefix("a/")).unwrap_or(file));
    let is_ids = |rest: &str| rest.chars().all(|letter| letter.is_ascii_hexdigit() || ". ".contains(letter));
    let names = [format!("diff --git a/{file} b/{file}"), format!("--- a/{file}"), format!("+++ b/{file}")];
    names.iter().any(|name| name == line) || line.strip_prefix("index ").is_some_and(is_ids)
}

fn gap(lines: usize) -> Markup {
    html! { @if lines > 0 { div.left-out { "⋯ " (counted(lines, "line")) " left out. Download the file to read them." } } }
}

fn row(number: usize, line: &str, role: Role) -> Markup {
    let line = line.trim_end_matches(['\r', '\n']);
    let shown = clip(line, LINE_CHARS);
    let cut = html! { @if shown != line { span.left-out { " This line is cut. Download the file to read it." } } };
    let signed = || html! { span.sign { (shown[..1]) } (exact(&shown[1..])) (cut) "\n" };
    html! {
        @match role {
            Role::Plain => div data-line=(number) { (revealed(&shown, Strictness::Prose)) (cut) "\n" },
            Role::Heading => div.about data-line=(number) { (exact(&shown)) (cut) "\n" },
            Role::Added => ins data-line=(number) { (signed()) },
            Role::Removed => del data-line=(number) { (signed()) },
            Role::Kept => div data-line=(number) { (signed()) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_folds_by_file_and_keeps_each_line_under_its_number() {
        let git =
            "diff --git a/a.rs b/a.rs\nindex 1..2\n--- a/a.rs\n+++ b/a.rs\n@@ -1 +1,2 @@\n--- old\n+++ new\n+<b>\n";
        let plain = "--- my notes.md\t2027-01-01\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n";
        for line_end in ["\n", "\r\n"] {
            let html = render("change.txt", &[git, plain].concat().replace('\n', line_end)).0;
            let summaries =
                Vec::from_iter(html.split("<summary>").skip(1).filter_map(|rest| rest.split("</summary>").next()));
            let counts = |added, removed| {
                format!(r#"<span class="added">+{added}</span> <span class="removed">−{removed}</span>"#)
            };
            assert_eq!(summaries, [format!("a.rs {}", counts(2, 1)), format!("my notes.md {}", counts(0, 1))]);
            assert!(html.contains(r#"<ins data-line="8"><span class="sign">+</span>&lt;b&gt;"#), "{html}");
            assert_eq!(html.matches("data-line").count(), 8);
        }
    }

    #[test]
    fn a_name_with_a_space_is_given_once() {
        let diff =
            "diff --git a/my notes.md b/my notes.md\n--- a/my notes.md\t\n+++ b/my notes.md\t\n@@ -1 +1 @@\n-a\n+b\n";
        assert_eq!(render("changes.diff", diff).0.matches("my notes.md").count(), 1);
    }

    #[test]
    fn a_huge_diff_names_each_file_with_its_own_counts() {
        let file = |number| format!("--- /dev/null\n+++ b/{number}.txt\n@@ -0,0 +1,2000 @@\n{}", "+x\n".repeat(2000));
        let html = render("changes.diff", &String::from_iter((0..150).map(file))).0;
        assert_eq!((html.matches("<summary>").count(), html.matches(">+2000<").count()), (150, 150));
        assert!(render("x.diff", &"diff --git a b\n".repeat(8000)).0.contains("1500 more files left out"));
    }

    #[test]
    fn a_huge_text_shows_its_ends_and_says_what_is_left_out() {
        let html = render("build.log", &String::from_iter((1..=20_000).map(|number| format!("step {number}\n")))).0;
        assert!(["step 4000\n", "15000 lines left out", "step 19001\n"].iter().all(|part| html.contains(part)));
        for swollen in ["\u{202e}".repeat(1000) + "\n", "diff --git a b\n".into()] {
            assert!(render("x.diff", &swollen.repeat(8000)).0.len() < 3 * ROOM_BYTES);
        }
    }
}
