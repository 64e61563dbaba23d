//! Everything that can happen at a desk. Changing anything here changes what is on users' disks.

use super::stored::commons::{Edit, Switch, Watched};
use super::stored::fork::{Authority, How, Kind, Link, Stakes};
use super::stored::identity::{Capabilities, Member, Tenure};
use super::stored::key::NewKey;
use super::stored::mission::Postmark;
use super::stored::persona::Act;
use super::stored::precedent::Guideline;
use super::stored::proposal::Step;
use super::stored::standing::{Effect, Matching};
use super::stored::ticket;
use crate::id::InstructionId;
use crate::ledger::prelude::*;
use serde_json::Value;
use std::collections::BTreeSet;

/// Unknown events and fields are errors, so that an older binary never skips what it does not understand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    DeskOpened {
        desk: String,
    },
    /// An unclaimed desk again, because every key was lost. Only someone with the store's files can write this.
    DeskRecovered {},
    /// A device key signs itself in, with the keys that it brings along. A root has no `voucher`. Part: `label`.
    KeyJoined {
        key: NewKey,
        voucher: Option<Voucher>,
        companions: Vec<NewKey>,
    },
    /// One of a human's keys vouches for another. Part: `label`.
    KeyAdded {
        key: NewKey,
    },
    /// With no `guest`, the invite is for one more device of the signer's.
    KeyInvited {
        public_key: String,
        guest: Option<Member>,
    },
    HumanUpdated {
        member: Member,
    },
    PasskeyRequired {
        always: bool,
    },
    /// Invites and notices link to this address, so changing it is as serious as changing a key.
    OriginSet {
        url: Option<String>,
    },
    Redacted {
        erasures: Vec<Erasure>,
    },
    KeyRevoked {
        key: KeyId,
    },
    /// Revokes a device key together with the passkeys that could sign the device back in.
    DeviceRemoved {
        keys: Vec<KeyId>,
    },
    /// Ends every key and invite of a human's. A new invite can bring them back.
    HumanRemoved {
        name: String,
    },
    /// Part: `label`. A name proves nothing, so receipts leave this out.
    KeyNamed {
        key: KeyId,
    },
    AgentAdded {
        name: String,
        capabilities: Capabilities,
        pairing: Option<ForkId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tenure: Option<Tenure>,
    },
    AgentUpdated {
        name: String,
        capabilities: Capabilities,
    },
    AgentRotated {
        name: String,
    },
    AgentRevoked {
        name: String,
    },
    /// Part: `content`.
    ForkRaised {
        fork: ForkId,
        kind: Kind,
        asker: String,
        key: Option<String>,
        terms: Terms,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mind: Option<Link>,
    },
    /// Part: `content`.
    ForkRevised {
        fork: ForkId,
        terms: Terms,
    },
    /// Part: `words`.
    ForkRemarked {
        fork: ForkId,
        key: Option<String>,
    },
    /// `picks` are positions among the options, since labels are free text. Parts: `words`, `action`, `reason`,
    /// `citation`, and `title` for one that was recorded by itself.
    ForkRuled {
        fork: ForkId,
        shown: String,
        picks: Vec<usize>,
        authority: Authority,
        supersedes: Option<RulingId>,
        rule: Option<StandingId>,
        cites: Option<RulingId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        matching: Option<Matching>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        guideline: Option<Guideline>,
    },
    /// Parts: `reason`, `answer`.
    ForkWithdrawn {
        fork: ForkId,
        how: How,
        see: Option<ForkId>,
        settled_by: Option<RulingId>,
    },
    /// A human wants to be asked a question that its asker withdrew as settled.
    ForkReopened {
        fork: ForkId,
    },
    /// What a fork rests on has changed: the decision that a settled question followed or, with the part `reason`, the
    /// code that a landing's evidence is about.
    ForkOutdated {
        fork: ForkId,
        successor: Option<RulingId>,
    },
    ForkExpired {
        fork: ForkId,
    },
    ForkRedeemed {
        fork: ForkId,
        key: Option<String>,
    },
    ForkReviewSet {
        fork: ForkId,
        at: Option<Timestamp>,
    },
    /// Parts: `title`, `words`.
    RulingRecorded {
        record: RulingId,
        campaign: Option<String>,
        supersedes: Option<RulingId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        guideline: Option<Guideline>,
    },
    /// Makes a ruling a guideline or, with none, retires it as one.
    GuidelineSet {
        record: RulingId,
        campaign: Option<String>,
        guideline: Option<Guideline>,
    },
    /// A later one with the same id takes its place. Part: `content`.
    RecordImported {
        record: RulingId,
        campaign: Option<String>,
        /// For a mind's ruling in force: it claims to be a human's, is newer than the bridge, and is not signed here.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unverified: bool,
    },
    /// A human countersigns a mind's ruling, or disowns it.
    RecordVouched {
        record: RulingId,
        campaign: Option<String>,
        shown: String,
        stands: bool,
    },
    /// What a mind said to an earlier entry of this fork. With no `receipt` it refused. Part: `reason`.
    MindAnswered {
        fork: ForkId,
        entry: i64,
        receipt: Option<String>,
    },
    /// Part: `content`, the rule's scope.
    StandingAdded {
        rule: StandingId,
        effect: Effect,
        expires_in: i64,
        /// An earlier rule that says the same, which this one ends.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replaces: Option<StandingId>,
    },
    StandingRevoked {
        rule: StandingId,
    },
    PauseSet {
        agent: Option<String>,
        session: Option<String>,
        paused: bool,
    },
    BlockSet {
        block: String,
        boundary_hash: String,
        version: i64,
    },
    /// Part: `content` from an agent, or `words` from a human.
    LetterPosted {
        mission: String,
        letter: Postmark,
    },
    MissionAcknowledged {
        mission: String,
        campaign: Option<String>,
    },
    Persona {
        persona: String,
        act: Act,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        key: Option<String>,
    },
    Proposal {
        proposal: ProposalId,
        step: Step,
    },
    AgentRevived {
        name: String,
    },
    SwitchSet {
        switch: Switch,
        on: bool,
    },
    /// An ephemeral agent comes in through the open door.
    Arrived {
        name: String,
    },
    Retired {
        name: String,
    },
    /// Part: `words`, which were `bytes` long.
    PageWritten {
        page: String,
        edit: Edit,
        bytes: i64,
        key: Option<String>,
    },
    /// Parts: `title`, `words`.
    TicketOpened {
        ticket: TicketId,
        kind: ticket::Kind,
        key: Option<String>,
    },
    /// Part: `words`.
    TicketReplied {
        ticket: TicketId,
        stance: Option<ticket::Stance>,
        key: Option<String>,
    },
    /// Part: `reason`.
    TicketDecided {
        ticket: TicketId,
        status: ticket::Status,
    },
    TicketEscalated {
        ticket: TicketId,
        fork: ForkId,
    },
    /// The entry before this one ruled on the ticket's fork.
    TicketRuled {
        ticket: TicketId,
        fork: ForkId,
    },
    WatchSet {
        agent: String,
        watched: Watched,
        on: bool,
    },
    /// Part: `reason`.
    Summoned {
        agent: String,
        key: Option<String>,
    },
    /// A human has residents run: one to a goal, or several in turn on a ticket. Part: `words`, the goal.
    RunAsked {
        residents: Vec<String>,
        ticket: Option<TicketId>,
    },
    /// `campaign` is where the session said that it was working. Part: `words`.
    InstructionGiven {
        instruction: InstructionId,
        agent: String,
        session: String,
        campaign: Option<String>,
    },
    InstructionTakenBack {
        instruction: InstructionId,
        session: String,
        campaign: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Mission,
    Persona,
    Proposal,
    Page,
    Ticket,
    /// An agent that arrives, or is summoned or run.
    Agent,
    Switch,
    Session,
}

/// What the desk sorts and times a fork by. Unlike its content, this cannot be erased.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub campaign: Option<String>,
    pub stakes: Stakes,
    /// Seconds from this entry. Absent in a revision, it leaves the deadline as it was.
    pub expires_in: Option<i64>,
}

/// An invite's one-time key, and its signature over the key that joined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Voucher {
    pub invite: KeyId,
    pub signature: String,
}

/// What an event belongs to.
enum About<'a> {
    /// Which keys can act for which humans.
    Keys,
    Fork(&'a ForkId),
    /// A decision apart from any fork, and its campaign.
    Record(&'a RulingId, Option<&'a String>),
    Subject(Topic, &'a str),
    Other,
}

impl Event {
    fn about(&self) -> About<'_> {
        match self {
            Self::DeskRecovered {}
            | Self::KeyJoined { .. }
            | Self::KeyAdded { .. }
            | Self::KeyInvited { .. }
            | Self::KeyRevoked { .. }
            | Self::DeviceRemoved { .. }
            | Self::HumanRemoved { .. }
            | Self::HumanUpdated { .. }
            | Self::PasskeyRequired { .. } => About::Keys,
            Self::ForkRaised { fork, .. }
            | Self::ForkRevised { fork, .. }
            | Self::ForkRemarked { fork, .. }
            | Self::ForkRuled { fork, .. }
            | Self::ForkWithdrawn { fork, .. }
            | Self::ForkReopened { fork }
            | Self::ForkOutdated { fork, .. }
            | Self::ForkExpired { fork }
            | Self::MindAnswered { fork, .. }
            | Self::ForkReviewSet { fork, .. }
            | Self::ForkRedeemed { fork, .. } => About::Fork(fork),
            Self::RulingRecorded { record, campaign, .. }
            | Self::GuidelineSet { record, campaign, .. }
            | Self::RecordImported { record, campaign, .. }
            | Self::RecordVouched { record, campaign, .. } => About::Record(record, campaign.as_ref()),
            Self::LetterPosted { mission, .. } | Self::MissionAcknowledged { mission, .. } => {
                About::Subject(Topic::Mission, mission)
            }
            Self::Persona { persona, .. } => About::Subject(Topic::Persona, persona),
            Self::Proposal { proposal, .. } => About::Subject(Topic::Proposal, proposal),
            Self::PageWritten { page, .. } => About::Subject(Topic::Page, page),
            Self::TicketOpened { ticket, .. }
            | Self::TicketReplied { ticket, .. }
            | Self::TicketDecided { ticket, .. }
            | Self::TicketEscalated { ticket, .. }
            | Self::TicketRuled { ticket, .. } => About::Subject(Topic::Ticket, ticket),
            Self::Arrived { name: agent } | Self::Summoned { agent, .. } => About::Subject(Topic::Agent, agent),
            Self::RunAsked { residents, .. } => {
                residents.first().map_or(About::Other, |first| About::Subject(Topic::Agent, first))
            }
            Self::InstructionGiven { session, .. } | Self::InstructionTakenBack { session, .. } => {
                About::Subject(Topic::Session, session)
            }
            Self::SwitchSet { switch, .. } => About::Subject(Topic::Switch, switch.name()),
            Self::DeskOpened { .. }
            | Self::OriginSet { .. }
            | Self::KeyNamed { .. }
            | Self::Redacted { .. }
            | Self::AgentAdded { .. }
            | Self::AgentUpdated { .. }
            | Self::AgentRotated { .. }
            | Self::AgentRevoked { .. }
            | Self::AgentRevived { .. }
            | Self::Retired { .. }
            | Self::StandingAdded { .. }
            | Self::StandingRevoked { .. }
            | Self::PauseSet { .. }
            | Self::BlockSet { .. }
            | Self::WatchSet { .. } => About::Other,
        }
    }

    /// Whether this changes which keys can act for which humans.
    pub fn is_about_keys(&self) -> bool {
        matches!(self.about(), About::Keys)
    }

    /// The fork whose story this event belongs to.
    pub fn fork(&self) -> Option<&ForkId> {
        if let About::Fork(fork) = self.about() { Some(fork) } else { None }
    }

    /// The id and campaign of the decision that this event is about, unless it is part of a fork's story.
    pub fn record(&self) -> Option<(&RulingId, Option<&String>)> {
        if let About::Record(record, campaign) = self.about() { Some((record, campaign)) } else { None }
    }

    /// What this event belongs to, if that is folded from its entries and is no fork.
    pub fn subject(&self) -> Option<(Topic, &str)> {
        if let About::Subject(topic, name) = self.about() { Some((topic, name)) } else { None }
    }

    /// Whether this may end someone's access, or erase text. Going back to a backup must not undo such an act.
    pub fn outlives_a_restore(&self) -> bool {
        match self {
            Self::StandingAdded { effect, .. } => *effect == Effect::Deny,
            Self::DeskRecovered { .. }
            | Self::KeyJoined { .. }
            | Self::KeyAdded { .. }
            | Self::KeyInvited { .. }
            | Self::KeyRevoked { .. }
            | Self::DeviceRemoved { .. }
            | Self::HumanRemoved { .. }
            | Self::HumanUpdated { .. }
            | Self::PasskeyRequired { .. }
            | Self::AgentUpdated { .. }
            | Self::AgentRotated { .. }
            | Self::AgentRevoked { .. }
            | Self::AgentRevived { .. }
            | Self::StandingRevoked { .. }
            | Self::PauseSet { .. }
            | Self::SwitchSet { .. }
            | Self::Redacted { .. } => true,
            Self::DeskOpened { .. }
            | Self::OriginSet { .. }
            | Self::KeyNamed { .. }
            | Self::AgentAdded { .. }
            | Self::ForkRaised { .. }
            | Self::ForkRevised { .. }
            | Self::ForkRemarked { .. }
            | Self::ForkRuled { .. }
            | Self::ForkWithdrawn { .. }
            | Self::ForkReopened { .. }
            | Self::ForkOutdated { .. }
            | Self::ForkExpired { .. }
            | Self::ForkRedeemed { .. }
            | Self::ForkReviewSet { .. }
            | Self::RulingRecorded { .. }
            | Self::GuidelineSet { .. }
            | Self::RecordImported { .. }
            | Self::RecordVouched { .. }
            | Self::MindAnswered { .. }
            | Self::BlockSet { .. }
            | Self::LetterPosted { .. }
            | Self::MissionAcknowledged { .. }
            | Self::Persona { .. }
            | Self::Proposal { .. }
            | Self::Arrived { .. }
            | Self::Retired { .. }
            | Self::PageWritten { .. }
            | Self::TicketOpened { .. }
            | Self::TicketReplied { .. }
            | Self::TicketDecided { .. }
            | Self::TicketEscalated { .. }
            | Self::TicketRuled { .. }
            | Self::WatchSet { .. }
            | Self::Summoned { .. }
            | Self::RunAsked { .. }
            | Self::InstructionGiven { .. }
            | Self::InstructionTakenBack { .. } => false,
        }
    }

    /// The retry key of a write to the commons, or of a persona's act.
    pub fn retry_key(&self) -> Option<&String> {
        match self {
            Self::PageWritten { key, .. }
            | Self::Persona { key, .. }
            | Self::TicketOpened { key, .. }
            | Self::TicketReplied { key, .. }
            | Self::Summoned { key, .. } => key.as_ref(),
            _ => None,
        }
    }

    /// What happened, in the ledger's own word for it.
    pub fn what(&self) -> String {
        let json = digest::to_json(self);
        let words = [&json["act"]["act"], &json["step"]["step"], &json["edit"], &json["type"]];
        words.into_iter().find_map(Value::as_str).unwrap_or_default().into()
    }

    /// For what a human does with `rule`, other than on a fork: the campaign that they must have.
    pub fn campaign(&self) -> Option<Option<&String>> {
        match self {
            Self::LetterPosted { letter: Postmark { campaign, .. }, .. }
            | Self::MissionAcknowledged { campaign, .. }
            | Self::InstructionGiven { campaign, .. }
            | Self::InstructionTakenBack { campaign, .. } => Some(campaign.as_ref()),
            _ if matches!(self.subject(), Some((Topic::Proposal | Topic::Page | Topic::Ticket, _))) => Some(None),
            _ => self.record().map(|(_, campaign)| campaign),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    pub seq: i64,
    pub hash: String,
    /// The entry's event, restated.
    pub event: Value,
    /// The parts to erase. Empty for an entry that is only restated.
    pub parts: BTreeSet<String>,
}
