//! Who may call an operation. Whatever is not granted here is denied.

use forkdesk_rules::identity::{Capability, Identity, Tenure};
use forkdesk_rules::{Code, Refusal};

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
    /// An agent with this capability, or a human who reads every campaign.
    AgentOrHuman(Capability),
    /// A human, signed in or signing, with the `read` capability.
    Human,
    Signed(Capability),
    /// An agent with this capability, or the signature of a human who can rule.
    AgentOrSigned(Capability),
}

impl Access {
    pub const ASKER: Self = Self::Agent(Capability::Ask);
    pub const SIGNER: Self = Self::Signed(Capability::Read);
    pub const RULER: Self = Self::Signed(Capability::Rule);
    pub const MANAGER: Self = Self::Signed(Capability::Manage);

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
                format!("{}, or {}", Self::Agent(needed).describe(), Self::RULER.describe())
            }
        }
    }

    pub fn is_signed_only(self) -> bool {
        matches!(self, Self::NewKey | Self::Signed(_))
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
            Self::Agent(needed) | Self::AgentOrHuman(needed) | Self::AgentOrSigned(needed) if !who.human => {
                who.require(needed)
            }
            Self::AgentOrHuman(_) => who.require_whole_desk(),
            Self::Agent(_) => Err(Code::Forbidden.because("Only an agent can do that. Call it with an agent's token.")),
            Self::Human if who.human => who.require(Capability::Read),
            Self::Human => Err(Code::Forbidden.because("Only a human can do that. Ask for it in a fork.")),
            Self::Signed(needed) if signed => who.require(needed),
            Self::AgentOrSigned(_) if signed => who.require(Capability::Rule),
            Self::NewKey | Self::Signed(_) | Self::AgentOrSigned(_) => Err(Code::HumanGestureRequired.because(
                "This takes a statement signed by a human's key, and no token stands in for that. \
                 Ask for it in a fork.",
            )),
        }
    }
}
