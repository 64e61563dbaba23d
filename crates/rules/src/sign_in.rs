//! Signing in. A provider proves who someone is, which gets them a request on the desk and no authority.

use crate::fork::{Account, Content, Fork, Linked, Newcomer, closed_by_the_desk};
use crate::identity::{self, Capability, Identity, Tenure};
use crate::key::NewKey;
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::limits::{REQUESTS_TO_JOIN, REQUESTS_TO_JOIN_BY_ONE};
use crate::pairing;
use crate::text::{Strictness, one_line, reveal};

impl Account {
    /// A provider's words, made fit to show. An id is never shortened, since two could then look alike.
    pub fn new(issuer: &str, subject: &str, email: Option<&str>, name: Option<&str>) -> Result<Self, Refusal> {
        input::name("sub", subject, limits::KEY_CHARS)?;
        input::optional_name("email", email, limits::LINE_CHARS)?;
        let name = name.map(|name| reveal(&one_line(name, limits::NAME_CHARS), Strictness::Prose));
        let name = name.filter(|name| !name.is_empty());
        Ok(Self { issuer: issuer.into(), subject: subject.into(), email: email.map(String::from), name, linked: None })
    }

    pub fn linked_to(self, linked: Linked) -> Result<Self, Refusal> {
        input::name("identity", &linked.id, limits::KEY_CHARS)?;
        input::optional_name("username", linked.username.as_deref(), limits::LABEL_CHARS)?;
        Ok(Self { linked: Some(linked), ..self })
    }

    /// What people know it by, of that which the provider vouches for.
    pub fn label(&self) -> String {
        match (&self.email, &self.linked) {
            (Some(email), _) => email.clone(),
            (None, Some(Linked { id, username: Some(username) })) => format!("{username} ({id})"),
            (None, Some(Linked { id, .. })) => id.clone(),
            (None, None) => self.subject.clone(),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.issuer, &self.subject) == (&other.issuer, &other.subject)
    }

    /// A name for them at the desk, which the manager can change.
    pub fn suggested_name(&self) -> &str {
        let mailbox = self.email.as_deref().and_then(|email| email.split('@').next());
        let names = [self.name.as_deref(), mailbox].into_iter().flatten();
        names.into_iter().find(|name| identity::check_human_name(name).is_ok()).unwrap_or_default()
    }

    /// Each of `listed` is an account's id or linked id, a verified address, or `*@` and the domain of one.
    pub fn is_among(&self, listed: &[String]) -> bool {
        let has_address = |entry: &str, email: &str| match entry.strip_prefix("*@") {
            Some(domain) => email.rsplit_once('@').is_some_and(|(_, own)| own.eq_ignore_ascii_case(domain)),
            None => email.eq_ignore_ascii_case(entry),
        };
        let is_it = |entry: &str| {
            entry == self.subject
                || self.linked.as_ref().is_some_and(|linked| entry == linked.id)
                || self.email.as_ref().is_some_and(|email| has_address(entry, email))
        };
        listed.iter().any(|entry| is_it(entry.trim()))
    }
}

/// `waiting` are the newcomers whose requests are open.
pub fn request(newcomer: Newcomer, id: ForkId, waiting: &[&Newcomer]) -> Result<Change, Refusal> {
    NewKey::device(&newcomer.public_key).check()?;
    let is_taken = waiting.iter().any(|other| other.public_key == newcomer.public_key);
    Code::KeyReused.unless(!is_taken, "This key is in another request. Sign in again.")?;
    let own = waiting.iter().filter(|other| other.account.subject == newcomer.account.subject).count();
    Code::LimitReached.unless(
        own < REQUESTS_TO_JOIN_BY_ONE && waiting.len() < REQUESTS_TO_JOIN,
        "Too many requests to join are waiting. Ask a manager of the desk to answer them.",
    )?;
    let content = Content {
        title: format!("Let {} join this desk?", one_line(&newcomer.account.label(), limits::LABEL_CHARS)),
        code: Some(pairing::code(&newcomer.public_key)),
        newcomer: Some(newcomer),
        ..Content::default()
    };
    Ok(content.raise(
        id,
        Actor::Stranger.name(),
        None,
        Terms { expires_in: Some(limits::GUEST_SECONDS), ..Terms::default() },
    ))
}

/// Closes a request, straight after the invite that answers it.
pub fn admitted(request: &Fork, by: &str, name: &str) -> Change {
    closed_by_the_desk(request.id.clone(), format!("{by} admitted them, as {name}."))
}

/// Someone whom the config lets read while their request waits. They hold no key.
pub fn reader(request: &Fork) -> Identity {
    Identity {
        name: format!("reader:{}", request.id),
        human: true,
        tenure: Tenure::Persistent,
        epoch: 1,
        capabilities: [Capability::Read].into(),
        campaigns: None,
        always_passkey: false,
        added_at: request.raised_at,
        revoked_at: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_is_listed_by_its_id_its_address_or_its_whole_domain() {
        let account =
            Account::new("https://id.example", "u-1", Some("Bob@Example.com"), Some("eve@example.com")).unwrap();
        let is_listed = |entry: &str| account.is_among(&[entry.into()]);
        assert!(["u-1", " bob@example.com", "*@EXAMPLE.com"].into_iter().all(is_listed));
        assert!(!["U-1", "*", "*@ample.com", "*@com", "eve@example.com", ""].into_iter().any(is_listed));
    }
}
