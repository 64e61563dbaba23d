//! What the tests of this crate share: a desk in memory, its members, and signing keys.

use crate::audit::Before;
use crate::commons::Switch;
use crate::fork::{self, Fork, Raising};
use crate::identity::{Capability, Identity, Tenure};
use crate::key::{Invite, Key, KeyKind, NewKey};
use crate::ledger::prelude::*;
use crate::ledger::statement::{Envelope, Signed};
use crate::ledger::{Head, Topic};
use crate::mission::Mission;
use crate::mission::block::Block;
use crate::persona::proposal::Proposal;
use crate::standing::{self, Standing};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use proptest::test_runner::{Config, RngSeed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Not on a whole second, so that a deadline which is rounded shows.
pub const START: Timestamp = Timestamp { millis: 1_800_000_000_999 };
pub const ORIGIN: &str = "https://desk.example.com";

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn just_before(time: Timestamp) -> Timestamp {
    Timestamp { millis: time.millis - 1 }
}

#[track_caller]
pub fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// `base`, with the fields of `more` added or replaced.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn shell(command: &str) -> Value {
    json!({"tool": "Bash", "input": {"command": command}})
}

/// The refusal's code as the API spells it, or "ok".
pub fn code<T>(result: Result<T, Refusal>) -> String {
    result.map_or_else(|refusal| digest::name(&refusal.code), |_| "ok".into())
}

pub fn agent(name: &str, capabilities: &[Capability]) -> Identity {
    Identity {
        name: name.into(),
        human: false,
        tenure: Tenure::Persistent,
        epoch: 1,
        capabilities: capabilities.iter().copied().collect(),
        campaigns: None,
        always_passkey: false,
        added_at: START,
        revoked_at: None,
    }
}

pub fn human(name: &str, capabilities: &[Capability]) -> Identity {
    Identity { human: true, ..agent(name, capabilities) }
}

/// A human who can rule in only one campaign.
pub fn guest(campaign: &str) -> Identity {
    Identity { campaigns: Some([campaign.into()].into()), ..human("guest", &[Capability::Read, Capability::Rule]) }
}

pub fn builder() -> Identity {
    agent("builder", &Capability::OF_NEW_AGENTS)
}

pub fn manager() -> Identity {
    human("manager", &Capability::OF_HUMANS)
}

pub struct SigningKey {
    pair: EcdsaKeyPair,
    pub public: NewKey,
}

impl SigningKey {
    pub fn new(kind: KeyKind) -> Self {
        let is_passkey = kind == KeyKind::Passkey;
        let algorithm = if is_passkey { &ECDSA_P256_SHA256_ASN1_SIGNING } else { &ECDSA_P256_SHA256_FIXED_SIGNING };
        let pair = EcdsaKeyPair::generate(algorithm).unwrap();
        let public = NewKey {
            kind,
            public_key: digest::encode(pair.public_key().as_der().unwrap().as_ref()),
            origin: is_passkey.then(|| ORIGIN.into()),
            credential: is_passkey.then(|| "credential".into()),
        };
        Self { pair, public }
    }

    pub fn held_by(&self, human: &str) -> Key {
        Key {
            id: self.public.id(),
            human: human.into(),
            public: self.public.clone(),
            label: None,
            vouched_by: None,
            added_at: START,
            revoked_at: None,
        }
    }

    pub fn signature(&self, bytes: impl AsRef<[u8]>) -> String {
        digest::encode(self.pair.sign(&SystemRandom::new(), bytes.as_ref()).unwrap())
    }

    pub fn sign(&self, statement: &Value) -> Signed {
        let statement = statement.to_string();
        let signature = self.signature(&statement);
        let key = self.public.id();
        Signed::read(Envelope { statement, key, signature, authenticator_data: None, client_data_json: None }).unwrap()
    }
}

/// A ledger that takes any entry, with no audit. Forks, rules, missions and proposals are folded from it. The rest,
/// which a store would project, is set by each test.
#[derive(Default)]
pub struct Desk {
    pub id: String,
    pub now: Timestamp,
    pub entries: Vec<Entry>,
    pub identities: Vec<Identity>,
    pub keys: Vec<Key>,
    pub invites: Vec<Invite>,
    pub block: Option<Block>,
    pub last_recovery: Option<String>,
    pub is_door_open: bool,
}

impl Desk {
    pub fn open() -> Self {
        let mut desk =
            Self { id: "desk-1".into(), now: START, identities: vec![builder(), manager()], ..Self::default() };
        desk.append(Actor::Desk, Event::DeskOpened { desk: desk.id.clone() });
        desk
    }

    pub fn head(&self) -> Head {
        self.entries.last().map(Entry::head).unwrap_or_default()
    }

    /// The entry that would come next.
    pub fn seal(&self, actor: Actor, change: impl Into<Change>, signed: Option<&Signed>) -> Entry {
        Entry::seal(&self.head(), self.now, actor, change.into(), signed, || [7; 16])
    }

    pub fn append(&mut self, actor: Actor, change: impl Into<Change>) {
        self.entries.push(self.seal(actor, change, None));
    }

    /// Erases every part of every entry.
    pub fn erase(&mut self) {
        for entry in &mut self.entries {
            *entry = Entry::open(entry.head(), entry.text.clone(), Default::default()).unwrap();
        }
    }

    pub fn about<'a>(&'a self, topic: Topic, name: &'a str) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| entry.body.event.subject() == Some((topic, name)))
    }

    pub fn read(&self, id: &str) -> Fork {
        self.fork(&ForkId(id.into())).unwrap().unwrap()
    }

    /// The builder asks whether to keep or drop, unless `more` has an `action`.
    pub fn try_raise(&mut self, more: Value) -> Result<Fork, Refusal> {
        let mut raise = json!({"title": "Which?"});
        if more.get("action").is_none() {
            raise["options"] = json!([{"label": "keep", "text": "Keep it"}, {"label": "drop", "text": "Drop it"}]);
        }
        let id = ForkId(format!("f-{}", self.head().seq + 1));
        match fork::raise(input::read(with(raise, more))?, id.clone(), &builder(), None)? {
            Raising::New(_, change) => self.append(builder().actor(), *change),
            Raising::Retry(_) => unreachable!("no earlier fork was given"),
        }
        Ok(self.read(&id))
    }

    pub fn raise(&mut self, more: Value) -> Fork {
        self.try_raise(more).unwrap()
    }

    pub fn ask_to_pair(&mut self, name: &str) -> Fork {
        let request = crate::pairing::Request { name: name.into(), token_hash: digest::hash("token") };
        let id = ForkId(format!("f-{name}"));
        self.append(Actor::Stranger, crate::pairing::request(&request, id.clone(), None, 0).unwrap());
        self.read(&id)
    }

    /// The manager rules on the wording that `fork` has.
    pub fn try_rule(&mut self, fork: &Fork, answer: Value) -> Result<Fork, Refusal> {
        let answer = input::read(with(json!({"id": fork.id, "shown": fork.wording.shown}), answer))?;
        let change = fork::rule(&self.read(&fork.id), answer, None, &manager(), self.now)?;
        self.append(manager().actor(), change);
        Ok(self.read(&fork.id))
    }

    pub fn rule(&mut self, fork: &Fork, choice: &str) -> Fork {
        self.try_rule(fork, json!({"choices": [choice]})).unwrap()
    }

    pub fn add_standing(&mut self, scope: Value) -> Standing {
        let id = StandingId(format!("s-{}", self.head().seq + 1));
        self.append(manager().actor(), standing::add(id.clone(), &parse(scope), None, &[]).unwrap());
        self.standing(&id).unwrap().unwrap()
    }
}

type Found<T> = Result<T, Box<dyn std::error::Error>>;

impl Before for Desk {
    type Error = Box<dyn std::error::Error>;

    fn desk(&self) -> Found<String> {
        Ok(self.id.clone())
    }

    fn entry(&self, seq: i64) -> Found<Option<Entry>> {
        Ok(self.entries.iter().find(|entry| entry.body.seq == seq).cloned())
    }

    fn has_seen(&self, head: &Head) -> Found<bool> {
        Ok(self.entries.iter().any(|entry| entry.head() == *head))
    }

    fn last_recovery(&self) -> Found<Option<String>> {
        Ok(self.last_recovery.clone())
    }

    fn is_claimed(&self) -> Found<bool> {
        Ok(!self.keys.is_empty())
    }

    fn identity(&self, name: &str) -> Found<Option<Identity>> {
        Ok(self.identities.iter().find(|identity| identity.name == name).cloned())
    }

    fn keys(&self) -> Found<Vec<Key>> {
        Ok(self.keys.clone())
    }

    fn invite(&self, id: &KeyId) -> Found<Option<Invite>> {
        Ok(self.invites.iter().find(|invite| NewKey::device(&invite.public_key).id() == *id).cloned())
    }

    fn fork(&self, id: &ForkId) -> Found<Option<Fork>> {
        Ok(Fork::fold(self.entries.iter().filter(|entry| entry.body.event.fork().is_some_and(|fork| fork == id)))?)
    }

    fn standing(&self, id: &StandingId) -> Found<Option<Standing>> {
        let adds_it = |entry: &&Entry| matches!(&entry.body.event, Event::StandingAdded { rule, .. } if rule == id);
        let Some(entry) = self.entries.iter().find(adds_it) else { return Ok(None) };
        Ok(Standing::read(entry, None)?)
    }

    fn block(&self, name: &str) -> Found<Option<Block>> {
        Ok(self.block.clone().filter(|block| block.name == name))
    }

    fn mission(&self, name: &str) -> Found<Option<Mission>> {
        Ok(Mission::fold(self.about(Topic::Mission, name))?)
    }

    fn proposal(&self, id: &ProposalId) -> Found<Option<Proposal>> {
        Ok(Proposal::fold(self.about(Topic::Proposal, id))?)
    }

    fn is_on(&self, switch: Switch) -> Found<bool> {
        Ok(switch == Switch::Door && self.is_door_open)
    }
}

/// Whether the actor has the authority to write this next, signatures apart.
pub fn may_write(desk: &Desk, actor: Actor, change: impl Into<Change>) -> bool {
    let entry = desk.seal(actor, change, None);
    let fork = entry.body.event.fork().and_then(|id| desk.fork(id).unwrap());
    match crate::audit::authority::may_write(&entry, fork.as_ref(), desk) {
        Ok(may) => may,
        Err(error) => {
            assert!(error.is::<Refusal>(), "{error}");
            false
        }
    }
}

/// The variants of an enum as serde names them, which it lists when it meets an unknown one.
pub fn variants<T: DeserializeOwned + std::fmt::Debug>(unknown: Value) -> Vec<String> {
    let error = serde_json::from_value::<T>(unknown).unwrap_err().to_string();
    let (_, expected) = error.split_once("expected").unwrap();
    expected.split('`').skip(1).step_by(2).map(String::from).collect()
}

#[test]
fn each_strum_name_is_the_serde_name() {
    fn check<T: DeserializeOwned + std::fmt::Debug + Into<&'static str>>() {
        let names = variants::<T>(json!("?"));
        assert!(names.len() >= 2, "{names:?}");
        for name in names {
            assert_eq!(parse::<T>(json!(name)).into(), name);
        }
    }
    check::<Capability>();
    check::<Switch>();
    check::<fork::Authority>();
    check::<fork::Kind>();
    check::<fork::Status>();
    check::<crate::mission::Phase>();
    check::<crate::notice::Occasion>();
}
