//! The command line.

mod ask;
mod block;
mod brief;
mod client;
mod data;
mod demo;
mod explain;
mod help;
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
mod session;
mod up;
mod values;

use crate::harness::{connect, doctor, hook};
use crate::prelude::*;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use forkdesk_api::fork::collect::Told;
use forkdesk_client::saved;

#[derive(Debug, Parser)]
#[command(version, about, next_help_heading = "Options for every command")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, for programs
    #[arg(long, global = true)]
    json: bool,
    /// The desk's URL [default: the saved one, else http://localhost:7420]
    #[arg(long, env = "FORKDESK_URL", global = true)]
    url: Option<String>,
    /// Which saved connection to use, when one machine runs several agents
    #[arg(long, env = "FORKDESK_PROFILE", global = true, default_value = saved::DEFAULT_PROFILE)]
    profile: String,
}

// A hook runs at every tool call, so only the command that was asked for has its options built.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Start your desk, open its page, and connect the agents on this machine
    Up(up::Up),
    /// Run your desk and do nothing else, as a server would
    Serve(serve::Serve),
    /// Check the desk's config file, or print the default policy for personas
    #[command(subcommand)]
    Config(serve::ConfigCommand),
    /// Start the desk whenever you log in to this machine
    #[command(subcommand)]
    Service(service::Service),
    /// Try a temporary desk, with scripted agents that ask you questions
    Demo(demo::Demo),
    /// Check the signatures in a desk's store, an exported ledger or a receipt
    Verify(ledger::Verify),
    /// Write the ledger (the desk's whole history), or its decisions as Markdown files
    Export(ledger::Export),
    #[command(flatten)]
    Data(data::Command),
    /// Connect one harness, such as Claude Code, or any other agent to a desk
    Connect(connect::Connect),
    /// Remove the desk from a harness's settings
    Disconnect(connect::Disconnect),
    /// Answer one hook event from a harness. `connect` sets this up for you
    Hook(hook::Hook),
    /// Find what is wrong with this machine's set-up, and say how to fix it
    Doctor,
    /// Put a question to the human at the desk
    Ask(Box<ask::Ask>),
    /// Wait for the answer to a fork
    Wait(ask::Wait),
    /// Ask for approval of a command, and run it if it is allowed
    Run(run::Run),
    /// Say whether a command would be allowed, denied or put to the human, and why
    Explain(explain::Explain),
    /// Report progress on a piece of work, and ask the human to land (accept) it
    #[command(subcommand)]
    Mission(Box<mission::Command>),
    /// Tell the desk which parts (blocks) of this repository have changed, for missions
    #[command(subcommand)]
    Block(block::Command),
    /// Browse and write the desk's shared pages and tickets, through a text menu
    Menu,
    /// Write the signed proof of a fork's ruling, which `verify` checks offline
    Receipt(ledger::GetReceipt),
    /// Give this terminal a signing key of yours, locked with a passphrase
    Login(human::Login),
    /// Answer forks, and sign your rulings with this terminal's key
    Rule(human::Rule),
    /// List what your agents' sessions are doing, or show one in full
    Sessions(session::Sessions),
    /// Sign an instruction for a session, which hears it at its next step or wakes for it
    Tell(session::Tell),
    /// Stop a session, an agent or every agent
    Pause(session::Pause),
    /// End a pause
    Resume(session::Pause),
    /// List the forks that wait for an answer, or those that have ended
    List(read::List),
    /// Show one fork or decision in full
    Show {
        /// An id that `ask`, `list` or `search` printed
        id: String,
    },
    /// Save an attachment on this machine, and print its path
    Attachment {
        /// Its hash, as `show` prints it
        #[arg(allow_hyphen_values = true)]
        hash: String,
    },
    /// Search earlier decisions
    Search(read::Search),
    /// Print a project's decisions in force and its open questions, for an agent to read
    Brief(brief::GetBrief),
    /// Import decision records (ADRs), so that agents find them before they ask
    Import(crate::adr::Import),
    /// Download the model that lets search match by meaning
    #[command(subcommand)]
    Model(model::Command),
    /// Check the connection to a Huginn mind, an outside store of questions and rulings
    Huginn(huginn::Huginn),
    /// Call any operation of the API with JSON, or list the operations
    Call(read::Call),
    /// Offer the desk's tools to an MCP client, over standard input and output
    Mcp {
        /// Sets of tools to offer beside the default one, such as forks,missions
        #[arg(long)]
        toolsets: Option<String>,
    },
    /// Take one step for the Python or TypeScript client, with JSON in and out
    #[command(subcommand)]
    Client(client::Step),
    /// Print a script that lets your shell complete forkdesk's commands
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit());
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

async fn run(Cli { command, url, profile, .. }: Cli, printer: Printer) -> Result<ExitCode> {
    let target = Target { url, profile };
    match command {
        Command::Up(up) => return up.run(&target).await,
        Command::Ask(ask) => return ask.run(&target, printer).await,
        Command::Wait(wait) => return wait.run(&target, printer).await,
        Command::Hook(hook) => return Ok(hook.run(&target).await),
        Command::Tell(tell) => return tell.run(&target, printer).await,
        Command::Doctor => return doctor::run(&target, printer).await,
        Command::Run(run) => return Ok(run.run(&target, printer).await),
        Command::Mission(command) => return command.run(&target, printer).await,
        Command::Client(step) => return Ok(step.run(&target).await),
        Command::Block(command) => command.run(&target, printer).await?,
        Command::Explain(explain) => explain.run(&target, printer).await?,
        Command::Menu => menu::run(&target).await?,
        Command::Serve(serve) => serve.run().await?,
        Command::Config(command) => command.run(printer)?,
        Command::Service(service) => service.run(printer)?,
        Command::Data(command) => command.run(printer)?,
        Command::Demo(demo) => demo.run().await?,
        Command::Verify(verify) => verify.run(printer)?,
        Command::Export(export) => export.run(&target, printer).await?,
        Command::Import(import) => return import.run(&target, printer).await,
        Command::Attachment { hash } => read::attachment(&target, &hash, printer).await?,
        Command::Brief(brief) => brief.run(&target, printer).await?,
        Command::Model(command) => command.run(printer).await?,
        Command::Huginn(huginn) => huginn.run(printer).await?,
        Command::Connect(connect) => connect.run(&target, printer).await?,
        Command::Disconnect(disconnect) => disconnect.run(&target, printer)?,
        Command::Receipt(receipt) => receipt.run(&target).await?,
        Command::Login(login) => login.run(&target, printer).await?,
        Command::Rule(rule) => rule.run(&target, printer).await?,
        Command::Sessions(sessions) => sessions.run(&target, printer).await?,
        Command::Pause(pause) => pause.run(true, &target, printer).await?,
        Command::Resume(pause) => pause.run(false, &target, printer).await?,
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
