//! The little programs of `sed`, `awk` and `jq`, which can also reach files, commands or the environment.

/// Whether the script only prints, drops and replaces lines.
pub fn is_plain_sed(script: &str) -> bool {
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches(|each: char| {
            each.is_whitespace() || each.is_ascii_digit() || ";,$!+~{}".contains(each)
        });
        let mut characters = rest.chars();
        let Some(command) = characters.next() else { return true };
        let after = characters.as_str();
        let next = match command {
            '/' => past_field(after, '/').map(|rest| rest.trim_start_matches('I')),
            's' | 'y' => past_replacement(after),
            'a' | 'i' | 'c' => Some(past_text(after)),
            _ => "pdqQnNDPhHgGxl=".contains(command).then_some(after),
        };
        let Some(next) = next else { return false };
        rest = next;
    }
}

fn past_replacement(text: &str) -> Option<&str> {
    let delimiter = text.chars().next().filter(|first| "/|#@,:_!~%".contains(*first))?;
    let replacement = past_field(&text[1..], delimiter)?;
    let flags = &replacement[unescaped(replacement, delimiter)? + 1..];
    let rest = flags.trim_start_matches(|flag| "gpiImM0123456789 ".contains(flag));
    (rest.is_empty() || rest.starts_with([';', '\n', '}'])).then_some(rest)
}

/// Versions of sed differ on a delimiter between brackets, so a pattern that ends inside them is refused.
fn past_field(text: &str, delimiter: char) -> Option<&str> {
    let end = unescaped(text, delimiter)?;
    let mut pattern = &text[..end];
    while let Some(opening) = unescaped(pattern, '[') {
        let inside = pattern[opening + 1..].trim_start_matches('^').trim_start_matches(']');
        let mut closings = inside.match_indices(']').map(|(at, _)| at);
        pattern = &inside[closings.find(|at| !(inside[..*at].ends_with(':') && inside[..*at].contains("[:")))? + 1..];
    }
    Some(&text[end + 1..])
}

fn past_text(text: &str) -> &str {
    unescaped(text, '\n').map_or("", |end| &text[end..])
}

fn unescaped(text: &str, wanted: char) -> Option<usize> {
    let mut is_escaped = false;
    text.char_indices().find_map(|(at, character)| {
        let found = (character == wanted && !is_escaped).then_some(at);
        is_escaped = character == '\\' && !is_escaped;
        found
    })
}

/// Whether the program only reads its input and prints.
pub fn is_plain_awk(program: &str) -> bool {
    let reaches_out = ["system", "getline", "ENVIRON", "ARG", "SYMTAB", "@"].iter().any(|word| program.contains(word));
    !reaches_out && program.split_once("print").is_none_or(|(_, after)| !after.contains(['>', '|']))
}

/// Whether the filter only works on its input. A name after a dot is a field.
pub fn is_plain_jq(filter: &str) -> bool {
    let mut words = filter.split(|each: char| !each.is_alphanumeric() && !"_.".contains(each));
    !words.any(|word| crate::call::any_matches("env env.* ENV ENV.* strenv envsubst load* import include eval", word))
}
