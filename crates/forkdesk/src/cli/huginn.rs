//! `forkdesk huginn`: asks a mind directly, to check a connection. It needs no desk.

use crate::print::{Printer, json_text};
use anyhow::{Context, Result, ensure};
use forkdesk_huginn::{Document, Mind, Ref, Selection, Status, View, Whoami};
use forkdesk_rules::text::one_line;
use forkdesk_server::mind::documents::how_it_ended;

#[derive(Debug, clap::Args)]
pub struct Huginn {
    /// Where the mind is, as rudp://HOST:PORT
    #[arg(long, env = "HUGINN_ENDPOINT", global = true)]
    endpoint: Option<String>,
    /// The name that the mind must have [default: the one that it gives]
    #[arg(long, env = "EUREKA_INSTANCE", global = true)]
    instance: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print the mind's name and how much it holds
    Whoami,
    /// List its open questions
    Open,
    /// Print one document, such as demo:question:db-choice
    View { id: String },
}

impl Huginn {
    pub async fn run(self, printer: Printer) -> Result<()> {
        let endpoint = self.endpoint.context("name the mind with --endpoint rudp://HOST:PORT")?;
        let whoami = Mind::new("any", &endpoint)?.whoami().await?;
        let instance = self.instance.unwrap_or_else(|| whoami.instance.clone());
        ensure!(instance == whoami.instance, "the mind at {endpoint} is {:?}, not {instance:?}", whoami.instance);
        let mind = Mind::new(&instance, &endpoint)?;
        match self.command {
            Command::Whoami => {
                let Whoami { documents, receipts, schema_epoch, .. } = &whoami;
                let text = format!("{instance}: {documents} documents in {receipts} batches, {schema_epoch}");
                printer.result(&whoami, &one_line(&text, 500));
            }
            Command::Open => {
                let views = mind.query_all(&Selection::of(&["question"]).in_force()).await?;
                let lines = views.iter().map(line).chain([format!("{} open", views.len())]);
                printer.result(&views, &lines.collect::<Vec<_>>().join("\n"));
            }
            Command::View { id } => {
                let view = mind.view(&Ref::of(&id)).await?.with_context(|| format!("{instance} has no {id:?}"))?;
                let status = match &view.status {
                    Status::InForce => "In force.".into(),
                    Status::Resolved { record, .. } => how_it_ended(record),
                    Status::Other(other) => other.to_string(),
                };
                let lines = [line(&view), one_line(&status, 500), json_text(&view.document)];
                printer.result(&view, &lines.join("\n"));
            }
        }
        Ok(())
    }
}

fn line(view: &View) -> String {
    let title = match &view.document {
        Document::Question(question) => &question.title,
        Document::Ruling(ruling) => &ruling.title,
        other => other.kind(),
    };
    one_line(&format!("{}: {title}", view.id.id), 300)
}
