//! `explain`: says what the desk would do with a command, and why. Nothing is raised or run.

use crate::prelude::*;
use forkdesk_api::standing::{Explain as Question, STANDING_EXPLAIN};
use forkdesk_rules::call::tool::{Shape, shape_of};
use forkdesk_rules::fork::Action;
use forkdesk_rules::standing::explain::{Explanation, Prospect, explain};
use forkdesk_rules::text::{Strictness, one_line, reveal};

#[derive(Debug, clap::Args)]
pub struct Explain {
    /// The tool that makes the call. Give the input of one that is no shell as JSON
    #[arg(long, default_value = "Bash")]
    tool: String,
    /// The session that makes the call, for rules that hold in only one
    #[arg(long)]
    session: Option<String>,
    /// The project that the call belongs to [default: the repository's name]
    #[arg(long)]
    campaign: Option<String>,
    /// The command. Put it in quotes, as one argument, if it has pipes or the like
    #[arg(trailing_var_arg = true, required = true)]
    command: Vec<String>,
}

impl Explain {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let line = match &self.command[..] {
            [only] => only.clone(),
            words => shlex::try_join(words.iter().map(String::as_str))?,
        };
        let given = serde_json::from_str(&line).ok().filter(Value::is_object);
        let takes_a_command =
            !matches!(shape_of(&self.tool), Some(Shape::Files | Shape::Web)) || self.tool == "apply_patch";
        ensure!(
            given.is_some() || takes_a_command,
            "Give the input of {} as a JSON object, in one argument",
            self.tool
        );
        let action = Action { tool: self.tool, input: given.unwrap_or_else(|| json!({"command": line})) };
        let source = source::for_call(self.session.as_deref(), &std::env::current_dir()?, &action);
        let explained = match Client::connected(target) {
            Ok(client) => {
                let campaign = self.campaign.or(source.repository.clone());
                client.call(STANDING_EXPLAIN, &Question { action, source: Some(source), campaign }).await?
            }
            Err(unconnected) => {
                note(&format!("forkdesk: {unconnected:#}\nThis is what a desk with no rules would do.\n"));
                explain(&[], &action, &action.read(Some(&source)), false)
            }
        };
        printer.result(&explained, &in_words(&explained));
        Ok(())
    }
}

fn in_words(Explanation { outcome, why, parts, risks, rules, offer, everyday }: &Explanation) -> String {
    let line = |text: &str| reveal(&one_line(text, 200), Strictness::Exact);
    let verdict = match outcome {
        Prospect::Allow => "Allowed.",
        Prospect::Deny => "Denied.",
        Prospect::Ask => "The human is asked.",
    };
    let mut lines = vec![format!("{verdict} {why}")];
    lines.extend(parts.iter().map(|part| {
        format!("  {} {}\n      {}", if part.covered { "ok " } else { "ask" }, line(&part.text), line(&part.why))
    }));
    lines.extend(risks.iter().map(|risk| format!("Risk: {}", line(&risk.reason))));
    lines.extend(rules.iter().map(|rule| format!("Rule: {}", rule.sentence())));
    lines.extend(offer.iter().map(|rule| format!("The card would offer: {}", rule.sentence())));
    if *everyday && *outcome == Prospect::Ask {
        lines.push("The everyday pack would allow it. Sign that at the desk, under Rules.".into());
    }
    lines.join("\n")
}
