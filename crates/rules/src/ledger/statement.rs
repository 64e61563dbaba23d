//! Signed statements: how a human acts.
//!
//! The signature covers the statement's exact text, which names the desk, the operation and its input. So a statement
//! cannot be moved to another desk, operation or fork, and anyone can check it later with no server.

use super::stored::key::NewKey;
use super::{Head, Signer};
use crate::ledger::prelude::*;
use serde_json::Value;

/// The body of a signed request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Envelope {
    /// A JSON object as a string: `{desk, op, input, nonce, at, head?}`.
    pub statement: String,
    /// The SHA-256 of the signing key's SPKI DER.
    pub key: KeyId,
    /// ECDSA P-256 with SHA-256 over the statement's UTF-8 bytes, as 64 bytes `r, s`.
    pub signature: String,
    /// A passkey adds these two from its assertion, and its `signature` is the assertion's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub authenticator_data: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_data_json: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub desk: String,
    pub op: String,
    pub input: Value,
    pub nonce: String,
    /// Unix seconds. A fraction is accepted, since many clocks give one.
    pub at: f64,
    /// The ledger as the signer saw it, which the signature thereby seals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<Head>,
}

/// An envelope and the statement read from it. Nothing is proved until [`Signed::check`] passes.
#[derive(Debug, Clone, PartialEq)]
pub struct Signed {
    pub envelope: Envelope,
    pub statement: Statement,
}

impl Signed {
    pub fn read(envelope: Envelope) -> Result<Self, Refusal> {
        let statement: Statement = input::read(input::parse_json(envelope.statement.as_bytes())?)?;
        input::short("nonce", &statement.nonce, limits::KEY_CHARS)?;
        Ok(Self { envelope, statement })
    }

    /// Proves that `key` signed this for `op` on `desk`.
    pub fn check(&self, key: &NewKey, desk: &str, op: &str) -> Result<(), Refusal> {
        self.check_given(key.signed(&self.envelope), desk, op)
    }

    pub(crate) fn check_given(&self, is_signed: bool, desk: &str, op: &str) -> Result<(), Refusal> {
        Code::Unauthenticated.unless(
            is_signed,
            "The signature does not match. Sign the statement's exact text with the key that `key` names.",
        )?;
        Code::Unauthenticated.unless(
            self.statement.desk == desk,
            "The statement was signed for another desk. `GET /v1` gives this desk's id.",
        )?;
        if self.statement.op != op {
            return Err(invalid(
                "op",
                format!("names another operation than `{op}`; post a statement to its own route"),
            ));
        }
        Ok(())
    }

    pub fn check_fresh(&self, now: Timestamp) -> Result<(), Refusal> {
        let is_fresh = (self.statement.at - now.seconds() as f64).abs() <= limits::STATEMENT_SECONDS as f64;
        let problem = "is more than ten minutes from the desk's clock. Check your clock and sign again.";
        if is_fresh { Ok(()) } else { Err(Code::Unauthenticated.about("at", problem)) }
    }

    /// `stored` is the hash that the ledger holds for the entry which the statement's `head` names.
    pub fn check_head(&self, stored: Option<&str>) -> Result<(), Refusal> {
        Code::StaleHead.unless(
            self.statement.head.as_ref().is_none_or(|head| Some(head.hash.as_str()) == stored),
            "The ledger does not contain the `head` that you saw, so it was restored or rewritten. \
             Run `forkdesk verify`.",
        )
    }

    /// Replays are known by key and nonce, not by signature, since anyone can turn one ECDSA signature into another.
    pub fn signer(&self) -> Signer {
        let key = self.envelope.key.clone();
        Signer { once: digest::hash(format!("{key} {}", self.statement.nonce)), key }
    }
}
