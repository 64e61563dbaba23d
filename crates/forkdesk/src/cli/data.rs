//! The commands that copy and mend a store.

use super::print::Printer;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _printer: Printer) -> anyhow::Result<()> {
        match self {}
    }
}
