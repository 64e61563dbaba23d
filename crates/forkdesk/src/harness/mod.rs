//! The commands that tie an agent's harness to a desk.

mod connect;

use crate::cli::print::Printer;
use crate::client::Target;
use std::process::ExitCode;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Pair this machine's agent with a desk, and save its token
    Connect(connect::Connect),
}

impl Command {
    pub async fn run(self, target: &Target, printer: Printer) -> anyhow::Result<ExitCode> {
        match self {
            Self::Connect(connect) => connect.run(target, printer).await.map(|()| ExitCode::SUCCESS),
        }
    }
}
