//! What an import did with each file.

use crate::print::Printer;
use forkdesk_api::precedent::ImportOutcome;
use forkdesk_client::Failure;
use forkdesk_rules::Code;
use forkdesk_rules::text::one_line;
use serde::Serialize;
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Imported,
    Updated,
    Unchanged,
    Skipped,
    /// A file of answers, which count with their questions.
    Read,
}

impl From<ImportOutcome> for Outcome {
    fn from(outcome: ImportOutcome) -> Self {
        match outcome {
            ImportOutcome::Imported => Self::Imported,
            ImportOutcome::Updated => Self::Updated,
            ImportOutcome::Unchanged => Self::Unchanged,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub source: String,
    /// Which record or question of the file.
    pub anchor: Option<String>,
    pub outcome: Outcome,
    pub id: Option<String>,
    pub campaign: Option<String>,
    pub detail: String,
}

impl Row {
    pub fn skipped(source: &str, why: impl ToString) -> Self {
        let (source, detail) = (source.into(), why.to_string());
        Self { source, anchor: None, outcome: Outcome::Skipped, id: None, campaign: None, detail }
    }
}

/// Whether the desk refused this one item, so that the rest may still go in.
pub fn is_about_the_item(failure: &Failure) -> bool {
    [Code::InvalidInput, Code::TooLarge, Code::KeyReused, Code::AlreadyClosed].into_iter().any(|code| failure.is(code))
}

pub fn print(rows: &mut [Row], is_dry_run: bool, printer: Printer) {
    rows.sort_by(|one, other| one.source.cmp(&other.source));
    let count = |outcome| rows.iter().filter(|row| row.outcome == outcome).count();
    let (imported, unchanged, skipped) =
        (count(Outcome::Imported) + count(Outcome::Updated), count(Outcome::Unchanged), count(Outcome::Skipped));
    let line = |row: &Row| {
        let anchor = row.anchor.as_ref().map(|anchor| format!(" {anchor}")).unwrap_or_default();
        let about = one_line(&format!("{}{anchor}: {}", row.source, row.detail), 500);
        format!("{:9}  {about}", format!("{:?}", row.outcome).to_lowercase())
    };
    let campaigns: std::collections::BTreeSet<&str> = rows.iter().filter_map(|row| row.campaign.as_deref()).collect();
    let mut summary = format!("{imported} imported, {unchanged} unchanged, {skipped} skipped.");
    if !campaigns.is_empty() {
        summary += &format!(" Campaign: {}.", Vec::from_iter(campaigns).join(", "));
    }
    if is_dry_run {
        summary += " This was a dry run, so nothing was stored.";
    }
    let text = rows.iter().map(line).chain([summary]).collect::<Vec<_>>().join("\n");
    printer.result(&json!({"imported": imported, "unchanged": unchanged, "skipped": skipped, "files": rows}), &text);
}
