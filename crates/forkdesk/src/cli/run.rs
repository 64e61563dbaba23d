//! `run`: runs a command only once a human or a standing rule allows it.

use super::ask::deadline;
use super::read::named;
use crate::prelude::*;
use forkdesk_client::approval::{Ending, Terms, seek};
use forkdesk_rules::call::edit::words_without_a_shell;
use forkdesk_rules::fork::{Action, Fork, Raise, Stakes};
use std::process::Command;

const EXIT_CODES: &str = "\
The exit code is the command's own, or:
  125  forkdesk failed, so the command did not run
  126  the command was not allowed
  127  the command was allowed, and could not be started";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Run {
    /// The heading that the human sees, on the page and in notices
    #[arg(long, default_value = "Run a command")]
    title: String,
    /// What the human needs to know, as Markdown
    #[arg(long, allow_hyphen_values = true)]
    context: Option<String>,
    /// The project that the command belongs to [default: the repository's name]
    #[arg(long)]
    campaign: Option<String>,
    /// Use high for consent, spending, publishing or a live upgrade
    #[arg(long, value_name = "normal|high", value_parser = named::<Stakes>)]
    stakes: Option<Stakes>,
    /// Why a command that was denied within the hour should be looked at again
    #[arg(long, value_name = "WHY")]
    appeal: Option<String>,
    /// Give up, and run nothing, if nobody has answered after this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// The program and its arguments. No shell reads them
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Run {
    pub async fn run(self, target: &Target, printer: Printer) -> ExitCode {
        match self.allowed(target).await {
            Ok(Some(command)) => execute(&command),
            Ok(None) => ExitCode::from(126),
            Err(error) => {
                printer.error(&error.context("The command did not run"));
                ExitCode::from(125)
            }
        }
    }

    /// The words to run, with any edit that the human made.
    async fn allowed(self, target: &Target) -> Result<Option<Vec<String>>> {
        let client = Client::connected(target)?;
        let cwd = std::env::current_dir()?;
        let line = shlex::try_join(self.command.iter().map(String::as_str))?;
        let action = Action { tool: "run".into(), input: json!({"command": line, "cwd": cwd.to_string_lossy()}) };
        let source = source::for_call(None, &cwd, &action);
        let raise = Raise {
            title: self.title,
            action: Some(action),
            context: self.context,
            campaign: self.campaign.or(source.repository.clone()),
            stakes: self.stakes,
            appeal: self.appeal,
            source: Some(source),
            // The fork expires, so that a script which is killed leaves no card behind for long.
            expires_in: self.timeout.map(|seconds| i64::from(seconds) + 60),
            ..Raise::default()
        };
        let terms = Terms { deadline: deadline(self.timeout), takes_edits: true };
        let on_open = |fork: &Fork| note(&format!("Waiting for a ruling: {}/fork/{}", client.url, fork.id));
        let (ending, fork) = seek(&client, raise, terms, on_open).await?;
        let lead = match ending {
            Ending::Allowed(_) => "",
            Ending::Remarked => "Not run. The human asks you to explain, with --context, and try again.\n",
            Ending::Denied | Ending::EditOnly | Ending::Closed | Ending::TimedOut => "Not run. ",
        };
        note(&format!("{lead}{}", print::answer(&fork, 0)));
        super::collect_printed(&client, vec![(&fork).into()]).await;
        let Ending::Allowed(action) = ending else { return Ok(None) };
        let allowed = action.input["command"].as_str().filter(|_| action.input["cwd"] == *cwd.to_string_lossy());
        let words = words_without_a_shell(allowed.context("the edit changed more than the command")?);
        Ok(Some(words.map_err(|refusal| anyhow::anyhow!("the edited {}", refusal.message))?))
    }
}

fn execute(words: &[String]) -> ExitCode {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    // Taking over this process gives the command its signals and exit status untouched.
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    };
    note(&format!("forkdesk: cannot start {}: {error}", words[0]));
    ExitCode::from(127)
}
