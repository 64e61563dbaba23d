//! Humans' keys, and how each one comes to be trusted.
//!
//! The first key to claim a desk is its root. To add another, a trusted key signs an *invite*: a one-time key whose
//! private half travels in a link and never reaches the server. The invite then signs the new key. So every key hangs
//! from the root by signatures, and the server alone cannot add one.

use crate::id::KeyId;
use crate::ledger::{Change, Event, Voucher, part};
use crate::refusal::invalid;
use crate::{Code, Refusal, Timestamp, digest, identity, input, limits};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED, ParsedPublicKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An ECDSA P-256 public key.
#[derive(Debug)]
pub struct PublicKey {
    id: KeyId,
    parsed: ParsedPublicKey,
}

impl PublicKey {
    /// Reads SPKI DER, as base64url.
    pub fn read(text: &str) -> Result<Self, Refusal> {
        // One length only, so that one key cannot have two ids.
        const SPKI_BYTES: usize = 91;
        let der = digest::decode(text).filter(|der| der.len() == SPKI_BYTES);
        der.and_then(|der| {
            let parsed = ParsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, &der).ok()?;
            Some(Self { id: KeyId(digest::hash(der)), parsed })
        })
        .ok_or_else(|| invalid("public_key", "must be an ECDSA P-256 key as SPKI DER, in base64url without padding"))
    }

    pub fn id(&self) -> KeyId {
        self.id.clone()
    }

    pub fn signed(&self, message: &[u8], signature: &str) -> bool {
        digest::decode(signature).is_some_and(|signature| self.parsed.verify_sig(message, &signature).is_ok())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub id: KeyId,
    pub human: String,
    pub public_key: String,
    /// Which device holds it, as its owner said.
    pub label: Option<String>,
    /// The key that signed its invite. Null for the root.
    pub vouched_by: Option<KeyId>,
    pub added_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invite {
    pub id: KeyId,
    pub public_key: String,
    pub human: String,
    pub signed_by: KeyId,
    pub expires_at: Timestamp,
    pub used: bool,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The secret that `forkdesk serve` printed or, on a claimed desk, the id of an invite's key.
    pub invite: String,
    /// Needed only to claim a desk.
    pub name: Option<String>,
    /// The new key, as SPKI DER. It signs this statement.
    pub public_key: String,
    /// The invite key's signature over `forkdesk vouch DESK KEY_ID`.
    pub vouch: Option<String>,
    /// Which device this is, such as "Firefox on Linux".
    pub label: Option<String>,
}

impl Join {
    fn change(&self, voucher: Option<Voucher>) -> Result<Change, Refusal> {
        if let Some(label) = &self.label {
            input::name("label", label, limits::LABEL_CHARS)?;
        }
        let event = Event::KeyJoined { public_key: self.public_key.clone(), voucher };
        Ok(Change::from(event).with(part::LABEL, self.label.clone()))
    }
}

/// Makes the root key. Returns the human's name with the change.
pub fn claim(join: &Join, invite_is_known: bool) -> Result<(String, Change), Refusal> {
    Code::Unauthenticated
        .unless(invite_is_known, "This link is not valid. Use the one that `forkdesk serve` printed.")?;
    let name = join.name.clone().unwrap_or_default();
    identity::check_human_name(&name)?;
    Ok((name, join.change(None)?))
}

/// Adds a key to a claimed desk. `invite` comes with the key that signed it.
pub fn join(
    join: &Join,
    invite: Option<(&Invite, &Key)>,
    desk: &str,
    now: Timestamp,
) -> Result<(String, Change), Refusal> {
    let voucher = Voucher { invite: KeyId(join.invite.clone()), signature: join.vouch.clone().unwrap_or_default() };
    let human = check_voucher(&voucher, &PublicKey::read(&join.public_key)?.id, invite, desk, now)?;
    Ok((human, join.change(Some(voucher))?))
}

/// Returns the human that the new key will belong to.
pub fn check_voucher(
    voucher: &Voucher,
    new_key: &KeyId,
    invite: Option<(&Invite, &Key)>,
    desk: &str,
    now: Timestamp,
) -> Result<String, Refusal> {
    const AGAIN: &str = "Make a new one under Keys, in a browser that is signed in.";
    let refuse = |why: &str| Code::Unauthenticated.because(format!("{why} {AGAIN}"));
    let (invite, signer) =
        invite.ok_or_else(|| refuse("This desk is already claimed, and this is not one of its invites."))?;
    if !PublicKey::read(&invite.public_key)?.signed(vouch_text(desk, new_key).as_bytes(), &voucher.signature) {
        return Err(refuse("The invite did not sign this key."));
    }
    if invite.used || now > invite.expires_at || signer.revoked_at.is_some() {
        return Err(refuse("This invite was used, has expired, or came from a key that is now revoked."));
    }
    Ok(invite.human.clone())
}

pub fn vouch_text(desk: &str, new_key: &KeyId) -> String {
    format!("forkdesk vouch {desk} {new_key}")
}

/// `None` if the key is revoked already.
pub fn revoke(key: &Key, all: &[Key]) -> Result<Option<Change>, Refusal> {
    if key.revoked_at.is_some() {
        return Ok(None);
    }
    Code::LastKey.unless(
        all.iter().any(|other| other.id != key.id && other.revoked_at.is_none()),
        "This is the desk's last key, and nobody could rule without it. Add another device first.",
    )?;
    Ok(Some(Event::KeyRevoked { key: key.id.clone() }.into()))
}
