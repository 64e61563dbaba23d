//! Pairing: an agent's machine makes its own token, and a human lets it in.
//!
//! Only the token's hash reaches the desk. The terminal and the fork both show a short code made from that hash, so the
//! human can tell their own request from anyone else's.

use crate::fork::{Content, Fork, Kind};
use crate::identity::{self, Identity};
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::limits::PAIRINGS;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// The name that the new agent will have.
    pub name: String,
    /// The SHA-256 of a random token that the caller made and keeps.
    pub token_hash: String,
}

pub fn code(token_hash: &str) -> String {
    let letters = digest::legible(&digest::sha256(&[b"forkdesk pairing ", token_hash.as_bytes()])[..8]).to_uppercase();
    format!("{}-{}", &letters[..4], &letters[4..])
}

/// `holder` has the name already, and `waiting` counts the open pairings.
pub fn request(request: &Request, id: ForkId, holder: Option<&Identity>, waiting: i64) -> Result<Change, Refusal> {
    identity::check_agent_name(&request.name, holder)?;
    input::hash("token_hash", &request.token_hash)?;
    Code::RateLimited.unless(
        waiting < PAIRINGS,
        format!("{PAIRINGS} pairings are waiting, which is the limit. Answer them at the desk, or wait ten minutes."),
    )?;
    let content = Content {
        title: format!("Let {} use this desk?", request.name),
        code: Some(code(&request.token_hash)),
        ..Content::default()
    };
    let terms = Terms { expires_in: Some(limits::PAIRING_SECONDS), ..Terms::default() };
    Ok(content.raise(id, &request.name, None, terms))
}

/// The agent that a ruled fork lets in, if it is a pairing and was allowed.
pub fn admit(fork: &Fork, holder: Option<&Identity>) -> Result<Option<Change>, Refusal> {
    if fork.kind != Kind::Pairing || !fork.is_allowed() {
        return Ok(None);
    }
    Code::NotAllowed.unless(
        fork.content().newcomer.is_none(),
        "A person is admitted by an invite for their key. Use Admit on the card, or `key.invite`.",
    )?;
    identity::add_agent(&fork.asker, None, Some(fork.id.clone()), None, holder).map(Some)
}
