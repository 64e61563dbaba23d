//! The model's files: where they are kept, and what they must hold.
//!
//! Only these very files are loaded. The thresholds were measured with them, and stored vectors came from them, so
//! a change of model needs a migration that empties `vectors`.

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

pub struct File {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

pub const TOKENIZER: File = File {
    name: "tokenizer.json",
    bytes: 466_247,
    sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
};

pub const WEIGHTS: File = File {
    name: "model.safetensors",
    bytes: 90_868_376,
    sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
};

pub const FILES: [File; 2] = [TOKENIZER, WEIGHTS];

impl File {
    pub fn read(&self, folder: &Path) -> Result<Vec<u8>> {
        let content = std::fs::read(folder.join(self.name)).with_context(|| format!("cannot read {}", self.name))?;
        self.check(&content).map(|()| content)
    }

    pub fn check(&self, content: &[u8]) -> Result<()> {
        let found: String = digest(&SHA256, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        ensure!(found == self.sha256, "{} is not that of {MODEL}: its SHA-256 is {found}", self.name);
        Ok(())
    }
}

pub fn named_folder() -> Option<PathBuf> {
    std::env::var_os("FORKDESK_MODEL_DIR").filter(|named| !named.is_empty()).map(PathBuf::from)
}

/// Where the model may be, in order. The user's cache serves every desk of that user.
pub fn folders(data: Option<&Path>) -> Vec<PathBuf> {
    if let Some(named) = named_folder() {
        return vec![named];
    }
    let cache = dirs::cache_dir().map(|cache| cache.join("forkdesk").join("model"));
    data.map(|data| data.join("model")).into_iter().chain(cache).collect()
}

/// A folder with weights in it. It compares unequal once a file there has changed.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub folder: PathBuf,
    stamps: [Option<(u64, Option<SystemTime>)>; 2],
}

pub fn find(folders: &[PathBuf]) -> Option<Found> {
    let folder = folders.iter().find(|folder| folder.join(WEIGHTS.name).exists())?.clone();
    let stamp = |file: File| folder.join(file.name).metadata().ok().map(|about| (about.len(), about.modified().ok()));
    Some(Found { stamps: FILES.map(stamp), folder })
}
