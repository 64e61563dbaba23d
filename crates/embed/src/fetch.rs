//! Downloads the model's files.

use crate::files::{FILES, File, MODEL, REVISION};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::task::spawn_blocking;

pub const HUGGING_FACE: &str = "https://huggingface.co";
/// The variable that names a mirror, as Hugging Face's own tools have it.
pub const MIRROR: &str = "HF_ENDPOINT";

/// Fetches the files that `folder` lacks, and returns their names. `progress` is told how many bytes are there.
pub async fn fetch(from: &str, folder: &Path, mut progress: impl FnMut(u64)) -> Result<Vec<&'static str>> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut fetched = Vec::new();
    let mut done = 0;
    for file in &FILES {
        let [looked_in, written_to] = [folder, folder].map(PathBuf::from);
        if spawn_blocking(move || file.open(&looked_in).is_err()).await? {
            let url = format!("{}/{MODEL}/resolve/{REVISION}/{}", from.trim_end_matches('/'), file.name);
            let content = download(&url, file, |bytes| progress(done + bytes)).await;
            let content = content.with_context(|| format!("cannot fetch {}", file.name))?;
            spawn_blocking(move || put(&written_to, file, &content)).await??;
            fetched.push(file.name);
        }
        done += file.bytes;
    }
    Ok(fetched)
}

/// A mirror's address may hold a password, so errors leave it out.
async fn download(url: &str, file: &File, mut progress: impl FnMut(u64)) -> Result<Vec<u8>> {
    let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(30));
    let sent = http.read_timeout(Duration::from_secs(300)).build()?.get(url).send().await;
    let mut response = sent.and_then(reqwest::Response::error_for_status).map_err(reqwest::Error::without_url)?;
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        content.extend_from_slice(&chunk);
        ensure!(content.len() as u64 <= file.bytes, "it is larger than it should be");
        progress(content.len() as u64);
    }
    Ok(content)
}

/// A file appears whole and checked, or not at all. It is not private, since the desk may run as another user.
fn put(folder: &Path, file: &File, content: &[u8]) -> Result<()> {
    file.check(content)?;
    let write = || -> Result<()> {
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(content)?;
        draft.as_file().sync_all()?;
        draft.persist(folder.join(file.name))?;
        Ok(())
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))
}
