//! What a mind stores, in the form and field order of the wire.

use crate::msgpack::variant_name;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ref {
    /// This is in PascalCase, unlike the kind within `id`.
    pub kind: String,
    pub id: String,
}

impl Ref {
    /// The reference to a full id, such as `demo:follow_up:tidy`.
    pub fn of(id: &str) -> Ref {
        let mut kind = String::new();
        for word in id.split(':').nth(1).unwrap_or_default().split('_') {
            let mut characters = word.chars();
            kind.extend(characters.next().map(|first| first.to_ascii_uppercase()));
            kind.extend(characters);
        }
        Ref { kind, id: id.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum Document {
    Question(Question),
    Ruling(Ruling),
    Resolution(Resolution),
    /// A kind that the desk has no use for, or a known one whose value does not have its shape.
    #[serde(untagged)]
    Other {
        kind: String,
        value: Value,
    },
}

impl Document {
    pub fn kind(&self) -> &str {
        match self {
            Self::Question(_) => "question",
            Self::Ruling(_) => "ruling",
            Self::Resolution(_) => "resolution",
            Self::Other { kind, .. } => kind,
        }
    }

    /// The id that a mind derives for it.
    pub fn id(&self) -> Option<String> {
        let (root, local) = match self {
            Self::Question(Question { campaign, label, .. }) | Self::Ruling(Ruling { campaign, label, .. }) => {
                (campaign.as_str(), label.clone())
            }
            Self::Resolution(resolution) => {
                let (root, rest) = resolution.subject.id.split_once(':')?;
                let (kind, local) = rest.split_once(':')?;
                (root, format!("{kind}.{local}.n{}", resolution.sequence))
            }
            Self::Other { kind, value } => match kind.as_str() {
                "follow_up" => (value["campaign"].as_str()?, value["label"].as_str()?.into()),
                "campaign" => (value["slug"].as_str()?, "self".into()),
                _ => return None,
            },
        };
        Some(format!("{root}:{}:{local}", self.kind()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub campaign: String,
    pub label: String,
    pub title: String,
    pub question: String,
    pub options: Vec<Choice>,
    pub recommended: String,
    /// These are lines of prose, not references.
    pub depends: Vec<String>,
    pub raised_in: Option<Ref>,
    pub asked_on: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub campaign: String,
    pub label: String,
    pub title: String,
    /// The id of the question that it closes.
    pub answers: Option<String>,
    pub choice: Option<String>,
    pub ruling: String,
    pub operator_quote: Option<String>,
    pub ruled_on: String,
    pub precedents: Vec<ForeignRef>,
    /// `Operator`, `Standing`, `Defaulted` or `Mind`. Any writer can claim any of them.
    pub authority: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ForeignRef {
    pub repo: String,
    pub commit: String,
    pub kind: String,
    pub id: String,
    pub payload_sha256: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resolution {
    pub subject: Ref,
    /// One more than the subject's highest so far, withdrawn ones included.
    pub sequence: u32,
    pub outcome: Outcome,
    pub rationale: String,
    pub resolved_on: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Answered {
        by: Ref,
    },
    Withdrawn {
        reason: String,
    },
    Superseded {
        by: Vec<Ref>,
    },
    Moved {
        to: String,
    },
    #[serde(untagged)]
    Other(Value),
}

impl Outcome {
    pub fn name(&self) -> &str {
        match self {
            Self::Answered { .. } => "Answered",
            Self::Withdrawn { .. } => "Withdrawn",
            Self::Superseded { .. } => "Superseded",
            Self::Moved { .. } => "Moved",
            Self::Other(value) => variant_name(value),
        }
    }
}
