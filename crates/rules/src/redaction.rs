//! Erasing a leaked secret from the ledger.
//!
//! Only parts are erased, so the chain still holds. But an entry whose statement or options are gone can no longer be
//! checked against its signature. So the redaction *restates* each such entry, by hash and event, and the entry counts
//! from then on only through the redaction's own signature.

pub use crate::ledger::Erasure;

use crate::ledger::prelude::*;
use serde_json::Value;

/// One human's unsigned answer to one fork.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DraftId {
    pub fork: ForkId,
    pub human: String,
}

/// Keys and redactions are what every other entry is checked with, so they stay whole.
pub fn is_erasable(entry: &Entry) -> bool {
    let event = &entry.body.event;
    let is_a_rule = matches!(event, Event::StandingAdded { .. });
    event.fork().is_some() || event.record().is_some() || event.subject().is_some() || is_a_rule
}

impl Erasure {
    /// A human's statement repeats all the text of their entry, so it is erased along with any other part.
    pub fn of(entry: &Entry, mut parts: BTreeSet<String>) -> Self {
        if !parts.is_empty() && entry.body.signer.is_some() {
            parts.insert(part::STATEMENT.into());
        }
        Self { seq: entry.body.seq, hash: entry.hash.clone(), event: digest::to_json(&entry.body.event), parts }
    }

    pub fn check(&self, entry: Option<&Entry>) -> Result<(), Refusal> {
        let fits = |entry: &Entry| {
            is_erasable(entry)
                && self.parts.iter().all(|name| entry.body.parts.contains_key(name))
                // The restatement is read as an event before it is compared, since JavaScript writes 1.0 as 1.
                && serde_json::from_value::<Event>(self.event.clone()).is_ok_and(|event| {
                    Self { event: digest::to_json(&event), ..self.clone() } == Self::of(entry, self.parts.clone())
                })
        };
        if entry.is_some_and(fits) {
            return Ok(());
        }
        let problem = format!("does not restate entry {} as it is, or cannot erase that; use `ledger.find`", self.seq);
        Err(invalid("erasures", problem))
    }
}

/// The decisions that lose text which an answer "as before" may have quoted.
#[derive(Debug, Default)]
pub struct Quoted(BTreeSet<String>);

impl Quoted {
    /// Notes that the entry of `event` loses `parts`.
    pub fn add(&mut self, event: &Event, parts: &BTreeSet<String>) {
        let decision = match event {
            _ if parts.is_empty() => None,
            Event::ForkRaised { fork, .. } | Event::ForkRevised { fork, .. } | Event::ForkRuled { fork, .. } => {
                Some(&fork.0)
            }
            Event::RulingRecorded { record, .. } | Event::RecordImported { record, .. } => Some(&record.0),
            Event::TicketOpened { ticket, .. } | Event::TicketDecided { ticket, .. } => Some(&ticket.0),
            _ => None,
        };
        self.0.extend(decision.cloned());
    }

    /// `cited` is the id of a ruling, a fork or a record.
    pub fn includes(&self, cited: &str) -> bool {
        self.0.contains(cited) || self.0.contains(&ForkId(cited.into()).without_ruling().0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The words of `text` that could be a secret: long ones, and those that mix letters and digits.
///
/// When a whole fork is erased, nobody has said which word was the secret. These are then what drafts are searched for.
pub fn secret_like_words(text: &str) -> BTreeSet<String> {
    const MIXED_BYTES: usize = 8;
    const LONG_BYTES: usize = 16;
    if let Ok(value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        return strings(&value).into_iter().flat_map(secret_like_words).collect();
    }
    let is_mixed = |word: &str| word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
    text.split(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)))
        .map(|word| word.trim_matches(['-', '_']))
        .filter(|word| word.len() >= LONG_BYTES || (word.len() >= MIXED_BYTES && is_mixed(word)))
        .map(String::from)
        .collect()
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// The names of the parts that hold `secret`.
pub fn parts_holding(entry: &Entry, secret: &str) -> BTreeSet<String> {
    entry.parts.iter().filter(|(_, part)| holds(&part.text, secret)).map(|(name, _)| name.clone()).collect()
}

/// Parts hold JSON, and statements hold JSON within JSON, each with its own escapes.
pub fn holds(text: &str, secret: &str) -> bool {
    fn within(value: &Value, secret: &str) -> bool {
        match value {
            Value::String(text) => holds(text, secret),
            Value::Array(items) => items.iter().any(|item| within(item, secret)),
            Value::Object(fields) => fields.iter().any(|(name, item)| name.contains(secret) || within(item, secret)),
            _ => false,
        }
    }
    text.contains(secret)
        || (text.contains('\\') && serde_json::from_str(text).is_ok_and(|value| within(&value, secret)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::{Actor, Change};
    use crate::tests::*;
    use proptest::prelude::*;
    use serde_json::json;

    #[test]
    fn an_erasure_must_restate_an_erasable_entry_exactly() {
        let mut desk = Desk::open();
        desk.raise(json!({}));
        let [opening, raise] = &desk.entries[..] else { panic!("the desk has two entries") };
        let erasure = Erasure::of(raise, [part::CONTENT.into()].into());
        assert_eq!(erasure.check(Some(raise)), Ok(()));
        for (wrong, entry) in [
            (erasure.clone(), None),
            (Erasure { seq: 1, ..erasure.clone() }, Some(raise)),
            (Erasure { hash: opening.hash.clone(), ..erasure.clone() }, Some(raise)),
            (Erasure { parts: [part::WORDS.into()].into(), ..erasure.clone() }, Some(raise)),
            (Erasure { event: with(erasure.event.clone(), json!({"asker": "other"})), ..erasure.clone() }, Some(raise)),
            (Erasure::of(opening, BTreeSet::new()), Some(opening)),
        ] {
            assert_eq!(code(wrong.check(entry)), "invalid_input", "{wrong:?}");
        }
    }

    #[test]
    fn a_humans_words_are_never_erased_without_their_statement() {
        let statement = json!({"desk": "d", "op": "fork.remark", "input": {"words": "a\"b"}, "nonce": "n", "at": 0});
        let signed = SigningKey::new(Default::default()).sign(&statement);
        let remark = Change::from(Event::ForkRemarked { fork: ForkId("f-1".into()), key: None });
        let entry = Desk::open().seal(manager().actor(), remark.with(part::WORDS, "a\"b".to_owned()), Some(&signed));
        let both = BTreeSet::from([part::STATEMENT.into(), part::WORDS.into()]);
        assert_eq!(parts_holding(&entry, "a\"b"), both);
        let erasure = Erasure::of(&entry, [part::WORDS.into()].into());
        assert_eq!(erasure.parts, both);
        assert!(Erasure { parts: [part::WORDS.into()].into(), ..erasure }.check(Some(&entry)).is_err());
    }

    #[test]
    fn a_whole_number_from_a_browser_restates_a_fraction() {
        let updated =
            |energy: Value| json!({"type": "persona", "persona": "p", "act": {"act": "updated", "energy": energy}});
        let entry = Desk::open().seal(Actor::Desk, parse::<Event>(updated(json!(1.0))), None);
        let erasure = Erasure { event: updated(json!(1)), ..Erasure::of(&entry, BTreeSet::new()) };
        assert_eq!(erasure.check(Some(&entry)), Ok(()));
    }

    #[test]
    fn long_and_mixed_words_could_be_secrets() {
        let text = json!({"a_very_long_field_name": ["password hunter2 hunter22", "--correct-horse-battery 12345678"]});
        assert_eq!(Vec::from_iter(secret_like_words(&text.to_string())), ["correct-horse-battery", "hunter22"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_secret_is_found_under_any_layers_of_json(secret in "[a-z\"\\\\\n\té]{1,12}", layers in 0..4) {
            let text = (0..layers).fold(format!("use {secret}."), |inner, _| json!({"input": [inner]}).to_string());
            prop_assert!(holds(&text, &secret));
            prop_assert!(!holds(&text, "ABSENT"));
        }
    }
}
