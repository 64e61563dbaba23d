//! `list`, `show`, `attachment`, `search` and `call`.

use crate::adr;
use crate::prelude::*;
use crate::user_file::read_text;
use forkdesk_api::Retry;
use forkdesk_api::address::DEFAULT_URL;
use forkdesk_api::clock::{now, since, zone};
use forkdesk_api::fork::{self, ById, FORK_GET, FORK_LIST};
use forkdesk_api::precedent::{self, ByRuling, PRECEDENT_GET, PRECEDENT_SEARCH};
use forkdesk_client::{saved, take_told};
use forkdesk_rules::Timestamp;
use forkdesk_rules::fork::{Kind, Status};
use forkdesk_rules::id::{ForkId, Made, RulingId};
use forkdesk_rules::precedent::record::without_inline_images;
use forkdesk_rules::{digest, input};
use forkdesk_server::features::FEATURES;
use serde::de::DeserializeOwned;

/// Reads an argument as the API spells it.
pub fn named<T: DeserializeOwned>(name: &str) -> serde_json::Result<T> {
    serde_json::from_value(name.to_lowercase().into())
}

pub fn read_since(text: &str) -> Result<Timestamp, String> {
    since(text, now(), zone(None))
}

#[derive(Debug, clap::Args)]
pub struct List {
    /// open, ruled, withdrawn or expired [default: open, or any with --since]
    #[arg(long, value_parser = named::<Status>)]
    status: Option<Status>,
    /// Forks of every status
    #[arg(long, conflicts_with = "status")]
    all: bool,
    /// Only forks of this kind, such as question or approval
    #[arg(long, value_parser = named::<Kind>)]
    kind: Option<Kind>,
    /// Only this project's forks
    #[arg(long)]
    campaign: Option<String>,
    /// Only the forks that this agent raised
    #[arg(long)]
    asker: Option<String>,
    /// What was asked, ended or decided since then, with recorded rulings: 2027-01-31, 7d, monday, yesterday
    #[arg(long, value_name = "WHEN", value_parser = read_since)]
    since: Option<Timestamp>,
}

impl List {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let client = Client::connected(target)?;
        let Self { status, all, kind, campaign, asker, since } = self;
        let status = status.or((!all && since.is_none()).then_some(Status::Open));
        let wants_rulings =
            since.is_some() && asker.is_none() && kind.is_none() && status.is_none_or(|status| status == Status::Ruled);
        let mut decisions =
            if wants_rulings { adr::decisions(&client, campaign.clone(), since).await? } else { Vec::new() };
        decisions.retain(|decision| decision.fork.is_none());
        let mut list = fork::List { status, kind, campaign, asker, since, limit: Some(500), ..Default::default() };
        let mut listed = client.call(FORK_LIST, &list).await?;
        while let Some(next) = listed.next.take() {
            list.cursor = Some(next);
            let page = client.call_patiently(FORK_LIST, &list).await?;
            listed.forks.extend(page.forks);
            listed.next = page.next;
        }
        if listed.forks.is_empty() && decisions.is_empty() {
            note(&status.map_or("No forks.".into(), |status| format!("No {} forks.", status.name())));
        }
        let lines = listed.forks.iter().map(print::fork_line).chain(decisions.iter().map(print::decision_line));
        let mut result = digest::to_json(&listed);
        if wants_rulings {
            result["decisions"] = digest::to_json(&decisions);
        }
        printer.result(&result, &Vec::from_iter(lines).join("\n"));
        Ok(())
    }
}

pub async fn show(target: &Target, id: &str, printer: Printer) -> Result<()> {
    let client = Client::connected(target)?;
    if RulingId(id.into()).made() == Some(Made::OnAFork) {
        // This collects nothing, since a person who looks has the same token as the agent that asked.
        let shown = client.call(FORK_GET, &ById { id: ForkId(id.into()) }).await?;
        printer.result(&shown, &print::fork_in_full(&shown.fork));
    } else {
        let shown = client.call(PRECEDENT_GET, &ByRuling { id: RulingId(id.into()) }).await?;
        let text = shown.precedent.text.as_deref().map(|text| print::quoted(&without_inline_images(text)));
        let successor = shown.precedent.successor.iter().filter(|successor| successor.in_force);
        let leader = successor.map(|successor| format!("In force now: {}\n", print::precedent(successor)));
        let lines = Vec::from_iter(leader.chain([print::precedent(&shown.precedent)]).chain(text));
        printer.result(&shown, &lines.join("\n"));
    }
    Ok(())
}

pub async fn attachment(target: &Target, hash: &str, printer: Printer) -> Result<()> {
    let path = forkdesk_client::files::fetch(&Client::connected(target)?, hash).await?;
    printer.result(&json!({"path": path.to_string_lossy()}), &path.to_string_lossy());
    Ok(())
}

#[derive(Debug, clap::Args)]
pub struct Search {
    /// Plain words, or the question that you would ask
    #[arg(required = true)]
    query: Vec<String>,
    /// The project to search in
    #[arg(long)]
    campaign: Option<String>,
    /// The most decisions to print [default: 10]
    #[arg(long)]
    limit: Option<i64>,
    /// Look at rulings on your own tool calls too
    #[arg(long)]
    approvals: bool,
}

impl Search {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let Self { query, campaign, limit, approvals } = self;
        let search = precedent::Search { query: query.join(" "), campaign, limit, approvals };
        let found = Client::connected(target)?.call(PRECEDENT_SEARCH, &search).await?;
        if found.precedents.is_empty() {
            note("No earlier decision matches that.");
        }
        printer.result(&found, &found.precedents.iter().map(print::precedent).collect::<Vec<_>>().join("\n\n"));
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Call {
    /// An operation's name, such as fork.list. Leave it out to list them all
    operation: Option<String>,
    /// A JSON object, or - to read one from standard input
    #[arg(default_value = "{}")]
    input: String,
}

impl Call {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let Some(operation) = self.operation else { return list_operations(target, printer).await };
        let text = if self.input == "-" { read_text("-".as_ref())? } else { self.input };
        let client = Client::connected(target)?;
        let mut output = call_any(&client, &operation, input::parse_json(text.as_bytes())?).await?;
        let told = take_told(&mut output);
        out(&json_text(&output));
        super::collect_printed(&client, told).await;
        Ok(())
    }
}

/// An operation that only a newer desk has is never sent twice, since nothing is known of it.
pub async fn call_any(client: &Client, name: &str, input: Value) -> Result<Value, Failure> {
    let retry = FEATURES.find(name).map_or(Retry::Never, |known| known.about.retry);
    client.call_by_name(Some(Instant::now()), name, retry, input).await
}

async fn list_operations(target: &Target, printer: Printer) -> Result<()> {
    let url = target.url.clone().or(saved::load_or_any(&target.profile)?.map(|saved| saved.url));
    let operations = Client::new(url.as_deref().unwrap_or(DEFAULT_URL), None)?.about().await?.operations;
    let line =
        |(name, about): (&String, &Value)| format!("{name:23} {}", about["description"].as_str().unwrap_or_default());
    printer.result(&operations, &operations.iter().map(line).collect::<Vec<_>>().join("\n"));
    Ok(())
}
