//! What an import did with each file.

use crate::prelude::*;
use forkdesk_rules::text::one_line;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Imported,
    Updated,
    /// It has another file or number than before, and is the same record.
    Moved,
    /// It is no longer in the files, and so not in force.
    Removed,
    Unchanged,
    Skipped,
    /// A file of answers or metadata, which counts with what it belongs to.
    Read,
}

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub source: String,
    /// Which record or question of the file.
    pub anchor: Option<String>,
    pub outcome: Fate,
    pub id: Option<String>,
    pub campaign: Option<String>,
    pub detail: String,
    #[serde(skip)]
    pub has_unknown_status: bool,
}

impl Row {
    pub fn skipped(source: &str, why: impl ToString) -> Self {
        let detail = why.to_string();
        Self {
            source: source.into(),
            anchor: None,
            outcome: Fate::Skipped,
            id: None,
            campaign: None,
            detail,
            has_unknown_status: false,
        }
    }
}

pub const STOPPED: &str = "the import stopped, and goes on if you repeat it";

/// Whether the desk refused this one item, so that the rest may still go in.
pub fn is_about_the_item(failure: &Failure) -> bool {
    [Code::InvalidInput, Code::TooLarge, Code::KeyReused, Code::AlreadyClosed].into_iter().any(|code| failure.is(code))
}

pub fn print(rows: &mut [Row], is_dry_run: bool, printer: Printer) {
    rows.sort_by(|one, other| one.source.cmp(&other.source));
    let count = |outcome| rows.iter().filter(|row| row.outcome == outcome).count();
    let imported = count(Fate::Imported) + count(Fate::Updated) + count(Fate::Moved);
    let removed = count(Fate::Removed);
    let unknown = rows.iter().filter(|row| row.has_unknown_status).count();
    let unchanged = count(Fate::Unchanged);
    let skipped = count(Fate::Skipped);
    let line = |row: &Row| {
        let anchor = row.anchor.as_ref().map(|anchor| format!(" {anchor}")).unwrap_or_default();
        let about = one_line(&format!("{}{anchor}: {}", row.source, row.detail), 500);
        format!("{:9}  {about}", digest::name(&row.outcome))
    };
    let campaigns: BTreeSet<&str> = rows.iter().filter_map(|row| row.campaign.as_deref()).collect();
    let mut summary = format!("{imported} imported, {unchanged} unchanged, {skipped} skipped.");
    if removed > 0 {
        summary += &format!(" {removed} removed.");
    }
    if unknown > 0 {
        summary += &format!(" {unknown} with an unknown status.");
    }
    if !campaigns.is_empty() {
        summary += &format!(" Campaign: {}.", Vec::from_iter(campaigns).join(", "));
    }
    if is_dry_run {
        summary += " This was a dry run, so nothing was stored.";
    }
    let text = rows.iter().map(line).chain([summary]).collect::<Vec<_>>().join("\n");
    let result = json!({
        "imported": imported, "unchanged": unchanged, "skipped": skipped, "removed": removed, "unknown": unknown,
        "files": rows,
    });
    printer.result(&result, &text);
}
