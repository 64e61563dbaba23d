//! A human's key for the command line: encrypted PKCS#8, under a passphrase.

use crate::Client;
use crate::saved::{self, write_private};
use anyhow::{Context, Result};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use forkdesk_api::clock::now;
use forkdesk_api::{Operation, Retry};
use forkdesk_rules::digest;
use forkdesk_rules::key::NewKey;
use forkdesk_rules::ledger::Head;
use forkdesk_rules::ledger::statement::{Envelope, Statement};
use forkdesk_store::secret::new_secret;
use pkcs8::{EncryptedPrivateKeyInfoRef, LineEnding, PrivateKeyInfoRef, SecretDocument};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;

pub struct SigningKey(EcdsaKeyPair);

impl SigningKey {
    pub fn generate() -> Result<Self> {
        Ok(Self(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)?))
    }

    pub fn from_pkcs8(der: &[u8]) -> Result<Self> {
        Ok(Self(EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, der)?))
    }

    pub fn public(&self) -> Result<NewKey> {
        Ok(NewKey::device(&digest::encode(self.0.public_key().as_der()?.as_ref())))
    }

    pub fn sign_text(&self, text: &str) -> Result<String> {
        Ok(digest::encode(self.0.sign(&SystemRandom::new(), text.as_bytes())?))
    }
}

#[derive(Serialize, Deserialize)]
pub struct KeyFile {
    pub url: String,
    pub desk: String,
    encrypted: String,
}

pub fn path(profile: &str) -> Result<PathBuf> {
    Ok(saved::folder()?.join("keys").join(saved::path(profile)?.file_name().unwrap_or_default()))
}

impl KeyFile {
    pub fn lock(url: &str, desk: &str, key: &SigningKey, passphrase: &str) -> Result<Self> {
        let encrypted = PrivateKeyInfoRef::try_from(key.0.to_pkcs8v1()?.as_ref())?.encrypt(passphrase)?;
        let encrypted = encrypted.to_pem("ENCRYPTED PRIVATE KEY", LineEnding::LF)?.to_string();
        Ok(Self { url: url.into(), desk: desk.into(), encrypted })
    }

    pub fn save(&self, profile: &str) -> Result<()> {
        write_private(&path(profile)?, serde_json::to_string_pretty(self)?.as_bytes())
    }

    pub fn load(profile: &str) -> Result<Self> {
        let bytes = std::fs::read(path(profile)?).context("This terminal has no key. Run `forkdesk login`")?;
        serde_json::from_value(forkdesk_rules::input::parse_json(&bytes)?).context("The key's file is damaged")
    }

    pub fn unlock(&self, passphrase: &str) -> Result<SigningKey> {
        let (_, document) = SecretDocument::from_pem(&self.encrypted).context("The key's file is damaged")?;
        let plain = EncryptedPrivateKeyInfoRef::try_from(document.as_bytes())?.decrypt(passphrase).ok();
        plain.and_then(|plain| SigningKey::from_pkcs8(plain.as_bytes()).ok()).context("That is not the passphrase")
    }
}

/// A human at a terminal. Every call is signed, reads included, so no secret is left on disk.
pub struct Signer {
    pub client: Client,
    pub desk: String,
    pub key: SigningKey,
}

impl Signer {
    pub async fn read<I: Serialize, O: DeserializeOwned>(&self, operation: Operation<I, O>, input: &I) -> Result<O> {
        self.send(operation.about.name, digest::to_json(input), None).await
    }

    /// The reply is not typed, since the reply to a statement that was sent again has fewer fields.
    pub async fn act<I: Serialize, O>(
        &self,
        operation: Operation<I, O>,
        input: &I,
        head: Option<Head>,
    ) -> Result<Value> {
        self.send(operation.about.name, digest::to_json(input), head).await
    }

    async fn send<T: DeserializeOwned>(&self, op: &str, input: Value, head: Option<Head>) -> Result<T> {
        let statement = Statement {
            desk: self.desk.clone(),
            op: op.into(),
            input,
            nonce: new_secret(""),
            at: now().seconds() as f64,
            head,
        };
        let statement = serde_json::to_string(&statement)?;
        let key = self.key.public()?.id();
        let signature = self.key.sign_text(&statement)?;
        let envelope = Envelope { statement, key, signature, authenticator_data: None, client_data_json: None };
        Ok(self.client.call_by_name(crate::patience(), op, Retry::Statement, digest::to_json(&envelope)).await?)
    }
}
