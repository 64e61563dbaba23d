//! What one argument of a known program means, by its role in the table.

use super::command::Reader;
use super::inline;
use super::value::{Known, Value};
use crate::call::programs::{Does, Prints, Program, Role, TABLE};
use crate::call::{Access, any_matches, risk};

impl Reader<'_> {
    pub fn operand(&mut self, entry: &Program, role: Role, word: Value, is_first: bool) {
        let names_the_work = matches!(role, Role::Task | Role::Script) && is_first && word.known == Known::Exactly;
        if !names_the_work {
            self.run().operands.push(word.text.clone());
            return self.value(entry, role, word);
        }
        self.run().name.push(word.text.clone());
        // To bun, a task may be a file to run.
        let is_a_file =
            word.text.starts_with(['/', '.']) || any_matches("*.ts *.tsx *.js *.jsx *.?js *.?ts", &word.text);
        if role == Role::Task && !is_a_file {
            self.run().task = Some(TABLE.is_routine_task(&word.text));
        } else {
            self.run().task = Some(TABLE.is_routine_script(&word.text) && !word.text.contains("://"));
            self.paths.push((word, Access::Read));
        }
    }

    pub fn value(&mut self, entry: &Program, role: Role, word: Value) {
        // To `make` and `rake`, a task with an equals sign is a setting. They paste it into commands.
        let is_plain = word.text.chars().all(|each| each.is_ascii_alphanumeric() || "=_-./:".contains(each));
        if role == Role::Setting || (role == Role::Task && word.text.contains('=') && is_plain) {
            self.words.push_front(word);
            return self.setting();
        }
        if !self.is_harmless(role, &word) {
            self.doubt(&word);
        }
        if !word.is_opaque() {
            self.take(entry, role, word);
        }
    }

    fn is_harmless(&self, role: Role, word: &Value) -> bool {
        let text = word.text.as_str();
        match role {
            Role::Text | Role::Pattern | Role::Pair => word.known < Known::Not,
            Role::Shown => true,
            _ if word.is_opaque() => false,
            Role::Ask | Role::Command | Role::Script | Role::Setting => false,
            Role::Sed => inline::is_plain_sed(text),
            Role::Awk => inline::is_plain_awk(text),
            Role::Jq => inline::is_plain_jq(text),
            Role::Task => TABLE.is_routine_task(text),
            Role::Branch => TABLE.is_usual_branch(text),
            Role::Name => !text.contains(':') && !text.starts_with(['+', '.', '/']),
            Role::Activate => TABLE.is_activation(text, &self.found.folder, self.project),
            Role::Placeholder => text == "{}",
            Role::Shell => word.known == Known::Exactly && !word.is_pattern,
            Role::Folder => self.found.folder.join(text).is_some() && !word.may_be_empty(),
            Role::Address | Role::Glob | Role::List | Role::Write | Role::Into | Role::Delete => true,
            // Some programs fetch an address in place of a file, take `+x` for a flag, or run their input.
            Role::Read | Role::Use => {
                !(text.contains("://") || text.starts_with('+') || (role == Role::Use && text.starts_with("/dev/std")))
            }
        }
    }

    /// Notes the files that a value names, and what else follows from it.
    fn take(&mut self, entry: &Program, role: Role, word: Value) {
        let text = word.text.as_str();
        let leads_out = text.starts_with(['/', '~']) || text.starts_with("..");
        match role {
            Role::List => self.paths.push((word, Access::List)),
            Role::Read => self.paths.push((word, Access::Read)),
            Role::Use => self.paths.push((word, Access::Use)),
            Role::Write => self.paths.push((word, Access::Write)),
            Role::Delete => self.paths.push((word, Access::Delete)),
            Role::Into => self.copy_into(&word),
            Role::Folder => self.found.folder = self.found.folder.join(text).unwrap_or_default(),
            Role::Shell => self.found.script = Some(word.text),
            Role::Glob => {
                let access = if entry.prints == Prints::Paths { Access::List } else { Access::Read };
                self.paths.extend(risk::secret_in_filter(text).map(|secret| (word.with_text(&secret), access)));
            }
            Role::Ask => self.mention(&word, Access::Read),
            // The shell makes further operands of a pattern's other matches.
            Role::Shown if word.is_pattern => self.mention(&word, Access::List),
            _ if word.is_pattern => self.mention(&word, Access::Read),
            // Programs share sets of flags, so one that takes text here may stand alone there, before a path.
            Role::Text | Role::Pattern if leads_out && (entry.does == Does::Build || risk::names_a_secret(text)) => {
                self.mention(&word, Access::Read)
            }
            _ => {}
        }
    }

    /// The target may be a folder, in which each source keeps its name.
    fn copy_into(&mut self, target: &Value) {
        let is_disposable = |path: &Value| {
            self.project.file(&self.found.folder, &path.text, Access::Write).is_some_and(|file| file.is_disposable())
        };
        let mut copies = vec![(target.clone(), Access::Write)];
        for (source, access) in &mut self.paths {
            let name = source.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let copy = target.with_text(&format!("{}/{name}", target.text));
            // What is moved to where anything can be deleted is as good as deleted.
            if *access == Access::Write && (is_disposable(target) || is_disposable(&copy)) && !is_disposable(source) {
                *access = Access::Delete;
            }
            // `folder/.` stands for all that is in the folder, whose names are not known.
            if name == "." && source.known != Known::AsListed && !is_disposable(target) {
                self.found.run.doubts.push(source.text.clone());
            }
            copies.push((copy, Access::Write));
        }
        self.paths.extend(copies);
    }

    /// A word of no known meaning is taken for a path if it looks like one.
    pub fn mention(&mut self, word: &Value, access: Access) {
        let path = word.text.rsplit(['=', '@', ',']).next().unwrap_or_default();
        let path = path.split_once(':').filter(|(drive, _)| drive.len() > 1).map_or(path, |(_, path)| path);
        let path = if path.starts_with('-') { path.get(2..).unwrap_or_default() } else { path };
        let is_path = path.contains('/') || path.starts_with(['.', '~']);
        if is_path && !word.text.contains("://") && !word.text.contains(char::is_whitespace) && !word.is_opaque() {
            self.paths.push((word.with_text(path), access));
        }
    }

    pub fn place_files(&mut self) {
        let run = &self.found.run;
        let here = match run.program.map(|program| program.does) {
            _ if self.searches_here => Some(Access::Read),
            Some(Does::Filter | Does::Edit) => None,
            Some(Does::Read | Does::Nothing) => Some(Access::List),
            _ => Some(Access::Use),
        };
        let is_deep = run.program.is_some_and(|program| run.has_any(&program.deep_with));
        let here = here.map(|access| (Value::exactly(""), access));
        for (path, access) in std::mem::take(&mut self.paths).into_iter().chain(here) {
            // What another command prints may be a file that must not be changed.
            if path.may_be_empty() && access >= Access::Write {
                self.found.run.is_opaque = true;
                continue;
            }
            let access = if access == Access::Delete && is_deep { Access::DeleteAll } else { access };
            match self.project.file(&self.found.folder, &path.text, access) {
                Some(file) if file.is_device() => {}
                Some(file) => self.run().files.push(file),
                None => self.doubt(&path),
            }
        }
    }
}
