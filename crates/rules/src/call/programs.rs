//! The table of programs in `programs.toml`, whose head explains it.

use super::path::Path;
use super::project::Project;
use super::shell::Value;
use super::{Access, any_matches, is_loopback, matches, risk};
use crate::digest;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

const TEXT: &str = include_str!("programs.toml");
const JSON: &str = include_str!(concat!(env!("OUT_DIR"), "/programs.json"));

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table: Table = serde_json::from_str(JSON).expect("a test reads the table");
    for (family, programs) in std::mem::take(&mut table.families) {
        for program in programs {
            table.index.extend(program.names.split(',').map(|name| (name.trim().to_owned(), table.programs.len())));
            table.programs.push(Program { family: family.clone(), ..program });
        }
    }
    // `cargo nextest` needs no entry of its own to lead to `cargo nextest run`.
    for (name, index) in BTreeMap::from_iter(table.index.clone()) {
        for (at, _) in name.match_indices(' ').filter(|_| !name.starts_with('(')) {
            if !table.index.contains_key(&name[..at]) {
                table.index.insert(name[..at].into(), table.programs.len());
                table.programs.push(Program { family: table.programs[index].family.clone(), ..Program::default() });
            }
        }
    }
    table
});

/// The hash of all that decides what the everyday pack allows, without comments or layout.
pub static EDITION: LazyLock<String> = LazyLock::new(|| {
    let lines = TEXT.lines().chain(risk::TEXT.lines()).filter(|line| !line.starts_with('#'));
    digest::hash(Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" "))
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub names: Names,
    pub files: Files,
    /// Sets of flags that several programs share.
    flags: BTreeMap<String, String>,
    #[serde(rename = "programs")]
    families: BTreeMap<String, Vec<Program>>,
    #[serde(skip)]
    pub programs: Vec<Program>,
    #[serde(skip)]
    index: HashMap<String, usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    pub tasks: String,
    pub whole_tasks: String,
    qualifiers: String,
    versioned: String,
    pub settings: String,
    pub printable: String,
    branches: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Files {
    pub temporary: String,
    pub devices: String,
    pub system: String,
    pub disposable: String,
    pub output: String,
    pub ordinary_hidden: String,
    installed: String,
    installed_in_projects: String,
    activations: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub names: String,
    #[serde(skip)]
    pub family: String,
    pub does: Does,
    pub flags: String,
    pub operands: Vec<Role>,
    pub last: Option<Role>,
    pub wraps: Option<String>,
    pub prints: Prints,
    pub lists_with: String,
    pub deep_with: String,
    pub searches_here: bool,
    pub searches_with: String,
    pub needs_a_task: bool,
    pub passes_input: bool,
    pub takes_settings: bool,
    pub is_kept_in_projects: bool,
    pub has_long_flags_with_one_dash: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Does {
    /// It only leads to its subcommands, or to what it wraps.
    #[default]
    Nothing,
    Filter,
    Read,
    Edit,
    Build,
    Commit,
    Ask,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    #[strum(serialize = "")]
    Text,
    Shown,
    Pattern,
    Glob,
    List,
    Read,
    Use,
    Write,
    Into,
    Delete,
    Folder,
    Task,
    Script,
    Sed,
    Awk,
    Jq,
    Pair,
    Name,
    Shell,
    Command,
    Placeholder,
    Setting,
    Branch,
    Activate,
    Address,
    Ask,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prints {
    #[default]
    Anything,
    Word,
    Paths,
    Lines,
    Input,
    Arguments,
    Folder,
    Root,
    TemporaryPath,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    Alone,
    With(Role),
}

impl Role {
    /// Whether a flag with this role takes the place of the first operand, as `grep -e` does.
    pub fn is_program_text(self) -> bool {
        matches!(self, Self::Pattern | Self::Sed | Self::Awk)
    }
}

impl Program {
    /// Its flags, with those of the shared sets that it names.
    pub fn all_flags(&self) -> Vec<&str> {
        fn spread<'a>(flags: &'a str, all: &mut Vec<&'a str>) {
            for flag in flags.split_whitespace() {
                match flag.strip_prefix('@').and_then(|set| TABLE.flags.get(set)) {
                    Some(set) => spread(set, all),
                    None => all.push(flag),
                }
            }
        }
        let mut all = Vec::new();
        spread(&self.flags, &mut all);
        all
    }

    /// `None` if the flag is not known to be harmless.
    pub fn flag(&self, name: &str) -> Option<Flag> {
        let is_number = name.len() > 1 && name.bytes().skip(1).all(|byte| byte.is_ascii_digit());
        self.all_flags().into_iter().find_map(|listed| match listed.split_once('=') {
            Some((flag, role)) => matches(flag, name).then(|| role.parse().ok().map(Flag::With))?,
            None => (matches(listed, name) || (listed == "-#" && is_number)).then_some(Flag::Alone),
        })
    }

    /// Such as `+nightly` for cargo, or `/p:Configuration=Debug` for dotnet.
    pub fn has_flag_without_a_dash(&self, word: &str) -> bool {
        word.starts_with(['+', '/']) && self.flags != "*" && self.flag(word.split('=').next().unwrap_or(word)).is_some()
    }

    /// The last role stands for all further operands, except in a wrapper, where the command comes next.
    pub fn operand(&self, position: usize) -> Option<Role> {
        self.operands.get(position).or(self.operands.last().filter(|_| self.wraps.is_none())).copied()
    }

    pub fn takes_a_task(&self) -> bool {
        matches!(self.operands.first(), Some(Role::Task | Role::Script))
    }
}

/// The words of a name such as `test:unit`, `lint-fix` or `assembleDebug`, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

impl Table {
    pub fn named(&self, name: &str) -> Option<&Program> {
        self.index.get(name).map(|&index| &self.programs[index])
    }

    /// A program's usual name and its entry, given a name such as `python3.12` or `git.exe`.
    pub fn program(&self, written: &str) -> (String, Option<&Program>) {
        let name = [".exe", ".cmd", ".bat"].iter().find_map(|ending| written.strip_suffix(ending)).unwrap_or(written);
        let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || ".-".contains(last));
        let unversioned = if any_matches(&self.names.versioned, unversioned) { unversioned } else { name };
        let found = [name, unversioned]
            .into_iter()
            .filter(|name| !name.contains(' '))
            .find_map(|name| Some((name, self.named(name)?)));
        found.map_or((name.into(), None), |(name, program)| (name.into(), Some(program)))
    }

    /// The entry for a project's own script, such as `./scripts/test.sh`.
    pub fn script(&self) -> &Program {
        self.named("(a script)").expect("a test reads the table")
    }

    pub fn is_routine_task(&self, name: &str) -> bool {
        let words = words_of(name);
        let is_task = |word: Option<&String>| word.is_some_and(|word| any_matches(&self.names.tasks, word));
        let last_part = words_of(name.rsplit([':', '#']).next().unwrap_or(name));
        let is_named_so =
            [words.first(), words.last(), last_part.first(), Some(&words.concat())].into_iter().any(is_task);
        // With a dot before its colon, it names a plugin for Maven to download.
        let is_plain = name.chars().all(|each| each.is_ascii_alphanumeric() || ":-_./#@".contains(each))
            && name.split_once(':').is_none_or(|(group, _)| !group.contains('.'));
        is_plain
            && (is_named_so || self.says_only_routine(&words))
            && !words.iter().any(|word| risk::reaches_outward(word))
    }

    /// Anyone can call a script `check_users.py`, so its name must say no more than that it tests, builds or lints.
    pub fn is_routine_script(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let words = words_of(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        let is_test = |word: &String| ["test", "tests", "spec"].contains(&word.as_str());
        let is_named_so = self.says_only_routine(&words) || words.first().into_iter().chain(words.last()).any(is_test);
        // In `test_delete_user.py`, the rest is what is tested.
        let is_excluded = if words.first().is_some_and(is_test) { risk::is_live } else { risk::reaches_outward };
        is_named_so && !words.iter().any(|word| is_excluded(word))
    }

    fn says_only_routine(&self, words: &[String]) -> bool {
        let is_task =
            |word: &String| any_matches(&self.names.tasks, word) || any_matches(&self.names.whole_tasks, word);
        words.iter().any(is_task) && words.iter().all(|word| is_task(word) || any_matches(&self.names.qualifiers, word))
    }

    pub fn is_usual_branch(&self, name: &str) -> bool {
        any_matches(&self.names.branches, name) && !name.contains(['*', '?', '[', '.'])
    }

    pub fn is_activation(&self, path: &str, here: &Path, project: &Project) -> bool {
        let Some(file) = project.file(here, path, Access::Read) else { return false };
        let path = file.path.to_string();
        let is_an_environments = any_matches("*/bin/activate */scripts/activate", &path) && file.is_in_project();
        is_an_environments || any_matches(&self.files.activations.replace('~', &project.home.to_string()), &path)
    }

    /// Whether `folder`, as seen from `here`, is one where programs are installed.
    pub fn holds_programs(&self, folder: &str, here: &Path, project: &Project) -> bool {
        let Some(file) = project.file(here, folder, Access::List) else { return false };
        let installed = self.files.installed.replace('~', &project.home.to_string());
        let listed = if file.is_in_project() { &self.files.installed_in_projects } else { &installed };
        any_matches(listed, &file.path.to_string())
    }

    pub fn is_harmless_setting(&self, name: &str, value: &Value, project: &Project) -> bool {
        let is_address = ["_URL", "_URI", "_HOST", "_DSN"].iter().any(|ending| name.ends_with(ending));
        match name {
            _ if value.is_opaque() => false,
            "PATH" => value.text.split(':').all(|folder| self.holds_programs(folder, &project.directory, project)),
            "IFS" => value.text.is_empty(),
            "NODE_OPTIONS" => value
                .text
                .split(' ')
                .all(|flag| flag.starts_with("--max-old-space-size=") || flag == "--experimental-vm-modules"),
            "PAGER" | "GIT_PAGER" | "GIT_EDITOR" => ["", "cat", "true"].contains(&value.text.as_str()),
            _ if name.ends_with("_ENV") && !risk::steers_programs(name) => {
                any_matches("test testing development dev local ci", &value.text)
            }
            _ if is_address => is_loopback(&value.text),
            "RUSTFLAGS" | "RUSTDOCFLAGS" => any_matches("-Dwarnings -Awarnings", &value.text.replace(' ', "")),
            "NODE_ENV" => true,
            _ if value.text.contains("://") && !is_loopback(&value.text) => false,
            _ if words_of(&value.text).iter().any(|word| risk::is_live(word)) => false,
            _ => any_matches(&self.names.settings, name),
        }
    }
}
