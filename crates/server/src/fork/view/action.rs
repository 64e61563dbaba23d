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

/// A call in one line, for lists. A human never rules on this alone.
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
        let is_patch = command.starts_with("*** Begin Patch");
        return html! { @if is_patch { (patch(&command)) } @else { pre.exact { (exact(&command)) } } };
    }
    if is_plan && let Some(plan) = take(fields, "plan") {
        return html! { div.prose { (markdown::render(&plan)) } };
    }
    if is_file && let Some(content) = take(fields, "content") {
        return diff::lines("", &content, None, Strictness::Exact, effort);
    }
    if let (Some(Value::String(old)), Some(Value::String(new))) = (fields.get("old_string"), fields.get("new_string")) {
        let shown = diff::lines(old, new, None, Strictness::Exact, effort);
        fields.retain(|name, _| name != "old_string" && name != "new_string");
        return shown;
    }
    let Some(Value::Array(edits)) = fields.get("edits") else { return html! {} };
    if edits.is_empty() || !edits.iter().all(Value::is_object) {
        return html! {};
    }
    let edits = (1..).zip(edits.clone()).map(|(number, input)| Action { tool: format!("edit {number}"), input });
    fields.shift_remove("edits");
    html! { @for edit in edits { (call(&edit, effort)) } }
}

fn patch(text: &str) -> Markup {
    let tag = |line: &str| match line.chars().next() {
        Some('+') => ChangeTag::Insert,
        Some('-') => ChangeTag::Delete,
        _ => ChangeTag::Equal,
    };
    html! { div.diff.signed { @for line in text.split_inclusive('\n') { (diff::line(tag(line), &exact(line))) } } }
}

fn value(value: &Value) -> Markup {
    // A text that would read as JSON keeps its quotes, so that "true" and true look different.
    let plain = value.as_str().filter(|text| !text.trim().is_empty() && serde_json::from_str::<Value>(text).is_err());
    html! { pre.exact { (exact(&plain.map_or_else(|| indented(value), str::to_owned))) } }
}

/// Lets the human edit a call: its one obvious text field if it has one, and else its whole input as JSON.
pub fn editor(fork: &Fork, call: &Action) -> Markup {
    let mut fields = call.input.as_object().cloned().unwrap_or_default();
    let obvious = ["command", "plan"].into_iter().find_map(|field| Some((field, take(&mut fields, field)?)));
    let (field, text) = obvious.unzip();
    let text = text.unwrap_or_else(|| indented(&call.input));
    // The page passes the other fields on as unparsed JSON text, since JavaScript would round large integers.
    let rest = if field.is_some() { Value::Object(fields).to_string() } else { String::new() };
    let facts = json!({"tool": call.tool, "field": field, "text": is_plan(call).then_some(&text), "rest": rest});
    html! {
        details.edit id={ "edit-" (fork.id) "-" (fork.wording.revision) } data-own data-editor=(facts) {
            summary { "Edit the " (field.unwrap_or("input")) " before allowing it" }
            // The parser drops a first newline, so one is supplied for it to drop.
            textarea.exact name="edit" rows="3" spellcheck="false" autocapitalize="off"
                aria-label="The call, as you would allow it" { "\n" (text) }
        }
    }
}
