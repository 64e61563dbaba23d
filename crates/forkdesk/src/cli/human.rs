//! `login` and `rule`: a human at a terminal.

use crate::attach;
use crate::prelude::*;
use forkdesk_api::Nothing;
use forkdesk_api::attachment::{ATTACHMENT_GET, ATTACHMENT_UPLOAD, ByHash, Upload};
use forkdesk_api::fork::{ById, FORK_GET, FORK_LIST, FORK_RULE, List};
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_api::key::{HUMAN_JOIN, OneKey};
use forkdesk_client::files;
use forkdesk_client::keyfile::{self, KeyFile, Signer, SigningKey};
use forkdesk_rules::attachment::{Attachment, text_of};
use forkdesk_rules::fork::form;
use forkdesk_rules::fork::{self, Fork, Status};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::key::{Join, vouch_text};
use forkdesk_rules::ledger::Part;
use forkdesk_rules::precedent::guideline::Guideline;
use forkdesk_rules::text::{Strictness, reveal};
use std::io::IsTerminal;

const SHORTEST_PASSPHRASE: usize = 8;

/// One line that the human types. Without a terminal it comes from standard input all the same.
pub fn prompt(question: &str) -> Result<String> {
    eprint!("{question} ");
    let mut line = String::new();
    ensure!(std::io::stdin().read_line(&mut line)? > 0, "The input ended before an answer");
    Ok(line.trim_end_matches(['\r', '\n']).into())
}

fn secret(question: &str) -> Result<String> {
    if std::io::stdin().is_terminal() {
        Ok(rpassword::prompt_password(format!("{question} "))?)
    } else {
        prompt(question)
    }
}

/// Asks for the passphrase of this terminal's key.
pub fn unlock(target: &Target) -> Result<Signer> {
    let file = KeyFile::load(&target.profile)?;
    let key = file.unlock(&secret("Passphrase:")?)?;
    Ok(Signer { client: Client::new(&file.url, None)?, desk: file.desk, key })
}

/// Saves a fork's files, so that it is printed with their paths. Returns the short texts among them, to print too.
async fn save_attachments(signer: &Signer, fork: &Fork) -> Result<String> {
    const PRINTED_BYTES: usize = 16_000;
    let mut texts = String::new();
    for file in fork.all_attachments() {
        let fetched = signer.read(ATTACHMENT_GET, &ByHash { hash: file.hash.clone() }).await?.attachment;
        let bytes = fetched.bytes()?.unwrap_or_default();
        files::save(file, &bytes)?;
        let text = file.lines.filter(|_| bytes.len() <= PRINTED_BYTES).and_then(|_| text_of(&bytes));
        texts.extend(text.map(|text| format!("In {:?}:\n{}\n", file.name, print::quoted(&text))));
    }
    Ok(texts)
}

/// Uploads files, so that the statement that the ledger keeps holds only their hashes.
pub async fn send_ahead(signer: &Signer, files: Vec<Attachment>) -> Result<Vec<Attachment>> {
    let mut sent = Vec::new();
    for attachment in files {
        sent.push(signer.read(ATTACHMENT_UPLOAD, &Upload { attachment }).await?.attachment);
    }
    Ok(sent)
}

pub fn confirmed(question: &str) -> Result<bool> {
    Ok(["y", "yes"].contains(&prompt(&format!("{question} [y/N]"))?.trim().to_lowercase().as_str()))
}

#[derive(Debug, clap::Args)]
pub struct Login {
    /// The link from "Add a device" on the page, from an invitation, or that a new desk prints. Leave it out to be
    /// asked for it, which keeps it out of your shell's history
    link: Option<String>,
    /// Your name, when claiming a new desk
    #[arg(long)]
    name: Option<String>,
    /// What to call this terminal's key
    #[arg(long)]
    label: Option<String>,
}

impl Login {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let path = keyfile::path(&target.profile)?;
        ensure!(!path.exists(), "{} holds a key already. Delete it, or use another --profile", path.display());
        let link = self.link.map_or_else(|| secret("The link:"), Ok)?;
        let (url, invite) =
            link.trim().split_once("/join#").context("That is not a link like http://localhost:7420/join#…")?;
        let client = Client::new(url, None)?;
        let signer = Signer { desk: client.about().await?.desk, client, key: SigningKey::generate()? };
        let public = signer.key.public()?;
        let label = self.label.unwrap_or_else(|| format!("Terminal on {}", std::env::consts::OS));
        let mut join = Join { public_key: public.public_key.clone(), label: Some(label), ..Join::default() };
        if let Some(one_time) = invite.strip_prefix("device.").and_then(|rest| rest.split('&').next()) {
            let one_time = digest::decode(one_time).and_then(|der| SigningKey::from_pkcs8(&der).ok());
            let one_time = one_time.context("The link is incomplete")?;
            join.invite = one_time.public()?.id().0;
            join.vouch = Some(one_time.sign_text(&vouch_text(&signer.desk, &public.id()))?);
        } else {
            join.invite = invite.into();
            join.name = Some(self.name.map_or_else(|| prompt("Your name:"), Ok)?.trim().into());
        }

        let passphrase = secret("A passphrase for this key:")?;
        let is_long_enough = passphrase.chars().count() >= SHORTEST_PASSPHRASE;
        ensure!(is_long_enough, "A passphrase needs {SHORTEST_PASSPHRASE} characters or more");
        ensure!(!std::io::stdin().is_terminal() || secret("The same again:")? == passphrase, "The passphrases differ");
        // The key is saved first, so that a lost reply cannot leave the desk claimed by a key that nobody has.
        KeyFile::lock(&signer.client.url, &signer.desk, &signer.key, &passphrase)?.save(&target.profile)?;
        let joined = signer.act(HUMAN_JOIN, &join, None).await;
        if joined.as_ref().is_err_and(|error| matches!(error.downcast_ref(), Some(Failure::Refused(_)))) {
            std::fs::remove_file(&path)?;
        }
        let joined = joined?;
        let human = OneKey::deserialize(&joined).map(|reply| format!(" as {}", reply.key.human)).unwrap_or_default();
        let text =
            format!("This terminal can now rule{human}, with `forkdesk rule`. Its key is in {}.", path.display());
        printer.result(&joined, &text);
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Rule {
    /// The fork's id. Leave it out to go through the open forks, oldest first
    id: Option<String>,
    /// The labels of the options to pick. Leave them out to be asked
    choices: Vec<String>,
    /// Your own words, which reach the agent unchanged
    #[arg(long, allow_hyphen_values = true, requires = "id")]
    words: Option<String>,
    /// A value for the fork's form. Repeat the flag for more, or leave it out to be asked
    #[arg(long = "value", value_name = "NAME=VALUE", requires = "id")]
    values: Vec<String>,
    /// A file for the agent to look at. Repeat the flag for more
    #[arg(long, value_name = "FILE", requires = "id")]
    attach: Vec<PathBuf>,
    /// Replace the fork's earlier ruling
    #[arg(long, requires = "id")]
    supersede: bool,
    /// Make the ruling a guideline, which sessions are told when they start
    #[arg(long, value_name = "campaign|everywhere", value_parser = super::read::named::<Guideline>, requires = "id")]
    guideline: Option<Guideline>,
}

impl Rule {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let signer = unlock(target)?;
        let forks = match &self.id {
            Some(id) => vec![signer.read(FORK_GET, &ById { id: ForkId(id.clone()) }).await?.fork],
            None => {
                let open = List { status: Some(Status::Open), limit: Some(500), ..List::default() };
                signer.read(FORK_LIST, &open).await?.forks
            }
        };
        if forks.is_empty() {
            note("Nothing waits.");
        }
        for fork in forks {
            match self.rule_on(&signer, &fork).await {
                Ok(Some(ruled)) => printer.result(&ruled, &format!("Ruled on {}.", fork.id)),
                Ok(None) if self.id.is_some() => bail!("Nothing was signed"),
                Ok(None) => {}
                // A fork that was answered meanwhile, or needs a passkey, is no reason to stop.
                Err(error) if self.id.is_none() && matches!(error.downcast_ref(), Some(Failure::Refused(_))) => {
                    note(&error.to_string())
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn rule_on(&self, signer: &Signer, fork: &Fork) -> Result<Option<Value>> {
        let Some(salt) = fork.wording.salt.clone() else {
            note(&format!(
                "The text of {} cannot be checked here, as it may be erased. Rule on it at the page.",
                fork.id
            ));
            return Ok(None);
        };
        // Unlike a page, this program does not come from the desk, so it can check that it signs what it prints.
        let printed = Part { salt, text: fork.content().stored() };
        let is_whole = fork.shown_for(&printed.hash()) == fork.wording.shown && fork.has_its_kinds_options();
        ensure!(is_whole, "The desk's `shown` for {} does not match the text that it sent", fork.id);
        let head = signer.read(WHOAMI, &Nothing {}).await?.head;
        let texts = save_attachments(signer, fork).await?;
        note(&format!("\n{}\n{texts}", print::fork_in_full(fork)));

        let mut choices = self.choices.clone();
        let mut words = self.words.clone();
        let is_unanswered = choices.is_empty() && words.is_none() && self.values.is_empty() && self.attach.is_empty();
        if is_unanswered && !fork.content().options.is_empty() {
            let picks = if fork.content().multi { "picks, with commas between" } else { "pick" };
            let typed = prompt(&format!("Your {picks}, or nothing:"))?;
            let labels: Vec<&str> =
                if fork.content().option(typed.trim()).is_some() { vec![&typed] } else { typed.split(',').collect() };
            choices = labels.iter().map(|label| label.trim().to_owned()).filter(|label| !label.is_empty()).collect();
        }
        let values = match fork.content().form() {
            Some(form) if !self.values.is_empty() => Some(super::values::given(&form, &self.values)?),
            Some(form) if is_unanswered || !choices.is_empty() => {
                super::values::typed(&form, !choices.is_empty(), prompt)?
            }
            None if !self.values.is_empty() => bail!("{} has no form, so it takes no --value", fork.id),
            _ => None,
        };
        if is_unanswered {
            words = Some(prompt("Your own words, or nothing:")?).filter(|words| !words.is_empty());
        }
        let attachments = attach::read_own(&self.attach)?;
        let files = attachments.iter().map(|file| file.name.clone());
        let decided = Vec::from_iter(choices.iter().cloned().chain(values.iter().map(form::in_a_line)).chain(files));
        let what = if decided.is_empty() { "your words".into() } else { decided.join(", ") };
        let what = reveal(&what, Strictness::Prose);
        let what = match self.guideline {
            Some(Guideline::Campaign) => format!("{what}, as a guideline for its campaign"),
            Some(Guideline::Everywhere) => format!("{what}, as a guideline everywhere"),
            None => what,
        };
        if (decided.is_empty() && words.is_none()) || !confirmed(&format!("Sign {what}?"))? {
            return Ok(None);
        }
        let supersedes = fork.ruling.as_ref().filter(|_| self.supersede).map(|ruling| ruling.id.clone());
        let input = fork::NewRuling {
            id: fork.id.clone(),
            shown: fork.wording.shown.clone(),
            choices,
            words,
            supersedes,
            values,
            attachments: send_ahead(signer, attachments).await?,
            guideline: self.guideline,
            ..Default::default()
        };
        signer.act(FORK_RULE, &input, Some(head)).await.map(Some)
    }
}
