//! The marks on one command.

use super::{Danger, Marked, PATTERNS, downloads, names_a_secret};
use crate::call::{Call, Run, any_matches, is_loopback, sql};

/// How far into the words of a program that is not in the table another command is looked for.
const MOST_SKIPPED: usize = 8;

impl Run {
    /// Its program's name, without the folder.
    pub fn program_name(&self) -> &str {
        self.name.first().and_then(|first| first.rsplit(['/', '\\']).next()).unwrap_or_default()
    }

    fn is_an_interpreter(&self) -> bool {
        any_matches(&PATTERNS.interpreters, &self.program_name().to_lowercase())
    }

    /// Whether every address that it is given is on this machine.
    fn stays_local(&self) -> bool {
        !self.operands.is_empty() && self.operands.iter().all(|operand| is_loopback(operand))
    }

    /// `ssh` takes a whole command as one word.
    fn words_in<'a>(&self, word: &'a str) -> Vec<&'a str> {
        if self.program_name() == "ssh" { word.split_whitespace().collect() } else { vec![word] }
    }

    /// The patterns that it fits, by itself or through a wrapper.
    fn marks(&self, arguments: &[&str]) -> Vec<&'static Marked> {
        let operands =
            self.positionals().skip(1).flat_map(|word| self.words_in(word)).filter(|word| !word.starts_with('-'));
        let words = Vec::from_iter([self.program_name()].into_iter().chain(operands));
        let wrappers = Vec::from_iter(self.wrappers.iter().flatten().map(String::as_str));
        // A flag that is not known may take a value, which would pass for a subcommand.
        let has_unknown_flag = self.doubts.iter().any(|doubt| doubt.starts_with('-'));
        let is_known = (self.program.is_some() || self.name.len() > 1) && !has_unknown_flag;
        // A program that is not in the table may run the rest of its words, as `docker exec` does.
        let starts = if self.program.is_some() { 1 } else { words.len().min(MOST_SKIPPED) };
        let has_arguments = arguments.iter().any(|word| !["-p", "-0"].contains(word));
        let fits = |marked: &&Marked| {
            let is_spared = (marked.unless_local && self.stays_local())
                || (marked.unless_given_arguments && has_arguments)
                || words.len() < marked.least_words;
            let is_by_name_alone = marked.with.is_none() && !marked.unless_given_arguments;
            let mut starts = usize::from(marked.only_inside_another)..starts;
            (is_by_name_alone && wrappers.iter().any(|name| marked.fits(&[name], &[], true)))
                || (!is_spared && starts.any(|start| marked.fits(&words[start..], arguments, is_known)))
        };
        // Most patterns are for other programs, and this is the quick way to see so.
        let could_fit = |marked: &&Marked| {
            let mut programs = words[..starts].iter().chain(&wrappers);
            programs.any(|program| marked.names.contains(program) || program.contains(char::is_uppercase))
        };
        PATTERNS.commands.iter().filter(could_fit).filter(fits).collect()
    }

    pub(in crate::call) fn takes_its_program_from_input(&self) -> bool {
        let has_a_program = self.positionals().skip(1).any(|word| word != "-" && word != "-s");
        self.is_an_interpreter() && (self.has_any("-s") || !has_a_program)
    }
}

/// Whether a word is one of these. `-fd` counts as `-f` and as `-d`, and `--forc` as `--force`.
fn is_among(patterns: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    let flag = word.split('=').next().unwrap_or_default();
    let is_shortened =
        flag.starts_with("--") && flag.len() > 4 && patterns.split_whitespace().any(|long| long.starts_with(flag));
    let value = word.split_once('=').filter(|_| word.starts_with("--")).map_or("", |(_, value)| value);
    ["post", "put", "patch", "delete"].contains(&value) && any_matches(patterns, value)
        || any_matches(patterns, &word)
        || (word.starts_with('-') && any_matches(patterns, flag))
        || is_shortened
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
    /// `input` is what the command is fed, where that is known.
    pub(in crate::call) fn mark_command(&mut self, text: &str, run: &Run, input: &str, is_given_a_download: bool) {
        let arguments =
            Vec::from_iter(run.spellings.last().into_iter().flatten().skip(1).flat_map(|word| run.words_in(word)));
        for marked in run.marks(&arguments) {
            self.mark(marked.code, &marked.reason, text);
        }
        if is_given_a_download && run.is_an_interpreter() {
            self.mark(Danger::RunsDownload, "Runs whatever it downloads", text);
        }
        if downloads(run) && !run.stays_local() && run.is_opaque && text.contains(['(', '`']) {
            self.mark(Danger::SendsData, "Sends a command's output to another machine", text);
        }
        if run.doubts.iter().any(|setting| any_matches("HUSKY=* LEFTHOOK=* SKIP=* SKIP_*HOOKS=*", setting)) {
            self.mark(Danger::ChangesSettings, "Skips git's hooks", text);
        }
        if run.program_name() == "rm" && run.is_opaque {
            self.mark(Danger::Destroys, "Deletes files that are not known until it runs", text);
        }
        if run.is_everyday() {
            return;
        }
        let mut scripts = arguments.iter().map(|word| without_its_flag(word)).chain([input]);
        if run.positionals().any(|word| any_matches(&PATTERNS.sql_clients, word.rsplit('/').next().unwrap_or(word))) {
            if let Some((code, reason)) = scripts.find_map(sql::danger) {
                self.mark(code, reason, text);
            }
        } else if run.is_an_interpreter()
            && let Some(secret) = scripts.find_map(quoted_secret)
        {
            self.mark(Danger::Secrets, &format!("Reaches secrets in {secret}"), secret);
        }
    }
}

fn without_its_flag(word: &str) -> &str {
    let joined = word.strip_prefix("-c").or(word.strip_prefix("-e")).unwrap_or(word);
    word.strip_prefix("--").and_then(|flag| flag.split_once('=')).map_or(joined, |(_, value)| value)
}

/// A hidden secret's path, between quotes in a script. Other secrets' names are too much like code, as `item.key` is.
fn quoted_secret(script: &str) -> Option<&str> {
    let is_hidden_secret = |step: &str| step.starts_with('.') && any_matches(&PATTERNS.secrets, step);
    let is_a_path = |text: &&str| text.len() < 200 && !text.contains(char::is_whitespace);
    let mut paths = script.split(['\'', '"']).skip(1).filter(is_a_path);
    paths.find(|path| path.split('/').any(is_hidden_secret) && names_a_secret(path))
}
