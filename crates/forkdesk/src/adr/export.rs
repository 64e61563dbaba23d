//! `forkdesk export --adr`: keeps a folder of MADR files in step with the desk's rulings.

use super::madr::{self, Link};
use super::{decisions, files, read};
use crate::print::Printer;
use anyhow::{Context, Result, ensure};
use forkdesk_client::{Client, Target};
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::{Origin, Precedent};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

pub async fn export(target: &Target, folder: &Path, campaign: Option<String>, printer: Printer) -> Result<()> {
    let client =
        Client::connected(target).context("--adr asks a running desk with your token, and cannot use --data")?;
    let all = decisions(&client, campaign).await?;
    let rulings: Vec<&Precedent> = all.iter().filter(|decision| decision.origin == Origin::Desk).collect();
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;

    // A file keeps its name, even after someone renames it or its title is erased.
    let ours = written_before(folder);
    let name = |ruling: &Precedent| ours.get(&ruling.id).map_or_else(|| madr::file_name(ruling), |file| file.0.clone());
    let link = |id: &RulingId| match all.iter().find(|decision| decision.id == *id) {
        Some(ruling) if ruling.origin == Origin::Desk => Link { name: name(ruling), is_file: true },
        other => Link { name: other.and_then(|record| record.source.clone()).unwrap_or(id.0.clone()), is_file: false },
    };
    let (mut lines, mut written, mut in_the_way) = (Vec::new(), Vec::new(), Vec::new());
    for ruling in &rulings {
        let replaced = all.iter().filter(|old| old.superseded_by.as_ref() == Some(&ruling.id));
        let predecessors: Vec<Link> = replaced.map(|old| link(&old.id)).collect();
        let text = madr::write(ruling, ruling.superseded_by.as_ref().map(link).as_ref(), &predecessors);
        let (name, before) = (name(ruling), ours.get(&ruling.id));
        let path = folder.join(&name);
        if before.is_none() && path.symlink_metadata().is_ok() {
            in_the_way.push(name);
        } else if before.is_none_or(|before| before.1 != text) {
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            lines.push(format!("wrote  {name}"));
            written.push(name);
        }
    }
    let in_the_way = in_the_way.join(", ");
    ensure!(in_the_way.is_empty(), "left alone what forkdesk did not write: {in_the_way}. Move it, and export again");
    let (unchanged, imported) = (rulings.len() - written.len(), all.len() - rulings.len());
    let left_out = format!(" Imported records have files of their own, so {imported} were left out.");
    lines.push(format!(
        "{} written, {unchanged} unchanged.{}",
        written.len(),
        if imported > 0 { &left_out } else { "" }
    ));
    printer.result(&json!({"written": written.len(), "unchanged": unchanged, "files": written}), &lines.join("\n"));
    Ok(())
}

/// The name and text of each file that an export wrote here.
fn written_before(folder: &Path) -> BTreeMap<RulingId, (String, String)> {
    let plain = files::under(folder, 1).into_iter().filter(|(_, reason)| reason.is_none());
    let markdown = plain.filter(|(path, _)| files::format(path) == Some(files::Format::Markdown));
    let ours = markdown.filter_map(|(path, _)| {
        let text = read::unix_lines(&files::read(&path).ok()?.0);
        Some((RulingId(read::exported_ruling(&text)?.into()), (path.file_name()?.to_str()?.into(), text)))
    });
    ours.collect()
}
