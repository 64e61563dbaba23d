//! Marks what is dangerous in a call, by the patterns in `risks.toml`.
//!
//! Those list what is known to be bad, so they can never be whole. That is why they only ever add caution: nothing is
//! allowed for lacking a mark.

mod command;
mod file;

pub use file::always_marks_changes_in;
pub(super) use file::spares_scripts;

use super::programs::words_of;
use super::project::Project;
use super::{Access, Call, Run, any_matches, sql, tool};
use crate::text::{Strictness, clip, reveal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::LazyLock;
use wildmatch::WildMatch;

pub(super) const TEXT: &str = include_str!("../risks.toml");
const MOST_RISKS: usize = 12;

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| toml::from_str(TEXT).expect("a test reads the patterns"));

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
    any_matches(&PATTERNS.outward_tasks, word)
}

pub(super) fn is_guarded(name: &str) -> bool {
    could_be(&PATTERNS.guarded, name)
}

pub(super) fn downloads(run: &Run) -> bool {
    any_matches(&PATTERNS.downloaders, run.program_name())
}

pub(super) fn names_a_secret(path: &str) -> bool {
    let steps = Vec::from_iter(path.split(['/', ':']).map(str::to_lowercase));
    // Nearly any pattern could match `id_rsa`, so one counts only if it seems aimed at a secret.
    let is_aimed = |step: &str| step.starts_with('.') || step.chars().take(3).all(char::is_alphanumeric);
    let is_secret =
        |step: &String| any_matches(&PATTERNS.secrets, step) || (is_aimed(step) && could_be(&PATTERNS.secrets, step));
    let is_exempt = steps.last().is_some_and(|name| any_matches(&PATTERNS.not_secrets, name));
    !is_exempt && (steps.iter().any(is_secret) || steps.windows(2).any(|pair| is_pair_in(&PATTERNS.secrets, pair)))
}

pub(super) fn is_a_setting(steps: &[String]) -> bool {
    let steps = Vec::from_iter(steps.iter().map(|step| step.to_lowercase()));
    let settings = &PATTERNS.settings;
    steps.iter().any(|step| could_be(settings, step)) || steps.windows(2).any(|pair| is_pair_in(settings, pair))
}

fn is_pair_in(names: &str, pair: &[String]) -> bool {
    names.split_whitespace().any(|listed| listed.contains('/') && super::matches(listed, &pair.join("/")))
}

/// Whether a name is among those listed or, if it is a shell pattern, could expand to one of them.
fn could_be(names: &str, name: &str) -> bool {
    if !name.contains(['*', '?', '[']) {
        return any_matches(names, name);
    }
    let pattern = match (name.split_once('['), name.rsplit_once(']')) {
        (Some((before, _)), Some((_, after))) => WildMatch::new(&format!("{before}?{after}")),
        _ => WildMatch::new(name),
    };
    let is_reached = |listed: &&str| listed.starts_with('.') == name.starts_with('.') && !listed.starts_with('*');
    any_matches(names, name)
        || names.split_whitespace().filter(is_reached).any(|listed| pattern.matches(listed.trim_end_matches('*')))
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
        }
    }

    pub(super) fn mark_sandbox(&mut self, input: &Value) {
        if input["dangerouslyDisableSandbox"] == true {
            self.mark(Danger::RaisesPrivilege, "Runs outside its sandbox", "");
        }
    }

    /// For a tool that is not well known: its name, and any SQL or path in its fields.
    pub(super) fn mark_fields(&mut self, project: &Project, tool: &str, input: &Value) {
        let name = words_of(tool.rsplit("__").next().unwrap_or(tool));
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
