//! The project that a call is made in, and where each of the call's files is in relation to it.

use super::path::{Path, has_drive};
use super::programs::TABLE;
use super::{Access, any_matches, matches, risk};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a hook found on the asker's disk, so that a call's paths can be judged anywhere.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Disk {
    /// The project's folder, and those of its worktrees that the call names. The default is the working directory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub project: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
    /// The temporary folder, if it is not `/tmp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temporary: Option<String>,
    /// Where each of the call's paths leads, if that is through a symbolic link.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, String>,
    /// The folders that the call changes to and that exist, so that `cd` cannot fail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// With the number of steps in the project's own path.
    Project(usize),
    /// With the number of steps in the temporary folder's path.
    Temporary(usize),
    /// `/dev/null` and the like.
    Device,
    Outside,
    /// The asker has no project to be inside or outside of.
    Unplaced,
}

/// A file or folder that a call touches.
#[derive(Debug, Clone, PartialEq)]
pub struct File {
    /// As the call spells it.
    pub written: String,
    /// The same from the root, with its `..` left in. A hook looks this up on the disk.
    pub spelled: String,
    /// Where it leads.
    pub path: Path,
    pub access: Access,
    pub zone: Zone,
    /// For a manifest: whether the edit plainly leaves its scripts alone.
    pub spares_scripts: bool,
}

impl File {
    pub fn is_in_project(&self) -> bool {
        matches!(self.zone, Zone::Project(_))
    }

    pub fn is_device(&self) -> bool {
        self.zone == Zone::Device
    }

    /// Whether it is in the project or the temporary folder.
    pub fn is_near(&self) -> bool {
        !matches!(self.zone, Zone::Outside | Zone::Unplaced)
    }

    /// Whether the names in it can be passed on to another command as ordinary files.
    pub(super) fn can_be_listed(&self) -> bool {
        self.is_near() && !risk::names_a_secret(&self.inner_steps().join("/"))
    }

    /// Its steps below the project or the temporary folder, and otherwise all of them.
    pub fn inner_steps(&self) -> &[String] {
        let depth = if let Zone::Project(depth) | Zone::Temporary(depth) = self.zone { depth } else { 0 };
        in_its_worktree(&self.path.steps[depth..])
    }

    /// Whether it is what a build leaves behind, or is in the temporary folder, so that deleting it loses nothing.
    pub fn is_disposable(&self) -> bool {
        let steps = self.inner_steps();
        match self.zone {
            Zone::Project(_) => {
                let mut outside_source = steps.iter().take_while(|step| !["src", "lib"].contains(&step.as_str()));
                outside_source.any(|step| any_matches(&TABLE.files.output, step))
                    || steps.iter().any(|step| any_matches(&TABLE.files.disposable, step))
            }
            Zone::Temporary(_) => steps.first().is_some_and(|first| {
                !first.starts_with(['*', '?', '[']) || any_matches(&TABLE.files.disposable, first)
            }),
            _ => false,
        }
    }

    /// Whether doing this below a folder is ordinary work, given the steps from that folder.
    pub fn is_ordinary(&self, steps: &[String]) -> bool {
        let is_ordinary = |step: &String| {
            let step = step.to_lowercase();
            !step.starts_with('.') || any_matches(&TABLE.files.ordinary_hidden, &step)
        };
        match self.access {
            Access::List | Access::Read => true,
            Access::Use => !risk::is_a_setting(in_its_worktree(steps)),
            Access::Write => {
                in_its_worktree(steps).iter().all(is_ordinary) && !risk::is_guarded(in_its_worktree(steps))
            }
            Access::Delete | Access::DeleteAll => self.is_disposable(),
        }
    }

    pub fn is_everyday(&self) -> bool {
        self.is_near() && self.is_ordinary(self.inner_steps())
    }
}

/// Harnesses keep worktrees in hidden folders, and what is in one is a project like any other.
fn in_its_worktree(steps: &[String]) -> &[String] {
    let Some(hidden) = steps.iter().position(|step| step.starts_with('.')) else { return steps };
    match &steps[hidden..] {
        [harness, worktrees, _, inside @ ..]
            if [".claude", ".codex", ".cursor"].contains(&harness.as_str()) && worktrees == "worktrees" =>
        {
            inside
        }
        [worktrees, _, inside @ ..] if worktrees == ".worktrees" => inside,
        _ => steps,
    }
}

/// Where a call is made.
#[derive(Debug, Clone, Default)]
pub struct Project {
    pub directory: Path,
    pub home: Path,
    /// The project's folder and its worktrees.
    pub roots: Vec<Path>,
    temporary: Vec<Path>,
    links: BTreeMap<String, String>,
    pub(super) folders: Vec<Path>,
}

impl Project {
    pub fn new(directory: Option<&str>, disk: Option<&Disk>) -> Self {
        let Disk { project, home, temporary, links, folders } = disk.cloned().unwrap_or_default();
        let named = directory.and_then(Path::absolute);
        let home = home.as_deref().and_then(Path::absolute).or_else(|| named.as_ref()?.usual_home());
        let roots = Vec::from_iter(project.iter().filter_map(|root| Path::absolute(root)));
        let temporary = TABLE.files.temporary.split_whitespace().chain(temporary.as_deref());
        let mut project = Self {
            directory: named.clone().unwrap_or(Path { steps: vec!["(working directory)".into()] }),
            home: home.unwrap_or(Path { steps: vec!["home".into(), "(you)".into()] }),
            roots: Vec::new(),
            temporary: temporary.filter_map(Path::absolute).collect(),
            links,
            folders: folders.iter().filter_map(|folder| Path::absolute(folder)).collect(),
        };
        project.roots = roots.into_iter().filter(|root| project.could_be_a_project(root)).collect();
        if project.roots.is_empty() {
            project.roots = Vec::from_iter(named.filter(|directory| project.could_be_a_project(directory)));
        }
        project
    }

    /// Working in `~/.ssh` or `~/.claude` does not make ordinary files of what is there.
    fn could_be_a_project(&self, folder: &Path) -> bool {
        let steps = in_its_worktree(&folder.steps);
        let hidden = &steps[steps.iter().position(|step| step.starts_with('.')).unwrap_or(steps.len())..];
        let is_private = risk::is_a_setting(hidden)
            || risk::names_a_secret(&hidden.join("/"))
            || hidden.iter().any(|step| step == "forkdesk");
        let is_hidden_in_a_home = hidden.len() == 1 && folder.below(&self.home).is_some_and(|steps| steps.len() == 1);
        !(is_private || is_hidden_in_a_home || self.is_too_broad(folder) || self.temporary.contains(folder))
    }

    pub fn root(&self) -> Option<&Path> {
        self.roots.first()
    }

    /// Whether a folder is a home, holds one, or belongs to the system.
    pub fn is_too_broad(&self, folder: &Path) -> bool {
        let is_the_systems =
            matches!(&folder.steps[..], [only] if any_matches(&TABLE.files.system, &only.to_lowercase()));
        self.home.below(folder).is_some()
            || folder.usual_home().as_ref() == Some(folder)
            || is_the_systems
            || (folder.is_windows() && folder.steps.len() == 1)
    }

    /// `None` if the path is too odd to place.
    pub fn file(&self, folder: &Path, written: &str, access: Access) -> Option<File> {
        let text = match written.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => format!("{}{rest}", self.home),
            _ => written.into(),
        };
        let path = folder.join(&text)?;
        let spelled = if text.starts_with(['/', '\\']) || has_drive(&text) { text } else { format!("{folder}/{text}") };
        if any_matches(&TABLE.files.devices, &path.to_string()) {
            return Some(File {
                written: written.into(),
                spelled,
                path,
                access,
                zone: Zone::Device,
                spares_scripts: false,
            });
        }
        let path = self.links.get(&spelled).map_or(Some(path), |real| Path::absolute(real))?;
        Some(File { written: written.into(), spelled, zone: self.zone(&path), path, access, spares_scripts: false })
    }

    fn zone(&self, path: &Path) -> Zone {
        let depth_in = |folders: &[Path]| {
            folders.iter().filter(|folder| path.below(folder).is_some()).map(|folder| folder.steps.len()).max()
        };
        if let Some(depth) = depth_in(&self.roots) {
            return Zone::Project(depth);
        }
        // Where a home or a project is itself kept in the temporary folder, what is around it is no scratch space.
        let is_scratch = |depth: &usize| {
            let could_hold = |kept: &Path| {
                let tops = path.steps.get(*depth).zip(kept.below(&path.first(*depth)).and_then(<[String]>::first));
                tops.is_some_and(|(top, kept)| matches(top, kept) || top.contains('['))
            };
            !self.roots.iter().chain([&self.home]).any(could_hold)
        };
        match (depth_in(&self.temporary).filter(is_scratch), self.root()) {
            (Some(depth), Some(_)) => Zone::Temporary(depth),
            (_, Some(root)) if root.is_windows() || !path.is_windows() => Zone::Outside,
            _ => Zone::Unplaced,
        }
    }
}
