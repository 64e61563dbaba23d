//! Web Push: a message encrypted to one browser (RFC 8291), in a request that the desk's own key signs (RFC 8292).

use crate::core::prelude::*;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use aws_lc_rs::{aead, agreement, error::Unspecified, hkdf};
use forkdesk_api::notice::PushKeys;
use forkdesk_rules::time::HOUR;
use forkdesk_store::{Error, setting};
use reqwest::Url;

/// A push service takes a body of 4,096 bytes, and the message is one record.
const RECORD_BYTES: u32 = 4096;
/// What is left of that for the message, after the header, the padding mark and the tag.
pub const MESSAGE_BYTES: usize = 3993;
const AUTH_BYTES: usize = 16;
const LAST_RECORD: u8 = 2;

/// The key that identifies this desk to push services.
pub struct DeskKey(EcdsaKeyPair);

/// The key is made once, since a browser's subscription takes pushes from that key alone.
pub async fn ensure_key(desk: &Desk) -> Result<()> {
    if desk.store.read(DeskKey::load).await?.is_some() {
        return Ok(());
    }
    let made = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).and_then(|key| key.to_pkcs8v1());
    let made = digest::encode(made.map_err(|error| Error::Failed(error.to_string()))?);
    let kept = desk.store.write(move |tx| match DeskKey::load(tx.db)? {
        Some(_) => Ok(()),
        None => setting::set(tx.db, setting::PUSH_KEY, Some(&made)),
    });
    kept.await
}

impl DeskKey {
    pub fn load(db: &dyn Db) -> Result<Option<Self>> {
        let der = setting::get(db, setting::PUSH_KEY)?.and_then(|text| digest::decode(&text));
        Ok(der.and_then(|der| EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &der).ok()).map(Self))
    }

    pub fn public(&self) -> String {
        digest::encode(self.0.public_key())
    }

    /// The `Authorization` header for a push to `endpoint`.
    pub fn authorization(&self, endpoint: &Url, origin: &str, now: Timestamp) -> Result<String, Unspecified> {
        // Apple's service refuses a contact that is not an https or mailto URL, or that names localhost.
        let is_public = origin.starts_with("https://") && !origin.contains("localhost");
        let claims = json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": now.plus(12 * HOUR),
            "sub": if is_public { origin } else { "mailto:desk@example.com" },
        });
        let token =
            [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|part| digest::encode(part.to_string())).join(".");
        let signature = self.0.sign(&SystemRandom::new(), token.as_bytes())?;
        Ok(format!("vapid t={token}.{}, k={}", digest::encode(signature), self.public()))
    }
}

pub fn encrypt(message: &[u8], keys: &PushKeys) -> Result<Vec<u8>, Unspecified> {
    encrypt_with(&agreement::PrivateKey::generate(&agreement::ECDH_P256)?, random(), message, keys)
}

fn encrypt_with(
    one_time_key: &agreement::PrivateKey,
    salt: [u8; 16],
    message: &[u8],
    keys: &PushKeys,
) -> Result<Vec<u8>, Unspecified> {
    let decode = |text: &str| digest::decode(text.trim_end_matches('=')).ok_or(Unspecified);
    let theirs = decode(&keys.p256dh)?;
    let auth: [u8; AUTH_BYTES] = decode(&keys.auth)?.try_into().map_err(|_| Unspecified)?;
    let ours = one_time_key.compute_public_key()?;
    let info = [b"WebPush: info\0", theirs.as_slice(), ours.as_ref()].concat();
    let peer = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &theirs);
    let secret: [u8; 32] = agreement::agree(one_time_key, peer, Unspecified, |shared| derive(&auth, shared, &info))?;
    let key: [u8; 16] = derive(&salt, &secret, b"Content-Encoding: aes128gcm\0")?;
    let nonce = aead::Nonce::assume_unique_for_key(derive(&salt, &secret, b"Content-Encoding: nonce\0")?);

    let mut record = [message, &[LAST_RECORD]].concat();
    let key = aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key)?);
    key.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record)?;
    let key_length = u8::try_from(ours.as_ref().len()).map_err(|_| Unspecified)?;
    Ok([&salt[..], &RECORD_BYTES.to_be_bytes(), &[key_length], ours.as_ref(), &record].concat())
}

/// HKDF with SHA-256. A shorter output is the start of a longer one.
fn derive<const BYTES: usize>(salt: &[u8], secret: &[u8], info: &[u8]) -> Result<[u8; BYTES], Unspecified> {
    let mut block = [0; 32];
    hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(secret).expand(&[info], hkdf::HKDF_SHA256)?.fill(&mut block)?;
    block.first_chunk().copied().ok_or(Unspecified)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_in_rfc_8291_is_encrypted_byte_for_byte() {
        let bytes = |text| digest::decode(text).unwrap();
        let private = bytes("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw");
        let key = agreement::PrivateKey::from_private_key(&agreement::ECDH_P256, &private).unwrap();
        let keys = PushKeys {
            p256dh: "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4".into(),
            auth: "BTBZMqHH6r4Tts7J_aSIgg".into(),
        };
        let salt = bytes("DGv6ra1nlYgDCS1FRnbzlw").try_into().unwrap();
        let body = encrypt_with(&key, salt, b"When I grow up, I want to be a watermelon", &keys).unwrap();
        let expected = concat!(
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBr",
            "u3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN",
        );
        assert_eq!(digest::encode(body), expected);
        assert_eq!(encrypt(&[0; MESSAGE_BYTES], &keys).unwrap().len(), RECORD_BYTES as usize);
    }
}
