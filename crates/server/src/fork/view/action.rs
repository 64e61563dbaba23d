//! A tool call, shown whole. Known shapes get a form that reads well, and every other field is listed after them.

use super::approval::highlighted;
use super::diff::{self, Effort};
use crate::attachment::view::language_of;
use crate::core::lookup::visible;
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::{exact, indented, or_plain};
use forkdesk_rules::call::edit;
use forkdesk_rules::call::risk::Risk;
use forkdesk_rules::call::tool::{Shape, shape_of};
use forkdesk_rules::fork::Action;
use forkdesk_rules::fork::comment::ACTION;
use forkdesk_rules::text::{Strictness, lines_with_ends};
use serde_json::Map;
use similar::ChangeTag;
use std::cell::Cell;

type Fields = Map<String, Value>;

const PATCH: &str = "*** Begin Patch";

/// What the parts of one call are drawn with.
struct Drawing<'a> {
    risks: &'a [Risk],
    effort: Effort,
    /// How many lines the edits so far have.
    lines: Cell<usize>,
}

/// For a call that nobody is asked about, such as a human's own edit.
pub fn show(action: &Action) -> Markup {
    whole(action, action, Some(&action.tool), &[], false)
}

pub fn show_for_comments(action: &Action) -> Markup {
    whole(action, action, Some(&action.tool), &[], true)
}

/// The field that says what a call is mainly about, and its text.
fn subject(action: &Action) -> Option<(&'static str, &str)> {
    let mut found = ["command", "cmd", "file_path", "url"]
        .into_iter()
        .filter_map(|field| Some((field, action.input[field].as_str()?)));
    found.next().filter(|(_, text)| !text.starts_with(PATCH) && !text.trim().is_empty())
}

/// The title of a call's card. It is never shortened, apart from the working directory at the start of a file's path.
pub fn heading(fork: &Fork, action: &Action, risks: &[Risk]) -> Markup {
    let directory = fork.content().source.as_ref().and_then(|source| source.directory.as_deref());
    let tool = html! { span.tool { (exact(&action.tool)) } " " };
    match subject(action) {
        Some(("file_path", path)) => {
            let path =
                exact(directory.and_then(|directory| path.strip_prefix(directory)?.strip_prefix('/')).unwrap_or(path));
            html! { (tool) code { @if risks.is_empty() { (path) } @else { mark.risky { (path) } } } }
        }
        Some((_, text)) => html! {
            @if shape_of(&action.tool) != Some(Shape::Shell) { (tool) }
            code { (or_plain(highlighted(text, risks), text, Strictness::Exact)) }
        },
        None => html! { code { (exact(&action.tool)) } },
    }
}

/// All of a call's input that its heading does not have.
pub fn beneath_its_heading(action: &Action, risks: &[Risk]) -> Markup {
    let field = subject(action).map(|(field, _)| field);
    let mut rest = action.clone();
    if let Some((fields, field)) = rest.input.as_object_mut().zip(field) {
        fields.shift_remove(field);
    }
    whole(action, &rest, None, risks, true)
}

/// Draws `rest`, which is all or some of `action`.
fn whole(action: &Action, rest: &Action, label: Option<&str>, risks: &[Risk], takes_comments: bool) -> Markup {
    let source = format!("{}: {}", rest.tool, rest.input);
    let drawing = Drawing { risks, effort: Effort::for_bytes(source.len()), lines: Cell::new(0) };
    let path = action.input["file_path"].as_str();
    let drawn = html! {
        div.call data-on=[takes_comments.then_some(ACTION)] data-file-language=[path.map(language_of)] {
            (call(rest, label, path.is_some(), &drawing))
        }
    };
    or_plain(drawn, &source, Strictness::Exact)
}

fn call(action: &Action, label: Option<&str>, is_file: bool, drawing: &Drawing) -> Markup {
    let risks = drawing.risks;
    let label = html! { @if let Some(label) = label { p.label { span.as-written { (exact(label)) } } } };
    let Value::Object(fields) = &action.input else {
        return html! { (label) (value(&action.input, risks)) };
    };
    let mut fields = fields.clone();
    let path = take(&mut fields, "file_path");
    let main = main_part(&mut fields, is_file || path.is_some(), is_plan(action), drawing);
    // This is what an edit does if it says nothing.
    fields.retain(|name, given| name != "replace_all" || *given != false);
    html! {
        (label)
        @if let Some(path) = path { p.path { code { (exact(&path)) } } }
        (main)
        @if !fields.is_empty() {
            dl.fields { @for (name, field) in &fields { dt { (exact(name)) } dd { (value(field, risks)) } } }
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
fn main_part(fields: &mut Fields, is_file: bool, is_plan: bool, drawing: &Drawing) -> Markup {
    let Drawing { risks, effort, lines } = drawing;
    let edit = |old: &str, new: &str| {
        let before = lines.replace(lines.get() + lines_with_ends(old).count() + lines_with_ends(new).count());
        diff::edit(old, new, before, effort)
    };
    if let Some(command) = take(fields, "command") {
        let is_patch = command.starts_with(PATCH);
        return html! { @if is_patch { (patch(&command, risks)) } @else { pre.exact { (exact(&command)) } } };
    }
    if is_plan && let Some(plan) = take(fields, "plan") {
        return html! { div.prose { (markdown::render_by_lines(&plan)) } };
    }
    if is_file && let Some(content) = take(fields, "content") {
        return edit("", &content);
    }
    if let (Some(Value::String(old)), Some(Value::String(new))) = (fields.get("old_string"), fields.get("new_string")) {
        let shown = edit(old, new);
        fields.retain(|name, _| name != "old_string" && name != "new_string");
        return shown;
    }
    let Some(Value::Array(edits)) = fields.get("edits") else { return html! {} };
    if edits.is_empty() || !edits.iter().all(Value::is_object) {
        return html! {};
    }
    let edits = (1..).zip(edits.clone()).map(|(number, input)| Action { tool: format!("edit {number}"), input });
    fields.shift_remove("edits");
    html! { @for edit in edits { div.call { (call(&edit, Some(&edit.tool), false, drawing)) } } }
}

fn patch(text: &str, risks: &[Risk]) -> Markup {
    let tag = |line: &str| match line.chars().next() {
        Some('+') => ChangeTag::Insert,
        Some('-') => ChangeTag::Delete,
        _ => ChangeTag::Equal,
    };
    html! {
        div.diff.signed {
            @for (number, line) in (1..).zip(lines_with_ends(text)) {
                @let names_a_file = line.starts_with("***");
                (diff::line(tag(line), Some(number), &highlighted(line, if names_a_file { risks } else { &[] })))
            }
        }
    }
}

fn value(value: &Value, risks: &[Risk]) -> Markup {
    // A text that would read as JSON keeps its quotes, so that "true" and true look different.
    let plain = value.as_str().filter(|text| !text.trim().is_empty() && serde_json::from_str::<Value>(text).is_err());
    html! { pre.exact { (highlighted(&plain.map_or_else(|| indented(value), str::to_owned), risks)) } }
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edited {
    id: ForkId,
    /// The edited input, as JSON text.
    input: String,
}

/// Refuses an edit that could not run, and lists the risks that it adds. The page asks before it signs.
pub async fn check_edit(call: Call, Edited { id, input }: Edited) -> Result<Value, Stop> {
    call.read(move |db, who| {
        let fork = visible(db, &id, who)?;
        let asked = fork.content().action.as_ref().ok_or_else(|| invalid("id", "is no tool call"))?;
        input::long("action", &input, limits::ACTION_BYTES)?;
        let edited = Action { tool: asked.tool.clone(), input: input::parse_json(input.as_bytes())? };
        edit::check(&asked.tool, &asked.input, &edited.input)?;
        let [before, after] =
            [asked, &edited].map(|action| action.read(fork.content().source.as_ref()).distinct_risks());
        let added = after.iter().filter(|risk| before.iter().all(|known| known.reason != risk.reason));
        Ok(json!({"risks": Vec::from_iter(added.map(|risk| &risk.reason))}))
    })
    .await
}
