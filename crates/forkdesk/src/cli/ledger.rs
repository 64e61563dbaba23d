//! The commands that export the ledger and check its proofs.

use super::data::Data;
use crate::prelude::*;
use crate::user_file::read_text;
use forkdesk_api::clock::now;
use forkdesk_api::fork::ById;
use forkdesk_api::ledger::{FORK_RECEIPT, Receipt};
use forkdesk_client::saved::write_private;
use forkdesk_rules::fork::Authority;
use forkdesk_rules::fork::attachments_of;
use forkdesk_rules::id::ForkId;
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::{input, text};
use forkdesk_store::receipt::{self, Proof};
use forkdesk_store::upkeep::verify::{self, Visit};
use forkdesk_store::{Error, ledger};
use std::io::{BufRead, BufReader, BufWriter, Write};

#[derive(Debug, clap::Args)]
pub struct Verify {
    #[command(flatten)]
    data: Data,
    /// Check an export instead of a store
    #[arg(long, visible_alias = "export", value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// Check one ruling's receipt instead of a store
    #[arg(long, value_name = "FILE", requires = "root", conflicts_with_all = ["ledger", "head"])]
    receipt: Option<PathBuf>,
    /// The fingerprint of the root key that you trust, which the page shows under Keys
    #[arg(long, value_name = "FINGERPRINT", env = "FORKDESK_ROOT", allow_hyphen_values = true)]
    root: Option<String>,
    /// The head that an earlier `verify` printed. The ledger must still contain it
    #[arg(long, value_name = "SEQ:HASH")]
    head: Option<String>,
    #[command(flatten)]
    demands: Demands,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What a receipt's ruling must be")]
struct Demands {
    /// It picked this label [default for an approval: allow; for a landing: land]
    #[arg(long, value_name = "LABEL", requires = "receipt")]
    choice: Option<String>,
    /// The title that the human was shown was exactly this, such as "Deploy commit 4f2a?"
    #[arg(long, requires = "receipt", allow_hyphen_values = true)]
    title: Option<String>,
    /// The command that the human allowed is exactly this. An edited call passes only with this flag
    #[arg(long, requires = "receipt", allow_hyphen_values = true)]
    command: Option<String>,
    /// It answers this agent
    #[arg(long, value_name = "NAME", requires = "receipt")]
    asker: Option<String>,
    /// It was signed within this long
    #[arg(long, value_name = "SECONDS", requires = "receipt")]
    max_age: Option<i64>,
    /// This key signed it, such as the human's passkey
    #[arg(long, value_name = "KEY_ID", requires = "receipt", allow_hyphen_values = true)]
    signer: Option<String>,
    /// A signed standing rule will do in place of a human
    #[arg(long, requires = "receipt", conflicts_with = "signer")]
    or_standing: bool,
    /// This very file must have been attached to the fork or its ruling. Repeat the flag for more
    #[arg(long, value_name = "FILE", requires = "receipt")]
    attachment: Vec<PathBuf>,
}

impl Verify {
    pub fn run(self, printer: Printer) -> Result<()> {
        match (&self.receipt, &self.root) {
            (Some(file), Some(root)) => self.demands.check(file, root.trim(), printer),
            _ => self.check_ledger(printer),
        }
        .map_err(|error| match error.downcast_ref() {
            // A store that cannot be reached may well be sound.
            Some(forkdesk_store::Error::Failed(_)) => error.context("cannot verify"),
            _ => error.context("verification failed"),
        })
    }

    fn check_ledger(&self, printer: Printer) -> Result<()> {
        let (report, replay) = match &self.ledger {
            Some(file) => verify::audit(|visit| each_line(file, visit))?,
            None => verify::verify_and_keep(&self.data.location()?)?,
        };
        let root = report.root.as_deref().unwrap_or("none: nobody has claimed the desk");
        let is_trusted = self.root.as_ref().is_none_or(|trusted| report.root.as_deref() == Some(trusted.trim()));
        ensure!(is_trusted, "the root is {root}, which is not the one that you trust");
        if let Some(head) = &self.head {
            let (seq, hash) = head.trim().split_once(':').context("--head takes SEQ:HASH")?;
            let seq = seq.parse().ok().context("--head takes SEQ:HASH")?;
            let is_extended = ledger::hash_at(replay.db(), seq)?.as_deref() == Some(hash);
            ensure!(is_extended, "the ledger does not extend that head, so it was rolled back or rewritten");
        }
        let tables = if self.ledger.is_some() { "hold" } else { "agree with the tables" };
        let mut lines = vec![
            format!("The chain and {} signatures {tables}.", report.signatures),
            format!("desk  {}\nroot  {root}\nhead  {}:{}", report.desk, report.head.seq, report.head.hash),
        ];
        if report.restated > 0 {
            lines.push(format!("Signed redactions restate {} entries.", report.restated));
        }
        if report.carried_over > 0 {
            lines.push(format!("RESTORED from a backup, with {} later acts carried over.", report.carried_over));
        }
        for day in report.recoveries.iter().copied().map(print::local_time) {
            lines.push(format!("RECOVERED on {day}: every key was revoked. Older rulings belong to an older root."));
        }
        printer.result(&report, &lines.join("\n"));
        Ok(())
    }
}

fn each_line(file: &Path, visit: Visit<'_>) -> forkdesk_store::Result<()> {
    let unreadable = |error: std::io::Error| Error::Failed(format!("cannot read {}: {error}", file.display()));
    let mut files = BTreeSet::new();
    for (number, line) in (1..).zip(BufReader::new(std::fs::File::open(file).map_err(unreadable)?).lines()) {
        let line = line.map_err(unreadable)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let exported: Exported = serde_json::from_str(line).map_err(|error| {
                let why = text::clip(&error.to_string(), 200);
                Error::Damaged(format!("line {number} is not an exported entry: {why}"))
            })?;
            files.extend(exported.files.keys().cloned());
            let entry = exported.open()?;
            if attachments_of(&entry)?.iter().any(|file| !files.contains(&file.hash)) {
                return Err(entry.bad("has an attachment that the export lacks").into());
            }
            visit(entry)?;
        }
    }
    Ok(())
}

impl Demands {
    fn check(&self, file: &Path, root: &str, printer: Printer) -> Result<()> {
        let Receipt { receipt, entries } =
            serde_json::from_value(input::parse_json(read_text(file)?.as_bytes())?).context("that is not a receipt")?;
        ensure!(receipt == 1, "the receipt is in format {receipt}; upgrade forkdesk");
        let proof = receipt::check(entries, root)?;
        let Proof { fork, key, rule, also, .. } = &proof;
        let ruling = fork.ruling.as_ref().context("the receipt holds no ruling")?;
        for path in &self.attachment {
            let hash = digest::hash(std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?);
            let is_covered = fork.all_attachments().any(|file| file.hash == hash);
            ensure!(is_covered, "the ruling covers no attachment with the bytes of {}", path.display());
        }
        match (ruling.authority, rule) {
            (Authority::Operator, _) => {}
            (Authority::Standing, Some(rule)) if self.or_standing => {
                ensure!(also.iter().chain([rule]).all(|rule| rule.is_in_force(now())), "its standing rule has expired")
            }
            (other, _) => bail!("no human signed this ruling: its authority is `{}`", other.name()),
        }
        // A genuine denial must not pass a check that guards a deployment.
        let assent = fork.kind.fixed_options().into_iter().next().map(|option| option.label);
        let wanted = self.choice.as_deref().or(assent.as_deref());
        ensure!(
            wanted.is_none_or(|wanted| ruling.choices.iter().any(|choice| choice == wanted)),
            "the receipt is genuine, and its ruling is: {}",
            ruling.gist()
        );
        let command = fork.allowed_action().and_then(|action| action.input["command"].as_str());
        let is = |wanted: &Option<String>, found: Option<&str>| wanted.is_none() || wanted.as_deref() == found;
        for (holds, otherwise) in [
            (is(&self.title, Some(&fork.content().title)), "the human was shown another title"),
            (is(&self.command, command), "it allows another command"),
            (self.command.is_some() || ruling.action.is_none(), "it allows only an edit; check that with --command"),
            (is(&self.asker, Some(&fork.asker)), "another agent asked"),
            (is(&self.signer, key.as_ref().map(|key| &*key.id)), "another key signed it"),
            (self.max_age.is_none_or(|age| now() <= ruling.at.plus(age)), "it is older than --max-age"),
        ] {
            ensure!(holds, "the receipt is genuine, but {otherwise}");
        }
        let text = format!("{}\n\nThe signatures lead from your root to this ruling.", print::fork_in_full(fork));
        printer.result(&proof, &text);
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct GetReceipt {
    /// The id of a fork that has a ruling
    id: String,
    /// Write it to a private file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl GetReceipt {
    pub async fn run(self, target: &Target) -> Result<()> {
        let receipt = Client::connected(target)?.call(FORK_RECEIPT, &ById { id: ForkId(self.id) }).await?;
        match self.output {
            Some(file) => write_private(&std::path::absolute(file)?, json_text(&receipt).as_bytes())?,
            None => print::out(&json_text(&receipt)),
        }
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Export {
    #[command(flatten)]
    data: Data,
    /// Write the JSON Lines to a private file instead of standard output. They hold the input of every tool call
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the decisions to this folder instead, as Markdown records (MADR). This asks a running desk, with your token
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    adr: Option<PathBuf>,
    /// With --adr: only this project's decisions
    #[arg(long, requires = "adr")]
    campaign: Option<String>,
}

impl Export {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        if let Some(folder) = &self.adr {
            return crate::adr::export(target, folder, self.campaign, printer).await;
        }
        let Some(file) = &self.output else { return self.write_to(std::io::stdout().lock()) };
        let whole = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.with_file_name(""))?;
        self.write_to(whole.as_file())?;
        whole.as_file().sync_all()?;
        whole.persist(file).map(drop).with_context(|| format!("cannot write {}", file.display()))
    }

    fn write_to(&self, output: impl Write) -> Result<()> {
        let mut output = BufWriter::new(output);
        verify::export(&self.data.location()?, &mut |entry| {
            writeln!(output, "{}", print::escaped(&digest::to_json(&entry).to_string()))
                .map_err(|error| Error::Failed(format!("cannot write the export: {error}")))
        })?;
        Ok(output.flush()?)
    }
}
