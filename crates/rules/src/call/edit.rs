//! Catches a human's edit of a call that could not run, before they sign it.

use super::shell;
use crate::Refusal;
use crate::refusal::invalid;
use serde_json::Value;

/// The fields that a call means nothing without.
const MAIN_FIELDS: [&str; 6] = ["command", "cmd", "file_path", "notebook_path", "url", "plan"];

pub fn check(tool: &str, asked: &Value, edited: &Value) -> Result<(), Refusal> {
    let refuse = |problem: String| Err(invalid("action", problem));
    if asked.is_object() && !edited.is_object() {
        return refuse("must be a JSON object, as the call's input is".into());
    }
    for (name, before) in asked.as_object().into_iter().flatten() {
        let after = &edited[name];
        let is_blank = after.is_null() || after.as_str().is_some_and(|text| text.trim().is_empty());
        if is_blank && MAIN_FIELDS.contains(&name.as_str()) {
            return refuse(format!("leaves the {name} empty. To stop the call, deny it"));
        }
        if !after.is_null() && !before.is_null() && std::mem::discriminant(after) != std::mem::discriminant(before) {
            return refuse(format!("gives {name:?} another type of value than the tool takes"));
        }
    }
    match (tool, asked["command"].as_str(), edited["command"].as_str()) {
        ("run", _, Some(line)) => words_without_a_shell(line).map(drop),
        ("Bash", Some(before), Some(after)) if is_unfinished(after) && !is_unfinished(before) => {
            refuse("is not a whole shell command. Check its quotes and brackets".into())
        }
        _ => Ok(()),
    }
}

/// The grammar also refuses a few things that Bash takes, so its error counts only with a plain sign of one.
fn is_unfinished(command: &str) -> bool {
    let is_lopsided = command.matches('(').count() != command.matches(')').count();
    let dangles = command.trim_end().ends_with(['|', '>', '<']) || command.trim_end().ends_with("&&");
    (shlex::split(command).is_none() || is_lopsided || dangles) && shell::has_error(command)
}

/// The words of a command for `forkdesk run`. One that needs a shell would mean something else without it.
pub fn words_without_a_shell(line: &str) -> Result<Vec<String>, Refusal> {
    let words = shlex::split(line).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| invalid("action", "is empty or badly quoted"))?;
    let is_as_we_quote = shlex::try_join(words.iter().map(String::as_str)).is_ok_and(|joined| joined == line);
    if !is_as_we_quote && line.trim().contains([';', '&', '|', '<', '>', '$', '`', '*', '~', '\n']) {
        return Err(invalid("action", "needs a shell, and `forkdesk run` uses none"));
    }
    Ok(words)
}
