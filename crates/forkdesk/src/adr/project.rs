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

    /// With no repository to mark the root, an earlier import of a folder above or below this one may have chosen it.
    pub fn earlier(file: &Path, text: &str, campaign: Option<&String>, known: &[Precedent]) -> Option<Self> {
        let text = unix_lines(text);
        let is_same = |record: &&Precedent| {
            record.source.as_ref().is_some_and(|source| file.ends_with(source))
                && record.text.as_ref().is_some_and(|stored| text.contains(stored))
        };
        known.iter().filter(is_same).find_map(|record| {
            let project = Self::at(file.ancestors().nth(record.source.as_ref()?.split('/').count())?);
            (campaign.or(project.campaign.as_ref()) == record.campaign.as_ref()).then_some(project)
        })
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
