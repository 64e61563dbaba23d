//! Marks what is dangerous in a call, by the patterns in `risks.toml`.
//!
//! Those list what is known to be bad, so they can never be whole. That is why they only ever add caution: nothing is
//! allowed for lacking a mark.

mod command;
mod file;

pub use file::always_marks_changes_in;
pub(super) use file::spares_scripts;

use super::programs::{TABLE, words_of};
use super::project::Project;
use super::{Access, Act, Call, Run, any_matches, sql, tool};
use crate::text::{Strictness, clip, reveal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::LazyLock;
use wildmatch::WildMatch;

pub(super) const TEXT: &str = include_str!("../risks.toml");
const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/risks.json"));
const MOST_RISKS: usize = 12;

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| serde_json::from_str(JSON).expect("a test reads the patterns"));

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Danger {
    Destroys,
    Secrets,
    SendsData,
    RunsDownload,
    ChangesSettings,
    LeavesProject,
    RaisesPrivilege,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Risk {
    pub code: Danger,
    pub reason: String,
    /// The text in the call that it is about.
    #[serde(skip)]
    pub part: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patterns {
    secrets: String,
    not_secrets: String,
    secret_variables: String,
    settings: String,
    script_manifests: String,
    other_manifests: String,
    script_headings: String,
    guarded: String,
    impersonal: String,
    steering_variables: String,
    outward_tasks: String,
    live: String,
    downloaders: String,
    interpreters: String,
    sql_clients: String,
    destroying_tools: String,
    commands: Vec<Marked>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Marked {
    code: Danger,
    reason: String,
    names: String,
    with: Option<String>,
    #[serde(default)]
    unless: String,
    #[serde(default)]
    unless_local: bool,
    #[serde(default)]
    unless_given_arguments: bool,
    #[serde(default)]
    least_words: usize,
    #[serde(default)]
    only_inside_another: bool,
}

pub(super) fn steers_programs(variable: &str) -> bool {
    any_matches(&PATTERNS.steering_variables, &variable.to_lowercase())
}

pub(super) fn reaches_outward(word: &str) -> bool {
    any_matches(&PATTERNS.outward_tasks, word) || is_live(word)
}

pub(super) fn is_live(word: &str) -> bool {
    any_matches(&PATTERNS.live, word)
}

pub(super) fn is_guarded(steps: &[String]) -> bool {
    ends_in(&PATTERNS.guarded, steps)
}

/// Whether a path's last step is one of the names. A pattern such as `*.json` counts where it reaches the top folder.
fn ends_in(names: &str, steps: &[String]) -> bool {
    let Some((name, folders)) = steps.split_last() else { return false };
    let name = name.to_lowercase();
    any_matches(names, &name) || (folders.iter().all(|folder| folder == "**") && could_expand_to(names, &name))
}

pub(super) fn downloads(run: &Run) -> bool {
    any_matches(&PATTERNS.downloaders, run.program_name())
}

pub(super) fn names_a_secret(path: &str) -> bool {
    let steps = Vec::from_iter(path.split(['/', ':']).map(str::to_lowercase));
    let is_exempt = steps.last().is_some_and(|name| any_matches(&PATTERNS.not_secrets, name));
    !is_exempt && has_one_of(&PATTERNS.secrets, &steps)
}

/// The secret that a filter on names is aimed at, such as `.env` for `*.env*` or `.pem` for `*.{pem,txt}`.
pub(super) fn secret_in_filter(filter: &str) -> Option<String> {
    let names =
        filter.split(['{', ',', '}']).map(|choice| choice.rsplit('/').next().unwrap_or(choice).trim_matches('*'));
    let mut spellings =
        names.flat_map(|name| [Some(name.to_owned()), filter.contains(".{").then(|| format!(".{name}"))]).flatten();
    spellings.find(|name| names_a_secret(name)).filter(|_| !filter.starts_with('!'))
}

pub(super) fn is_a_setting(steps: &[String]) -> bool {
    has_one_of(&PATTERNS.settings, &Vec::from_iter(steps.iter().map(|step| step.to_lowercase())))
}

/// Nearly any pattern could match some name that is listed, so one counts only if it is aimed at hidden files.
fn has_one_of(names: &str, steps: &[String]) -> bool {
    let is_listed = |step: &String| any_matches(names, step) || (step.starts_with('.') && could_expand_to(names, step));
    steps.iter().any(is_listed) || steps.windows(2).any(|pair| is_pair_in(names, pair))
}

fn is_pair_in(names: &str, pair: &[String]) -> bool {
    names.split_whitespace().any(|listed| listed.contains('/') && super::matches(listed, &pair.join("/")))
}

/// Whether a name is a shell pattern that could stand for one of those listed.
fn could_expand_to(names: &str, name: &str) -> bool {
    let pattern = match (name.split_once('['), name.rsplit_once(']')) {
        _ if !name.contains(['*', '?', '[']) => return false,
        (Some((before, _)), Some((_, after))) => WildMatch::new(&format!("{before}?{after}")),
        _ => WildMatch::new(name),
    };
    let is_reached = |listed: &&str| listed.starts_with('.') == name.starts_with('.') && !listed.starts_with('*');
    names.split_whitespace().filter(is_reached).any(|listed| pattern.matches(listed.trim_end_matches('*')))
}

impl Call {
    fn mark(&mut self, code: Danger, reason: &str, part: &str) {
        let risk = Risk { code, reason: reveal(&clip(reason, 300), Strictness::Exact), part: part.into() };
        if self.risks.len() < MOST_RISKS && !self.risks.contains(&risk) {
            self.risks.push(risk);
        }
    }

    pub(super) fn mark_variable(&mut self, name: &str, part: &str) {
        if any_matches(&PATTERNS.secret_variables, &name.to_lowercase()) {
            self.mark(Danger::Secrets, &format!("Uses the secret in ${name}"), part);
        } else if !any_matches(&TABLE.names.printable, name) && !any_matches(&TABLE.names.settings, name) {
            self.add(part, Act::Unknown("it reads a variable that may hold a secret"));
        }
    }

    pub(super) fn mark_sandbox(&mut self, input: &Value) {
        if input["dangerouslyDisableSandbox"] == true {
            self.mark(Danger::RaisesPrivilege, "Runs outside its sandbox", "");
        }
    }

    /// For a tool that is not well known: its name, and any SQL or path in its fields.
    pub(super) fn mark_fields(&mut self, project: &Project, tool: &str, input: &Value) {
        let name = tool::name_words(tool);
        if name.iter().any(|word| any_matches(&PATTERNS.destroying_tools, word)) {
            self.mark(Danger::Destroys, "The tool's name says that it deletes something", "");
        }
        let mut fields = vec![(String::new(), input)];
        while let Some((field, value)) = fields.pop() {
            let is_like = |names: &str| words_of(&field).iter().any(|word| any_matches(names, word));
            match value {
                Value::Object(inner) => fields.extend(inner.iter().map(|(name, value)| (name.clone(), value))),
                Value::Array(items) => fields.extend(items.iter().map(|item| (field.clone(), item))),
                Value::String(text) if is_like("sql q query queries statement* stmt script migration ddl command") => {
                    if let Some((code, reason)) =
                        sql::danger(text).filter(|_| !name.iter().any(|word| word == "search"))
                    {
                        self.mark(code, reason, text);
                    }
                }
                Value::String(text)
                    if is_like("path* file* dir* folder source destination") || text.starts_with("file://") =>
                {
                    let is_on_a_disk =
                        tool::writes(tool) && name.iter().any(|word| any_matches("file* dir* editor", word));
                    let access = if is_on_a_disk { Access::Write } else { Access::Read };
                    if let Some(file) = project.file(&project.directory, text.trim_start_matches("file://"), access) {
                        self.mark_file(project, &file);
                    }
                }
                _ => {}
            }
        }
    }
}
