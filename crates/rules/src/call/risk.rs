//! Marks what is dangerous in a call, by the patterns in `risks.toml`.
//!
//! Those list what is known to be bad, so they can never be whole. That is why they only ever add caution: nothing is
//! allowed for lacking a mark.

use super::path::{File, Path, Project, Zone};
use super::programs::words_of;
use super::{Access, Act, Call, Run, any_matches, is_loopback, sql, tool};
use crate::text::{Strictness, clip, reveal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::LazyLock;
use wildmatch::WildMatch;

pub(super) const TEXT: &str = include_str!("risks.toml");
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
    unless_given_operands: bool,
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

impl Run {
    /// Its program's name, without the folder.
    pub fn program_name(&self) -> &str {
        self.name.first().and_then(|first| first.rsplit(['/', '\\']).next()).unwrap_or_default()
    }

    pub(super) fn takes_its_program_from_input(&self) -> bool {
        let has_a_program = self.positionals().skip(1).any(|word| word != "-" && word != "-s");
        any_matches(&PATTERNS.interpreters, &self.program_name().to_lowercase())
            && (self.has_any("-s") || !has_a_program)
    }
}

/// Whether a word is one of these. `-fd` counts as `-f` and as `-d`, and `--forc` as `--force`.
fn is_among(patterns: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    let flag = word.split('=').next().unwrap_or_default();
    let is_shortened =
        flag.starts_with("--") && flag.len() > 4 && patterns.split_whitespace().any(|long| long.starts_with(flag));
    any_matches(patterns, &word) || (word.starts_with('-') && any_matches(patterns, flag)) || is_shortened
}

impl Marked {
    /// `words` begin with a program's name. `arguments` are all of the command's, flags included.
    fn fits(&self, words: &[&str], arguments: &[&str], is_known: bool) -> bool {
        let fits_name = |name: &str| {
            let mut wanted = name.split_whitespace();
            let mut given = words.iter().skip(1);
            wanted.next().zip(words.first()).is_some_and(|(program, first)| program.eq_ignore_ascii_case(first))
                && wanted
                    .all(|word| if is_known { given.next() == Some(&word) } else { given.any(|each| *each == word) })
        };
        let has = |patterns: &str| {
            let has_letter =
                |word: &str| word.chars().skip(1).any(|letter| any_matches(patterns, &format!("-{letter}")));
            let is_cluster =
                |word: &str| word.starts_with('-') && word.len() <= 6 && word[1..].chars().all(char::is_alphabetic);
            arguments.iter().any(|word| {
                if is_cluster(word) {
                    has_letter(word) || any_matches(patterns, word)
                } else {
                    is_among(patterns, word)
                }
            })
        };
        self.names.split(',').any(fits_name) && self.with.as_deref().is_none_or(has) && !has(&self.unless)
    }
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

    pub(super) fn mark_command(&mut self, text: &str, run: &Run, input: &str, is_given_a_download: bool) {
        let arguments = Vec::from_iter(run.spellings.last().into_iter().flatten().skip(1).map(String::as_str));
        let words =
            Vec::from_iter([run.program_name()].into_iter().chain(run.positionals().skip(1).map(String::as_str)));
        // A flag that is not known may take a value, which would pass for a subcommand.
        let is_known =
            (run.program.is_some() || run.name.len() > 1) && !run.doubts.iter().any(|doubt| doubt.starts_with('-'));
        let is_local = !run.operands.is_empty() && run.operands.iter().all(|operand| is_loopback(operand));
        // A program that is not in the table may run the rest of its words, as `docker exec` does.
        let starts = if run.program.is_some() { 1 } else { words.len().min(8) };
        let programs =
            Vec::from_iter(words[..starts].iter().copied().chain(run.wrappers.iter().flatten().map(String::as_str)));
        let could_fit = |marked: &&Marked| {
            programs.iter().any(|program| marked.names.contains(program) || program.contains(char::is_uppercase))
        };
        for marked in PATTERNS.commands.iter().filter(could_fit) {
            let is_spared =
                (marked.unless_local && is_local) || (marked.unless_given_operands && (words.len() > 1 || starts > 1));
            let fits_a_wrapper = marked.with.is_none()
                && !marked.unless_given_operands
                && run.wrappers.iter().flatten().any(|name| marked.fits(&[name], &[], true));
            if fits_a_wrapper
                || (!is_spared && (0..starts).any(|start| marked.fits(&words[start..], &arguments, is_known)))
            {
                self.mark(marked.code, &marked.reason, text);
            }
        }
        if is_given_a_download && any_matches(&PATTERNS.interpreters, &run.program_name().to_lowercase()) {
            self.mark(Danger::RunsDownload, "Runs whatever it downloads", text);
        }
        if downloads(run) && !is_local && run.is_opaque && text.contains(['(', '`']) {
            self.mark(Danger::SendsData, "Sends a command's output to another machine", text);
        }
        if run.program_name() == "rm" && run.is_opaque {
            self.mark(Danger::Destroys, "Deletes files that are not known until it runs", text);
        }
        if words.iter().any(|word| any_matches(&PATTERNS.sql_clients, word)) && !run.is_everyday() {
            let texts = arguments.iter().map(|word| {
                word.strip_prefix("--").and_then(|flag| flag.split_once('=')).map_or(*word, |(_, value)| value)
            });
            if let Some((code, reason)) = texts.chain([input]).find_map(sql::danger) {
                self.mark(code, reason, text);
            }
        }
        if any_matches(&PATTERNS.interpreters, run.program_name()) && !run.is_everyday() {
            let names = arguments.iter().chain([&input]).flat_map(|script| script.split(['\'', '"']).skip(1));
            if let Some(secret) =
                names.filter(|name| name.len() < 200 && !name.contains(char::is_whitespace)).find(|name| {
                    name.rsplit('/').any(|step| step.starts_with('.') && any_matches(&PATTERNS.secrets, step))
                        && names_a_secret(name)
                })
            {
                self.mark(Danger::Secrets, &format!("Reaches secrets in {secret}"), secret);
            }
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
                Value::String(text) if is_like("sql query queries statement* stmt script migration ddl command") => {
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

    pub(super) fn mark_files(&mut self, project: &Project) {
        let parts = std::mem::take(&mut self.parts);
        for file in parts.iter().flat_map(|part| part.act.files()) {
            self.mark_file(project, file);
        }
        self.parts = parts;
    }

    fn mark_file(&mut self, project: &Project, file: &File) {
        let written = file.written.as_str();
        let place =
            file.path.below(&project.home).filter(|_| !file.is_near()).map(|steps| format!("~/{}", steps.join("/")));
        let shown = place.unwrap_or(if file.is_in_project() && !file.inner_steps().is_empty() {
            file.inner_steps().join("/")
        } else {
            file.path.to_string()
        });
        let steps = Vec::from_iter(file.inner_steps().iter().map(|step| step.to_lowercase()));
        let is_changed = file.access >= Access::Write;
        let is_secret = names_a_secret(&steps.join("/"))
            || (!file.is_near() || !written.starts_with('/')) && names_a_secret(written);
        let is_the_desks = steps.iter().any(|step| {
            step.starts_with("desk.sqlite3") || (!file.is_in_project() && step.trim_start_matches('.') == "forkdesk")
        });
        let is_setting = steps.iter().any(|step| could_be(&PATTERNS.settings, step))
            || steps.windows(2).any(|pair| is_pair_in(&PATTERNS.settings, pair));
        let is_manifest = steps.last().is_some_and(|name| could_be(&PATTERNS.script_manifests, name));
        let is_many =
            file.access == Access::DeleteAll || (file.access == Access::Delete && written.contains(['*', '?']));

        let (code, what) = if is_many && !file.is_disposable() {
            (Danger::Destroys, "Deletes everything in")
        } else if is_the_desks && (file.access > Access::List) {
            (Danger::Secrets, "Reaches the desk's own files in")
        } else if is_secret && (file.access > Access::List || !file.is_near()) {
            (Danger::Secrets, "Reaches secrets in")
        } else if is_changed && is_setting {
            (Danger::ChangesSettings, "Changes hooks or settings in")
        } else if file.access == Access::Write && is_manifest && !self.spared.contains(&file.path) {
            (Danger::ChangesSettings, "May change the scripts in")
        } else if file.zone == Zone::Outside && file.access >= Access::Use {
            (
                Danger::LeavesProject,
                if is_changed { "Changes what is outside the project:" } else { "Works outside the project, in" },
            )
        } else if file.zone == Zone::Outside && file.access == Access::Read && is_personal(project, &file.path) {
            (Danger::LeavesProject, "Reads your own files, outside the project:")
        } else {
            return;
        };
        self.mark(code, &format!("{what} {shown}"), if written == "." { "" } else { written });
    }

    /// Judges an edit of a manifest by its lines. `first` is the first of the parts that it is about.
    pub(super) fn judge_manifest(&mut self, first: usize, lines: &[&str]) {
        let files = self
            .parts
            .iter()
            .skip(first)
            .filter_map(|part| if let Act::File(file) = &part.act { Some(file.clone()) } else { None });
        for file in Vec::from_iter(files) {
            let name = file.path.name().to_lowercase();
            let names_scripts = |line: &&str| {
                line.trim_start().starts_with('[')
                    && words_of(line).iter().any(|word| any_matches(&PATTERNS.script_headings, word))
            };
            if any_matches(&PATTERNS.other_manifests, &name) && lines.iter().any(names_scripts) {
                self.mark(Danger::ChangesSettings, &format!("Changes the scripts in {name}"), &file.written);
            }
            if lines.iter().all(|line| is_no_script(line)) {
                self.spared.push(file.path);
            }
        }
    }
}

/// An edit shows only some lines of a manifest, so they pass only if they are plainly versions or descriptions.
fn is_no_script(line: &str) -> bool {
    let line = line.trim().trim_end_matches(',');
    let Some((name, value)) = line.split_once(':') else { return ["", "{", "}"].contains(&line) };
    let (name, value) = (name.trim().trim_matches('"'), value.trim());
    let is_version =
        value.trim_start_matches(['"', '^', '~', '>', '=']).starts_with(|first: char| first.is_ascii_digit())
            && value.trim_matches('"').chars().all(|each| each.is_ascii_alphanumeric() || "^~>=.-*".contains(each));
    let is_one_value = value.matches('"').count() <= 2 && !value.contains(['{', '\\']);
    is_version
        || value == "\"workspace:*\""
        || (value == "{" && name.ends_with("ependencies"))
        || (is_one_value && any_matches("name version description license author private type main module types", name))
}

/// Whether a path is a whole home, or is hidden in one and may be private.
fn is_personal(project: &Project, path: &Path) -> bool {
    let home = path.usual_home().unwrap_or(project.home.clone());
    let inside = path.below(&home).or(path.below(&project.home)).unwrap_or_default().join("/");
    let is_hidden = inside.starts_with(['.', '*']) && !any_matches(&PATTERNS.impersonal, &inside);
    is_hidden || home.below(path).is_some()
}
