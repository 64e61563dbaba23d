//! What `forkdesk connect` saves: one private file for each profile.

use anyhow::{Context, Result, ensure};
use forkdesk_rules::id::KeyId;
use forkdesk_rules::session::Harness;
use serde::{Deserialize, Serialize};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

pub const DEFAULT_PROFILE: &str = "default";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Connection {
    pub url: String,
    pub desk: String,
    /// The desk's root key when this was made.
    pub root: Option<KeyId>,
    pub name: String,
    pub token: String,
}

pub fn folder() -> Result<PathBuf> {
    Ok(dirs::config_dir().context("cannot find your config folder; set HOME")?.join("forkdesk"))
}

pub fn path(profile: &str) -> Result<PathBuf> {
    let is_plain = !profile.is_empty() && profile.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(is_plain, "--profile takes only letters, digits, - and _");
    Ok(folder()?.join("connections").join(format!("{profile}.json")))
}

pub fn load(profile: &str) -> Result<Option<Connection>> {
    let path = path(profile)?;
    let read = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(anyhow::Error::from),
    };
    let parsed = read.and_then(|bytes| Ok(serde_json::from_value(forkdesk_rules::input::parse_json(&bytes)?)?));
    parsed.map(Some).with_context(|| format!("cannot read {}; delete it and run `forkdesk connect`", path.display()))
}

/// With no default profile, a harness's is used, so that one `connect` is enough to try every command.
pub fn load_or_any(profile: &str) -> Result<Option<Connection>> {
    let others = Harness::ALL.map(Harness::name).into_iter().filter(|_| profile == DEFAULT_PROFILE);
    [profile].into_iter().chain(others).find_map(|profile| load(profile).transpose()).transpose()
}

pub fn save(profile: &str, connection: &Connection) -> Result<PathBuf> {
    let path = path(profile)?;
    write_private(&path, serde_json::to_string_pretty(connection)?.as_bytes())?;
    Ok(path)
}

/// Replaces a file in one step, with one that only its owner has ever been able to read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
