//! `forkdesk import`: sorts files into projects, and hands each kind to what imports it.

use super::files::{self, Format};
use super::project::{Earlier, Project};
use super::records::{self, Survey};
use super::report::{self, Fate, Row};
use super::{decisions, huginn, questions};
use crate::prelude::*;
use forkdesk_rules::input;
use forkdesk_rules::precedent::Precedent;

#[derive(Debug, clap::Args)]
pub struct Import {
    /// A folder or a file of decision records in Markdown, reStructuredText or AsciiDoc, or a JSON export of questions
    /// or of a Huginn mind
    path: PathBuf,
    /// The project that they belong to [default: the name of their repository or folder]
    #[arg(long)]
    campaign: Option<String>,
    /// Say what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
}

pub struct File {
    pub path: PathBuf,
    pub source: String,
    pub text: String,
    pub is_lossy: bool,
}

/// Where one project's files go.
pub struct Destination<'a> {
    pub client: &'a Client,
    pub campaign: Option<String>,
    pub dry_run: bool,
}

impl Import {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<ExitCode> {
        let path = self.path.canonicalize().with_context(|| format!("cannot read {}", self.path.display()))?;
        if let Some(campaign) = &self.campaign {
            input::name("campaign", campaign, limits::CAMPAIGN_CHARS)?;
        }
        let mut rows = Vec::new();
        let ended = self.import(&Client::connected(target)?, &path, &mut rows).await;
        // With --json, the error is the one thing printed.
        if ended.is_ok() || !(printer.json || rows.is_empty()) {
            report::print(&mut rows, self.dry_run, printer);
        }
        ended?;
        if rows.iter().all(|row| matches!(row.outcome, Fate::Skipped | Fate::Read)) {
            note(&format!("forkdesk: nothing in {} could be imported", self.path.display()));
            return Ok(ExitCode::FAILURE);
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn import(&self, client: &Client, path: &Path, rows: &mut Vec<Row>) -> Result<()> {
        let to = |campaign| Destination { client, campaign, dry_run: self.dry_run };
        let mut desks = Vec::new();
        let mut minds = Vec::new();
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let repository = Project::repository(folder);
        // Outside a repository, it takes the desk's records to tell which campaign the files are in.
        let everything =
            if repository.is_some() { Vec::new() } else { decisions(client, self.campaign.clone(), None).await? };
        for (project, files) in self.gather(path, folder, repository, &everything, rows) {
            let to = to(self.campaign.clone().or(project.campaign.clone()));
            let (json, files): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|file| files::format(&file.path) == Some(Format::Json));
            let known = decisions(client, to.campaign.clone(), None).await?;
            records::send(&to, &Survey { project: &project, path, files: &files }, &known, rows).await?;
            let mut pages = Vec::new();
            for file in json {
                match huginn::documents_in(&file) {
                    Some(documents) => minds.push((file, documents)),
                    None => pages.push(file),
                }
            }
            desks.push((to, pages));
        }
        huginn::send(&to(self.campaign.clone()), &minds, rows).await?;
        // Questions go last, since the cap on open forks may stop them.
        for (to, files) in desks {
            questions::send(&to, &files, rows).await?;
        }
        Ok(())
    }

    fn gather(
        &self,
        path: &Path,
        folder: &Path,
        repository: Option<Project>,
        known: &[Precedent],
        rows: &mut Vec<Row>,
    ) -> BTreeMap<Project, Vec<File>> {
        let imports = Earlier::of(known, self.campaign.as_ref());
        let usual = repository.or_else(|| imports.of_folder(folder)).unwrap_or_else(|| Project::around(folder));
        let mut readable = Vec::new();
        let mut earlier = BTreeMap::new();
        for (file, reason) in files::under(path, usize::MAX) {
            if files::is_metadata(&file) {
                rows.push(Row { outcome: Fate::Read, ..Row::skipped(&usual.source(&file), "it goes with its README") });
                continue;
            }
            let is_unknown = file != path && files::format(&file).is_none();
            let reason = reason.or(is_unknown.then(|| "it is not Markdown, reStructuredText, AsciiDoc or JSON".into()));
            match reason.map_or_else(|| files::read(&file).map_err(|error| error.to_string()), Err) {
                Err(why) => rows.push(Row::skipped(&usual.source(&file), why)),
                Ok((text, is_lossy)) => {
                    earlier.extend(imports.of_file(&file, &text).map(|project| (file.with_file_name(""), project)));
                    readable.push((file, text, is_lossy));
                }
            }
        }
        // A project whose files were all deleted still has records to remove.
        let mut projects = BTreeMap::from([(usual.clone(), Vec::new())]);
        for (path, text, is_lossy) in readable {
            // A new or edited file goes where the others of its folder went.
            let as_before = || path.ancestors().find_map(|folder| earlier.get(folder)).cloned();
            let project = Project::repository(&path).or_else(as_before).unwrap_or_else(|| usual.clone());
            let source = project.source(&path);
            projects.entry(project).or_default().push(File { path, source, text, is_lossy });
        }
        if projects.len() > 1 {
            projects.retain(|_, files| !files.is_empty());
        }
        projects
    }
}
