//! What changed between two texts, and between two wordings of a fork.

use super::parts::revealed;
use forkdesk_rules::digest;
use forkdesk_rules::fork::Wording;
use forkdesk_rules::text::Strictness;
use maud::{Markup, html};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

/// Past this the diff is coarser, and still complete.
const EFFORT: Duration = Duration::from_millis(100);

/// `around` is how many unchanged lines to keep beside each change. With `None`, all are kept.
pub fn lines(old: &str, new: &str, around: Option<usize>, strictness: Strictness) -> Markup {
    let diff = TextDiff::configure().timeout(EFFORT).diff_lines(old, new);
    let groups = around.map_or_else(|| vec![diff.ops().to_vec()], |around| diff.grouped_ops(around));
    html! {
        div.diff {
            @for (index, group) in groups.iter().enumerate() {
                @if index > 0 { div.muted { "⋯" } }
                @for change in group.iter().flat_map(|op| diff.iter_inline_changes(op)) {
                    @let text = html! {
                        @for (differs, piece) in change.values() {
                            @if *differs { mark { (revealed(piece, strictness)) } } @else { (revealed(piece, strictness)) }
                        }
                    };
                    (line(change.tag(), &text))
                }
            }
        }
    }
}

pub fn line(tag: ChangeTag, text: &Markup) -> Markup {
    html! {
        @match tag {
            ChangeTag::Delete => del { (text) },
            ChangeTag::Insert => ins { (text) },
            ChangeTag::Equal => div { (text) },
        }
    }
}

/// Goes by the wording's JSON, so that a field added later cannot change unseen.
pub fn wordings(old: &Wording, new: &Wording) -> Markup {
    const DERIVED: [&str; 4] = ["revision", "shown", "salt", "worded_at"];
    let (old, new) = (digest::to_json(old), digest::to_json(new));
    let fields =
        |json: &Value| json.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect::<Vec<_>>();
    let removed = fields(&old).into_iter().filter(|field| new.get(field).is_none());
    let changed: Vec<String> = fields(&new)
        .into_iter()
        .chain(removed)
        .filter(|field| !DERIVED.contains(&field.as_str()) && old[field] != new[field])
        .collect();
    html! {
        @for field in &changed {
            p.label { (field) }
            (lines(&as_lines(&old[field]), &as_lines(&new[field]), Some(1), Strictness::Prose))
        }
        @if changed.is_empty() { p.muted { "The wording is the same." } }
    }
}

fn as_lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(as_lines).collect(),
        Value::Object(option) if option.len() == 2 && option.contains_key("label") => {
            format!("{}: {}", as_lines(&value["label"]).trim_end(), as_lines(&value["text"]))
        }
        other => format!("{other:#}\n"),
    }
}
