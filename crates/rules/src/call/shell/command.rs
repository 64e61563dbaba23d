//! Reads one simple command against the table of programs: what it runs, on which files, and what is in doubt.

use super::value::{Known, Value};
use super::walk::Printed;
use super::word::is_name;
use crate::call::path::Path;
use crate::call::programs::{Does, Flag, Program, Role, TABLE};
use crate::call::project::Project;
use crate::call::{Access, Run};
use std::collections::VecDeque;

const MOST_WRAPPERS: usize = 8;
const MOST_WORDS: usize = 2000;

pub struct Found {
    pub run: Run,
    /// A shell script that it is given to run.
    pub script: Option<String>,
    /// Where it runs, once its flags have had their say.
    pub folder: Path,
    pub problem: Option<&'static str>,
}

/// The first `settings` of the words are `NAME=value`. Returns the command, after any that it runs for each file.
pub fn read(words: &[Value], settings: usize, folder: &Path, project: &Project, input: &Printed) -> Vec<Found> {
    let mut reader = Reader {
        project,
        input,
        words: words.iter().take(MOST_WORDS).cloned().collect(),
        paths: Vec::new(),
        inner: Vec::new(),
        searches_here: false,
        found: Found { run: Run::default(), script: None, folder: folder.clone(), problem: None },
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
        if inner.iter().any(|word| word.text == "-exec") {
            reader.found.problem = Some("it is nested too deeply");
        } else {
            all.extend(read(inner, 0, &reader.found.folder, project, &Printed::Unknown));
        }
    }
    reader.found.run.is_exact = words.iter().all(|word| word.known == Known::Exactly);
    all.push(reader.found);
    all
}

pub(super) struct Reader<'a> {
    pub project: &'a Project,
    input: &'a Printed,
    /// Those not yet read.
    pub words: VecDeque<Value>,
    /// They are placed last, since a later flag may change the folder.
    pub paths: Vec<(Value, Access)>,
    /// The commands that it runs for each file.
    inner: Vec<Vec<Value>>,
    /// Whether it reads its whole folder, for want of a path.
    pub searches_here: bool,
    pub found: Found,
}

impl Reader<'_> {
    pub fn run(&mut self) -> &mut Run {
        &mut self.found.run
    }

    fn note_spelling(&mut self) {
        let spelling = self.words.iter().map(|word| word.text.clone()).collect();
        self.run().spellings.push(spelling);
    }

    pub fn doubt(&mut self, word: &Value) {
        self.found.run.is_opaque |= word.is_opaque();
        self.run().doubts.push(word.text.clone());
    }

    pub fn setting(&mut self) {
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
            let program = self.program(&first);
            let is_of_the_family =
                |program: &&Program| program.family == family && first.text == self.found.run.name[0];
            let program = program.filter(|program| family == "*" || is_of_the_family(program));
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
            // These may leave the command in the shell itself, where it would change what the rest does.
            if self
                .words
                .front()
                .is_some_and(|next| ["cd", "pushd", "popd", "export", "read", "unset"].contains(&next.text.as_str()))
            {
                self.found.problem = Some("it changes the shell from inside another command");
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
        let file = self.project.file(&self.found.folder, &word.text, Access::Read);
        let is_in_project = file.as_ref().is_some_and(|file| file.is_in_project());
        let is_installed = TABLE.holds_programs(folder, &self.found.folder, self.project);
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
        let mut has_read_an_operand = false;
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
            } else if is_flag || entry.has_flag_without_a_dash(&word.text) {
                // What follows a script is the script's own, and no longer its interpreter's.
                let is_the_scripts = has_read_an_operand && entry.operands.first() == Some(&Role::Script);
                match self.flag(if is_the_scripts { TABLE.script() } else { entry }, &word) {
                    // The first operand was a file after all.
                    Some(role) if role.is_program_text() && has_read_an_operand => self.doubt(&word),
                    Some(role) if role.is_program_text() => position = 1,
                    Some(Role::Shell) => program = TABLE.named("(a shell)"),
                    _ => {}
                }
            } else if let Some(role) = entry.operand(position) {
                // These are the suffix for `sed -i` on macOS, and the count in `make -j 4`.
                if (role == Role::Sed && word.text.is_empty())
                    || (role == Role::Task && word.text.parse::<u8>().is_ok())
                {
                    continue;
                }
                position += 1;
                has_read_an_operand = true;
                let is_last = !self.words.iter().any(|later| !later.text.starts_with('-'));
                self.operand(
                    entry,
                    entry.last.filter(|_| is_last && position > 1).unwrap_or(role),
                    word,
                    position == 1,
                );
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
            let can_be_listed = |(path, _): &(Value, Access)| {
                self.project.file(&self.found.folder, &path.text, Access::List).is_some_and(|file| file.can_be_listed())
            };
            let given = if self.paths.iter().all(can_be_listed) { Value::listed() } else { Value::unknown() };
            let mut inner = Vec::from_iter(self.words.drain(..length));
            inner.iter_mut().for_each(|word| fill(word, &given));
            self.words.pop_front();
            self.inner.push(inner);
        } else if let Some(value) = joined.map(|value| word.with_text(value)).or_else(|| self.words.pop_front()) {
            if role == Role::Pair {
                self.words.pop_front().into_iter().for_each(|second| self.value(entry, Role::Text, second));
            }
            self.value(entry, role, value);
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
}

fn fill(word: &mut Value, given: &Value) {
    if word.text.contains("{}") {
        *word = Value::new(&word.text.replace("{}", &given.text), given.known.max(word.known));
    }
}
