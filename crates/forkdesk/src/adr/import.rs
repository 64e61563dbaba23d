//! `forkdesk import`: sorts files into projects, and sends their records to the desk.

use super::files::{self, Format};
use super::project::Project;
use super::read::{self, Record};
use super::report::{self, Fate, Row, STOPPED, is_about_the_item};
use super::{decisions, huginn, questions};
use crate::prelude::*;
use forkdesk_api::precedent::{ImportOutcome, ImportRecord, ImportedRecord, PRECEDENT_IMPORT};
use forkdesk_rules::input;
use forkdesk_rules::precedent::record::Imported;
use forkdesk_rules::text::one_line;

#[derive(Debug, clap::Args)]
pub struct Import {
    /// A folder or a file of decision records in Markdown, or a JSON export of questions or of a Huginn mind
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
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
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
        ended
    }

    async fn import(&self, client: &Client, path: &Path, rows: &mut Vec<Row>) -> Result<()> {
        let to = |campaign| Destination { client, campaign, dry_run: self.dry_run };
        let mut desks = Vec::new();
        let mut minds = Vec::new();
        for (project, files) in self.gather(client, path, rows).await? {
            let to = to(self.campaign.clone().or(project.campaign.clone()));
            let (json, markdown): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|file| files::format(&file.path) == Some(Format::Json));
            send_records(&to, &project, &markdown, rows).await?;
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

    async fn gather(&self, client: &Client, path: &Path, rows: &mut Vec<Row>) -> Result<BTreeMap<Project, Vec<File>>> {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let repository = Project::repository(folder);
        let known = if repository.is_some() { Vec::new() } else { decisions(client, self.campaign.clone()).await? };
        let usual = repository.unwrap_or_else(|| Project::around(folder));
        let mut readable = Vec::new();
        let mut earlier = BTreeMap::new();
        for (file, reason) in files::under(path, usize::MAX) {
            let is_unknown = file != path && files::format(&file).is_none();
            let reason = reason.or(is_unknown.then(|| "it is not Markdown or JSON".into()));
            match reason.map_or_else(|| files::read(&file).map_err(|error| error.to_string()), Err) {
                Err(why) => rows.push(Row::skipped(&usual.source(&file), why)),
                Ok((text, is_lossy)) => {
                    let project = Project::earlier(&file, &text, self.campaign.as_ref(), &known);
                    earlier.extend(project.map(|project| (file.with_file_name(""), project)));
                    readable.push((file, text, is_lossy));
                }
            }
        }
        let mut projects: BTreeMap<Project, Vec<File>> = BTreeMap::new();
        for (path, text, is_lossy) in readable {
            // A new or edited file goes where the others of its folder went.
            let as_before = || path.ancestors().find_map(|folder| earlier.get(folder)).cloned();
            let project = Project::repository(&path).or_else(as_before).unwrap_or_else(|| usual.clone());
            let source = project.source(&path);
            projects.entry(project).or_default().push(File { path, source, text, is_lossy });
        }
        Ok(projects)
    }
}

async fn send_records(to: &Destination<'_>, project: &Project, files: &[File], rows: &mut Vec<Row>) -> Result<()> {
    let mut records = Vec::new();
    for file in files {
        match read::records(&file.source, &file.text) {
            Ok(found) => records.extend(found.into_iter().map(|record| (record, file.is_lossy))),
            Err(why) => rows.push(Row::skipped(&file.source, why)),
        }
    }
    let mut others = neighbours(project, files);
    read::resolve(&mut records.iter_mut().map(|(record, _)| record).chain(&mut others).collect::<Vec<_>>());
    for (record, is_lossy) in records {
        let row = Row::skipped(&record.imported.source, describe(&record, is_lossy));
        let row = Row { anchor: record.imported.anchor.clone(), campaign: to.campaign.clone(), ..row };
        rows.push(send_record(to, record.imported, row).await?);
    }
    Ok(())
}

/// Fills in `row` with what became of the record.
pub async fn send_record(to: &Destination<'_>, record: Imported, row: Row) -> Result<Row> {
    if record.text.len() > limits::RECORD_BYTES {
        return Ok(Row { detail: format!("it is larger than {} MB", limits::RECORD_BYTES >> 20), ..row });
    }
    let input = ImportRecord { campaign: to.campaign.clone(), record, dry_run: to.dry_run };
    match to.client.call_patiently(PRECEDENT_IMPORT, &input).await {
        Ok(ImportedRecord { id, outcome }) => {
            let outcome = match outcome {
                ImportOutcome::Imported => Fate::Imported,
                ImportOutcome::Updated => Fate::Updated,
                ImportOutcome::Unchanged => Fate::Unchanged,
            };
            Ok(Row { id: Some(id.0), outcome, ..row })
        }
        Err(failure) if is_about_the_item(&failure) || failure.is(Code::LimitReached) => {
            Ok(Row { detail: failure.to_string(), ..row })
        }
        Err(failure) => Err(failure).context(STOPPED),
    }
}

/// Records that are read but not sent, so that importing part of a project loses no supersession.
fn neighbours(project: &Project, files: &[File]) -> Vec<Record> {
    let named: BTreeSet<&Path> = files.iter().map(|file| file.path.as_path()).collect();
    let folders: BTreeSet<_> = named.iter().map(|file| project.neighbourhood(file)).collect();
    let near =
        BTreeSet::from_iter(folders.into_iter().flat_map(|(folder, depth)| files::markdown_under(folder, depth)));
    let records = |path: &PathBuf| read::records(&project.source(path), &files::read(path).ok()?.0).ok();
    near.iter().filter(|path| !named.contains(path.as_path())).filter_map(records).flatten().collect()
}

fn describe(record: &Record, is_lossy: bool) -> String {
    let imported = &record.imported;
    let standing = match (&imported.superseded_by, &imported.status) {
        (Some(new), _) => format!("superseded by {}", new.anchor.as_ref().unwrap_or(&new.source)),
        _ if record.lacks_successor() => "superseded, but its successor was not found".into(),
        (None, Some(status)) if imported.in_force => one_line(status, 60),
        (None, Some(status)) => format!("{}, so not in force", one_line(status, 60)),
        (None, None) => "no status".into(),
    };
    let warning = if is_lossy { "; some characters were lost, so save it as UTF-8 and import it again" } else { "" };
    format!("{} ({standing}){warning}", one_line(&imported.title, 100))
}
