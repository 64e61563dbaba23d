//! The commands that read and check the ledger.

use super::print::Printer;
use super::serve::Data;
use anyhow::{Context, Result};

pub fn verify(data: &Data, printer: Printer) -> Result<()> {
    let report = forkdesk_store::verify::verify(&data.folder()?).context("verification failed")?;
    let root = report.root.as_deref().unwrap_or("none: nobody has claimed the desk");
    let text = format!(
        "The chain, {} signatures and the tables agree.\ndesk  {}\nroot  {root}\nhead  {} {}",
        report.signatures, report.desk, report.head.seq, report.head.hash
    );
    printer.result(&report, &text);
    Ok(())
}
