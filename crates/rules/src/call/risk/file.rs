//! The marks on the files that a call touches.

use super::{Danger, PATTERNS, could_be, is_pair_in, names_a_secret};
use crate::call::path::Path;
use crate::call::programs::words_of;
use crate::call::project::{File, Project, Zone};
use crate::call::{Access, Act, Call, any_matches};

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
        let is_setting = steps.iter().any(|step| could_be(&PATTERNS.settings, step))
            || steps.windows(2).any(|pair| is_pair_in(&PATTERNS.settings, pair));
        let is_manifest = steps.last().is_some_and(|name| could_be(&PATTERNS.script_manifests, name));
        let is_many =
            file.access == Access::DeleteAll || (file.access == Access::Delete && written.contains(['*', '?']));

        let (code, what) = if is_many && !file.is_disposable() {
            (Danger::Destroys, "Deletes everything in")
        } else if is_the_desks && (file.access > Access::List) {
            (Danger::Secrets, "Reaches the desk's own files in")
        } else if is_secret && (file.access > Access::List || !file.is_near()) {
            (Danger::Secrets, "Reaches secrets in")
        } else if is_changed && is_setting {
            (Danger::ChangesSettings, "Changes hooks or settings in")
        } else if file.access == Access::Write && is_manifest && !self.spared.contains(&file.path) {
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

    /// Judges an edit of a manifest by its lines. `first` is the first of the parts that it is about.
    pub(in crate::call) fn judge_manifest(&mut self, first: usize, lines: &[&str]) {
        let files = self
            .parts
            .iter()
            .skip(first)
            .filter_map(|part| if let Act::File(file) = &part.act { Some(file.clone()) } else { None });
        for file in Vec::from_iter(files) {
            let name = file.path.name().to_lowercase();
            let names_scripts = |line: &&str| {
                line.trim_start().starts_with('[')
                    && words_of(line).iter().any(|word| any_matches(&PATTERNS.script_headings, word))
            };
            if any_matches(&PATTERNS.other_manifests, &name) && lines.iter().any(names_scripts) {
                self.mark(Danger::ChangesSettings, &format!("Changes the scripts in {name}"), &file.written);
            }
            if lines.iter().all(|line| is_no_script(line)) {
                self.spared.push(file.path);
            }
        }
    }
}

/// A path from the project's folder or from home, if it is in either.
fn shortly(project: &Project, file: &File) -> String {
    match file.path.below(&project.home) {
        _ if file.is_in_project() && !file.inner_steps().is_empty() => file.inner_steps().join("/"),
        Some(steps) => format!("~/{}", steps.join("/")),
        None => file.path.to_string(),
    }
}

/// An edit shows only some lines of a manifest, so they pass only if they are plainly versions or descriptions.
fn is_no_script(line: &str) -> bool {
    let line = line.trim().trim_end_matches(',');
    let Some((name, value)) = line.split_once(':') else { return ["", "{", "}"].contains(&line) };
    let (name, value) = (name.trim().trim_matches('"'), value.trim());
    let is_version =
        value.trim_start_matches(['"', '^', '~', '>', '=']).starts_with(|first: char| first.is_ascii_digit())
            && value.trim_matches('"').chars().all(|each| each.is_ascii_alphanumeric() || "^~>=.-*".contains(each));
    let is_one_value = value.matches('"').count() <= 2 && !value.contains(['{', '\\']);
    is_version
        || value == "\"workspace:*\""
        || (value == "{" && name.ends_with("ependencies"))
        || (is_one_value && any_matches("name version description license author private type main module types", name))
}

/// Whether a path is a whole home, or is hidden in one and may be private.
fn is_personal(project: &Project, path: &Path) -> bool {
    let home = path.usual_home().unwrap_or(project.home.clone());
    let inside = path.below(&home).or(path.below(&project.home)).unwrap_or_default().join("/");
    let is_hidden = inside.starts_with(['.', '*']) && !any_matches(&PATTERNS.impersonal, &inside);
    is_hidden || home.below(path).is_some()
}
