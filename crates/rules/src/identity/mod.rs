//! Humans and agents, and what each may do.
//!
//! They share one set of names, compared without case and never reused, so that a name in the ledger means one
//! identity for ever and no agent can pass for a human.

mod scope;

pub use crate::ledger::stored::identity::{Capabilities, Capability, Member, Tenure};
pub use scope::{ReadScope, Sight};

use crate::ledger::prelude::*;

/// No agent can take this name, which has a colon.
pub const WATCHTOWER: &str = "desk:watchtower";

impl Capability {
    /// All that an agent can hold.
    pub const OF_AGENTS: [Self; 7] =
        [Self::Ask, Self::Read, Self::Govern, Self::Execute, Self::Commons, Self::Summon, Self::Replace];
    pub const OF_NEW_AGENTS: [Self; 4] = [Self::Ask, Self::Read, Self::Commons, Self::Summon];
    pub const OF_HUMANS: [Self; 3] = [Self::Read, Self::Rule, Self::Manage];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    pub name: String,
    pub human: bool,
    pub tenure: Tenure,
    /// Counts from 1, and rises each time that a human revives it.
    pub epoch: i64,
    pub capabilities: Capabilities,
    /// The only campaigns that this human sees. Null for all of them.
    pub campaigns: Option<BTreeSet<String>>,
    /// Whether this human wants their passkey asked for on every ruling.
    pub always_passkey: bool,
    pub added_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl Identity {
    /// False for visitors and the watchtower, which can never have had a fork.
    pub fn may_have_forks(&self) -> bool {
        self.tenure != Tenure::Ephemeral && self.name != WATCHTOWER
    }

    pub fn actor(&self) -> Actor {
        let name = self.name.clone();
        if self.human { Actor::Human(name) } else { Actor::Agent(name) }
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.revoked_at.is_none() && self.capabilities.contains(&capability)
    }

    pub fn has_campaign(&self, campaign: Option<&String>) -> bool {
        self.campaigns.as_ref().is_none_or(|allowed| campaign.is_some_and(|campaign| allowed.contains(campaign)))
    }

    /// A human who is limited to some campaigns is not shown who else uses the desk.
    pub fn knows_of_human(&self, name: &str) -> bool {
        self.campaigns.is_none() || self.name == name
    }

    /// For what belongs to no campaign.
    pub fn require_whole_desk(&self) -> Result<(), Refusal> {
        Code::Forbidden.unless(self.campaigns.is_none(), "That is outside your campaigns.")
    }

    pub fn require(&self, capability: Capability) -> Result<(), Refusal> {
        if self.can(capability) {
            return Ok(());
        }
        let problem = format!("{} lacks the `{}` capability.", self.name, capability.name());
        Err(Code::Forbidden.because(format!("{problem} A human who manages the desk can grant it.")))
    }
}

impl Member {
    pub fn check(&self) -> Result<(), Refusal> {
        check_human_name(&self.name)?;
        let holds = |capability| self.capabilities.contains(&capability);
        if !holds(Capability::Read)
            || (holds(Capability::Manage) && !holds(Capability::Rule))
            || !self.capabilities.iter().all(|held| Capability::OF_HUMANS.contains(held))
        {
            let problem =
                "must be `read`, then `rule` if you like, then `manage`; to remove a human, use `human.remove`";
            return Err(invalid("capabilities", problem));
        }
        let Some(campaigns) = &self.campaigns else { return Ok(()) };
        if holds(Capability::Manage) || !(1..=limits::DEPENDS).contains(&campaigns.len()) {
            let problem = format!("takes 1 to {} names, and cannot limit a human with `manage`", limits::DEPENDS);
            return Err(invalid("campaigns", problem));
        }
        campaigns.iter().try_for_each(|campaign| input::name("campaigns", campaign, limits::CAMPAIGN_CHARS))
    }
}

/// The form in which names are compared.
pub fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}

pub fn check_human_name(name: &str) -> Result<(), Refusal> {
    input::name("name", name, limits::NAME_CHARS)?;
    Code::NameTaken.unless(
        ![Actor::Desk, Actor::Stranger].iter().any(|reserved| reserved.name() == fold(name)),
        format!("The name {name} is the desk's own. Choose another."),
    )
}

/// `holder` is whoever has that name already.
pub fn check_agent_name(name: &str, holder: Option<&Identity>) -> Result<(), Refusal> {
    check_human_name(name)?;
    // Names are ASCII only, so that no name merely looks like another.
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || "._@-".contains(c))
    {
        return Err(invalid("name", "must start with an ASCII letter or digit, and hold only those and . _ @ -"));
    }
    if let Some(day) = holder.and_then(|holder| crate::time::day_of(holder.revoked_at?)) {
        let why =
            format!("The name {name} was retired on {day}, and is never given to another. Only a human can revive it.");
        return Err(Code::NameTaken.because(why));
    }
    Code::NameTaken
        .unless(holder.is_none(), format!("The name {name} is taken, and names are never reused. Choose another."))
}

pub fn add_agent(
    name: &str,
    capabilities: Option<Capabilities>,
    pairing: Option<ForkId>,
    tenure: Option<Tenure>,
    holder: Option<&Identity>,
) -> Result<Change, Refusal> {
    check_agent_name(name, holder)?;
    let capabilities = capabilities.unwrap_or_else(|| Capability::OF_NEW_AGENTS.into());
    check_agent_capabilities(&capabilities)?;
    if tenure == Some(Tenure::Ephemeral) {
        return Err(invalid("tenure", "must be `persistent` or `role`; an ephemeral agent arrives by itself"));
    }
    Ok(Event::AgentAdded { name: name.into(), capabilities, pairing, tenure }.into())
}

pub fn update_agent(agent: &Identity, capabilities: Capabilities) -> Result<Change, Refusal> {
    check_active(agent)?;
    check_agent_capabilities(&capabilities)?;
    Code::NotAllowed.unless(
        agent.tenure != Tenure::Ephemeral || capabilities.iter().all(|held| *held == Capability::Commons),
        "An ephemeral agent can hold only `commons`. Add a persistent one.",
    )?;
    check_is_not_the_watchtower(agent)?;
    Ok(Event::AgentUpdated { name: agent.name.clone(), capabilities }.into())
}

pub fn rotate_agent(agent: &Identity) -> Result<Change, Refusal> {
    check_active(agent)?;
    check_is_not_the_watchtower(agent)?;
    Ok(Event::AgentRotated { name: agent.name.clone() }.into())
}

/// `None` if the agent is revoked already.
pub fn revoke_agent(agent: &Identity) -> Option<Change> {
    agent.revoked_at.is_none().then(|| Event::AgentRevoked { name: agent.name.clone() }.into())
}

pub fn revive_agent(agent: &Identity) -> Result<Change, Refusal> {
    Code::NotAllowed.unless(
        agent.revoked_at.is_some(),
        format!("{} is not retired. To replace its token, rotate it.", agent.name),
    )?;
    Ok(Event::AgentRevived { name: agent.name.clone() }.into())
}

fn check_is_not_the_watchtower(agent: &Identity) -> Result<(), Refusal> {
    Code::NotAllowed.unless(
        agent.name != WATCHTOWER,
        "The watchtower has no token, and its capabilities are fixed. You can revoke it.",
    )
}

fn check_active(agent: &Identity) -> Result<(), Refusal> {
    Code::AlreadyClosed
        .unless(agent.revoked_at.is_none(), format!("{} is retired. Revive it, or add a new agent.", agent.name))
}

pub fn check_agent_capabilities(capabilities: &Capabilities) -> Result<(), Refusal> {
    if let Some(reserved) = capabilities.iter().find(|capability| !Capability::OF_AGENTS.contains(capability)) {
        return Err(invalid("capabilities", format!("holds `{}`, which no agent can be given", reserved.name())));
    }
    Ok(())
}
