//! Hashes of bearer secrets. They are kept beside the ledger, which humans can export and publish.

use crate::engine::prelude::*;
use crate::{key, random};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    /// The link that claims a new desk. It has no owner.
    Claim,
    /// An agent's token, owned by its name.
    Token,
    /// An agent's short-lived token, from arriving or attaching.
    Visit,
    /// A token that waits to be let in, owned by the pairing's fork.
    Pairing,
    /// A browser's sign-in, owned by its device key.
    SignIn,
    /// The secret of a browser that has signed in with a provider, owned by its request to join.
    Joining,
    /// Lets such a browser read for a while. It has the same owner.
    Reading,
}

impl Purpose {
    fn name(self) -> &'static str {
        self.into()
    }
}

/// A new bearer secret. The prefix lets secret scanners, and people, tell what it is.
pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}{}", digest::encode(random::<32>()))
}

pub fn new_token() -> String {
    new_secret("fdk_")
}

/// The secret of a link that claims the desk, if nobody has.
pub fn new_claim(db: &dyn Db) -> Result<Option<String>> {
    if key::root(db)?.is_some() {
        return Ok(None);
    }
    // The invite names the last recovery and is signed, so a claim cannot be moved to another history.
    let invite = new_secret(&key::last_recovery(db)?.unwrap_or_default());
    keep(db, &digest::hash(&invite), Purpose::Claim, "", None)?;
    Ok(Some(invite))
}

/// Does nothing if the hash is held already, so that nobody can take over another's secret by naming its hash.
pub fn keep(db: &dyn Db, hash: &str, purpose: Purpose, owner: &str, expires_at: Option<Timestamp>) -> Result<bool> {
    let sql = "INSERT INTO secrets (hash, purpose, owner, expires_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    Ok(db.execute(sql, params![hash, purpose.name(), owner, expires_at])? == 1)
}

/// What a secret is for, and its owner.
pub fn find(db: &dyn Db, hash: &str, now: Timestamp) -> Result<Option<(Purpose, String)>> {
    let sql = "SELECT purpose, owner, expires_at FROM secrets WHERE hash = $1";
    let found = db.one(sql, params![hash], |mut row| Ok((row.take::<String>()?, row.take()?, row.take()?)))?;
    let live = found.filter(|(.., expires_at): &(_, _, Option<Timestamp>)| expires_at.is_none_or(|end| now < end));
    Ok(live.and_then(|(purpose, owner, _)| Some((purpose.parse().ok()?, owner))))
}

pub fn forget(db: &dyn Db, purpose: Purpose, owner: &str) -> Result<()> {
    db.run("DELETE FROM secrets WHERE owner = $1 AND purpose = $2", params![owner, purpose.name()])
}

/// The hashes of an agent's lasting tokens.
pub fn tokens_of(db: &dyn Db, agent: &str) -> Result<Vec<String>> {
    db.column("SELECT hash FROM secrets WHERE owner = $1 AND purpose = $2", params![agent, Purpose::Token.name()])
}

pub fn count_live(db: &dyn Db, purpose: Purpose, owner: &str, now: Timestamp) -> Result<i64> {
    let sql = "SELECT count(*) FROM secrets WHERE owner = $1 AND purpose = $2 AND expires_at > $3";
    db.count(sql, params![owner, purpose.name(), now])
}

/// Ends all of an agent's tokens, both lasting and short-lived.
pub fn forget_tokens(db: &dyn Db, agent: &str) -> Result<()> {
    forget(db, Purpose::Token, agent)?;
    forget(db, Purpose::Visit, agent)
}

pub fn forget_one(db: &dyn Db, hash: &str) -> Result<()> {
    db.run("DELETE FROM secrets WHERE hash = $1", params![hash])
}

pub fn forget_expired(db: &dyn Db, now: Timestamp) -> Result<()> {
    db.run("DELETE FROM secrets WHERE expires_at <= $1", params![now])
}

/// Turns the token that waited on `pairing` into `agent`'s.
pub fn admit(db: &dyn Db, pairing: &str, agent: &str) -> Result<()> {
    let sql = "UPDATE secrets SET purpose = $1, owner = $2, expires_at = NULL WHERE owner = $3 AND purpose = $4";
    db.run(sql, params![Purpose::Token.name(), agent, pairing, Purpose::Pairing.name()])
}
