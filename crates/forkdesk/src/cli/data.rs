//! The commands that copy and mend a store.

use super::serve::Data;
use crate::print::Printer;
use anyhow::{Context, Result};
use forkdesk_api::clock::now;
use forkdesk_store::Location;
use forkdesk_store::upkeep::backup::{self, Restored};
use forkdesk_store::upkeep::{migrate, rebuild};
use serde_json::json;
use std::path::PathBuf;

const UNDONE: &str = "Everything else since the backup is undone, and unused grants have lapsed.";
const REVIVED: &str = "What was ended since the backup is not fully known or was not carried over. Such tokens, keys and \
                       standing rules WORK AGAIN: revoke them again. Redacted text is back.";
const UNCLAIMED: &str =
    "\nNobody holds this desk now. Run `forkdesk serve`, and claim it with the link that it prints.";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a verified copy of the store, even while the desk serves
    Backup {
        /// A new file, or a folder in which to make one named by the time
        to: PathBuf,
        #[command(flatten)]
        data: Data,
    },
    /// Replace a stopped desk's store with a backup. What was revoked or erased since stays so
    Restore {
        /// A file that `backup` wrote
        from: PathBuf,
        /// Go back to the backup as it is, even if that brings back revoked keys, tokens and rules, and erased text
        #[arg(long)]
        exactly: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Make a stopped desk's tables and search index again from its ledger
    Rebuild {
        /// Go on even though the tables know of entries that the ledger has lost
        #[arg(long)]
        accept_lost_entries: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Move a stopped desk to an empty folder or database, with the same ledger
    Migrate {
        /// A data folder or a postgres:// URL [default: what --database-url or --data names]
        #[arg(long, value_name = "DIR|URL")]
        from: Option<String>,
        /// A data folder or a postgres:// URL
        #[arg(long, value_name = "DIR|URL", env = "FORKDESK_MIGRATE_TO", hide_env_values = true)]
        to: String,
        #[command(flatten)]
        data: Data,
    },
}

impl Command {
    pub fn run(self, printer: Printer) -> Result<()> {
        match self {
            Self::Backup { mut to, data } => {
                if to.is_dir() {
                    to.push(format!("forkdesk-{}.sqlite3", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
                }
                let report = backup::backup(&data.place()?, &data.folder()?, &to).context("no backup was made")?;
                let file = to.display().to_string();
                let text = format!("Wrote {file}, verified up to entry {}. It holds secrets.", report.head.seq);
                printer.result(&json!({"file": file, "verified": report}), &text);
            }
            Self::Restore { from, exactly, data } => {
                let restored = backup::restore(&data.place()?, &data.folder()?, &from, exactly, now());
                let Restored { report, kept, carried } =
                    restored.with_context(|| format!("cannot restore {}", from.display()))?;
                let mut lines = vec![format!("Restored desk {} at entry {}.", report.desk, report.head.seq)];
                lines.extend(kept.iter().map(|kept| format!("The store that it replaced is in {}.", kept.display())));
                if !carried.acts.is_empty() {
                    lines.push("\nThese later acts were carried over:".into());
                    lines.extend(carried.acts.iter().map(|act| format!("  {act}")));
                }
                lines.extend(report.root.is_none().then(|| UNCLAIMED.into()));
                let warning = if carried.is_complete { UNDONE } else { REVIVED };
                lines.push(format!("\n{warning}"));
                let result =
                    json!({"verified": report, "replaced": kept, "carried_over": carried.acts, "warning": warning});
                printer.result(&result, &lines.join("\n"));
            }
            Self::Rebuild { accept_lost_entries, data } => {
                let rebuilt = rebuild::rebuild(&data.place()?, accept_lost_entries).context("nothing was rebuilt")?;
                let mut text = format!("Rebuilt the tables and the search index from {} entries.", rebuilt.head.seq);
                if let Some(kept) = &rebuilt.kept {
                    text += &format!(
                        "\n\nROWS WERE LOST from these tables, which the ledger cannot make again: {}. If `secrets` is \
                         one, give each agent a new token on the Agents page. The damaged store is in {}.",
                        rebuilt.lost.join(", "),
                        kept.display()
                    );
                }
                printer.result(&rebuilt, &text);
            }
            Self::Migrate { from, to, data } => {
                let from = from.map_or_else(|| data.place(), |from| Ok(Location::named(&from)?))?;
                let to = Location::named(&to)?;
                let report = migrate::migrate(&from, &to).context("the move did not finish")?;
                let text = format!(
                    "Moved the desk to {to}, and verified it there.\nhead  {}:{}\n\n\
                     {from} keeps its copy, and will not serve it. Delete it when you no longer want it.",
                    report.head.seq, report.head.hash
                );
                printer.result(&json!({"to": to.to_string(), "verified": report}), &text);
            }
        }
        Ok(())
    }
}
