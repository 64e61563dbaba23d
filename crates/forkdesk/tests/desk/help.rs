//! `--help`, as a new user reads it.

use crate::support::text;
use std::process::Command;

fn printed(args: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_forkdesk")).args(args).env_clear().output().unwrap();
    assert!(output.status.success(), "{args:?}: {}", text(&output.stderr));
    text(&output.stdout)
}

/// The words of every command, such as `["mission", "gate"]`. They come from the completion script, which knows
/// nothing of the groups.
fn every_command() -> Vec<Vec<String>> {
    let script = printed(&["completions", "bash"]);
    let paths = script.lines().filter_map(|line| line.trim().strip_prefix("cmd=\"forkdesk__")?.strip_suffix('"'));
    let words = |path: &str| Vec::from_iter(path.split("__").filter(|word| *word != "subcmd").map(String::from));
    paths.map(words).filter(|words| !words.contains(&"help".into())).collect()
}

/// Each heading of the first page, with the commands under it.
fn groups(page: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = page.split("\n\n").filter_map(|block| block.split_once(":\n"));
    let groups = blocks.filter(|(heading, _)| *heading != "Options");
    groups.map(|(heading, rows)| (heading, rows.lines().filter_map(first_word).collect())).collect()
}

fn first_word(line: &str) -> Option<&str> {
    line.split_whitespace().next()
}

#[test]
fn every_command_is_in_exactly_one_group() {
    let page = printed(&["--help"]);
    let groups = groups(&page);
    assert_eq!(groups[0], ("Start here", vec!["up", "demo", "connect", "ask", "list", "doctor"]));

    let mut listed: Vec<&str> = groups.into_iter().flat_map(|(_, commands)| commands).collect();
    let mut known: Vec<String> = every_command().into_iter().filter(|words| words.len() == 1).flatten().collect();
    listed.sort();
    known.sort();
    assert_eq!(listed, known);
    assert_eq!(printed(&["help"]), page);
}

#[test]
fn every_command_has_a_page_and_every_page_fits_in_100_columns() {
    let mut pages = vec![printed(&["--help"])];
    for command in every_command() {
        let words: Vec<&str> = command.iter().map(String::as_str).collect();
        let page = printed(&[&["help"], &words[..]].concat());
        assert!(page.contains(&format!("Usage: forkdesk {}", words.join(" "))), "{page}");
        pages.push(page);
    }
    assert!(pages.iter().any(|page| page.contains("Usage: forkdesk mission gate")));
    for line in pages.iter().flat_map(|page| page.lines()) {
        assert!(line.chars().count() <= 100, "{line}");
    }
}
