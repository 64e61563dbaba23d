//! Who is calling, and whether they may. All of it is denied unless granted.

use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::{Capability, Identity, Tenure};
use forkdesk_rules::{Code, Refusal, Timestamp};
use forkdesk_store::secret::{self, Purpose};
use forkdesk_store::{Db, Result, identity, key};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// No credential is looked at.
    Anyone,
    /// A statement signed by the key that it carries.
    NewKey,
    /// Any identity at all.
    Present,
    /// Any identity but an ephemeral one. What it is shown depends on its capabilities.
    Known,
    /// An agent that can ask, or use the commons.
    Listener,
    /// An agent with this capability.
    Agent(Capability),
    /// The same, or a human who reads every campaign.
    AgentOrHuman(Capability),
    /// A human, signed in or signing, with the `read` capability.
    Human,
    Signed(Capability),
    /// An agent with this capability, or the signature of a human who can rule.
    AgentOrSigned(Capability),
}

/// What a caller presented. A signature has been checked by the time it is one of these.
#[derive(Debug, Clone)]
pub enum Credential {
    SecretHash(String),
    Signature(KeyId),
    /// The desk itself, running an agent that it hosts. No door can present this.
    Resident(String),
}

#[derive(Debug, Clone)]
pub struct Caller {
    pub identity: Identity,
    /// A human's key, which signed this request or signed this browser in.
    pub key: Option<KeyId>,
    /// The hash of the token, if it is a short-lived one.
    pub visit: Option<String>,
}

pub fn unauthenticated() -> Refusal {
    Code::Unauthenticated.because(
        "The token or key is missing, unknown or revoked. An agent gets a token from `forkdesk connect`, \
         and sends it as `Authorization: Bearer TOKEN`.",
    )
}

impl Access {
    pub const ASKER: Self = Self::Agent(Capability::Ask);

    pub fn describe(self) -> String {
        match self {
            Self::Anyone => "anyone".into(),
            Self::NewKey => "signed by the new key".into(),
            Self::Present => "any agent or human".into(),
            Self::Known => "any human, or any agent that is not ephemeral".into(),
            Self::Listener => "an agent with `ask` or `commons`".into(),
            Self::Agent(needed) => format!("an agent with `{}`", needed.name()),
            Self::AgentOrHuman(needed) => format!("{}, or a human", Self::Agent(needed).describe()),
            Self::Human => "a human".into(),
            Self::Signed(needed) => format!("signed by a human with `{}`", needed.name()),
            Self::AgentOrSigned(needed) => {
                format!("{}, or {}", Self::Agent(needed).describe(), Self::Signed(Capability::Rule).describe())
            }
        }
    }

    pub fn is_signed_only(self) -> bool {
        matches!(self, Self::NewKey | Self::Signed(_))
    }

    /// Runs in the same transaction as the work, so a revocation takes effect at once.
    pub fn admit(self, db: &dyn Db, credential: Option<&Credential>, now: Timestamp) -> Result<Caller> {
        let caller = credential.map(|credential| identify(db, credential, now)).transpose()?;
        let caller = caller.flatten().ok_or_else(unauthenticated)?;
        self.check(&caller.identity, matches!(credential, Some(Credential::Signature(_))))?;
        Ok(caller)
    }

    pub fn check(self, who: &Identity, signed: bool) -> Result<(), Refusal> {
        match self {
            Self::Anyone | Self::Present => Ok(()),
            Self::Known => Code::Forbidden.unless(
                who.tenure != Tenure::Ephemeral,
                "A visitor can use only the commons. A human can let you in for good, with `forkdesk connect`.",
            ),
            Self::Listener if who.can(Capability::Commons) => Ok(()),
            Self::Listener => Self::ASKER.check(who, signed),
            Self::Agent(needed) | Self::AgentOrHuman(needed) | Self::AgentOrSigned(needed) if !who.human => who.require(needed),
            Self::AgentOrHuman(_) => who.require_whole_desk(),
            Self::Agent(_) => Err(Code::Forbidden.because("Only an agent can do that. Call it with an agent's token.")),
            Self::Human if who.human => who.require(Capability::Read),
            Self::Human => Err(Code::Forbidden.because("Only a human can do that. Ask for it in a fork.")),
            Self::Signed(needed) if signed => who.require(needed),
            Self::AgentOrSigned(_) if signed => who.require(Capability::Rule),
            Self::NewKey | Self::Signed(_) | Self::AgentOrSigned(_) => Err(Code::HumanGestureRequired
                .because("This takes a statement signed by a human's key, and no token stands in for that. Ask for it in a fork.")),
        }
    }
}

fn identify(db: &dyn Db, credential: &Credential, now: Timestamp) -> Result<Option<Caller>> {
    let of_key = |id: &str| -> Result<_> {
        Ok(key::get(db, id)?.filter(|key| key.revoked_at.is_none()).map(|key| (key.human, Some(key.id))))
    };
    let mut visit = None;
    let named = match credential {
        Credential::Resident(name) => Some((name.clone(), None)),
        Credential::Signature(id) => of_key(id)?,
        Credential::SecretHash(hash) => match secret::find(db, hash, now)? {
            Some((Purpose::Token, agent)) => Some((agent, None)),
            Some((Purpose::Visit, agent)) => {
                visit = Some(hash.clone());
                Some((agent, None))
            }
            Some((Purpose::SignIn, key)) => of_key(&key)?,
            Some((Purpose::Claim | Purpose::Pairing, _)) | None => None,
        },
    };
    let Some((name, key)) = named else { return Ok(None) };
    let identity = identity::get(db, &name)?;
    Ok(identity.filter(|who| who.revoked_at.is_none() && who.human == key.is_some()).map(|identity| Caller {
        identity,
        key,
        visit,
    }))
}
