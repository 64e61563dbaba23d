//! The model's files: where they are kept, and what they must hold.
//!
//! Only these very files are loaded. The thresholds were measured with them.

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const MODEL: &str = "ibm-granite/granite-embedding-small-english-r2";
pub const REVISION: &str = "2ab6fa8ea2d674564defd37171ae19079b864b33";

pub struct File {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

pub const TOKENIZER: File = File {
    name: "tokenizer.json",
    bytes: 3_583_228,
    sha256: "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
};

pub const WEIGHTS: File = File {
    name: "model.safetensors",
    bytes: 95_332_048,
    sha256: "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
};

pub const FILES: [File; 2] = [TOKENIZER, WEIGHTS];
pub const BYTES: u64 = TOKENIZER.bytes + WEIGHTS.bytes;
pub const MEGABYTES: u64 = BYTES.div_ceil(1_000_000);

/// The size of the weights of all-MiniLM-L6-v2, which earlier versions used.
const EARLIER_WEIGHTS_BYTES: u64 = 90_868_376;

impl File {
    /// Returns the open file, and its checked content.
    pub fn open(&self, folder: &Path) -> Result<(std::fs::File, Vec<u8>)> {
        let unreadable = || format!("cannot read {}", self.name);
        let mut file = std::fs::File::open(folder.join(self.name)).with_context(unreadable)?;
        let mut content = Vec::new();
        file.read_to_end(&mut content).with_context(unreadable)?;
        self.check(&content).map(|()| (file, content))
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

impl Found {
    fn has_weights_of(&self, bytes: u64) -> bool {
        matches!(self.stamps, [_, Some((found, _))] if found == bytes)
    }

    pub fn is_an_earlier_model(&self) -> bool {
        self.has_weights_of(EARLIER_WEIGHTS_BYTES)
    }
}

/// The first folder whose weights have the right size, or else the first that has any.
pub fn find(folders: &[PathBuf]) -> Option<Found> {
    let look_in = |folder: &PathBuf| {
        let about = |file: File| folder.join(file.name).metadata().ok();
        let stamps = FILES.map(|file| about(file).map(|about| (about.len(), about.modified().ok())));
        stamps[1].is_some().then(|| Found { stamps, folder: folder.clone() })
    };
    folders.iter().filter_map(look_in).min_by_key(|found| !found.has_weights_of(WEIGHTS.bytes))
}
