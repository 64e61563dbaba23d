//! The first matcher, which went by a call's text. It answers nothing now. It is kept as it was, because the rulings that
//! it gave are audited by it.

use super::{Effect, Scope};
use crate::fork::Content;
use crate::text::{Strictness, reveal};
use serde_json::Value;

/// What a shell could take as a second command, a redirect or a substitution. Shells differ in how they quote, so these
/// count even inside quotes.
const SHELL_SYNTAX: &str = ";&|<>$`\\(){}!#\n";
const PATH_FIELDS: [&str; 3] = ["file_path", "notebook_path", "path"];
/// What may stand beside a command without changing what it does.
const COMMAND_FIELDS: &str = "command cwd description justification run_in_background timeout";
/// The fields of the usual file tools. Any other might name a second path.
const FILE_FIELDS: &str = "file_path notebook_path path content old_string new_string replace_all edits offset \
    limit pages new_source cell_id cell_type edit_mode pattern glob type output_mode head_limit multiline context \
    -i -n -A -B -C";

pub(super) fn matches(scope: &Scope, content: &Content) -> bool {
    let Some(action) = content.action.as_ref().filter(|action| scope.tool.as_ref() == Some(&action.tool)) else {
        return false;
    };
    // A rule with any later field was never this matcher's to read.
    let Scope { effect, agent, campaign, tool, command, whole, directory, .. } = scope.clone();
    if agent.is_none() || *scope != (Scope { agent, campaign, tool, command, whole, directory, ..Scope::of(effect) }) {
        return false;
    }
    let input = &action.input;
    match (scope.effect == Effect::Allow, &scope.command, &scope.directory) {
        (true, Some(prefix), _) => {
            let words = |text: &str| text.split_whitespace().count();
            begins_with(input, prefix) && (!scope.whole || input["command"].as_str().map(words) == Some(words(prefix)))
        }
        (false, Some(words), _) => mentions(input, words),
        (true, _, Some(directory)) => stays_inside(input, directory),
        (false, _, Some(directory)) => {
            reaches(input, directory, content.source.as_ref().and_then(|source| source.directory.as_deref()))
        }
        (_, None, None) => true,
    }
}

fn is_plain(command: &str) -> bool {
    !command.contains(|c| SHELL_SYNTAX.contains(c)) && reveal(command, Strictness::Exact) == command
}

fn has_only(input: &Value, known: &str) -> bool {
    let is_known = |(name, value): (&String, &Value)| {
        known.split(' ').any(|field| field == name) || (name == "dangerouslyDisableSandbox" && *value == false)
    };
    input.as_object().is_some_and(|fields| fields.iter().all(is_known))
}

fn begins_with(input: &Value, prefix: &str) -> bool {
    let Some(command) = input["command"].as_str().filter(|command| is_plain(command)) else { return false };
    let mut words = command.split_whitespace();
    prefix.split_whitespace().all(|word| words.next() == Some(word)) && has_only(input, COMMAND_FIELDS)
}

/// Whether the command has these words in this order, however they are quoted and whatever path the program has.
fn mentions(input: &Value, denied: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        let unquoted = text.replace(['\'', '"', '\\'], "").to_lowercase();
        let divides = |c: char| c.is_whitespace() || SHELL_SYNTAX.contains(c) || "[],".contains(c);
        unquoted.split(divides).filter(|word| !word.is_empty()).map(String::from).collect()
    };
    let command = &input["command"];
    let mut said = words(&command.as_str().map_or_else(|| command.to_string(), String::from)).into_iter();
    words(denied).iter().all(|wanted| said.any(|word| word == *wanted || word.ends_with(&format!("/{wanted}"))))
}

/// The steps of an absolute path that has no `..`. A backslash divides steps only after a drive letter.
fn plain_path(path: &str) -> Option<Vec<&str>> {
    let is_windows = matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic());
    let is_unix = path.starts_with('/') && !path.starts_with("//") && !path.contains('\\');
    let steps: Vec<&str> = path.split(['/', '\\']).filter(|step| !["", "."].contains(step)).collect();
    ((is_windows || is_unix) && !steps.contains(&"..") && reveal(path, Strictness::Exact) == path).then_some(steps)
}

fn paths(input: &Value) -> impl Iterator<Item = &Value> {
    PATH_FIELDS.iter().filter_map(|field| input.get(field))
}

/// Hidden files are left out: a harness's own settings and git's hooks live there, and writing one grants everything.
fn stays_inside(input: &Value, directory: &str) -> bool {
    let Some(directory) = plain_path(directory) else { return false };
    let is_inside = |path: &Value| {
        let Some(steps) = path.as_str().and_then(plain_path) else { return false };
        steps.strip_prefix(&directory[..]).is_some_and(|below| !below.iter().any(|step| step.starts_with('.')))
    };
    let climbs = |field| {
        let pattern = input[field].as_str().unwrap_or_default();
        ["..", "/.", "{", "["].iter().any(|escape| pattern.contains(escape)) || pattern.starts_with(['/', '~', '.'])
    };
    paths(input).count() > 0
        && paths(input).all(is_inside)
        && !["pattern", "glob"].into_iter().any(climbs)
        && has_only(input, FILE_FIELDS)
}

fn reaches(input: &Value, directory: &str, working_in: Option<&str>) -> bool {
    let resolve = |path: &str| {
        let mut steps = Vec::new();
        for step in path.to_lowercase().split(['/', '\\']) {
            match step {
                "" | "." => {}
                ".." => drop(steps.pop()),
                _ => steps.push(step.to_owned()),
            }
        }
        steps
    };
    let directory = resolve(directory);
    paths(input).filter_map(Value::as_str).any(|path| {
        resolve(path).starts_with(&directory)
            || working_in.is_some_and(|base| resolve(&format!("{base}/{path}")).starts_with(&directory))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_allow_matches_one_plain_command_with_those_first_words() {
        let allows = |command: &str| begins_with(&json!({"command": command, "description": "d"}), "cargo test");
        for command in ["cargo test", "  cargo   test --lib 'a b'", "cargo test src/*.rs"] {
            assert!(allows(command), "{command}");
        }
        let sly = [
            "; rm x",
            " && rm x",
            " & rm x",
            " | sh",
            " $(rm x)",
            " `rm x`",
            " > /etc/passwd",
            " 2>&1",
            " < x",
            " <(rm x)",
            "\nrm x",
            "\rrm x",
            " $HOME",
            " \\\nrm",
            " {a,b}",
            " *(e:'rm x':)",
            " !!",
            "\u{a0}x",
            "\u{2028}rm x",
            "s",
            "-evil",
            "'x'",
        ];
        for tail in sly {
            assert!(!allows(&format!("cargo test{tail}")), "{tail:?}");
        }
        for command in ["cargo", "X=1 cargo test", "sudo cargo test", "./cargo test", "cargo\u{3000}test"] {
            assert!(!allows(command), "{command}");
        }
        for input in [
            json!({"command": "cargo test", "env": {"LD_PRELOAD": "x"}}),
            json!({"command": "cargo test", "dangerouslyDisableSandbox": true}),
            json!({"command": "cargo test", "sandbox": false}),
            json!({"command": ["cargo", "test"]}),
        ] {
            assert!(!begins_with(&input, "cargo test"), "{input}");
        }
    }

    #[test]
    fn a_deny_matches_its_words_wherever_they_stand() {
        let denies = |command: Value| mentions(&json!({"command": command}), "git push");
        for command in
            ["git push", "ls; git push -f", "x=$(git 'push')", "/usr/bin/git -C a pu\\sh", "sh -c \"git push\""]
        {
            assert!(denies(command.into()), "{command}");
        }
        assert!(denies(json!(["git", "push"])));
        assert!(!denies("git pushed".into()) && !denies("git status".into()));
    }

    #[test]
    fn a_path_rule_cannot_be_left_or_dodged() {
        let allows = |path: &str| stays_inside(&json!({"file_path": path}), "/srv/app/");
        assert!(allows("/srv/app/src/./a.rs"));
        for path in [
            "/srv/app/../etc",
            "/srv/app/a/../b",
            "/srv/apple/a",
            "srv/app/a",
            "/srv\\app/a",
            "/srv/app/.git/hooks/x",
            "/srv/app/.claude/settings.json",
            "~/a",
            "",
        ] {
            assert!(!allows(path), "{path}");
        }
        for input in [
            json!({}),
            json!({"file_path": "/srv/app/a", "path": "/etc"}),
            json!({"path": "/srv/app", "pattern": "../*"}),
            json!({"path": "/srv/app", "glob": ".env"}),
            json!({"path": "/srv/app", "glob": "{/etc,x}/*"}),
            json!({"path": "/srv/app/a", "destination": "/etc/x"}),
            json!({"path": ["/etc"]}),
        ] {
            assert!(!stays_inside(&input, "/srv/app"), "{input}");
        }
        assert!(
            stays_inside(&json!({"file_path": "C:\\app\\a.rs"}), "C:/app")
                && !stays_inside(&json!({"file_path": "C:\\app\\..\\a"}), "C:/app")
        );

        let denies = |path: &str| reaches(&json!({"file_path": path}), "/etc", Some("/srv"));
        assert!(["/etc/passwd", "/srv/../ETC/x", "../etc/x"].into_iter().all(denies) && !denies("/srv/etc/x"));
    }
}
