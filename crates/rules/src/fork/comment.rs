//! A human's comments on single lines of what a fork shows.

use super::{Action, Content, Fork};
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use crate::text;
use serde_json::Value;

pub const CONTEXT: &str = "context";
pub const ACTION: &str = "action";
const QUOTE_CHARS: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    /// `context`, `action`, or the name of one of the fork's attachments.
    pub on: String,
    /// Counts from 1.
    pub line: usize,
    /// What the human typed, byte for byte.
    pub words: String,
    /// The asker's text that it is about: a passage that begins in that line or, by default, the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Where a line of a diff or an edit is, such as `src/cart.rs:12` or `line 2 of the old text`. The desk fills this in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

/// A comment that is not signed yet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftComment {
    pub on: String,
    pub line: usize,
    pub words: String,
    pub quote: Option<String>,
    /// The line as the page showed it, by which it is found again after a revision.
    pub seen: String,
}

impl Comment {
    /// An entry's comments. If they were erased, one that says so stands for them.
    pub(super) fn all_of(entry: &Entry) -> Result<Vec<Self>, BadEntry> {
        let erased = entry.has_lost(part::COMMENTS).then(|| Self { words: ERASED.into(), ..Self::default() });
        Ok(entry.json_of(part::COMMENTS)?.unwrap_or_else(|| Vec::from_iter(erased)))
    }

    /// Such as `line 12 of server.log`.
    pub fn place(&self) -> String {
        match self.on.as_str() {
            _ if let Some(at) = &self.at => at.clone(),
            "" => "a line".into(),
            ACTION => format!("line {}", self.line),
            CONTEXT => format!("line {} of the context", self.line),
            name => format!("line {} of {name}", self.line),
        }
    }
}

/// The comments on each text come together, from its first line to its last.
pub fn in_order(comments: &[Comment]) -> Vec<&Comment> {
    let mut ordered = Vec::from_iter(comments);
    ordered.sort_by_key(|comment| (comments.iter().position(|first| first.on == comment.on), comment.line));
    ordered
}

impl Action {
    /// The text whose lines a comment counts: a command, a plan, a file's content, or each edit's new and old text.
    pub fn text(&self) -> String {
        let Some(sides) = self.sides_of_edits() else {
            return self.whole_text().map_or_else(|| format!("{:#}", self.input), String::from);
        };
        let lines = sides.into_iter().flatten().flat_map(text::lines_with_ends);
        lines.map(|line| format!("{}\n", line.trim_end_matches(['\r', '\n']))).collect()
    }

    fn whole_text(&self) -> Option<&str> {
        ["command", "plan", "content"].iter().find_map(|field| self.input[field].as_str())
    }

    /// The new and the old text of each edit, if the call is made of edits.
    fn sides_of_edits(&self) -> Option<Vec<[&str; 2]>> {
        fn sides(edit: &Value) -> Option<[&str; 2]> {
            Some([edit["new_string"].as_str()?, edit["old_string"].as_str()?])
        }
        match sides(&self.input) {
            _ if self.whole_text().is_some() => None,
            Some(one) => Some(vec![one]),
            None => self.input["edits"].as_array()?.iter().map(sides).collect(),
        }
    }

    /// The agent never saw its edits as one text, so a line of that text is named by its place in its own edit.
    fn place_in_its_edit(&self, mut line: usize) -> Option<String> {
        let edits = self.sides_of_edits()?;
        for (number, sides) in (1..).zip(&edits) {
            for (name, side) in ["new", "old"].iter().zip(sides) {
                let length = text::lines_with_ends(side).count();
                if line <= length {
                    let edit = if edits.len() > 1 { format!(" of edit {number}") } else { String::new() };
                    return Some(format!("line {line} of the {name} text{edit}"));
                }
                line -= length;
            }
        }
        None
    }
}

impl Content {
    /// The text of its context or its call, as a comment names them.
    pub fn text_named(&self, on: &str) -> Option<String> {
        match on {
            CONTEXT => self.context.clone(),
            ACTION => self.action.as_ref().map(Action::text),
            _ => None,
        }
    }
}

/// Checks that each comment is on a line of the fork as it was `shown`, and has it quote that line.
///
/// `attached` has the text of each attachment that a comment names.
pub fn quote(
    fork: &Fork,
    shown: Option<&str>,
    comments: &mut [Comment],
    mut attached: BTreeMap<String, String>,
) -> Result<(), Refusal> {
    shown.map_or(Ok(()), |shown| fork.check_shown(shown))?;
    input::at_most("comments", comments.len(), limits::COMMENTS)?;
    input::long("comments", &digest::canonical(&comments), limits::ANSWER_BYTES)?;
    attached.extend([CONTEXT, ACTION].into_iter().filter_map(|on| Some((on.into(), fork.content().text_named(on)?))));
    let texts =
        BTreeMap::from_iter(attached.iter().map(|(on, text)| (on, Vec::from_iter(text::lines_with_ends(text)))));
    for (index, Comment { on, line, words, quote, at }) in comments.iter_mut().enumerate() {
        let field = |name: &str| format!("comments[{index}].{name}");
        input::words(&field("words"), words)?;
        let no_such_text = || format!("is {:?}, and this fork has no text by that name", text::clip(on, 60));
        let lines = texts.get(on).ok_or_else(|| invalid(&field("on"), no_such_text()))?;
        let no_such_line = || format!("is {line}, and must be from 1 to {}", lines.len());
        let found = line.checked_sub(1).and_then(|index| lines.get(index));
        let found = found.ok_or_else(|| invalid(&field("line"), no_such_line()))?;
        quote.get_or_insert_with(|| text::clip(found.trim_end_matches(['\r', '\n']), QUOTE_CHARS));
        *at = match on.as_str() {
            CONTEXT => None,
            ACTION => fork.content().action.as_ref().and_then(|action| action.place_in_its_edit(*line)),
            _ => place_in_its_file(&lines[..*line]),
        };
    }
    Ok(())
}

/// Where the last of these lines is, if they are the start of a diff. A removed line has its number in the old file.
fn place_in_its_file(lines: &[&str]) -> Option<String> {
    let (line, before) = lines.split_last().filter(|(line, _)| line.starts_with(['+', '-', ' ']))?;
    let hunk = before.iter().rposition(|line| line.starts_with("@@ -"))?;
    let heads_a_file =
        |three: &&[&str]| three.iter().zip(["--- ", "+++ ", "@@ -"]).all(|(line, start)| line.starts_with(start));
    let names = before[..=hunk].windows(3).rfind(heads_a_file)?;
    let (side, other, note) = if line.starts_with('-') { (0, '+', ", removed") } else { (1, '-', "") };
    let range = before[hunk].split(' ').nth(1 + side)?.get(1..)?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let passed = before[hunk + 1..].iter().filter(|line| !line.starts_with([other, '\\'])).count();
    let number = first.parse::<usize>().ok().filter(|_| count.parse().is_ok_and(|count: usize| passed < count))?;
    let path = names[side].get(4..)?.trim_end().split('\t').next()?;
    // Git quotes a name that has an odd character.
    let unquoted = serde_json::from_str::<String>(path).ok();
    let path = unquoted.as_deref().unwrap_or(path);
    let path = path.strip_prefix(["a/", "b/"][side]).unwrap_or(path);
    Some(format!("{}:{}{note}", text::clip(path, 300), number.saturating_add(passed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_a_diff_is_found_in_its_file() {
        let diff = "diff --git a/a.rs b/a.rs\n--- a/a.rs\n+++ b/a.rs\n@@ -3,2 +3,2 @@\n one\n-two\n+2\n@@ -20 +21,2 @@ fn x\n ten\n+11\n\
                    --- a/old name.md\t\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n";
        let lines = Vec::from_iter(text::lines_with_ends(diff));
        let places = (1..=lines.len()).map(|line| place_in_its_file(&lines[..line]).unwrap_or_default());
        let expected = "||||a.rs:3|a.rs:4, removed|a.rs:4||a.rs:21|a.rs:22||||old name.md:1, removed";
        assert_eq!(Vec::from_iter(places).join("|"), expected);
    }
}
