//! What changed between two texts, and between two wordings of a fork.

use crate::core::prelude::*;
use crate::core::view::parts::{indented, or_plain, revealed};
use forkdesk_rules::fork::Wording;
use forkdesk_rules::text::Strictness;
use similar::{ChangeTag, DiffOp, DiffTag, TextDiff};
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

/// `around` is how many unchanged lines to keep beside each change. With `None`, all are kept.
pub fn lines(old: &str, new: &str, around: Option<usize>, strictness: Strictness, effort: &Effort) -> Markup {
    let mut config = TextDiff::configure();
    // A lone carriage return ends a line too.
    let count = |text: &str| text.split(['\n', '\r']).count();
    if let Some(deadline) = effort.deadline_for(count(old) + count(new)) {
        config.deadline(deadline);
    }
    let diff = config.diff_lines(old, new);
    let groups = around.map_or_else(|| vec![diff.ops().to_vec()], |around| diff.grouped_ops(around));
    html! {
        div.diff {
            @for (index, group) in groups.iter().enumerate() {
                @if index > 0 { div.muted { "⋯" } }
                @for op in group { (run_of_lines(&diff, op, strictness, effort)) }
            }
        }
    }
}

/// Marks the words that differ, while there is effort left for that.
fn run_of_lines<'a>(diff: &'a Diff<'a>, op: &DiffOp, strictness: Strictness, effort: &Effort) -> Markup {
    let changes = || diff.iter_changes(op);
    let plain = || html! { @for change in changes() { (line(change.tag(), &revealed(change.value(), strictness))) } };
    if op.tag() != DiffTag::Replace {
        return plain();
    }
    let words_and_spaces = changes().map(|change| 2 * change.value().split_whitespace().count() + 1);
    let deadline = effort.deadline_for(words_and_spaces.sum());
    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
        return plain();
    }
    html! {
        @for change in diff.iter_inline_changes_deadline(op, deadline) {
            @let text = html! {
                @for (differs, piece) in change.values() {
                    @if *differs { mark { (revealed(piece, strictness)) } } @else { (revealed(piece, strictness)) }
                }
            };
            (line(change.tag(), &text))
        }
    }
}

pub fn line(tag: ChangeTag, text: &Markup) -> Markup {
    match tag {
        ChangeTag::Delete => html! { del { (text) } },
        ChangeTag::Insert => html! { ins { (text) } },
        ChangeTag::Equal => html! { div { (text) } },
    }
}

/// Compares the wordings as JSON, so that a field added later cannot change unseen.
pub fn wordings(old: &Wording, new: &Wording) -> Markup {
    const DERIVED: [&str; 5] = ["revision", "shown", "salt", "worded_at", "risks"];
    let (old, new) = (digest::to_json(old), digest::to_json(new));
    let fields = |json: &Value| Vec::from_iter(json.as_object().into_iter().flat_map(|fields| fields.keys().cloned()));
    let mut changed = fields(&new);
    changed.extend(fields(&old).into_iter().filter(|field| new.get(field).is_none()));
    changed.retain(|field| !DERIVED.contains(&field.as_str()) && old[field] != new[field]);
    html! {
        @for field in &changed { p.label { (field) } (changed_field(&as_lines(&old[field]), &as_lines(&new[field]))) }
        @if changed.is_empty() { p.muted { "The wording is the same." } }
    }
}

fn changed_field(old: &str, new: &str) -> Markup {
    let drawn = lines(old, new, Some(1), Strictness::Prose, &Effort::for_bytes(old.len() + new.len()));
    or_plain(drawn, &format!("It was:\n{old}\nIt is now:\n{new}"), Strictness::Prose)
}

fn as_lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(as_lines).collect(),
        Value::Object(option) if option.len() == 2 && option.contains_key("label") => {
            format!("{}: {}", as_lines(&value["label"]).trim_end(), as_lines(&value["text"]))
        }
        other => format!("{}\n", indented(other)),
    }
}
