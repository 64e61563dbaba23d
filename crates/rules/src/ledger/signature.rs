//! Checks signatures: a plain one from a device or recovery key, and a passkey's WebAuthn assertion.
//!
//! A passkey signs a statement by taking its SHA-256 as the challenge. The server and the offline verifier share this
//! check. An authenticator's counter is not looked at, since passkeys that sync do not keep one.

use super::statement::Envelope;
use crate::ledger::prelude::*;
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256_SHA256_FIXED, ED25519, ParsedPublicKey, RSA_PKCS1_2048_8192_SHA256,
    VerificationAlgorithm,
};

// One length for each curve, so that one key cannot have two ids.
const P256_SPKI_BYTES: usize = 91;
const ED25519_SPKI_BYTES: usize = 44;

/// `public_key` is SPKI DER, as base64url.
pub fn parse(public_key: &str, is_passkey: bool) -> Option<ParsedPublicKey> {
    let der = digest::decode(public_key)?;
    let algorithm: &dyn VerificationAlgorithm = match (der.len(), is_passkey) {
        (P256_SPKI_BYTES, false) => &ECDSA_P256_SHA256_FIXED,
        (P256_SPKI_BYTES, true) => &ECDSA_P256_SHA256_ASN1,
        (ED25519_SPKI_BYTES, true) => &ED25519,
        (256..2048, true) => &RSA_PKCS1_2048_8192_SHA256,
        _ => return None,
    };
    ParsedPublicKey::new(algorithm, der).ok()
}

fn verifies(key: Option<ParsedPublicKey>, message: &[u8], signature: &str) -> bool {
    key.zip(digest::decode(signature)).is_some_and(|(key, signature)| key.verify_sig(message, &signature).is_ok())
}

pub fn plain(public_key: &str, message: &str, signature: &str) -> bool {
    verifies(parse(public_key, false), message.as_bytes(), signature)
}

/// The host of an origin that WebAuthn works on, which is the passkey's relying party.
pub fn relying_party(origin: &str) -> Option<&str> {
    let (scheme, authority) = origin.split_once("://")?;
    let host = authority.split(':').next()?;
    let is_name = host.contains(|c: char| c.is_ascii_lowercase()) && !authority.contains(['/', '[', '@']);
    (is_name && (scheme == "https" || host == "localhost")).then_some(host)
}

/// Whether the passkey signed this statement, at its own origin, with its user verified.
pub fn assertion(public_key: &str, origin: &str, envelope: &Envelope) -> Option<()> {
    const PRESENT_AND_VERIFIED: u8 = 0b101;
    #[derive(Deserialize)]
    struct ClientData {
        r#type: String,
        challenge: String,
        origin: String,
        #[serde(rename = "crossOrigin", default)]
        cross_origin: bool,
    }
    let authenticator = digest::decode(envelope.authenticator_data.as_ref()?)?;
    let client_json = digest::decode(envelope.client_data_json.as_ref()?)?;
    let client: ClientData = serde_json::from_slice(&client_json).ok()?;
    let (party_hash, rest) = authenticator.split_at_checked(32)?;
    let holds = client.r#type == "webauthn.get"
        && client.challenge == digest::hash(&envelope.statement)
        && client.origin == origin
        && !client.cross_origin
        && party_hash == digest::sha256(&[relying_party(origin)?.as_bytes()])
        && rest.first()? & PRESENT_AND_VERIFIED == PRESENT_AND_VERIFIED;
    let signed = [authenticator.as_slice(), &digest::sha256(&[&client_json])].concat();
    (holds && verifies(parse(public_key, true), &signed, &envelope.signature)).then_some(())
}
