//! A tool call, shown whole. Known shapes get a form that reads well, and every other field is listed after them.

use super::diff::{self, Effort};
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{exact, indented, or_plain};
use forkdesk_rules::fork::Action;
use forkdesk_rules::text::Strictness;
use serde_json::Map;
use similar::ChangeTag;

type Fields = Map<String, Value>;

pub fn show(action: &Action) -> Markup {
    let source = format!("{}: {}", action.tool, action.input);
    or_plain(call(action, &Effort::for_bytes(source.len())), &source, Strictness::Exact)
}

fn call(action: &Action, effort: &Effort) -> Markup {
    let Value::Object(fields) = &action.input else {
        return html! { div.call { p.label { (exact(&action.tool)) } (value(&action.input)) } };
    };
    let mut fields = fields.clone();
    let path = take(&mut fields, "file_path");
    let main = main_part(&mut fields, path.is_some(), is_plan(action), effort);
    html! {
        div.call {
            p.label { span.as-written { (exact(&action.tool)) } }
            @if let Some(path) = path { p.path { code { (exact(&path)) } } }
            (main)
            @if !fields.is_empty() {
                dl.fields { @for (name, field) in &fields { dt { (exact(name)) } dd { (value(field)) } } }
            }
        }
    }
}

/// A call in one line, for lists. It is never what she rules on.
pub fn gist(action: &Action) -> String {
    forkdesk_rules::text::clip(&format!("{}: {}", action.tool, action.subject().replace('\n', " ⏎ ")), 160)
}

pub fn is_plan(action: &Action) -> bool {
    action.tool == "ExitPlanMode" && action.input["plan"].is_string()
}

fn take(fields: &mut Fields, name: &str) -> Option<String> {
    let text = fields.get(name)?.as_str()?.to_owned();
    fields.shift_remove(name);
    Some(text)
}

/// Takes out of `fields` what it shows.
fn main_part(fields: &mut Fields, is_file: bool, is_plan: bool, effort: &Effort) -> Markup {
    if let Some(command) = take(fields, "command") {
        return if command.starts_with("*** Begin Patch") {
            patch(&command)
        } else {
            html! { pre.exact { (exact(&command)) } }
        };
    }
    if is_plan && let Some(plan) = take(fields, "plan") {
        return html! { div.prose { (markdown::render(&plan)) } };
    }
    if is_file && let Some(content) = take(fields, "content") {
        return diff::lines("", &content, None, Strictness::Exact, effort);
    }
    if fields.get("old_string").is_some_and(Value::is_string)
        && let (Some(new), Some(old)) =
            (fields.get("new_string").and_then(Value::as_str), fields["old_string"].as_str())
    {
        let shown = diff::lines(old, new, None, Strictness::Exact, effort);
        fields.retain(|name, _| name != "old_string" && name != "new_string");
        return shown;
    }
    let edits = fields
        .get("edits")
        .and_then(Value::as_array)
        .filter(|edits| !edits.is_empty() && edits.iter().all(Value::is_object));
    let Some(edits) = edits.cloned() else { return html! {} };
    fields.shift_remove("edits");
    html! { @for (number, input) in (1..).zip(edits) { (call(&Action { tool: format!("edit {number}"), input }, effort)) } }
}

fn patch(text: &str) -> Markup {
    html! {
        div.diff.signed {
            @for line in text.split_inclusive('\n') {
                @let tag = match line.chars().next() { Some('+') => ChangeTag::Insert, Some('-') => ChangeTag::Delete, _ => ChangeTag::Equal };
                (diff::line(tag, &exact(line)))
            }
        }
    }
}

fn value(value: &Value) -> Markup {
    // A text that would read as JSON keeps its quotes, so that "true" and true look different.
    let plain = value.as_str().filter(|text| !text.trim().is_empty() && serde_json::from_str::<Value>(text).is_err());
    html! { pre.exact { (exact(&plain.map_or_else(|| indented(value), str::to_owned))) } }
}

/// How the page lets her edit a call: one text field if it has an obvious one, and else the input's JSON.
pub struct Editor {
    pub field: Option<&'static str>,
    pub text: String,
    /// The other fields, as JSON text that the page passes on unparsed, since JavaScript would round large integers.
    pub rest: String,
}

pub fn editor(action: &Action) -> Editor {
    let mut fields = action.input.as_object().cloned().unwrap_or_default();
    match ["command", "plan"].into_iter().find_map(|field| Some((field, take(&mut fields, field)?))) {
        Some((field, text)) => Editor { field: Some(field), text, rest: Value::Object(fields).to_string() },
        None => Editor { field: None, text: indented(&action.input), rest: String::new() },
    }
}
