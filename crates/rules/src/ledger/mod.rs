//! The ledger's format. Changing anything here changes what is on users' disks.
//!
//! An entry's *body* is canonical JSON, and its hash is the next entry's `prev`. Free text is kept out of the body: it
//! goes in salted *parts*, which the body names by hash. A part can then be erased while the chain still holds.

mod event;
pub(crate) mod prelude;
pub mod signature;
pub mod statement;
pub mod stored;

pub use event::{Erasure, Event, Terms, Topic, Voucher};

use crate::ledger::prelude::*;
use statement::Signed;
use std::collections::BTreeMap;

const VERSION: u32 = 1;

/// How the id of a demo's desk begins. Every statement signs the id, so no other desk can be passed off as one.
pub const DEMO_DESK: &str = "demo:";

/// The names of parts.
pub mod part {
    pub const ACTION: &str = "action";
    pub const ANSWER: &str = "answer";
    pub const ATTACHMENTS: &str = "attachments";
    pub const CITATION: &str = "citation";
    pub const COMMENTS: &str = "comments";
    pub const CONTENT: &str = "content";
    pub const IMAGE: &str = "image";
    pub const LABEL: &str = "label";
    pub const MODE: &str = "mode";
    pub const MOOD: &str = "mood";
    pub const REASON: &str = "reason";
    /// Marks an act that a restore carried over. It holds the number that its entry had in the store that was replaced.
    pub const RESTORED: &str = "restored";
    pub const STATEMENT: &str = "statement";
    pub const TITLE: &str = "title";
    pub const VALUES: &str = "values";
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

/// What was decided: an event, and the free text that goes with it.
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
        if let Some(text) = text.into() {
            self.texts.insert(name, text.replace('\0', "\u{fffd}"));
        }
        self
    }

    /// An empty list makes no part.
    pub fn with_list(self, name: &'static str, items: &[impl Serialize]) -> Self {
        self.with(name, (!items.is_empty()).then(|| digest::canonical(&items)))
    }
}

/// A position in the ledger: an entry's number and hash.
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
    /// The size of what it says.
    pub fn bytes_of_parts(&self) -> usize {
        self.parts.values().map(|part| part.text.len()).sum()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.bytes_of_parts()
    }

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
        stored.or_else(|| self.has_lost(name).then(|| ERASED.into()))
    }

    /// Whether the entry had this part, and it was erased.
    pub fn has_lost(&self, name: &str) -> bool {
        self.body.parts.contains_key(name) && !self.parts.contains_key(name)
    }

    /// A part that holds JSON. `None` if it is absent or erased.
    pub fn json_of<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>, BadEntry> {
        let parsed = self.parts.get(name).map(|part| serde_json::from_str(&part.text)).transpose();
        parsed.map_err(|error| self.bad(format!("has a {name} that this version cannot read: {error}")))
    }

    /// Whether a restore carried this over from the store that it replaced.
    pub fn is_carried_over(&self) -> bool {
        self.body.parts.contains_key(part::RESTORED) && self.body.event.outlives_a_restore()
    }

    pub fn bad(&self, problem: impl Into<String>) -> BadEntry {
        BadEntry { seq: self.body.seq, problem: problem.into() }
    }
}

/// Shown in place of erased text. Anyone can type the same, so code asks [`Entry::has_lost`] instead.
pub const ERASED: &str = "[erased]";

/// An entry as it travels, in an export or a receipt. `body` is a string, since its exact bytes are what was hashed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exported {
    pub seq: i64,
    pub hash: String,
    pub body: String,
    pub parts: BTreeMap<String, Part>,
    /// In an export: the attachments that this entry is the first to name, in base64url, by their hashes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

impl From<Entry> for Exported {
    fn from(entry: Entry) -> Self {
        Self { seq: entry.body.seq, hash: entry.hash, body: entry.text, parts: entry.parts, files: BTreeMap::new() }
    }
}

impl Exported {
    pub fn open(self) -> Result<Entry, BadEntry> {
        if self.files.iter().any(|(hash, data)| digest::decode(data).is_none_or(|bytes| digest::hash(bytes) != *hash)) {
            return Err(BadEntry { seq: self.seq, problem: "has had an attachment altered".into() });
        }
        Entry::open(Head { seq: self.seq, hash: self.hash }, self.body, self.parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;
    use proptest::prelude::*;

    fn remark(words: &str) -> Entry {
        let event = Event::ForkRemarked { fork: crate::id::ForkId("f-1".into()), key: None };
        let change = Change::from(event).with(part::WORDS, words.to_owned());
        Entry::seal(&Head { seq: 1, hash: "h".into() }, START, builder().actor(), change, None, || [0; 16])
    }

    #[test]
    fn the_hashed_text_of_an_entry_never_changes() {
        let expected = concat!(
            r#"{"actor":{"kind":"agent","name":"builder"},"at":1800000000999,"#,
            r#""event":{"fork":"f-1","key":null,"type":"fork_remarked"},"#,
            r#""parts":{"words":"1ciSvCpvRFDjf_ALUzQBIBelYJRGrA7s41sSii8dCbs"},"prev":"h","seq":2,"v":1}"#,
        );
        assert_eq!(remark("Why?").text, expected);
    }

    #[test]
    fn an_entry_that_was_altered_or_comes_from_a_newer_version_is_refused() {
        let entry = Exported::from(remark("Why?"));
        let rehashed = |old, new| {
            let body = entry.body.replace(old, new);
            Exported { hash: digest::hash(&body), body, ..entry.clone() }
        };
        for (altered, problem) in [
            (Exported { body: entry.body.replace("f-1", "f-2"), ..entry.clone() }, "does not match its hash"),
            (Exported { parts: remark("How?").parts, ..entry.clone() }, "has had its words altered"),
            (Exported { seq: 3, ..entry.clone() }, "is stored in the place of entry 2"),
            (rehashed(r#""v":1"#, r#""v":2"#), "is in format 2"),
            (rehashed("fork_remarked", "fork_sung"), "is in a format that this version cannot read"),
            (rehashed(r#""key":null"#, r#""tune":null"#), "is in a format that this version cannot read"),
        ] {
            assert!(altered.open().unwrap_err().problem.starts_with(problem), "{problem}");
        }
    }

    #[test]
    fn only_a_missing_part_counts_as_erased() {
        let typed = remark(ERASED);
        let erased = Entry::open(typed.head(), typed.text.clone(), BTreeMap::new()).unwrap();
        assert_eq!(typed.text_of(part::WORDS), erased.text_of(part::WORDS));
        assert_eq!([&typed, &erased].map(|entry| entry.has_lost(part::WORDS)), [false, true]);
        assert_eq!((erased.has_lost(part::TITLE), erased.text_of(part::TITLE)), (false, None));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_words_come_back_from_an_export_byte_for_byte(words in "[^\\x00]{0,40}") {
            let entry = remark(&words);
            let line = digest::canonical(&Exported::from(entry.clone()));
            prop_assert_eq!(entry.text_of(part::WORDS), Some(words));
            prop_assert_eq!(serde_json::from_str::<Exported>(&line).unwrap().open(), Ok(entry));
        }
    }
}
