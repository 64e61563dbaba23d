//! What the ledger stores of humans' keys.

use crate::ledger::prelude::*;
use crate::ledger::signature;
use crate::ledger::statement::Envelope;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyKind {
    /// In a browser or a file. It makes ruling one click.
    #[default]
    Device,
    /// Proves that a person is present.
    Passkey,
    /// Kept offline. It can only add and revoke its human's keys.
    Recovery,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    #[serde(default)]
    pub kind: KeyKind,
    /// SPKI DER. ECDSA P-256 or, for a passkey, also RSA or Ed25519.
    pub public_key: String,
    /// Where the browser that holds it has the desk, such as https://desk.example.com. A passkey needs one.
    pub origin: Option<String>,
    /// A passkey's credential id.
    pub credential: Option<String>,
}

impl NewKey {
    pub fn device(public_key: &str) -> Self {
        Self { public_key: public_key.into(), ..Self::default() }
    }

    pub fn id(&self) -> KeyId {
        KeyId(digest::hash(digest::decode(&self.public_key).unwrap_or_default()))
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let is_passkey = self.kind == KeyKind::Passkey;
        if signature::parse(&self.public_key, is_passkey).is_none() {
            return Err(invalid("public_key", "must be an ECDSA P-256 key as SPKI DER, in base64url without padding"));
        }
        for (field, text) in [("origin", &self.origin), ("credential", &self.credential)] {
            input::optional_name(field, text.as_deref(), 2 * limits::LINE_CHARS)?;
        }
        if is_passkey != self.credential.is_some() {
            return Err(invalid("credential", "is needed for a passkey, and only for that"));
        }
        if is_passkey && self.origin.as_deref().and_then(signature::relying_party).is_none() {
            return Err(invalid("origin", "must be localhost, or a host name over https, for a passkey"));
        }
        Ok(())
    }

    pub fn signed(&self, envelope: &Envelope) -> bool {
        self.id() == envelope.key
            && match (self.kind, &self.origin) {
                (KeyKind::Passkey, Some(origin)) => signature::assertion(&self.public_key, origin, envelope).is_some(),
                (KeyKind::Passkey, None) => false,
                _ => signature::plain(&self.public_key, &envelope.statement, &envelope.signature),
            }
    }
}
