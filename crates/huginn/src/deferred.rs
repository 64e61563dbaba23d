//! The manifest that stands in for a reply too large to send at once.

use crate::Error;
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const MAX_BODY_BYTES: u64 = 64 << 20;
/// Huginn needs 256 for its largest body.
const MAX_CHUNKS: usize = 4_096;

pub struct Manifest {
    pub hash: String,
    /// The chunks are in order, and cover the body exactly.
    pub chunks: Vec<Chunk>,
}

pub struct Chunk {
    pub hash: String,
    offset: u64,
    pub size: u64,
}

impl Manifest {
    pub fn read(fields: &Value) -> Result<Self, Error> {
        let malformed = || Error::garbled("its manifest is malformed");
        let size = fields[4].as_u64().ok_or_else(malformed)?;
        let entries = fields[7].as_array().ok_or_else(malformed)?;
        if size > MAX_BODY_BYTES || entries.len() > MAX_CHUNKS {
            return Err(Error::garbled("its manifest describes too large a body"));
        }
        let chunk = |entry: &Value| {
            Some(Chunk { hash: hash(&entry[0])?, offset: entry[1].as_u64()?, size: entry[2].as_u64()? })
        };
        let mut chunks: Vec<_> = entries.iter().map(chunk).collect::<Option<_>>().ok_or_else(malformed)?;
        chunks.sort_by_key(|chunk| chunk.offset);
        let follow =
            |end: u64, chunk: &Chunk| end.checked_add(chunk.size).filter(|_| chunk.offset == end && chunk.size > 0);
        if chunks.iter().try_fold(0, follow) != Some(size) {
            return Err(Error::garbled("its chunks do not cover the body"));
        }
        Ok(Self { hash: hash(&fields[3]).ok_or_else(malformed)?, chunks })
    }
}

fn hash(value: &Value) -> Option<String> {
    let text = value.as_str()?.to_ascii_lowercase();
    let hex = text.strip_prefix("sha256:").unwrap_or(&text);
    (hex.len() == 64).then(|| hex.into())
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
