//! Which project a file belongs to, so that it is the same record however it is reached.

use super::read::{slug, unix_lines};
use crate::prelude::*;
use forkdesk_rules::precedent::Precedent;

const RECORD_FOLDERS: [&str; 7] = [
    "adr",
    "adrs",
    "decisions",
    "decision-records",
    "decision-log",
    "architecture-decisions",
    "architecture-decision-records",
];
const OTHER_FOLDERS: [&str; 8] = ["doc", "docs", "documentation", "architecture", "arch", "design", "records", "src"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Project {
    /// What a record's `source` is relative to.
    pub root: PathBuf,
    pub campaign: Option<String>,
}

fn is_called(folder: &Path, names: &[&str]) -> bool {
    folder.file_name().is_some_and(|name| names.contains(&slug(&name.to_string_lossy()).as_str()))
}

impl Project {
    /// The repository that holds `folder`.
    pub fn repository(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        Some(Self { campaign: source::of(None, root).repository.or(Self::at(root).campaign), root: root.into() })
    }

    /// The nearest folder whose name could be a project's.
    pub fn around(folder: &Path) -> Self {
        let is_telling = |folder: &&Path| !is_called(folder, &RECORD_FOLDERS) && !is_called(folder, &OTHER_FOLDERS);
        Self::at(folder.ancestors().find(is_telling).unwrap_or(folder))
    }

    fn at(root: &Path) -> Self {
        let campaign = root.file_name().and_then(|name| source::name(&name.to_string_lossy(), limits::CAMPAIGN_CHARS));
        Self { root: root.into(), campaign }
    }

    /// Whether it is certain that there is no such file. One that cannot be reached may still be there.
    pub fn lacks(&self, source: &str) -> bool {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        let path = self.root.join(source);
        let is_broken_link = |step: &Path| step.is_symlink() && !step.exists();
        path.symlink_metadata().is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory))
            && !path.ancestors().any(is_broken_link)
    }

    pub fn source(&self, file: &Path) -> String {
        let steps = file.strip_prefix(&self.root).unwrap_or(file).iter();
        steps.map(|step| step.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Where the records that could supersede `file` are, and how deep to look.
    pub fn neighbourhood<'a>(&self, file: &'a Path) -> (&'a Path, usize) {
        let mut inside = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let records = inside.find(|folder| is_called(folder, &RECORD_FOLDERS));
        records.map_or((file.parent().unwrap_or(file), 1), |folder| (folder, usize::MAX))
    }
}

/// With no repository to mark the root, an earlier import of a folder above or below this one may have chosen it.
pub struct Earlier<'a> {
    campaign: Option<&'a String>,
    by_source: BTreeMap<&'a Path, Vec<&'a Precedent>>,
}

impl<'a> Earlier<'a> {
    pub fn of(known: &'a [Precedent], campaign: Option<&'a String>) -> Self {
        let mut by_source: BTreeMap<&Path, Vec<&Precedent>> = BTreeMap::new();
        for record in known {
            record.source.iter().for_each(|source| by_source.entry(Path::new(source)).or_default().push(record));
        }
        Self { campaign, by_source }
    }

    /// The project in which a file was imported with this very text.
    pub fn of_file(&self, file: &Path, text: &str) -> Option<Project> {
        let text = unix_lines(text);
        file.ancestors().skip(1).find_map(|root| {
            let records = self.by_source.get(file.strip_prefix(root).ok()?)?;
            let project = Project::at(root);
            let is_same = |record: &&Precedent| {
                self.campaign.or(project.campaign.as_ref()) == record.campaign.as_ref()
                    && record.text.as_ref().is_some_and(|stored| text.contains(stored))
            };
            records.iter().any(is_same).then_some(project)
        })
    }

    /// The project that has records from under `folder`, though their files may all be renamed or gone.
    pub fn of_folder(&self, folder: &Path) -> Option<Project> {
        folder.ancestors().find_map(|root| {
            let (inside, project) = (folder.strip_prefix(root).ok()?, Project::at(root));
            let under = self.by_source.range(inside..).take_while(|(source, _)| source.starts_with(inside));
            let is_its =
                |record: &&Precedent| record.project.as_ref().or(record.campaign.as_ref()) == project.campaign.as_ref();
            under.flat_map(|(_, records)| records).any(is_its).then_some(project)
        })
    }
}
