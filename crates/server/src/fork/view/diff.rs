//! What changed between two texts.

use crate::core::prelude::*;
use crate::core::view::parts::{or_plain, own_words, revealed};
use forkdesk_rules::fork::Comment;
use forkdesk_rules::text::{Strictness, lines_with_ends};
use similar::{Change, ChangeTag, DiffOp, DiffTag, TextDiff};
use std::cell::Cell;
use std::time::Instant;

type Diff<'a> = TextDiff<'a, 'a, 'a, str>;

/// What may be spent on all the diffs of one call or one revision. Past it they are coarser, and still complete.
pub struct Effort {
    /// Small diffs are counted in steps rather than timed, so that they come out the same however busy the desk is.
    steps: Cell<usize>,
    deadline: Instant,
}

impl Effort {
    pub fn for_bytes(bytes: usize) -> Self {
        let allowed = Duration::from_millis(3) + Duration::from_nanos(100 * bytes as u64);
        Self { steps: Cell::new(1_000_000), deadline: Instant::now() + allowed }
    }

    /// When a comparison of this many lines or words must give up, if ever.
    fn deadline_for(&self, items: usize) -> Option<Instant> {
        let Some(left) = self.steps.get().checked_sub(items.saturating_mul(items)) else { return Some(self.deadline) };
        self.steps.set(left);
        None
    }
}

/// One line of a diff.
struct Row {
    tag: ChangeTag,
    /// Its number in the old text and in the new, from 1.
    old: Option<usize>,
    new: Option<usize>,
    text: Markup,
}

/// The rows of each run of lines that are kept, added, removed or replaced.
fn runs(old: &str, new: &str, strictness: Strictness, effort: &Effort) -> Vec<Vec<Row>> {
    let mut config = TextDiff::configure();
    if let Some(deadline) = effort.deadline_for(lines_with_ends(old).count() + lines_with_ends(new).count()) {
        config.deadline(deadline);
    }
    let diff = config.diff_lines(old, new);
    diff.ops().iter().map(|op| run_of_lines(&diff, op, strictness, effort)).collect()
}

/// Marks the words that differ, while there is effort left for that.
fn run_of_lines<'a>(diff: &'a Diff<'a>, op: &DiffOp, strictness: Strictness, effort: &Effort) -> Vec<Row> {
    let row = |tag, old: Option<usize>, new: Option<usize>, text| Row {
        tag,
        old: old.map(|at| at + 1),
        new: new.map(|at| at + 1),
        text,
    };
    let changes = || diff.iter_changes(op);
    let plain = || {
        let plain = |change: Change<&str>| {
            row(change.tag(), change.old_index(), change.new_index(), revealed(change.value(), strictness))
        };
        changes().map(plain).collect()
    };
    if op.tag() != DiffTag::Replace {
        return plain();
    }
    let words_and_spaces = changes().map(|change| 2 * change.value().split_whitespace().count() + 1);
    let deadline = effort.deadline_for(words_and_spaces.sum());
    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
        return plain();
    }
    let marked = diff.iter_inline_changes_deadline(op, deadline).map(|change| {
        let text = html! {
            @for (differs, piece) in change.values() {
                @if *differs { mark { (revealed(piece, strictness)) } } @else { (revealed(piece, strictness)) }
            }
        };
        row(change.tag(), change.old_index(), change.new_index(), text)
    });
    marked.collect()
}

/// An edit, whole. Its lines are numbered as `Action::text` has them, after the `before` of earlier edits.
pub fn edit(old: &str, new: &str, before: usize, effort: &Effort) -> Markup {
    let new_lines = lines_with_ends(new).count();
    html! {
        div.diff {
            @for row in runs(old, new, Strictness::Exact, effort).iter().flatten() {
                (line(row.tag, row.new.or(row.old.map(|old| new_lines + old)).map(|number| before + number), &row.text))
            }
        }
    }
}

pub fn line(tag: ChangeTag, number: Option<usize>, text: &Markup) -> Markup {
    match tag {
        ChangeTag::Delete => html! { del data-line=[number] { (text) } },
        ChangeTag::Insert => html! { ins data-line=[number] { (text) } },
        ChangeTag::Equal => html! { div data-line=[number] { (text) } },
    }
}

/// What changed in a text, with a line on either side. Each comment on the old text stands under its passage.
pub fn changes(old: &str, new: &str, comments: &[(&str, &Comment)]) -> Markup {
    // A short passage and its replacement stay together, and a comment comes after both.
    const SHORT_RUN: usize = 6;
    let [old, new] =
        [old, new].map(|text| if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") });
    let on_line = |row: &Row| Vec::from_iter(comments.iter().filter(|(_, comment)| Some(comment.line) == row.old));
    let mut rows = Vec::new();
    for run in runs(&old, &new, Strictness::Prose, &Effort::for_bytes(old.len() + new.len())) {
        let together =
            if run.len() <= SHORT_RUN && run.iter().all(|row| row.tag != ChangeTag::Equal) { SHORT_RUN } else { 1 };
        for passage in run.chunks(together) {
            let said = Vec::from_iter(passage.iter().flat_map(on_line));
            let is_kept = passage[0].tag == ChangeTag::Equal;
            let drawn = html! {
                @for row in passage { (line(row.tag, None, &row.text)) }
                @for (by, comment) in &said {
                    div.earlier-comment { (own_words(by, &comment.words)) @if is_kept { p.label.overdue { "This line has not changed" } } }
                }
            };
            rows.push((!is_kept || !said.is_empty(), drawn));
        }
    }
    let is_shown = |at: usize| rows[at.saturating_sub(1)..rows.len().min(at + 2)].iter().any(|(matters, _)| *matters);
    let shown = Vec::from_iter((0..rows.len()).filter(|at| is_shown(*at)));
    let drawn = html! {
        div.diff {
            @for (index, group) in shown.chunk_by(|a, b| a + 1 == *b).enumerate() {
                @if index > 0 { div.muted { "⋯" } }
                @for at in group { (rows[*at].1) }
            }
        }
    };
    let said = String::from_iter(
        comments.iter().map(|(by, comment)| format!("\n{by} wrote, on line {}: {}", comment.line, comment.words)),
    );
    or_plain(drawn, &format!("It was:\n{old}\nIt is now:\n{new}{said}"), Strictness::Prose)
}
