//! The ledger's format. Changing anything here changes what is on users' disks.
//!
//! An entry's *body* is canonical JSON, and its hash is the next entry's `prev`. Free text is kept out of the body: it
//! goes in salted *parts*, which the body names by hash. A part can then be erased while the chain still holds.

use crate::fork::{Authority, How, Kind, Link, Stakes};
use crate::id::{ForkId, KeyId, RuleId, RulingId};
use crate::identity::{Capabilities, Member};
use crate::key::NewKey;
use crate::mission::Postmark;
use crate::persona::Act;
use crate::proposal::Step;
use crate::redaction::Erasure;
use crate::standing::Effect;
use crate::statement::Signed;
use crate::{Timestamp, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const VERSION: u32 = 1;

/// The names of parts.
pub mod part {
    pub const ACTION: &str = "action";
    pub const ANSWER: &str = "answer";
    pub const CITATION: &str = "citation";
    pub const CONTENT: &str = "content";
    pub const IMAGE: &str = "image";
    pub const LABEL: &str = "label";
    pub const MODE: &str = "mode";
    pub const MOOD: &str = "mood";
    pub const REASON: &str = "reason";
    pub const STATEMENT: &str = "statement";
    pub const TITLE: &str = "title";
    pub const WORDS: &str = "words";
}

/// Who acted, as stamped by the server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Actor {
    Desk,
    /// Someone with no identity yet, asking to pair.
    Stranger,
    Agent(String),
    Human(String),
    /// The bridge to a Huginn mind, on that mind's unauthenticated word.
    Mind(String),
}

impl Actor {
    pub fn name(&self) -> &str {
        match self {
            Self::Desk => "desk",
            Self::Stranger => "stranger",
            Self::Agent(name) | Self::Human(name) | Self::Mind(name) => name,
        }
    }
}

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
    /// A key of hers vouches for another. Part: `label`.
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
    /// Invites and notices lead here, so it is as weighty as a key.
    OriginSet {
        url: Option<String>,
    },
    Redacted {
        erasures: Vec<Erasure>,
    },
    KeyRevoked {
        key: KeyId,
    },
    AgentAdded {
        name: String,
        capabilities: Capabilities,
        pairing: Option<ForkId>,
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
        rule: Option<RuleId>,
        cites: Option<RulingId>,
    },
    /// Parts: `reason`, `answer`.
    ForkWithdrawn {
        fork: ForkId,
        how: How,
        see: Option<ForkId>,
        settled_by: Option<RulingId>,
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
    },
    /// A later one with the same id takes its place. Part: `content`.
    RecordImported {
        record: RulingId,
        campaign: Option<String>,
        /// For a mind's ruling in force: it claims her authority, appeared after the bridge, and was not signed here.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unverified: bool,
    },
    /// She countersigns a mind's ruling, or disowns it.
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
        rule: RuleId,
        effect: Effect,
        expires_in: i64,
    },
    StandingRevoked {
        rule: RuleId,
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
    },
    Proposal {
        proposal: String,
        step: Step,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Mission,
    Persona,
    Proposal,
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

impl Event {
    /// Whether this changes which keys can act for which humans.
    pub fn is_about_keys(&self) -> bool {
        matches!(
            self,
            Self::DeskRecovered {}
                | Self::KeyJoined { .. }
                | Self::KeyAdded { .. }
                | Self::KeyInvited { .. }
                | Self::KeyRevoked { .. }
                | Self::HumanUpdated { .. }
                | Self::PasskeyRequired { .. }
        )
    }

    /// The id and campaign of the decision that this event is about, if that has no fork.
    pub fn record(&self) -> Option<(&RulingId, Option<&String>)> {
        match self {
            Self::RulingRecorded { record, campaign, .. }
            | Self::RecordImported { record, campaign, .. }
            | Self::RecordVouched { record, campaign, .. } => Some((record, campaign.as_ref())),
            _ => None,
        }
    }

    /// What this event belongs to, if that is folded from its entries and is no fork.
    pub fn subject(&self) -> Option<(Topic, &str)> {
        match self {
            Self::LetterPosted { mission, .. } | Self::MissionAcknowledged { mission, .. } => {
                Some((Topic::Mission, mission))
            }
            Self::Persona { persona, .. } => Some((Topic::Persona, persona)),
            Self::Proposal { proposal, .. } => Some((Topic::Proposal, proposal)),
            _ => None,
        }
    }

    /// What happened, in the ledger's own word for it.
    pub fn what(&self) -> String {
        let json = digest::to_json(self);
        let word =
            [&json["act"]["act"], &json["step"]["step"], &json["type"]].into_iter().find_map(|word| word.as_str());
        word.unwrap_or_default().into()
    }

    /// For what a human does with `rule`, other than on a fork: the campaign that she must have.
    pub fn campaign(&self) -> Option<Option<&String>> {
        match self {
            Self::LetterPosted { letter: Postmark { campaign, .. }, .. }
            | Self::MissionAcknowledged { campaign, .. } => Some(campaign.as_ref()),
            Self::Proposal { .. } => Some(None),
            _ => self.record().map(|(_, campaign)| campaign),
        }
    }

    /// The fork whose story this event belongs to.
    pub fn fork(&self) -> Option<&ForkId> {
        match self {
            Self::ForkRaised { fork, .. }
            | Self::ForkRevised { fork, .. }
            | Self::ForkRemarked { fork, .. }
            | Self::ForkRuled { fork, .. }
            | Self::ForkWithdrawn { fork, .. }
            | Self::ForkExpired { fork }
            | Self::MindAnswered { fork, .. }
            | Self::ForkReviewSet { fork, .. }
            | Self::ForkRedeemed { fork, .. } => Some(fork),
            _ => None,
        }
    }
}

/// What a rule decided: an event, and the free text that goes with it.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub event: Event,
    pub texts: BTreeMap<&'static str, String>,
}

impl From<Event> for Change {
    fn from(event: Event) -> Self {
        Self { event, texts: BTreeMap::new() }
    }
}

impl Change {
    /// Callers' input never holds a NUL. Text from elsewhere might, and PostgreSQL cannot store one.
    pub fn with(mut self, name: &'static str, text: impl Into<Option<String>>) -> Self {
        self.texts.extend(text.into().map(|text| (name, text.replace('\0', "\u{fffd}"))));
        self
    }
}

/// A place in the ledger.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Head {
    pub seq: i64,
    pub hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    v: u32,
    pub seq: i64,
    pub prev: String,
    /// Unix milliseconds.
    at: i64,
    pub actor: Actor,
    pub event: Event,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parts: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<Signer>,
}

/// What remains known of a statement even if its text is erased.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signer {
    pub key: KeyId,
    /// The hash of the key and nonce, which no other entry may share.
    pub once: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub salt: String,
    pub text: String,
}

impl Part {
    pub fn hash(&self) -> String {
        digest::encode(digest::sha256(&[self.salt.as_bytes(), self.text.as_bytes()]))
    }
}

/// An entry whose hashes are known to agree. A part that was erased is named in the body and missing from `parts`.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub body: Body,
    /// The bytes that were hashed.
    pub text: String,
    pub hash: String,
    pub parts: BTreeMap<String, Part>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("ledger entry {seq} {problem}")]
pub struct BadEntry {
    pub seq: i64,
    pub problem: String,
}

impl Entry {
    /// Makes the entry that follows `head`.
    pub fn seal(
        head: &Head,
        at: Timestamp,
        actor: Actor,
        change: Change,
        signed: Option<&Signed>,
        mut random: impl FnMut() -> [u8; 16],
    ) -> Self {
        let Change { event, texts } =
            change.with(part::STATEMENT, signed.map(|signed| digest::canonical(&signed.envelope)));
        let parts: BTreeMap<String, Part> = texts
            .into_iter()
            .map(|(name, text)| (name.into(), Part { salt: digest::encode(random()), text }))
            .collect();
        let body = Body {
            v: VERSION,
            seq: head.seq + 1,
            prev: head.hash.clone(),
            at: at.millis,
            actor,
            event,
            parts: parts.iter().map(|(name, part)| (name.clone(), part.hash())).collect(),
            signer: signed.map(Signed::signer),
        };
        let text = digest::canonical(&body);
        Self { body, hash: digest::hash(&text), text, parts }
    }

    /// Reads a stored entry, and checks it and its parts against their hashes.
    pub fn open(head: Head, text: String, parts: BTreeMap<String, Part>) -> Result<Self, BadEntry> {
        let bad = |problem: String| BadEntry { seq: head.seq, problem };
        if digest::hash(&text) != head.hash {
            return Err(bad("does not match its hash".into()));
        }
        let body: Body = serde_json::from_str(&text)
            .map_err(|error| bad(format!("is in a format that this version cannot read: {error}")))?;
        if body.v != VERSION {
            return Err(bad(format!("is in format {}, which this version cannot read", body.v)));
        }
        if body.seq != head.seq {
            return Err(bad(format!("is stored in the place of entry {}", body.seq)));
        }
        if let Some((name, _)) = parts.iter().find(|(name, part)| body.parts.get(*name) != Some(&part.hash())) {
            return Err(bad(format!("has had its {name} altered")));
        }
        Ok(Self { body, text, hash: head.hash, parts })
    }

    pub fn head(&self) -> Head {
        Head { seq: self.body.seq, hash: self.hash.clone() }
    }

    pub fn at(&self) -> Timestamp {
        Timestamp { millis: self.body.at }
    }

    /// A part's text, or a mark in its place if it was erased. `None` if the entry never had that part.
    pub fn text_of(&self, name: &str) -> Option<String> {
        let stored = self.parts.get(name).map(|part| part.text.clone());
        stored.or_else(|| self.body.parts.contains_key(name).then(|| ERASED.into()))
    }

    /// A part that holds JSON. `None` if it is absent or erased.
    pub fn json_of<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>, BadEntry> {
        let parsed = self.parts.get(name).map(|part| serde_json::from_str(&part.text)).transpose();
        parsed.map_err(|error| self.bad(format!("has a {name} that this version cannot read: {error}")))
    }

    pub fn bad(&self, problem: impl Into<String>) -> BadEntry {
        BadEntry { seq: self.body.seq, problem: problem.into() }
    }
}

pub const ERASED: &str = "[erased]";

/// An entry as it travels, in an export or a receipt. `body` is a string, since its exact bytes are what was hashed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exported {
    pub seq: i64,
    pub hash: String,
    pub body: String,
    pub parts: BTreeMap<String, Part>,
}

impl From<Entry> for Exported {
    fn from(entry: Entry) -> Self {
        Self { seq: entry.body.seq, hash: entry.hash, body: entry.text, parts: entry.parts }
    }
}

impl Exported {
    pub fn open(self) -> Result<Entry, BadEntry> {
        Entry::open(Head { seq: self.seq, hash: self.hash }, self.body, self.parts)
    }
}
