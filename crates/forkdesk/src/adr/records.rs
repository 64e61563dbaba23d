//! Keeps the desk's records in step with a project's files: new, changed, moved and deleted.

use super::files;
use super::import::{Destination, File};
use super::project::Project;
use super::read::{self, Record};
use super::report::{Fate, Row, STOPPED, is_about_the_item};
use super::{known, lineage};
use crate::prelude::*;
use forkdesk_api::precedent::{ImportOutcome, ImportRecord, ImportedRecord, PRECEDENT_IMPORT};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::record::{Imported, Lapse, Whereabouts};
use forkdesk_rules::text::one_line;

/// What one import saw of one project.
pub struct Survey<'a> {
    pub project: &'a Project,
    /// The file or folder that is being imported.
    pub path: &'a Path,
    pub files: &'a [File],
}

pub async fn send(
    to: &Destination<'_>,
    survey: &Survey<'_>,
    decisions: &[Precedent],
    rows: &mut Vec<Row>,
) -> Result<()> {
    let Survey { project, path, files } = survey;
    let is_inside = |record: &Imported| project.root.join(&record.source).starts_with(path);
    let (mut records, understood) = read_all(survey, rows);
    let known = known::in_campaign(decisions, to.campaign.as_ref());
    let own_name = project.campaign.clone().filter(|_| project.campaign != to.campaign);
    let names = known::names_of(project, &own_name, &known);
    // A file that is there but could not be read may hold anything.
    let is_accounted_for = |old: &Imported| {
        old.lapse == Some(Lapse::Removed)
            || names.contains(&old.project) && (understood.contains(&old.source) || project.lacks(&old.source))
    };
    let accounted: Vec<bool> = known.iter().map(is_accounted_for).collect();
    let earlier = lineage::trace(&Vec::from_iter(records.iter().map(|record| &record.imported)), &known, &accounted);
    let traced: BTreeSet<usize> = earlier.iter().flatten().copied().collect();
    let untraced = || (0..known.len()).filter(|at| !traced.contains(at));
    let earlier: Vec<Option<&Imported>> = earlier.into_iter().map(|at| at.map(|at| &known[at])).collect();

    keep_identities(&mut records, &earlier, &known, &own_name);
    read::resolve(&mut records);
    let unread = untraced().filter(|at| !accounted[*at]).map(|at| known[at].identity()).collect();
    keep_unread_successors(&mut records, &earlier, &unread);

    let places = known.iter().chain(records.iter().map(|record| &record.imported));
    let places: BTreeMap<_, _> = places.map(|record| (record.identity(), record.whereabouts())).collect();
    let lossy: BTreeSet<&String> = files.iter().filter(|file| file.is_lossy).map(|file| &file.source).collect();
    for (record, old) in records.into_iter().zip(earlier) {
        if is_inside(&record.imported) || old.is_some_and(is_inside) {
            let detail = describe(&record, old, &places, lossy.contains(&record.imported.source));
            let has_moved = old.is_some_and(|old| old.whereabouts() != record.imported.whereabouts());
            rows.push(put(to, record.imported, detail, if has_moved { Fate::Moved } else { Fate::Updated }).await?);
        }
    }
    for old in untraced().filter(|at| accounted[*at]).map(|at| &known[at]) {
        if is_inside(old) && old.lapse != Some(Lapse::Removed) {
            let why = if project.lacks(&old.source) { "its file was deleted" } else { "its file no longer holds it" };
            let detail = format!("{} ({why}, so not in force)", one_line(&old.title, 100));
            let removed = Imported { in_force: false, lapse: Some(Lapse::Removed), ..old.clone() };
            rows.push(put(to, removed, detail, Fate::Removed).await?);
        }
    }
    Ok(())
}

/// The records in the files and beside them, and the sources of which it is certain what they hold.
fn read_all(survey: &Survey, rows: &mut Vec<Row>) -> (Vec<Record>, BTreeSet<String>) {
    let mut records = Vec::new();
    let mut understood = BTreeSet::new();
    for file in survey.files.iter().chain(&neighbours(survey)) {
        let found = files::metadata_beside(&file.path).map(|yaml| read::records(&file.source, &file.text, &yaml));
        if found.as_ref().is_ok_and(|found| found.is_ok() || !file.is_lossy) {
            understood.insert(file.source.clone());
        }
        match found.and_then(|found| found.map_err(anyhow::Error::msg)) {
            Ok(found) => records.extend(found),
            Err(why) if file.path.starts_with(survey.path) => rows.push(Row::skipped(&file.source, format!("{why:#}"))),
            Err(_) => {}
        }
    }
    (records, understood)
}

/// Files that are read but not imported, so that importing part of a project loses no supersession.
fn neighbours(Survey { project, path, files }: &Survey) -> Vec<File> {
    let paths = files.iter().map(|file| file.path.as_path()).chain([*path]);
    let folders: BTreeSet<_> = paths.map(|path| project.neighbourhood(path)).collect();
    let outer =
        folders.into_iter().filter(|(folder, _)| !folder.starts_with(path) && folder.starts_with(&project.root));
    let near = BTreeSet::from_iter(outer.flat_map(|(folder, depth)| files::documents_under(folder, depth)));
    let read = |path: PathBuf| {
        let (text, is_lossy) = files::read(&path).ok()?;
        Some(File { source: project.source(&path), path, text, is_lossy })
    };
    near.into_iter().filter(|file| !file.starts_with(path)).filter_map(read).collect()
}

/// A record keeps its id wherever it goes, so that links to it and a human's superseding of it hold.
fn keep_identities(
    records: &mut [Record],
    earlier: &[Option<&Imported>],
    known: &[Imported],
    project: &Option<String>,
) {
    let taken = known.iter().map(Imported::identity).collect();
    for (Record { imported: new, .. }, old) in records.iter_mut().zip(earlier) {
        let identity = old.map(Imported::identity).or_else(|| lineage::spare_identity(new, &taken));
        new.known_as = identity.filter(|identity| *identity != new.whereabouts());
        // The project's name alone is no reason to write a record again.
        let unchanged = old.filter(|old| old.text == new.text && old.lapse != Some(Lapse::Removed));
        new.project = unchanged.map_or(project, |old| &old.project).clone();
    }
}

/// A record does not come back into force just because its successor's file was not read this time.
fn keep_unread_successors(records: &mut [Record], earlier: &[Option<&Imported>], unread: &BTreeSet<Whereabouts>) {
    for (record, old) in records.iter_mut().zip(earlier) {
        let old = old.filter(|old| old.status == record.imported.status && record.imported.superseded_by.is_none());
        if let Some(successor) = old.and_then(|old| old.superseded_by.clone()).filter(|new| unread.contains(new)) {
            record.supersede(successor);
        }
    }
}

/// `change` is what to call it if the desk had the record otherwise.
async fn put(to: &Destination<'_>, record: Imported, detail: String, change: Fate) -> Result<Row> {
    let row =
        Row { anchor: record.anchor.clone(), campaign: to.campaign.clone(), ..Row::skipped(&record.source, detail) };
    let has_unknown_status = record.lapse == Some(Lapse::UnknownStatus);
    let row = send_one(to, record, row).await?;
    Ok(Row { outcome: if row.outcome == Fate::Updated { change } else { row.outcome }, has_unknown_status, ..row })
}

/// Fills in `row` with what became of the record.
pub async fn send_one(to: &Destination<'_>, record: Imported, row: Row) -> Result<Row> {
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

fn describe(
    record: &Record,
    old: Option<&Imported>,
    places: &BTreeMap<Whereabouts, Whereabouts>,
    is_lossy: bool,
) -> String {
    let imported = &record.imported;
    let standing = match (imported.superseded_by.as_ref().and_then(|new| places.get(new)), &imported.status) {
        (Some(new), _) => format!("superseded by {}", new.anchor.as_ref().unwrap_or(&new.source)),
        _ if record.lacks_successor() => "superseded, but its successor was not found".into(),
        (None, Some(status)) if imported.lapse == Some(Lapse::UnknownStatus) => {
            format!("status unknown: \"{}\" is not understood, so not in force", one_line(status, 60))
        }
        (None, Some(status)) if imported.in_force => one_line(status, 60),
        (None, Some(status)) => format!("{}, so not in force", one_line(status, 60)),
        (None, None) => "no status".into(),
    };
    let history = match old {
        Some(old) if old.whereabouts() != imported.whereabouts() => {
            format!(
                "; it was {}",
                [Some(&*old.source), old.anchor.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ")
            )
        }
        Some(old) if old.lapse == Some(Lapse::Removed) => "; it was removed, and is back".into(),
        _ => String::new(),
    };
    let warning = if is_lossy { "; some characters were lost, so save it as UTF-8 and import it again" } else { "" };
    format!("{} ({standing}){history}{warning}", one_line(&imported.title, 100))
}
