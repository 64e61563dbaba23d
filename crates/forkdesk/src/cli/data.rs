//! The flags that name a desk's store, and the commands that copy and repair it.

use super::human::confirmed;
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_rules::ledger::{Actor, Event};
use forkdesk_store::Location;
use forkdesk_store::upkeep::backup::{self, Restored};
use forkdesk_store::upkeep::{migrate, rebuild, verify};
use std::io::IsTerminal;

const UNCLAIMED: &str = "\nNobody holds this desk now. Run `forkdesk up`, and claim it with the link that it prints.";
const RECOVERY: &str = "This revokes every human's keys, and the standing rules that allow or answer. The desk will \
                        say so from now on, and hooks will trust it only once paired again.";
const UNDONE: &str = "Everything else since the backup is undone, and unused grants have lapsed.";
const REVIVED: &str = "What was ended since the backup is not fully known or was not carried over. Such tokens, keys \
                       and standing rules WORK AGAIN: revoke them again. Redacted text is back.";

#[derive(Debug, Clone, clap::Args)]
pub struct Data {
    /// The folder that holds the desk [default: forkdesk, in your user's data folder]
    #[arg(long, value_name = "DIR", env = "FORKDESK_DATA")]
    data: Option<PathBuf>,
    /// Keep the desk in PostgreSQL instead. The folder then holds only the config and the model
    #[arg(long, value_name = "URL", env = "FORKDESK_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
}

impl Data {
    /// Refuses to choose between a typed `--data` and an inherited database, lest a command act on the wrong store.
    pub fn location(&self) -> Result<Location> {
        let inherited_url = std::env::var("FORKDESK_DATABASE_URL").ok().filter(|url| !url.is_empty());
        if inherited_url.is_some() && inherited_url == self.database_url {
            let inherited_folder = std::env::var_os("FORKDESK_DATA");
            let typed = self.data.as_ref().filter(|folder| Some(folder.as_os_str()) != inherited_folder.as_deref());
            ensure!(
                typed.is_none_or(|folder| folder.is_dir() && !Location::holds_a_desk(folder)),
                "--data names a store, and FORKDESK_DATABASE_URL is set too; leave out the one that you do not mean"
            );
        }
        self.served_location()
    }

    pub fn served_location(&self) -> Result<Location> {
        Ok(match self.database_url.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => Location::Postgres(Box::new(url.parse()?)),
            None => Location::Folder(self.folder()?),
        })
    }

    /// For a child process. A database's URL may hold a password, which must not be among its arguments.
    pub fn as_variables(&self) -> Result<Vec<(&str, std::ffi::OsString)>> {
        let database = self.database_url.as_ref().map(|url| ("FORKDESK_DATABASE_URL", url.into()));
        Ok([("FORKDESK_DATA", self.folder()?.into())].into_iter().chain(database).collect())
    }

    pub fn folder(&self) -> Result<PathBuf> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("forkdesk"));
        self.data.clone().or_else(usual).context("cannot find your data folder; name one with --data")
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a verified copy of the store, even while the desk serves
    Backup {
        /// A new file, or a folder in which to make one named by the time
        to: PathBuf,
        #[command(flatten)]
        data: Data,
    },
    /// Put a backup back on a stopped desk, keeping later revocations and erasures
    Restore {
        /// A file that `backup` wrote
        from: PathBuf,
        /// Go back to the backup as it is, even if that brings back revoked keys, tokens and rules, and erased text
        #[arg(long)]
        exactly: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Rebuild a stopped desk's tables and search index from its ledger
    Rebuild {
        /// Rebuild even if the ledger has lost entries that the tables still show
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
    /// Revoke every signing key of a stopped desk and claim it anew, when all are lost
    Recover(Data),
}

impl Command {
    pub fn run(self, printer: Printer) -> Result<()> {
        match self {
            Self::Backup { mut to, data } => {
                if to.is_dir() {
                    to.push(format!("forkdesk-{}.sqlite3", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
                }
                let report = backup::backup(&data.location()?, &data.folder()?, &to).context("no backup was made")?;
                let file = to.display().to_string();
                let text = format!("Wrote {file}, verified up to entry {}. It holds secrets.", report.head.seq);
                printer.result(&json!({"file": file, "verified": report}), &text);
            }
            Self::Restore { from, exactly, data } => {
                let restored = backup::restore(&data.location()?, &data.folder()?, &from, exactly, now());
                let Restored { report, kept, carried } =
                    restored.with_context(|| format!("cannot restore {}", from.display()))?;
                let mut lines = vec![format!("Restored desk {} at entry {}.", report.desk, report.head.seq)];
                lines.extend(kept.iter().map(|kept| format!("The store that it replaced is in {}.", kept.display())));
                if !carried.acts.is_empty() {
                    lines.push("\nThese later acts were carried over:".into());
                    lines.extend(carried.acts.iter().map(|act| format!("  {act}")));
                }
                if report.root.is_none() {
                    lines.push(UNCLAIMED.into());
                }
                let warning = if carried.is_complete { UNDONE } else { REVIVED };
                lines.push(format!("\n{warning}"));
                let result =
                    json!({"verified": report, "replaced": kept, "carried_over": carried.acts, "warning": warning});
                printer.result(&result, &lines.join("\n"));
            }
            Self::Rebuild { accept_lost_entries, data } => {
                let rebuilt =
                    rebuild::rebuild(&data.location()?, accept_lost_entries).context("nothing was rebuilt")?;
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
                let from = from.map_or_else(|| data.location(), |from| Ok(Location::named(&from)?))?;
                let to = Location::named(&to)?;
                let report = migrate::migrate(&from, &to).context("the move did not finish")?;
                let text = format!(
                    "Moved the desk to {to}, and verified it there.\nhead  {}:{}\n\n\
                     {from} keeps its copy, and will not serve it. Delete it when you no longer want it.",
                    report.head.seq, report.head.hash
                );
                printer.result(&json!({"to": to.to_string(),"verified": report}), &text);
            }
            Self::Recover(data) => {
                let location = data.location()?;
                let root = verify::verify(&location).context("Mend the store first, since verification failed")?.root;
                let alone = location.take()?;
                alone.check_writable()?;
                if root.is_some() {
                    note(RECOVERY);
                    ensure!(!std::io::stdin().is_terminal() || confirmed("Start a new root?")?, "Nothing was changed");
                    alone.commit(|tx| tx.append(Actor::Desk, now(), Event::DeskRecovered {}.into(), None))?;
                }
                let text = "The desk is unclaimed. Run `forkdesk up`, and open the link that it prints.";
                printer.result(&json!({"recovered": root.is_some()}), text);
            }
        }
        Ok(())
    }
}
