//! Follows a script as the shell would, through every branch, and lists each thing that it can do.

use super::command::{self, Found};
use super::syntax::{self, Body, Joint, Redirect, Statement};
use super::value::{Known, Value};
use super::word::{self, Word};
use crate::call::path::Path;
use crate::call::programs::{Does, Prints, TABLE};
use crate::call::project::{File, Project};
use crate::call::{Access, Act, Call, Run, risk, tool};
use std::collections::{BTreeMap, BTreeSet};

/// How many folders a script may be in at one point, since each `cd` may have failed.
const MOST_FOLDERS: usize = 16;
const MOST_STATEMENTS: usize = 1000;
const MOST_SCRIPTS_IN_SCRIPTS: usize = 3;

type Folders = BTreeSet<Path>;

#[derive(Clone, PartialEq)]
pub struct State {
    /// Where the shell may be. It is empty after `exit`.
    folders: Folders,
    pub variables: BTreeMap<String, Value>,
    /// Whether the last command was a `cd` that cannot have failed.
    is_sure_of_folder: bool,
}

impl State {
    pub fn only_folder(&self) -> Option<&Path> {
        self.folders.first().filter(|_| self.folders.len() == 1)
    }
}

#[derive(Clone)]
pub enum Printed {
    Value(Value),
    Unknown,
}

/// What a statement is given by those before it.
#[derive(Clone)]
struct Flow {
    input: Printed,
    /// Whether its input is a pipe, a file or a heredoc.
    is_fed: bool,
    /// How many downloads had been seen when its pipeline began.
    downloads: usize,
    /// Whether it is sure to run, in the script's own shell.
    is_certain: bool,
}

pub struct Walk<'a> {
    pub(super) call: &'a mut Call,
    pub(super) project: &'a Project,
    pub(super) source: &'a str,
    visited: Folders,
    downloads: usize,
    depth: usize,
}

pub fn script(call: &mut Call, project: &Project, source: &str, folder: &Path) {
    nested(call, project, source, folder, 0, false);
}

/// Returns how many downloads the script makes.
fn nested(call: &mut Call, project: &Project, source: &str, folder: &Path, depth: usize, is_fed: bool) -> usize {
    let script = syntax::parse(source);
    if let Some(problem) = script.problem {
        call.add(source, Act::Unknown(problem));
    }
    let state = State { folders: [folder.clone()].into(), variables: BTreeMap::new(), is_sure_of_folder: false };
    let mut walk = Walk { call, project, source, visited: state.folders.clone(), downloads: 0, depth };
    walk.subshell(&script.statements, &state, is_fed);
    walk.downloads
}

impl Walk<'_> {
    pub(super) fn subshell(&mut self, statements: &[Statement], state: &State, is_fed: bool) -> Printed {
        self.list(
            statements,
            &mut state.clone(),
            &Flow { input: Printed::Unknown, is_fed, downloads: self.downloads, is_certain: true },
        )
    }

    /// Returns what the statements print, if they are one pipeline whose output is known.
    fn list(&mut self, statements: &[Statement], state: &mut State, outer: &Flow) -> Printed {
        let mut if_passed = state.folders.clone();
        let mut if_failed = Folders::new();
        let mut printed = Printed::Unknown;
        // Variables that were set after `&&` are known only until that chain of commands ends.
        let mut set_in_chain = Vec::new();
        let pipelines = statements.chunk_by(|_, next| next.joint == Joint::Pipe);
        for (index, pipeline) in pipelines.enumerate() {
            let joint = pipeline[0].joint;
            if joint != Joint::And {
                state.variables.extend(set_in_chain.drain(..).map(|name| (name, Value::unknown())));
            }
            state.folders = match joint {
                Joint::And => std::mem::take(&mut if_passed),
                Joint::Or => std::mem::take(&mut if_failed),
                Joint::Then | Joint::Pipe => &std::mem::take(&mut if_passed) | &std::mem::take(&mut if_failed),
            };
            // What seems unreachable is read all the same.
            if state.folders.is_empty() {
                state.folders = self.visited.clone();
            }
            let before = state.clone();
            let is_certain = outer.is_certain && joint != Joint::Or;
            let mut flow = Flow {
                is_certain,
                downloads: if index == 0 { outer.downloads } else { self.downloads },
                ..outer.clone()
            };
            for statement in pipeline {
                flow.is_certain &= !statement.is_detached;
                flow.is_fed |= statement.joint == Joint::Pipe;
                flow.input = self.statement(statement, state, &flow);
                if statement.is_detached {
                    state.folders.extend(before.folders.clone());
                }
            }
            if joint == Joint::And {
                let changed = state.variables.iter().filter(|(name, value)| before.variables.get(*name) != Some(value));
                set_in_chain.extend(changed.map(|(name, _)| name.clone()));
            }
            let has_surely_passed = std::mem::take(&mut state.is_sure_of_folder) && !pipeline[0].is_detached;
            if !state.folders.is_empty() && !has_surely_passed {
                let is_command = matches!(pipeline, [Statement { body: Body::Command { .. }, is_detached: false, .. }]);
                if_failed.extend(if is_command { before.folders } else { &before.folders | &state.folders });
            }
            if_passed.append(&mut state.folders);
            printed = if index == 0 { flow.input } else { Printed::Unknown };
        }
        state.variables.extend(set_in_chain.into_iter().map(|name| (name, Value::unknown())));
        state.folders = &if_passed | &if_failed;
        printed
    }

    fn statement(&mut self, statement: &Statement, state: &mut State, flow: &Flow) -> Printed {
        let text = self.source.get(statement.span.clone()).unwrap_or_default();
        self.call.statements += 1;
        state.is_sure_of_folder = false;
        if self.call.statements > MOST_STATEMENTS || state.folders.len() > MOST_FOLDERS {
            self.call.give_up(text);
            return Printed::Unknown;
        }
        let mut flow = flow.clone();
        flow.is_fed |=
            statement.redirects.iter().any(|redirect| matches!(redirect, Redirect::From(_) | Redirect::Text(_)));
        for redirect in &statement.redirects {
            self.redirect(redirect, state, &mut flow);
        }
        match &statement.body {
            Body::Command { assignments, words } => {
                let diverts = |redirect: &Redirect| matches!(redirect, Redirect::To(_) | Redirect::Descriptor);
                return match self.command(text, assignments, words, state, &flow) {
                    Printed::Value(value) if value.may_be_empty() || !statement.redirects.iter().any(diverts) => {
                        Printed::Value(value)
                    }
                    _ => Printed::Unknown,
                };
            }
            Body::Subshell(statements) => {
                self.list(statements, &mut state.clone(), &Flow { is_certain: true, ..flow });
            }
            Body::Branches(statements) => {
                self.list(statements, state, &Flow { is_certain: false, ..flow });
                state.folders.extend(self.visited.clone());
            }
            Body::While(statements) => self.repeat(text, statements, state, &flow),
            Body::For { name, values, body } => {
                for value in self.values(values, state) {
                    let is_several = value.is_pattern || value.known != Known::Exactly;
                    let known = if is_several { value.known.max(Known::InKind) } else { value.known };
                    self.assign(text, name, Value::new(&value.text, known), state);
                    match is_several {
                        true => self.repeat(text, body, state, &flow),
                        false => drop(self.list(body, state, &flow)),
                    }
                }
                state.variables.insert(name.clone(), Value::unknown());
            }
        }
        Printed::Unknown
    }

    /// Reads a loop's body until a further round would begin as the last did.
    fn repeat(&mut self, text: &str, body: &[Statement], state: &mut State, flow: &Flow) {
        for _ in 0..3 {
            let before = state.clone();
            self.list(body, state, &Flow { is_certain: true, ..flow.clone() });
            state.folders.extend(before.folders.clone());
            for (name, value) in &mut state.variables {
                if before.variables.get(name) != Some(value) {
                    *value = Value::unknown();
                }
            }
            if *state == before {
                return;
            }
        }
        self.call.add(text, Act::Unknown("it changes folder in a loop"));
    }

    fn redirect(&mut self, redirect: &Redirect, state: &State, flow: &mut Flow) {
        let (word, access) = match redirect {
            Redirect::Text(word) => return flow.input = Printed::Value(self.value(word, state)),
            Redirect::Descriptor => return,
            Redirect::From(word) => (word, Access::Read),
            Redirect::To(word) => (word, Access::Write),
        };
        if access == Access::Read {
            flow.input = Printed::Unknown;
        }
        let text = self.source.get(word.span.clone()).unwrap_or_default();
        for target in self.values(std::slice::from_ref(word), state) {
            for folder in &state.folders {
                match self
                    .project
                    .file(folder, &target.text, access)
                    .filter(|_| target.known < Known::AsListed && !target.may_be_empty())
                {
                    Some(file) => self.call.add(text, Act::File(file)),
                    None => self.call.add(text, Act::Unknown("its path is not known until it runs")),
                }
            }
        }
    }

    fn assign(&mut self, text: &str, name: &str, value: Value, state: &mut State) {
        if risk::steers_programs(name) && !TABLE.is_harmless_setting(name, &value, self.project) {
            self.call.add(text, Act::Unknown("it sets a variable that changes what programs do"));
        }
        let known = if value.known == Known::Not { Known::InPart } else { value.known };
        state.variables.insert(name.into(), Value::new(&value.text, known));
    }

    fn command(
        &mut self,
        text: &str,
        assignments: &[(String, Word)],
        words: &[Word],
        state: &mut State,
        flow: &Flow,
    ) -> Printed {
        let downloads = self.downloads;
        let mut all = Vec::new();
        for (name, word) in assignments {
            let value = self.value(word, state);
            if words.is_empty() {
                self.assign(text, name, if flow.is_certain { value } else { Value::unknown() }, state);
            } else {
                let known = value.known.min(Known::InPart);
                all.push(Value::new(&format!("{name}={}", value.text), known));
            }
        }
        let settings = all.len();
        all.extend(self.values(words, state));
        if all.len() == settings {
            return Printed::Unknown;
        }
        let mut printed = Printed::Unknown;
        for folder in state.folders.clone() {
            for found in command::read(&all, settings, &folder, self.project, &flow.input) {
                printed = self.printed_by(&found.run, &all, state, flow);
                let is_piped_a_download = downloads > flow.downloads && found.run.takes_its_program_from_input();
                self.add_command(text, found, flow, self.downloads > downloads || is_piped_a_download);
            }
        }
        self.follow_builtin(text, &all[settings..], state, flow);
        printed
    }

    fn add_command(&mut self, text: &str, found: Found, flow: &Flow, mut is_given_a_download: bool) {
        let Found { mut run, script, folder, mut problem } = found;
        let input = if let Printed::Value(input) = &flow.input { Some(input) } else { None };
        if let Some(patch) = input.filter(|input| input.known == Known::Exactly && run.spellings[0] == ["apply_patch"])
        {
            return tool::read_patch(self.call, self.project, &folder, &patch.text);
        }
        // A script that this same call writes is an inline script, whatever its name.
        let is_written_here =
            |own: &File| self.call.files().any(|file| file.access == Access::Write && file.path == own.path);
        if run.own_script().is_some_and(is_written_here) {
            run.task = Some(false);
            is_given_a_download |= self.downloads > 0;
        }
        // What it is fed may be a script, and then its words do not say all that it does.
        run.is_exact &= !flow.is_fed || run.is_everyday();
        match script {
            Some(_) if self.depth >= MOST_SCRIPTS_IN_SCRIPTS => problem = Some("it is nested too deeply"),
            Some(script) => {
                self.downloads += nested(self.call, self.project, &script, &folder, self.depth + 1, flow.is_fed)
            }
            None => {}
        }
        self.call.mark_command(text, &run, input.map_or("", |input| &input.text), is_given_a_download);
        self.downloads += usize::from(risk::downloads(&run));
        self.call.add(text, problem.map_or(Act::Run(run), Act::Unknown));
    }

    fn printed_by(&self, run: &Run, words: &[Value], state: &State, flow: &Flow) -> Printed {
        let stand_in = |text: &str| Printed::Value(Value::new(text, Known::InKind));
        let Some(program) = run.program.filter(|_| run.doubts.is_empty()) else { return Printed::Unknown };
        let is_listing = matches!(&flow.input, Printed::Value(input) if input.known == Known::AsListed);
        let has = |flags: &str| run.has_any(flags);
        match program.prints {
            _ if has(&program.lists_with) && run.files.iter().all(|file| file.can_be_listed()) => {
                Printed::Value(Value::listed())
            }
            Prints::Paths
                if run.files.iter().all(|file| file.can_be_listed())
                    && !has("-printf -exec")
                    && !(run.name == ["ls"] && has("-*a* -*A*")) =>
            {
                Printed::Value(Value::listed())
            }
            Prints::Lines
                if is_listing
                    && !run
                        .operands
                        .iter()
                        .any(|pattern| risk::secret_in_filter(&pattern.replace(['\\', '$'], "")).is_some())
                    && run.files.is_empty()
                    && !has("-o -c -n") =>
            {
                flow.input.clone()
            }
            Prints::Input if words.len() == 1 => flow.input.clone(),
            Prints::Arguments
                if words.len() == 2
                    && !words[1].is_pattern
                    && run.flags.is_empty()
                    && !words[1].text.contains(['\\', '%']) =>
            {
                Printed::Value(words[1].clone())
            }
            Prints::Folder => state.only_folder().map_or(Printed::Unknown, |folder| stand_in(&folder.to_string())),
            Prints::Root => self.project.root().map_or(Printed::Unknown, |root| stand_in(&root.to_string())),
            Prints::TemporaryPath => stand_in("/tmp/tmp.0"),
            Prints::Word
                if run.files.iter().all(File::can_be_listed)
                    && !run.operands.iter().any(|operand| operand.starts_with('+') && operand.contains(['/', ' '])) =>
            {
                stand_in("0")
            }
            _ => Printed::Unknown,
        }
    }

    /// The commands that change the shell itself.
    fn follow_builtin(&mut self, text: &str, words: &[Value], state: &mut State, flow: &Flow) {
        let operands = Vec::from_iter(words[1..].iter().filter(|word| word.text == "-" || !word.text.starts_with('-')));
        match (words[0].text.as_str(), &operands[..]) {
            ("exit", _) => state.folders.clear(),
            ("popd", _) => state.folders = self.visited.clone(),
            ("cd", [back]) if back.text == "-" => state.folders = self.visited.clone(),
            ("cd", []) => state.folders = [self.project.home.clone()].into(),
            ("cd" | "pushd", [target]) if target.known < Known::InPart && !target.may_be_empty() => {
                state.folders = state.folders.iter().filter_map(|folder| folder.join(&target.text)).collect();
                self.call.entered.extend(state.folders.clone());
                // An earlier command may have moved or deleted what the hook saw.
                let changes_folders =
                    self.call.runs().any(|run| run.program.is_none_or(|program| program.does == Does::Edit));
                state.is_sure_of_folder =
                    !changes_folders && state.folders.iter().all(|folder| self.project.folders.contains(folder));
                if state.folders.is_empty() {
                    self.call.add(text, Act::Unknown("its path is unusual"));
                }
            }
            ("cd" | "pushd", _) => self.call.add(text, Act::Unknown("its folder is not known until it runs")),
            ("export" | "read" | "unset", _) => {
                for operand in operands {
                    let (name, value) = match (operand.text.split_once('='), &flow.input) {
                        (Some((name, value)), _) if flow.is_certain => (name, operand.with_text(value)),
                        (Some((name, _)), _) => (name, Value::unknown()),
                        (None, Printed::Value(input)) if words[0].text == "read" && input.known == Known::AsListed => {
                            (operand.text.as_str(), input.clone())
                        }
                        (None, _) => (operand.text.as_str(), Value::unknown()),
                    };
                    if !word::is_name(name) {
                        self.call.add(text, Act::Unknown(syntax::BAD_SYNTAX));
                    }
                    self.assign(text, name, value, state);
                }
            }
            _ => {}
        }
        self.visited.extend(state.folders.clone());
    }
}
