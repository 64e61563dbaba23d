//! Finds the statements in some SQL that destroy data, send it out or change who may do what.

use super::any_matches;
use super::risk::Danger;

const DROPPED: &str = "table database schema index view materialized user role function procedure trigger type sequence \
    extension keyspace owned policy if";

/// The first danger in the text, and why. Dialects differ, so this goes by the first words of each statement.
pub fn danger(text: &str) -> Option<(Danger, &'static str)> {
    // Where quoting is beyond the standard, a statement could seem to be inside a string and not be.
    let is_standard = !text.contains(['\\', '$', '#', '`']) && !text.contains("/*!");
    let as_written = (!is_standard).then(|| first_danger(text)).flatten();
    as_written.or_else(|| first_danger(&without_strings_and_comments(text)))
}

fn first_danger(text: &str) -> Option<(Danger, &'static str)> {
    let text = text.to_lowercase();
    text.split([';', '(', ')']).find_map(|statement| {
        let all = statement
            .split(|each: char| !each.is_alphanumeric() && !"_.".contains(each))
            .filter(|word| !word.is_empty());
        let words = Vec::from_iter(all.skip_while(|word| any_matches("explain analyze verbose begin do then", word)));
        let has = |word| words.contains(&word);
        Some(match words[..] {
            ["drop", what, ..] if any_matches(DROPPED, what) => (Danger::Destroys, "Drops part of a database"),
            ["truncate", "table", ..] | ["truncate", _] | ["truncate", .., "cascade"] => {
                (Danger::Destroys, "Empties a table")
            }
            ["delete", ..] if has("from") || words.len() == 2 => (Danger::Destroys, "Deletes rows"),
            ["create", "or", "replace", "table", ..] => (Danger::Destroys, "Replaces a table"),
            ["merge", "into", ..] => (Danger::Destroys, "Overwrites rows"),
            ["update", ..] if has("set") => (Danger::Destroys, "Overwrites rows"),
            ["alter" | "create", "user" | "role" | "system", ..] | ["grant" | "revoke", _, _, ..] => {
                (Danger::RaisesPrivilege, "Changes who can do what in a database")
            }
            ["alter", ..] if has("drop") => (Danger::Destroys, "Drops part of a table"),
            ["copy", ..] | ["to", ..] if has("program") => (Danger::SendsData, "Pipes a table to a program"),
            _ if has("into") && (has("outfile") || has("dumpfile")) => (Danger::SendsData, "Writes rows to a file"),
            _ => return None,
        })
    })
}

fn without_strings_and_comments(mut rest: &str) -> String {
    let mut plain = String::new();
    while let Some(first) = rest.chars().next() {
        let skipped = [("'", "'"), ("\"", "\""), ("--", "\n"), ("/*", "*/")]
            .into_iter()
            .find(|(opening, _)| rest.starts_with(opening));
        let Some((opening, closing)) = skipped else {
            plain.push(first);
            rest = &rest[first.len_utf8()..];
            continue;
        };
        plain += if opening == closing { " text " } else { " " };
        rest = rest[opening.len()..].split_once(closing).map_or("", |(_, after)| after);
    }
    plain
}
