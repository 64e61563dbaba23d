//! The marks on the files that a call touches.

use super::{Danger, PATTERNS, ends_in, is_a_setting, names_a_secret};
use crate::call::path::Path;
use crate::call::programs::{TABLE, words_of};
use crate::call::project::{File, Project, Zone};
use crate::call::{Access, Call, any_matches};

impl Call {
    pub(in crate::call) fn mark_files(&mut self, project: &Project) {
        let parts = std::mem::take(&mut self.parts);
        for file in parts.iter().flat_map(|part| part.act.files()) {
            self.mark_file(project, file);
        }
        self.parts = parts;
    }

    pub(super) fn mark_file(&mut self, project: &Project, file: &File) {
        let written = file.written.as_str();
        let steps = Vec::from_iter(file.inner_steps().iter().map(|step| step.to_lowercase()));
        let is_changed = file.access >= Access::Write;
        let is_secret = names_a_secret(&steps.join("/"))
            || (!file.is_near() || !written.starts_with('/')) && names_a_secret(written);
        let is_the_desks = steps.iter().any(|step| {
            step.starts_with("desk.sqlite3") || (!file.is_in_project() && step.trim_start_matches('.') == "forkdesk")
        });
        let is_manifest =
            [&PATTERNS.script_manifests, &PATTERNS.other_manifests].iter().any(|names| ends_in(names, &steps));
        let is_many =
            file.access == Access::DeleteAll || (file.access == Access::Delete && written.contains(['*', '?']));

        let (code, what) = if is_many && !file.is_disposable() {
            (Danger::Destroys, "Deletes everything in")
        } else if is_the_desks && (file.access > Access::List) {
            (Danger::Secrets, "Reaches the desk's own files in")
        } else if is_secret && (file.access > Access::List || !file.is_near()) {
            (Danger::Secrets, "Reaches secrets in")
        } else if is_changed && is_a_setting(&steps) {
            (Danger::ChangesSettings, "Changes hooks or settings in")
        } else if file.access == Access::Write && is_manifest && !file.spares_scripts {
            (Danger::ChangesSettings, "May change the scripts in")
        } else if file.zone == Zone::Outside && file.access >= Access::Use {
            (
                Danger::LeavesProject,
                if is_changed { "Changes what is outside the project:" } else { "Works outside the project, in" },
            )
        } else if file.zone == Zone::Outside && file.access == Access::Read && is_personal(project, &file.path) {
            (Danger::LeavesProject, "Reads your own files, outside the project:")
        } else {
            return;
        };
        self.mark(code, &format!("{what} {}", shortly(project, file)), if written == "." { "" } else { written });
    }
}

/// A path from the project's folder or from home, if it is in either.
fn shortly(project: &Project, file: &File) -> String {
    match file.path.below(&project.home) {
        _ if file.is_in_project() && !file.inner_steps().is_empty() => file.inner_steps().join("/"),
        _ if project.root().is_none() && !file.written.starts_with(['/', '~']) => file.written.clone(),
        Some(steps) => format!("~/{}", steps.join("/")),
        None => file.path.to_string(),
    }
}

/// Whether every change below this folder would be marked.
pub fn always_marks_changes_in(folder: &Path) -> bool {
    is_a_setting(&folder.steps) && !folder.steps.iter().any(|step| step.ends_with("worktrees"))
}

/// Whether an edit of a file with this name leaves any scripts in it alone, going by the lines that it shows.
pub(in crate::call) fn spares_scripts(name: &str, lines: &[&str]) -> bool {
    if any_matches(&PATTERNS.script_manifests, name) {
        return lines.iter().all(|line| is_a_version_or_description(line));
    }
    any_matches(&PATTERNS.other_manifests, name) && lines.iter().all(|line| is_plain_toml(line.trim()))
}

/// Whether a line is plainly a heading, a dependency or an option, and so neither a task nor a script's entry point.
fn is_plain_toml(line: &str) -> bool {
    let (name, value) = line.split_once(" = ").unwrap_or(("", line));
    let is_one_word =
        |text: &str| text.chars().all(|each| each.is_ascii_alphanumeric() || "\"'[]<>=!~^.,*_-/".contains(each));
    let is_a_list = value.starts_with(['[', ']', '"']) && value.split(", ").all(is_one_word);
    let is_a_task = value.starts_with(['"', '\'']) && TABLE.is_routine_task(name) && !is_a_version(value);
    let heading = if name.is_empty() && line.starts_with('[') { line } else { name };
    let names_scripts = words_of(heading).iter().any(|word| any_matches(&PATTERNS.script_headings, word));
    let is_prose = line.is_empty() || line.starts_with('#') || name == "description";
    is_prose || (!names_scripts && !is_a_task && (is_a_list || (!name.is_empty() && is_one_word(value))))
}

fn is_a_version(value: &str) -> bool {
    let value = value.trim_matches('"');
    value.trim_start_matches(['^', '~', '>', '=']).starts_with(|first: char| first.is_ascii_digit())
        && value.chars().all(|each| each.is_ascii_alphanumeric() || "^~>=.-*".contains(each))
}

/// A fragment of JSON does not say whether it is among the scripts, so only what could not be one passes.
fn is_a_version_or_description(line: &str) -> bool {
    let line = line.trim().trim_end_matches(',');
    let Some((name, value)) = line.split_once(':') else { return ["", "{", "}"].contains(&line) };
    let (name, value) = (name.trim().trim_matches('"'), value.trim());
    let is_one_value = value.matches('"').count() <= 2 && !value.contains(['{', '\\']);
    is_a_version(value)
        || ["\"workspace:*\"", "\"module\"", "true", "false"].contains(&value)
        || (value == "{" && name.ends_with("ependencies"))
        || (is_one_value && any_matches("name description license author", name))
}

/// Whether a path is a whole home, or is hidden in one and may be private.
fn is_personal(project: &Project, path: &Path) -> bool {
    let home = path.usual_home().unwrap_or(project.home.clone());
    let inside = path.below(&home).or(path.below(&project.home)).unwrap_or_default().join("/");
    let is_hidden = inside.starts_with(['.', '*']) && !any_matches(&PATTERNS.impersonal, &inside);
    is_hidden || home.below(path).is_some()
}
