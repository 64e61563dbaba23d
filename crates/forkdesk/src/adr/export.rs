//! `forkdesk export --adr`: keeps a folder of MADR files in step with the desk's rulings.

use super::{decisions, files, madr, read};
use crate::prelude::*;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::{Origin, Precedent};

pub async fn export(target: &Target, folder: &Path, campaign: Option<String>, printer: Printer) -> Result<()> {
    let client =
        Client::connected(target).context("--adr asks a running desk with your token, and cannot use --data")?;
    let all = decisions(&client, campaign, None).await?;
    let rulings: Vec<&Precedent> = all.iter().filter(|decision| decision.origin == Origin::Desk).collect();
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;

    // A file keeps its name, even after someone renames it or its title is erased.
    let ours = written_before(folder);
    let name = |ruling: &Precedent| ours.get(&ruling.id).map_or_else(|| madr::file_name(ruling), |file| file.0.clone());
    let link = |id: &RulingId| match all.iter().find(|decision| decision.id == *id) {
        Some(ruling) if ruling.origin == Origin::Desk => madr::link(&name(ruling)),
        other => madr::mention(other.and_then(|record| record.source.as_deref()).unwrap_or(id)),
    };
    let mut written = Vec::new();
    let mut in_the_way = Vec::new();
    for ruling in &rulings {
        let replaced = all.iter().filter(|old| old.superseded_by.as_ref() == Some(&ruling.id));
        let predecessors: Vec<String> = replaced.map(|old| link(&old.id)).collect();
        let text = madr::write(ruling, ruling.superseded_by.as_ref().map(link).as_deref(), &predecessors);
        let name = name(ruling);
        let before = ours.get(&ruling.id);
        let path = folder.join(&name);
        if before.is_none() && path.symlink_metadata().is_ok() {
            in_the_way.push(name);
        } else if before.is_none_or(|before| before.1 != text) {
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            written.push(name);
        }
    }
    let in_the_way = in_the_way.join(", ");
    ensure!(in_the_way.is_empty(), "left alone what forkdesk did not write: {in_the_way}. Move it, and export again");
    let unchanged = rulings.len() - written.len();
    let imported = all.len() - rulings.len();
    let mut text: String = written.iter().map(|name| format!("wrote  {name}\n")).collect();
    text += &format!("{} written, {unchanged} unchanged.", written.len());
    if imported > 0 {
        text += &format!(" Imported records have files of their own, so {imported} were left out.");
    }
    printer.result(&json!({"written": written.len(), "unchanged": unchanged, "files": written}), &text);
    Ok(())
}

/// The name and text of each file that an export wrote here.
fn written_before(folder: &Path) -> BTreeMap<RulingId, (String, String)> {
    let ours = files::documents_under(folder, 1).filter_map(|path| {
        let text = read::unix_lines(&files::read(&path).ok()?.0);
        Some((RulingId(read::exported_ruling(&text)?.into()), (path.file_name()?.to_str()?.into(), text)))
    });
    ours.collect()
}
