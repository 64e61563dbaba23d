//! Whether a `deny` matches a call. Where it only might, the call goes to the human.

use super::scope::only_run;
use super::{Files, Scope};
use crate::call::path::Path;
use crate::call::project::{File, Project};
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
    if scope.command.as_ref().is_some_and(|command| !shares_a_word(command, call)) {
        return Match::No;
    }
    let is_its_tool = scope.files.is_some() || scope.is_for_tool(&action.tool);
    let is_murky = call.problem().is_some() || call.runs().any(|run| run.is_opaque);
    let found = if let Some(denied) = scope.read_command() {
        let Some(denied) = only_run(&denied) else { return Match::No };
        let might_be_in_it = is_murky && command_of(&action.input).is_some_and(|command| mentions(&command, denied));
        call.runs().map(|run| weigh_command(denied, run)).fold(Match::of(false, might_be_in_it), Match::max)
    } else if let Some(directory) = scope.directory.as_deref().and_then(Path::absolute) {
        let weigh = |file: &File| match weigh_file(&directory, file, &call.project, is_its_tool) {
            found if scope.files != Some(Files::Edit) || file.access >= Access::Write => found,
            // A formatter changes the files that it is given, and a test runner does not.
            found if file.access == Access::Use => found.min(Match::Maybe),
            _ => Match::No,
        };
        call.files().map(weigh).fold(Match::of(false, is_murky && is_its_tool), Match::max)
    } else if is_its_tool {
        weigh_input(scope, action)
    } else {
        Match::No
    };
    // Another tool that does the same thing is not what the rule names, but neither should another rule allow it.
    if is_its_tool { found } else { found.min(Match::Maybe) }
}

/// Most rules are about other programs, and this sees so without parsing them.
fn shares_a_word(denied: &str, call: &Call) -> bool {
    let denied = denied.to_lowercase();
    let words = Vec::from_iter(denied.split(|each: char| !each.is_alphabetic()).filter(|word| !word.is_empty()));
    let has_one = |text: &String| words.iter().any(|word| text.to_lowercase().contains(word));
    words.is_empty() || call.runs().flat_map(|run| &run.spellings[0]).any(has_one) || call.problem().is_some()
}

fn weigh_input(scope: &Scope, action: &Action) -> Match {
    let has_its_fields = scope.has_its_fields(&action.input);
    let Some(domain) = &scope.domain else { return Match::of(has_its_fields, false) };
    let host = action.input["url"].as_str().and_then(host_of);
    let is_under = |host: &str| host == domain || host.ends_with(&format!(".{domain}"));
    let is_its_host = host.as_ref().is_some_and(|host| is_under(host) || host.split(':').next().is_some_and(is_under));
    Match::of(has_its_fields && is_its_host, has_its_fields && host.is_none())
}

fn weigh_file(directory: &Path, file: &File, project: &Project, is_its_tool: bool) -> Match {
    // A file system may ignore case, and Git's Bash writes a drive as a folder.
    let loosely =
        |path: &Path| Path { steps: path.steps.iter().map(|step| step.to_lowercase().replace(':', "")).collect() };
    let denied = loosely(directory);
    let is_only_its_folder = file.access == Access::Use && file.written.is_empty();
    let reaches_down = is_its_tool && !is_only_its_folder && !matches!(file.access, Access::List | Access::Delete);
    let weigh = |path: Option<Path>| {
        let Some(path) = path.as_ref().map(loosely) else { return Match::No };
        let could_be = |(step, own): (&String, &String)| step == own || step.contains(['*', '?', '[']);
        let is_on_the_way = path.steps.iter().zip(&denied.steps).all(could_be);
        let goes_far_enough = reaches_down || path.steps.len() >= denied.steps.len();
        Match::of(path.below(&denied).is_some(), is_on_the_way && goes_far_enough)
    };
    let from_its_home = file.written.strip_prefix("~/").and_then(|rest| directory.usual_home()?.join(rest));
    let surely = [Some(file.path.clone()), Path::absolute(&file.spelled), from_its_home].map(weigh);
    // The same file in another worktree, or in a commit, as in `HEAD:docs/a.md`.
    let in_a_commit = file.written.rsplit_once(':').map(|(_, path)| path.to_owned());
    let twins = in_a_commit.into_iter().chain(file.is_in_project().then(|| file.inner_steps().join("/")));
    let perhaps = twins
        .flat_map(|twin| Vec::from_iter(project.roots.iter().map(|root| weigh(root.join(&twin)).min(Match::Maybe))));
    perhaps.chain(surely).max().unwrap_or(Match::No)
}

fn weigh_command(denied: &Run, run: &Run) -> Match {
    if run.wrappers.contains(&denied.name) && denied.operands.is_empty() {
        return Match::Yes;
    }
    if !run.program_name().eq_ignore_ascii_case(denied.program_name()) {
        let has_its_words = |words: &[String]| denied.spellings[0].iter().all(|word| words.contains(word));
        // The rule may name a flag or a task, and no program. And one that is not in the table may run its arguments.
        let is_named_inside = denied.program.is_none() && has_its_words(&run.spellings[0]);
        let may_run_it = run.program.is_none() && mentions(&run.spellings[0].join(" "), denied);
        let does_its_work = does_the_same_work(denied, run) && weigh_flags(denied, run) > Match::No;
        return Match::of(
            is_named_inside && denied.name[0].starts_with('-'),
            is_named_inside || may_run_it || does_its_work,
        );
    }
    let by_wrappers = match denied.wrappers.iter().all(|wrapper| run.wrappers.contains(wrapper)) {
        true => Match::Yes,
        // `python -m pytest` is much the same as `pytest`, but `sudo rm` is not `rm`.
        false => Match::of(false, denied.doubts.is_empty()),
    };
    by_wrappers.min(weigh_words(denied, run)).min(weigh_flags(denied, run))
}

/// As `yarn jest` does of `jest`, `bash a.sh` of `./a.sh`, and `./mvnw test` of `mvn test`.
fn does_the_same_work(denied: &Run, run: &Run) -> bool {
    let runs = |outer: &Run, inner: &Run| {
        outer.name.iter().skip(1).any(|word| word.rsplit('/').next() == Some(inner.program_name()))
    };
    runs(denied, run)
        || runs(run, denied)
        || (have_one_entry(denied, run) && denied.task.is_some() && denied.name.get(1..) == run.name.get(1..))
}

fn have_one_entry(one: &Run, other: &Run) -> bool {
    one.program.zip(other.program).is_some_and(|(one, other)| std::ptr::eq(one, other))
}

fn is_partly_unknown(run: &Run) -> bool {
    run.program.is_none() || !run.doubts.is_empty()
}

/// Compares subcommands and operands.
fn weigh_words(denied: &Run, run: &Run) -> Match {
    let [wanted, given] =
        [denied, run].map(|run| Vec::from_iter(run.positionals().skip(1).map(|word| word.to_lowercase())));
    let (subcommands, operands) = wanted.split_at(denied.name.len() - 1);
    let has_in_order = |wanted: &[String], given: &[String]| {
        let mut given = given.iter();
        wanted.iter().all(|word| given.any(|each| each == word))
    };
    let has_its_name = given.starts_with(subcommands) && (run.name.len() > subcommands.len() || run.program.is_none());
    let is_sure = has_its_name && has_in_order(operands, &given[subcommands.len()..]);

    // `HEAD:main` is `main`, `npm run test` is `npm test`, and `cargo t` and `sed -i.bak` are other spellings too.
    let pieces = |words: &[String]| {
        let pieces = words.iter().flat_map(|word| word.split([':', '/'])).filter(|piece| !["", "."].contains(piece));
        Vec::from_iter(pieces.map(String::from))
    };
    let has_its_words = has_in_order(&pieces(&wanted), &pieces(&given))
        && (has_its_name || is_partly_unknown(run) || run.task.is_some());
    let is_shortened = subcommands
        .first()
        .zip(given.first())
        .is_some_and(|(one, other)| one != other && (one.starts_with(other) || other.starts_with(one)));
    let is_an_alias = have_one_entry(denied, run)
        && (is_shortened
            || (run.name.len() > 1 && run.name.len() < denied.name.len() && denied.name.starts_with(&run.name))
            || !denied.modes.is_empty());
    Match::of(is_sure, has_its_words || is_an_alias || run.is_opaque)
}

fn weigh_flags(denied: &Run, run: &Run) -> Match {
    let flags = letters_and_flags(run);
    let missing = Vec::from_iter(letters_and_flags(denied).into_iter().filter(|flag| !flags.contains(flag)));
    // `-f` may well be `--force`.
    let initial = |flag: &String| flag.trim_start_matches('-').chars().next();
    let has_a_lookalike = missing.iter().any(|flag| flags.iter().any(|given| initial(given) == initial(flag)));
    let has_an_unknown_flag = is_partly_unknown(run) && !flags.is_empty();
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
