//! Attachments: taking their bytes in, handing them out, and showing them.

mod text;
pub mod view;

use crate::core::Endpoint;
use crate::core::prelude::*;
use forkdesk_api::attachment::*;
use forkdesk_rules::attachment::{self as rules, Attachment};
use forkdesk_rules::fork::attachments_of;
use forkdesk_rules::ledger::Entry;
use forkdesk_rules::text::clip;
use forkdesk_rules::time::DAY;
use forkdesk_store::{attachment, fork, ledger};

/// What one human may have sent and not yet signed.
const UNSIGNED_BYTES: i64 = 500_000_000;

pub fn feature() -> Feature {
    Feature {
        operations: vec![handle_read(ATTACHMENT_GET, get), handle_write(ATTACHMENT_UPLOAD, upload)],
        endpoints: vec![Endpoint::new("attachment", text::in_full)],
        jobs: vec![Job::every(3600 * SECOND, "delete unsigned files", |desk| Box::pin(sweep(desk)))],
        ..Feature::default()
    }
}

/// Keeps the bytes of each attachment, and leaves its description in their place.
pub fn take_in<'a>(
    write: &mut Write,
    who: &Identity,
    attachments: impl IntoIterator<Item = &'a mut Attachment>,
) -> Result<()> {
    let attachments = Vec::from_iter(attachments);
    input::at_most("attachments", attachments.len(), limits::FILES)?;
    for file in attachments {
        if let Some(bytes) = file.bytes()? {
            let claimed = std::mem::take(&mut file.hash);
            *file = file.described_by(&bytes);
            if !claimed.is_empty() && claimed != file.hash {
                return Err(problem(file, "whose `hash` is not that of its `data`").into());
            }
            if attachment::upload(write.db, &who.name, &file.hash, &bytes, write.now)? {
                write.count_bytes(bytes.len());
            }
        } else if file.hash.is_empty() {
            return Err(problem(file, "with no `data`").into());
        } else if named_as(write.db, &file.hash, who)?.is_some() {
            *file = file.described_by(&attachment::bytes(write.db, &file.hash)?);
        } else {
            return Err(problem(file, "which the desk does not have; attach it again").into());
        }
    }
    Ok(())
}

fn problem(file: &Attachment, what: &str) -> Refusal {
    invalid("attachments", format!("has {:?}, {what}", clip(&file.name, 60)))
}

/// A file under the name by which `reader` may know it, if it may at all.
fn named_as(db: &dyn Db, hash: &str, reader: &Identity) -> Result<Option<Attachment>> {
    for seq in attachment::uses(db, hash)? {
        if let Some(entry) = ledger::entry(db, seq)?
            && let Some(file) = readable_in(db, &entry, reader)?.into_iter().find(|file| file.hash == hash)
        {
            return Ok(Some(file));
        }
    }
    let is_own = attachment::is_upload_of(db, &reader.name, hash)?;
    Ok(is_own.then(|| Attachment { name: "file".into(), hash: hash.into(), ..Attachment::default() }))
}

fn readable_in(db: &dyn Db, entry: &Entry, reader: &Identity) -> Result<Vec<Attachment>> {
    if let Event::InstructionGiven { agent, campaign, .. } = &entry.body.event {
        let may_read = reader.read_scope().covers(campaign.as_ref(), Some(agent), false);
        return Ok(if may_read { attachments_of(entry)? } else { Vec::new() });
    }
    let fork = entry.body.event.fork().map(|id| fork::known(db, id)).transpose()?;
    Ok(match fork.and_then(|fork| fork.seen_by(reader)) {
        // Only these may read an earlier wording.
        Some(fork) if reader.human || fork.is_asked_by(reader) => attachments_of(entry)?,
        Some(fork) => fork.all_attachments().cloned().collect(),
        None => Vec::new(),
    })
}

/// A file that `reader` may not read is one that does not exist.
fn read(db: &dyn Db, hash: &str, reader: &Identity) -> Result<(Attachment, Vec<u8>)> {
    let missing = || Code::NotFound.because("You can read no attachment with that `hash`. It may have been erased.");
    let file = named_as(db, hash, reader)?.ok_or_else(missing)?;
    let bytes = attachment::bytes(db, hash)?;
    Ok((file.described_by(&bytes), bytes))
}

fn get(Read { db, who, .. }: Read, ByHash { hash }: ByHash) -> Result<OneAttachment> {
    let (file, bytes) = read(db, &hash, who)?;
    Ok(OneAttachment { attachment: Attachment { data: Some(digest::encode(bytes)), ..file } })
}

fn upload(write: &mut Write, who: &Identity, Upload { attachment: mut file }: Upload) -> Result<OneAttachment> {
    who.require(Capability::Rule)?;
    take_in(write, who, [&mut file])?;
    rules::check([&file])?;
    Code::LimitReached.unless(
        attachment::unsigned_bytes(write.db, &who.name)? <= UNSIGNED_BYTES,
        "You have 500 MB of files that are not signed. Sign or discard those drafts; the rest go within a day.",
    )?;
    Ok(OneAttachment { attachment: file })
}

/// The text of each of a fork's attachments whose name is among `names`.
pub fn texts<'a>(
    db: &dyn Db,
    fork: &Fork,
    names: impl Iterator<Item = &'a String>,
) -> Result<BTreeMap<String, String>> {
    let names = BTreeSet::from_iter(names);
    let mut texts = BTreeMap::new();
    for file in fork.content().all_attachments().filter(|file| file.lines.is_some() && names.contains(&file.name)) {
        texts.extend(rules::text_of(&attachment::bytes(db, &file.hash)?).map(|text| (file.name.clone(), text)));
    }
    Ok(texts)
}

async fn sweep(desk: &Arc<Desk>) -> Result<()> {
    let yesterday = now().plus(-DAY);
    if desk.store.read(move |db| attachment::idle_uploads(db, yesterday)).await?.is_empty() {
        return Ok(());
    }
    desk.store.write(move |tx| attachment::sweep(tx.db, yesterday)).await
}
