//! Whether a `deny` matches a call. Where it only might, the call goes to the human.

use super::scope::only_run;
use super::{Files, Scope};
use crate::call::path::Path;
use crate::call::project::File;
use crate::call::tool::command_of;
use crate::call::{Access, Call, Run, host_of};
use crate::fork::Action;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Maybe,
    Yes,
}

impl Match {
    fn of(is_sure: bool, is_possible: bool) -> Self {
        if is_sure {
            Self::Yes
        } else if is_possible {
            Self::Maybe
        } else {
            Self::No
        }
    }
}

pub fn weigh(scope: &Scope, action: &Action, call: &Call) -> Match {
    let is_its_tool = scope.files.is_some() || scope.is_for_tool(&action.tool);
    let is_murky = call.problem().is_some() || call.runs().any(|run| run.is_opaque);
    let found = if let Some(denied) = scope.read_command() {
        let Some(denied) = only_run(&denied) else { return Match::No };
        let mentions = command_of(&action.input).is_some_and(|command| mentions(&command, denied));
        // What cannot be parsed is still denied by its words, as it was before calls were parsed.
        let by_words = Match::of(mentions && call.problem().is_some(), mentions && is_murky);
        call.runs().map(|run| weigh_command(denied, run)).fold(by_words, Match::max)
    } else if let Some(directory) = scope.directory.as_deref().and_then(Path::absolute) {
        let is_denied = |file: &&File| scope.files != Some(Files::Edit) || file.access >= Access::Write;
        let weigh = |file| weigh_file(&directory, file, &call.project.home, is_its_tool);
        call.files().filter(is_denied).map(weigh).fold(Match::of(false, is_murky && is_its_tool), Match::max)
    } else if is_its_tool {
        weigh_input(scope, action)
    } else {
        Match::No
    };
    // Another tool that does the same thing is not what the rule names, but neither should another rule allow it.
    if is_its_tool { found } else { found.min(Match::Maybe) }
}

fn weigh_input(scope: &Scope, action: &Action) -> Match {
    let has_its_fields = scope.fields.iter().flatten().all(|(name, value)| action.input[name] == *value);
    let Some(domain) = &scope.domain else { return Match::of(has_its_fields, false) };
    let host = action.input["url"].as_str().and_then(host_of);
    let is_under = |host: &str| host == domain || host.ends_with(&format!(".{domain}"));
    let is_its_host = host.as_ref().is_some_and(|host| is_under(host) || host.split(':').next().is_some_and(is_under));
    Match::of(has_its_fields && is_its_host, has_its_fields && host.is_none())
}

fn weigh_file(directory: &Path, file: &File, home: &Path, is_its_tool: bool) -> Match {
    // A file system may ignore case, and Git's Bash writes a drive as a folder.
    let loosely =
        |path: &Path| Path { steps: path.steps.iter().map(|step| step.to_lowercase().replace(':', "")).collect() };
    let from_home =
        file.path.below(home).zip(directory.usual_home()).and_then(|(rest, home)| home.join(&rest.join("/")));
    let from_home = from_home.filter(|_| file.written.starts_with('~'));
    let paths = [Some(file.path.clone()), Path::absolute(&file.spelled), from_home];
    let directory = loosely(directory);
    let reaches_down = matches!(file.access, Access::Read | Access::Write | Access::DeleteAll) && is_its_tool;
    let weigh = |path: Path| {
        let could_be = |(step, own): (&String, &String)| step == own || step.contains(['*', '?', '[']);
        let is_on_the_way = path.steps.iter().zip(&directory.steps).all(could_be);
        Match::of(
            path.below(&directory).is_some(),
            is_on_the_way && (reaches_down || path.steps.len() >= directory.steps.len()),
        )
    };
    paths.iter().flatten().map(loosely).map(weigh).max().unwrap_or(Match::No)
}

fn weigh_command(denied: &Run, run: &Run) -> Match {
    let lowered = |words: &mut dyn Iterator<Item = &String>| Vec::from_iter(words.map(|word| word.to_lowercase()));
    let wanted = lowered(&mut denied.positionals().skip(1));
    let given = lowered(&mut run.positionals().skip(1));
    if run.wrappers.iter().any(|wrapper| *wrapper == denied.name) && denied.operands.is_empty() {
        return Match::Yes;
    }
    if !run.program_name().eq_ignore_ascii_case(denied.program_name()) {
        // A program that is not in the table may run its arguments, as `ssh` does.
        return Match::of(false, run.program.is_none() && mentions(&run.spellings[0].join(" "), denied));
    }
    let subcommands = denied.name.len() - 1;
    let has_its_name =
        given.starts_with(&wanted[..subcommands]) && (run.name.len() > subcommands || run.program.is_none());
    let mut rest = given.iter().skip(subcommands);
    let has_its_operands = wanted[subcommands..].iter().all(|word| rest.any(|each| each == word));
    let has_its_wrappers = denied.wrappers.iter().all(|wrapper| run.wrappers.contains(wrapper));
    let is_unsure = run.program.is_none() || !run.doubts.is_empty();
    if !(has_its_name && has_its_operands && has_its_wrappers) {
        let mut all = given.iter();
        let has_its_words = wanted.iter().all(|word| all.any(|each| each == word));
        return Match::of(false, has_its_wrappers && (run.is_opaque || (has_its_words && is_unsure)));
    }
    let flags = letters_and_flags(run);
    let missing = Vec::from_iter(letters_and_flags(denied).into_iter().filter(|flag| !flags.contains(flag)));
    // `-f` may well be `--force`.
    let initial = |flag: &String| flag.trim_start_matches('-').chars().next();
    let has_a_lookalike = missing.iter().any(|flag| flags.iter().any(|given| initial(given) == initial(flag)));
    let has_an_unknown_flag = is_unsure && !flags.is_empty();
    Match::of(missing.is_empty(), has_a_lookalike || has_an_unknown_flag || run.is_opaque)
}

/// A command's flags in lower case, with `-rf` as `-r` and `-f`.
fn letters_and_flags(run: &Run) -> Vec<String> {
    let spread =
        |flag: String| match flag.strip_prefix('-').filter(|letters| letters.len() <= 4 && !letters.starts_with('-')) {
            Some(letters) => letters.chars().map(|letter| format!("-{letter}")).collect(),
            None => vec![flag.split('=').next().unwrap_or_default().to_owned()],
        };
    run.flags.iter().map(|flag| flag.to_lowercase()).flat_map(spread).collect()
}

/// Whether the text has the denied words in their order, however they are quoted.
fn mentions(text: &str, denied: &Run) -> bool {
    let text = text.replace(['\'', '"', '\\'], "").to_lowercase();
    let mut words = text.split(|each: char| each.is_whitespace() || ";&|<>$`(){}[],".contains(each));
    denied.spellings[0]
        .iter()
        .map(|word| word.to_lowercase())
        .all(|wanted| words.any(|word| word == wanted || word.ends_with(&format!("/{wanted}"))))
}
