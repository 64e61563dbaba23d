//! What a client trusts: the desk's id, its root key, and the agent's own name.
//!
//! `connect` saves these with the token. A client that is given a token by the environment takes them from the desk at
//! its first call and keeps them, unless `FORKDESK_ROOT` says what the root must be.

use crate::saved::{self, write_private};
use crate::{Client, Discovered};
use anyhow::{Context, Result};
use forkdesk_api::Nothing;
use forkdesk_api::identity::agent::{Me, WHOAMI};
use forkdesk_rules::digest;
use forkdesk_rules::id::KeyId;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::PathBuf;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pin {
    pub desk: String,
    pub root: KeyId,
    pub name: String,
}

fn folder() -> Result<PathBuf> {
    Ok(saved::folder()?.join("pins"))
}

fn read(path: &std::path::Path) -> Result<Pin> {
    let pin = std::fs::read(path).map_err(anyhow::Error::from).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    pin.with_context(|| format!("cannot read the pinned root in {}", path.display()))
}

fn of_desk(desk: &str) -> Vec<(PathBuf, Pin)> {
    let files = folder().ok().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.path(), read(&file.path()).ok().filter(|pin| pin.desk == desk)?))).collect()
}

/// Pairing again is how a human accepts a desk's new root.
pub fn forget_other_roots(desk: &str, root: Option<&KeyId>) -> std::io::Result<()> {
    let mut others = of_desk(desk).into_iter().filter(|(_, pin)| Some(&pin.root) != root);
    others.try_for_each(|(path, _)| std::fs::remove_file(path))
}

impl Client {
    pub async fn pin(&self) -> Result<Pin> {
        let mut pin = self.pin.get_or_try_init(|| self.first_use()).await?.clone();
        if let Some(root) = std::env::var("FORKDESK_ROOT").ok().filter(|root| !root.trim().is_empty()) {
            pin.root = KeyId(root.trim().into());
        }
        Ok(pin)
    }

    /// The agent's own name. The pin has it, which saves a round trip.
    pub async fn name(&self) -> Result<String> {
        if let Ok(pin) = self.pin().await {
            return Ok(pin.name);
        }
        Ok(self.call(WHOAMI, &Nothing {}).await?.identity.name)
    }

    async fn first_use(&self) -> Result<Pin> {
        let name = digest::legible(&digest::sha256(&[self.token.as_deref().unwrap_or_default().as_bytes()])[..20]);
        let path = folder().map(|folder| folder.join(format!("{name}.json"))).ok();
        if let Some(path) = path.as_ref().filter(|path| path.exists()) {
            return read(path);
        }
        let Discovered { desk, root, .. } = self.about().await?;
        let me: Me = self.post(WHOAMI.about.name, &json!({})).await?;
        // A new token is no reason to trust a new root.
        let root = of_desk(&desk).pop().map(|(_, pin)| pin.root).or(root).context("Nobody has claimed the desk")?;
        let pin = Pin { desk, root, name: me.identity.name };
        // With nowhere to keep it, as in many CI jobs, the pin holds for this process only.
        if let Some(path) = path {
            let _ = write_private(&path, serde_json::to_string_pretty(&pin)?.as_bytes());
        }
        Ok(pin)
    }
}
