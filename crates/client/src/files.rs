//! Keeps the files that a human attached on the agent's own disk, where its harness can open them.

use crate::Client;
use anyhow::{Context, Result, ensure};
use forkdesk_api::attachment::{ATTACHMENT_GET, ByHash};
use forkdesk_rules::attachment::{Attachment, image_type};
use forkdesk_rules::digest;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The desk has them for good, so a copy here need not outlive the work that it was for.
const KEPT: Duration = Duration::from_secs(7 * 86_400);

fn folder() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("cannot find your cache folder; set HOME")?.join("forkdesk-attachments"))
}

/// Each file has a folder of its own, named for its hash.
fn folder_of(hash: &str) -> Result<PathBuf> {
    Ok(folder()?.join(digest::legible(&digest::sha256(&[hash.as_bytes()])[..26])))
}

/// A name that is safe in a path and in a command. A harness knows an image by its ending.
fn file_name(name: &str, bytes: &[u8]) -> String {
    const MOST_CHARS: usize = 80;
    let safe = name.replace(|letter: char| !(letter.is_ascii_alphanumeric() || "._-".contains(letter)), "_");
    let safe = safe[safe.len().saturating_sub(MOST_CHARS)..].trim_matches(['.', '-']);
    let safe = if safe.is_empty() { "file" } else { safe };
    let ending = image_type(bytes).and_then(|kind| kind.strip_prefix("image/"));
    match ending.filter(|ending| !safe.to_lowercase().replace(".jpg", ".jpeg").ends_with(&format!(".{ending}"))) {
        Some(ending) => format!("{safe}.{ending}"),
        None => safe.into(),
    }
}

/// Where a file is, if it has been saved and not changed since.
pub fn saved(hash: &str) -> Option<PathBuf> {
    let paths = std::fs::read_dir(folder_of(hash).ok()?).ok()?.flatten().map(|entry| entry.path());
    paths.into_iter().find(|path| std::fs::read(path).is_ok_and(|bytes| digest::hash(bytes) == hash))
}

/// Whether a path leads to such a file.
pub fn is_saved(path: &Path) -> bool {
    let check = || {
        let real = path.canonicalize().ok().filter(|real| real.is_file())?;
        (real.parent()?.parent()? == folder().ok()?.canonicalize().ok()?).then_some(())?;
        Some(real.parent()? == folder_of(&digest::hash(std::fs::read(&real).ok()?)).ok()?.canonicalize().ok()?)
    };
    check().unwrap_or(false)
}

pub fn save(file: &Attachment, bytes: &[u8]) -> Result<PathBuf> {
    ensure!(digest::hash(bytes) == file.hash, "the desk sent other bytes than the attachment's hash names");
    forget_old();
    let own = folder_of(&file.hash)?;
    std::fs::create_dir_all(&own).with_context(|| format!("cannot create {}", own.display()))?;
    // A temporary file is private, and stays so.
    let mut whole = tempfile::NamedTempFile::new_in(folder()?)?;
    whole.write_all(bytes)?;
    let path = own.join(file_name(&file.name, bytes));
    whole.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Saves a file from the desk, unless it is here already.
pub async fn fetch(client: &Client, hash: &str) -> Result<PathBuf> {
    if let Some(path) = saved(hash) {
        return Ok(path);
    }
    let file = client.call_patiently(ATTACHMENT_GET, &ByHash { hash: hash.into() }).await?.attachment;
    let bytes = file.bytes()?.unwrap_or_default();
    save(&Attachment { hash: hash.into(), ..file }, &bytes)
}

/// Saves as many as it can in the time. Whoever is told of the others is told how to fetch them.
pub async fn fetch_all<'a>(client: &Client, files: impl IntoIterator<Item = &'a Attachment>, time: Duration) {
    let hashes = Vec::from_iter(files.into_iter().map(|file| file.hash.clone()));
    let fetching = async {
        for hash in &hashes {
            let _ = fetch(client, hash).await;
        }
    };
    let _ = tokio::time::timeout(time, fetching).await;
}

fn forget_old() {
    for own in folder().ok().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        let age = own.metadata().and_then(|about| about.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            let _ = std::fs::remove_dir_all(own.path());
        }
    }
}
