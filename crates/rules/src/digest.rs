//! Hashes, and the one spelling of JSON that is hashed.

use aws_lc_rs::digest::{Context, SHA256};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Serialize;
use serde_json::Value;

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub fn decode(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text).ok()
}

/// SHA-256 of the pieces laid end to end.
pub fn sha256(pieces: &[&[u8]]) -> Vec<u8> {
    let mut context = Context::new(&SHA256);
    for piece in pieces {
        context.update(piece);
    }
    context.finish().as_ref().to_vec()
}

/// SHA-256 as base64url, the form that every hash takes on the wire and in the ledger.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    encode(sha256(&[bytes.as_ref()]))
}

pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("our types have string keys and no failing serialiser")
}

/// A plain variant, as the API spells it.
pub fn name(variant: &impl Serialize) -> String {
    to_json(variant).as_str().unwrap_or_default().into()
}

/// Keys sorted by their UTF-8 bytes, and no white space.
///
/// This is not RFC 8785, which rounds integers above 2^53: two tool calls that differ in a 64-bit id must not share a
/// hash.
pub fn canonical(value: &impl Serialize) -> String {
    let mut json = to_json(value);
    json.sort_all_objects();
    json.to_string()
}

/// Spells each byte as one letter of an alphabet with no look-alikes, for what people read aloud or compare.
pub fn legible(bytes: &[u8]) -> String {
    const LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    bytes.iter().map(|byte| char::from(LETTERS[usize::from(byte % 32)])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn canonical_json_sorts_every_level_and_keeps_large_integers() {
        let value = json!({"b": [{"z": 1, "é": "\n", "a": null}], "a": 9_007_199_254_740_993_u64});
        assert_eq!(canonical(&value), r#"{"a":9007199254740993,"b":[{"a":null,"z":1,"é":"\n"}]}"#);
    }
}
