//! The commands that copy and mend a store.

use super::print::Printer;
use super::serve::Data;
use anyhow::{Context, Result};
use forkdesk_store::{Place, backup, migrate, rebuild};
use serde_json::json;
use std::path::PathBuf;

const REVIVED: &str = "Everything since the backup is undone. Tokens, keys and standing rules revoked since then WORK \
                       AGAIN: revoke them again. Redacted text is back, and grants used since then are unused until they lapse.";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a verified copy of the store, even while the desk serves
    Backup {
        /// A new file, or a folder in which to make one named by the time
        to: PathBuf,
        #[command(flatten)]
        data: Data,
    },
    /// Replace a stopped desk's store with a backup, and keep the old store aside
    Restore {
        /// A file that `backup` wrote
        from: PathBuf,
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
                let report = backup::backup(&data.place()?, &to).context("no backup was made")?;
                let file = to.display().to_string();
                let text = format!("Wrote {file}, verified up to entry {}. It holds secrets.", report.head.seq);
                printer.result(&json!({"file": file, "verified": report}), &text);
            }
            Self::Restore { from, data } => {
                let (report, kept) = backup::restore(&data.place()?, &from)
                    .with_context(|| format!("cannot restore {}", from.display()))?;
                let kept = kept.map(|kept| kept.display().to_string());
                let aside = kept.as_ref().map(|kept| format!(" The store that it replaced is in {kept}."));
                let text = format!(
                    "Restored desk {} at entry {}.{}\n\n{REVIVED}",
                    report.desk,
                    report.head.seq,
                    aside.unwrap_or_default()
                );
                printer.result(&json!({"verified": report, "replaced": kept, "warning": REVIVED}), &text);
            }
            Self::Rebuild { accept_lost_entries, data } => {
                let head = rebuild::rebuild(&data.place()?, accept_lost_entries).context("nothing was rebuilt")?;
                let text = format!("Rebuilt the tables and the search index from {} entries.", head.seq);
                printer.result(&json!({"head": head}), &text);
            }
            Self::Migrate { from, to, data } => {
                let from = from.map_or_else(|| data.place(), |from| Ok(Place::named(&from)?))?;
                let to = Place::named(&to)?;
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
