//! Decision records as files: `import`, and `export --adr`.

use crate::cli::print::Printer;
use crate::client::Target;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

#[derive(Debug, clap::Args)]
pub struct Import {
    path: PathBuf,
}

impl Import {
    pub async fn run(self, _: &Target, _: Printer) -> Result<()> {
        bail!("cannot import {} yet", self.path.display())
    }
}

pub async fn export(_: &Target, _: &Path, _campaign: Option<String>, _: Printer) -> Result<()> {
    bail!("cannot export records yet")
}
