//! The command line.

pub mod ask;
mod block;
mod config;
mod data;
mod demo;
mod huginn;
mod human;
mod ledger;
mod mcp;
mod menu;
mod mission;
mod model;
mod read;
mod run;
mod serve;
mod service;

use crate::print::{self, Printer};
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use forkdesk_api::fork::collect::Told;
use forkdesk_client::{Client, Target, saved};
use forkdesk_rules::id::ForkId;
use std::process::ExitCode;

#[derive(Debug, Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, for programs
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    desk: WhichDesk,
}

#[derive(Debug, clap::Args)]
struct WhichDesk {
    /// The desk's URL [default: the saved one, else http://localhost:7420]
    #[arg(long, env = "FORKDESK_URL", global = true)]
    url: Option<String>,
    /// Which saved connection to use, when one machine runs several agents
    #[arg(long, env = "FORKDESK_PROFILE", global = true, default_value = saved::DEFAULT_PROFILE)]
    profile: String,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run the desk
    Serve(serve::Serve),
    /// Check the config, or print the default policy
    #[command(subcommand)]
    Config(config::Command),
    /// Keep the desk running from login
    #[command(subcommand)]
    Service(service::Service),
    /// Run a scratch desk with a few scripted agents, to try it out
    Demo(demo::Demo),
    /// Check a store, an export or a receipt
    Verify(ledger::Verify),
    /// Write the ledger as JSON Lines, or the decisions as MADR files
    Export(ledger::Export),
    /// Start a new root on a stopped desk, when every key is lost
    Recover(serve::Data),
    #[command(flatten)]
    Data(data::Command),
    #[command(flatten)]
    Harness(crate::harness::Command),
    /// Raise a fork
    #[command(after_help = ask::EXIT_CODES)]
    Ask(Box<ask::Ask>),
    /// Wait for the answer to a fork
    #[command(after_help = ask::EXIT_CODES)]
    Wait {
        id: String,
        #[command(flatten)]
        patience: ask::Patience,
    },
    /// Run a command once it is allowed
    #[command(after_help = run::EXIT_CODES)]
    Run(run::Run),
    /// Report a piece of work, and ask for it to be landed
    #[command(subcommand)]
    Mission(Box<mission::Command>),
    /// Tell the desk the state of this repository's blocks
    #[command(subcommand)]
    Block(block::Command),
    /// Read and write in the commons, through a menu of letters
    Menu,
    /// Write the proof of a fork's ruling
    Receipt(ledger::GetReceipt),
    /// Give this terminal a key of yours, under a passphrase
    Login(human::Login),
    /// Rule from this terminal
    Rule(human::Rule),
    /// List forks
    List(read::List),
    /// Show one fork, or one recorded or imported decision
    Show { id: String },
    /// Search earlier rulings
    Search(read::Search),
    /// Print the decisions in force and the open questions of a campaign
    Brief(read::GetBrief),
    /// Bring in decision records, as precedent
    Import(crate::adr::Import),
    /// Manage the model that searches by meaning
    #[command(subcommand)]
    Model(model::Command),
    /// Check the connection to a Huginn mind
    Huginn(huginn::Huginn),
    /// Call any operation with JSON, or list the operations
    Call(read::Call),
    /// Serve MCP on standard input and output
    Mcp {
        /// Toolsets to offer beside the default one, with commas between
        #[arg(long)]
        toolsets: Option<String>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let printer = Printer { json: cli.json };
    let mut runtime = match cli.command {
        Command::Serve(_) | Command::Demo(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let outcome =
        runtime.enable_all().build().map_err(Into::into).and_then(|runtime| runtime.block_on(run(cli, printer)));
    outcome.and_then(print::check_output).unwrap_or_else(|error| {
        printer.error(&error);
        ExitCode::FAILURE
    })
}

/// Tells the desk of the answers that were just printed, unless some of the printing failed.
async fn collect_printed(client: &Client, told: Vec<Told>) {
    if print::is_whole() {
        client.collect(told).await;
    }
}

async fn run(Cli { command, desk, .. }: Cli, printer: Printer) -> Result<ExitCode> {
    let target = Target { url: desk.url, profile: desk.profile };
    match command {
        Command::Ask(ask) => return ask.run(&target, printer).await,
        Command::Wait { id, patience } => return ask::wait(&target, ForkId(id), &patience, printer).await,
        Command::Harness(command) => return command.run(&target, printer).await,
        Command::Run(run) => return Ok(run.run(&target, printer).await),
        Command::Mission(command) => return command.run(&target, printer).await,
        Command::Block(command) => command.run(&target, printer).await?,
        Command::Menu => menu::run(&target).await?,
        Command::Serve(serve) => serve.run().await?,
        Command::Config(command) => command.run(printer)?,
        Command::Service(service) => service.run(printer)?,
        Command::Data(command) => command.run(printer)?,
        Command::Demo(demo) => demo.run().await?,
        Command::Verify(verify) => verify.run(printer)?,
        Command::Export(export) => export.run(&target, printer).await?,
        Command::Import(import) => import.run(&target, printer).await?,
        Command::Brief(brief) => brief.run(&target, printer).await?,
        Command::Model(command) => command.run(printer).await?,
        Command::Huginn(huginn) => huginn.run(printer).await?,
        Command::Recover(data) => ledger::recover(&data, printer)?,
        Command::Receipt(receipt) => receipt.run(&target).await?,
        Command::Login(login) => login.run(&target, printer).await?,
        Command::Rule(rule) => rule.run(&target, printer).await?,

        Command::List(list) => list.run(&target, printer).await?,
        Command::Show { id } => read::show(&target, &id, printer).await?,
        Command::Search(search) => search.run(&target, printer).await?,
        Command::Call(call) => call.run(&target, printer).await?,
        Command::Mcp { toolsets } => mcp::serve(target, toolsets).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "forkdesk", &mut script);
            print::out(&String::from_utf8(script)?);
        }
    }
    Ok(ExitCode::SUCCESS)
}
