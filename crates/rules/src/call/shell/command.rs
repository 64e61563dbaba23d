//! Reads one simple command against the table of programs: what it runs, on which files, and what is in doubt.

use super::inline;
use super::value::{Known, Value};
use super::walk::Printed;
use super::word::is_name;
use crate::call::path::Path;
use crate::call::programs::{Does, Flag, Program, Role, TABLE};
use crate::call::project::Project;
use crate::call::{Access, Run, risk};
use std::collections::VecDeque;

const MOST_WRAPPERS: usize = 8;
const MOST_WORDS: usize = 2000;

pub struct Found {
    pub run: Run,
    /// A shell script that it is given to run.
    pub script: Option<String>,
    pub problem: Option<&'static str>,
}

/// The first `settings` of the words are `NAME=value`. Returns the command, after any that it runs for each file.
pub fn read(words: &[Value], settings: usize, folder: &Path, project: &Project, input: &Printed) -> Vec<Found> {
    let mut reader = Reader {
        project,
        input,
        folder: folder.clone(),
        words: words.iter().take(MOST_WORDS).cloned().collect(),
        paths: Vec::new(),
        inner: Vec::new(),
        searches_here: false,
        found: Found { run: Run::default(), script: None, problem: None },
    };
    reader.found.problem = (words.len() > MOST_WORDS).then_some("it has too many words");
    reader.note_spelling();
    for _ in 0..settings {
        reader.setting();
    }
    reader.unwrap();
    reader.place_files();

    let mut all = Vec::new();
    for inner in &reader.inner {
        all.extend(read(inner, 0, &reader.folder, project, &Printed::Unknown));
    }
    reader.found.run.is_exact = words.iter().all(|word| word.known == Known::Exactly);
    all.push(reader.found);
    all
}

struct Reader<'a> {
    project: &'a Project,
    input: &'a Printed,
    folder: Path,
    /// Those not yet read.
    words: VecDeque<Value>,
    /// They are placed last, since a later flag may change the folder.
    paths: Vec<(Value, Access)>,
    /// The commands that it runs for each file.
    inner: Vec<Vec<Value>>,
    /// Whether it reads its whole folder, for want of a path.
    searches_here: bool,
    found: Found,
}

impl Reader<'_> {
    fn run(&mut self) -> &mut Run {
        &mut self.found.run
    }

    fn note_spelling(&mut self) {
        let spelling = self.words.iter().map(|word| word.text.clone()).collect();
        self.run().spellings.push(spelling);
    }

    fn doubt(&mut self, word: &Value) {
        self.found.run.is_opaque |= word.is_opaque();
        self.run().doubts.push(word.text.clone());
    }

    fn setting(&mut self) {
        let Some(word) = self.words.pop_front() else { return };
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        if !TABLE.is_harmless_setting(name, &word.with_text(value), self.project) {
            self.doubt(&word);
        } else if name != "PATH" && !value.contains("://") {
            value.split(':').for_each(|each| self.mention(&word.with_text(each), Access::Use));
        }
    }

    /// Reads each wrapper, and then the program inside them all.
    fn unwrap(&mut self) {
        let mut family = "*";
        for _ in 0..MOST_WRAPPERS {
            self.note_spelling();
            let Some(first) = self.words.pop_front() else { return };
            if first.known != Known::Exactly || first.is_pattern {
                self.found.problem = Some("the program that it runs is not known until then");
            }
            let program = self.program(&first).filter(|program| family == "*" || program.family == family);
            // A runner such as npx downloads a name that it does not find, so a rule must name the runner too.
            if program.is_none() && family != "*" {
                let runner = self.run().wrappers.last().and_then(|name| name.first()).cloned();
                self.run().doubts.extend(runner);
            }
            let program = self.arguments(program);
            self.run().program = program;
            let Some((wrapper, wraps)) = program.and_then(|program| Some((program, program.wraps.as_deref()?))) else {
                return;
            };
            if self.words.is_empty() {
                return;
            }
            let name = std::mem::take(&mut self.run().name);
            if wrapper.does == Does::Ask {
                self.run().doubts.extend(name.first().cloned());
            }
            let flags = std::mem::take(&mut self.run().flags);
            self.run().operands.clear();
            if wrapper.passes_input {
                self.pass_input(flags.iter().any(|flag| flag == "-I"));
            }
            self.run().wrappers.push(name);
            family = wraps;
        }
        self.found.problem = Some("it is nested too deeply");
    }

    /// `xargs` makes arguments of what it reads.
    fn pass_input(&mut self, has_placeholder: bool) {
        let given = match self.input {
            Printed::Value(input) if input.known == Known::AsListed => input.clone(),
            _ => Value { known: Known::Not, ..Value::unknown() },
        };
        if has_placeholder {
            self.words.iter_mut().for_each(|word| fill(word, &given));
        } else {
            self.words.push_back(given);
        }
    }

    /// Looks a program up, and makes it the first word of the command's name.
    fn program(&mut self, word: &Value) -> Option<&'static Program> {
        let (folder, name) = word.text.rsplit_once('/').unwrap_or(("", &word.text));
        let (name, program) = TABLE.program(name);
        self.run().name = vec![name];
        if !word.text.contains('/') {
            return program;
        }
        let file = self.project.file(&self.folder, &word.text, Access::Read);
        let is_in_project = file.as_ref().is_some_and(|file| file.is_in_project());
        let is_installed = TABLE.holds_programs(folder, &self.folder, self.project);
        if program.is_some_and(|program| is_installed || (is_in_project && program.is_kept_in_projects)) {
            return program;
        }
        self.run().name = vec![word.text.clone()];
        self.paths.push((word.clone(), Access::Read));
        (is_in_project && TABLE.is_routine_script(&word.text)).then(|| TABLE.script())
    }

    /// Reads up to the end, or up to the command that a wrapper wraps. Returns the entry that the words led to.
    fn arguments(&mut self, mut program: Option<&'static Program>) -> Option<&'static Program> {
        let mut position = 0;
        let mut reads_flags = true;
        while let Some(word) = self.words.pop_front() {
            let Some(entry) = program else {
                self.unknown_argument(&word);
                continue;
            };
            let is_flag = reads_flags && word.text.len() > 1 && word.text.starts_with('-');
            let longer = format!("{} {}", self.found.run.name.join(" "), word.text);
            if let Some(deeper) =
                TABLE.named(&longer).filter(|_| position == 0 && reads_flags && word.known == Known::Exactly)
            {
                self.run().name.push(word.text.clone());
                self.run().modes.extend(is_flag.then_some(word.text));
                program = Some(deeper);
            } else if word.could_be_anything() && entry.operand(position) != Some(Role::Shown) && entry.wraps.is_none()
            {
                self.doubt(&word);
                self.run().operands.push(word.text);
            } else if is_flag && word.text == "--" {
                // After this, a build tool passes flags on to the tests, and those must be known too.
                reads_flags = entry.does == Does::Build;
                self.run().flags.push(word.text);
            } else if is_flag
                || (word.text.starts_with('+') && entry.flag(&word.text) == Some(Flag::Alone) && entry.flags != "*")
            {
                position +=
                    usize::from(self.flag(entry, &word).is_some_and(|role| role.is_program_text() && position == 0));
            } else if let Some(role) = entry.operand(position) {
                position += usize::from(!(word.text.is_empty() && role == Role::Sed));
                let is_last = !self.words.iter().any(|later| !later.text.starts_with('-'));
                self.operand(entry.last.filter(|_| is_last && position > 1).unwrap_or(role), word, position == 1);
            } else if entry.wraps.is_some() {
                self.words.push_front(word.clone());
                if !word.text.split_once('=').is_some_and(|(name, _)| entry.takes_settings && is_name(name)) {
                    break;
                }
                self.setting();
            } else if entry.does == Does::Nothing {
                self.run().name.push(word.text);
                self.found.run.is_opaque |= word.known > Known::InKind;
                program = None;
            } else {
                self.doubt(&word);
                self.unknown_argument(&word);
            }
        }
        let searches = |entry: &Program| entry.searches_here || self.found.run.has_any(&entry.searches_with);
        self.searches_here = program.is_some_and(|entry| searches(entry) && position < entry.operands.len());
        program
    }

    fn unknown_argument(&mut self, word: &Value) {
        self.found.run.is_opaque |= word.is_opaque();
        let is_flag = word.text.starts_with('-');
        self.mention(word, Access::Read);
        if is_flag { &mut self.run().flags } else { &mut self.run().operands }.push(word.text.clone());
    }

    /// A word of no known meaning is taken for a path if it looks like one.
    fn mention(&mut self, word: &Value, access: Access) {
        let path = word.text.rsplit(['=', '@', ',']).next().unwrap_or_default();
        let path = path.split_once(':').filter(|(drive, _)| drive.len() > 1).map_or(path, |(_, path)| path);
        let path = if path.starts_with('-') { path.get(2..).unwrap_or_default() } else { path };
        let is_path = path.contains('/') || path == ".." || path.starts_with(['.', '~']);
        if is_path && !word.text.contains("://") && !word.text.contains(char::is_whitespace) && !word.is_opaque() {
            self.paths.push((word.with_text(path), access));
        }
    }

    /// Returns the role of the flag's value, if it takes one.
    fn flag(&mut self, entry: &Program, word: &Value) -> Option<Role> {
        let (name, joined) =
            word.text.split_once('=').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
        let access = if entry.does == Does::Build { Access::Use } else { Access::List };
        let (role, joined) = match entry.flag(name) {
            Some(Flag::With(role)) => {
                self.run().flags.push(name.into());
                (role, joined)
            }
            Some(Flag::Alone) if !word.is_opaque() || joined.is_some() || entry.flags == "*" => {
                self.run().flags.push(name.into());
                self.mention(word, access);
                return None;
            }
            _ => self.cluster(entry, word)?,
        };
        if role == Role::Command {
            let length =
                self.words.iter().position(|word| [";", "+"].contains(&word.text.as_str())).unwrap_or(self.words.len());
            let is_near = |(path, _): &(Value, Access)| {
                self.project.file(&self.folder, &path.text, Access::List).is_some_and(|file| file.is_near())
            };
            let given = if self.paths.iter().all(is_near) { Value::listed() } else { Value::unknown() };
            let mut inner = Vec::from_iter(self.words.drain(..length));
            inner.iter_mut().for_each(|word| fill(word, &given));
            self.words.pop_front();
            self.inner.push(inner);
        } else if let Some(value) = joined.map(|value| word.with_text(value)).or_else(|| self.words.pop_front()) {
            self.value(role, value);
        }
        Some(role)
    }

    /// Reads `-rn` or `-A3` letter by letter. Returns the role of the letter that takes a value, and any joined to it.
    fn cluster<'w>(&mut self, entry: &Program, word: &'w Value) -> Option<(Role, Option<&'w str>)> {
        for (at, letter) in word.text.char_indices().skip(1) {
            let name = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            match entry.flag(&name).filter(|_| letter != '-' && !entry.has_long_flags_with_one_dash) {
                Some(Flag::Alone) => self.run().flags.push(name),
                Some(Flag::With(role)) => {
                    self.run().flags.push(name);
                    return Some((role, Some(rest).filter(|rest| !rest.is_empty())));
                }
                None => {
                    self.doubt(word);
                    self.unknown_argument(word);
                    break;
                }
            }
        }
        None
    }

    fn operand(&mut self, role: Role, word: Value, is_first: bool) {
        if matches!(role, Role::Task | Role::Script) && is_first && word.known == Known::Exactly {
            let is_routine = if role == Role::Task {
                TABLE.is_routine_task(&word.text)
            } else {
                TABLE.is_routine_script(&word.text)
            };
            self.run().name.push(word.text.clone());
            self.run().task = Some(is_routine);
            if role == Role::Script {
                self.paths.push((word, Access::Read));
            }
            return;
        }
        self.run().operands.push(word.text.clone());
        self.value(role, word);
    }

    fn value(&mut self, role: Role, word: Value) {
        let text = word.text.as_str();
        let is_harmless = match role {
            Role::Text | Role::Pattern => word.known < Known::Not,
            Role::Shown => true,
            Role::Ask | Role::Command => false,
            Role::Address => !word.is_opaque(),
            _ if word.is_opaque() => false,
            Role::Sed => inline::is_plain_sed(text),
            Role::Awk => inline::is_plain_awk(text),
            Role::Task => TABLE.is_routine_task(text),
            Role::Setting => {
                self.words.push_front(word);
                return self.setting();
            }
            Role::Branch => TABLE.is_usual_branch(text),
            Role::Activate => TABLE.is_activation(text, self.project),
            Role::Placeholder => text == "{}",
            Role::Script => false,
            Role::Shell => {
                self.found.script = Some(text.into());
                true
            }
            Role::Folder => self.folder.join(text).map(|folder| self.folder = folder).is_some(),
            Role::Glob | Role::List | Role::Read | Role::Use | Role::Write | Role::Into | Role::Delete => true,
        };
        if !is_harmless {
            self.doubt(&word);
        }
        match role {
            _ if word.is_opaque() => {}
            Role::Glob if risk::names_a_secret(text) => {
                self.paths.push((word.with_text(text.rsplit('/').next().unwrap_or(text)), Access::Read))
            }
            Role::List => self.paths.push((word, Access::List)),
            Role::Read => self.paths.push((word, Access::Read)),
            Role::Use => self.paths.push((word, Access::Use)),
            Role::Write => self.paths.push((word, Access::Write)),
            Role::Delete => self.paths.push((word, Access::Delete)),
            Role::Into => {
                // The target may be a folder, in which each source keeps its name.
                let names =
                    self.paths.iter().filter_map(|(source, _)| source.text.trim_end_matches('/').rsplit('/').next());
                let copies =
                    Vec::from_iter(names.map(|name| (word.with_text(&format!("{text}/{name}")), Access::Write)));
                self.paths.push((word, Access::Write));
                self.paths.extend(copies);
            }
            // The shell makes further operands of a pattern's other matches.
            Role::Ask => self.mention(&word, Access::Read),
            Role::Shown if word.is_pattern => self.mention(&word, Access::List),
            _ if word.is_pattern => self.mention(&word, Access::Read),
            _ => {}
        }
    }

    fn place_files(&mut self) {
        let run = &self.found.run;
        let here = match run.program.map(|program| program.does) {
            _ if self.searches_here => Some(Access::Read),
            Some(Does::Filter | Does::Edit) => None,
            Some(Does::Read | Does::Nothing) => Some(Access::List),
            _ => Some(Access::Use),
        };
        let is_deep = run.program.is_some_and(|program| run.has_any(&program.deep_with));
        for (path, access) in
            std::mem::take(&mut self.paths).into_iter().chain(here.map(|access| (Value::exactly("."), access)))
        {
            let access = if access == Access::Delete && (is_deep || path.known == Known::AsListed) {
                Access::DeleteAll
            } else {
                access
            };
            if path.known == Known::AsListed && access == Access::Write {
                self.found.run.is_opaque = true;
            }
            match self.project.file(&self.folder, &path.text, access) {
                Some(file) if file.is_device() => {}
                Some(file) => self.run().files.push(file),
                None => self.doubt(&path),
            }
        }
    }
}

fn fill(word: &mut Value, given: &Value) {
    if word.text.contains("{}") {
        *word = Value::new(&word.text.replace("{}", &given.text), given.known.max(word.known));
    }
}
