//! The reasons for which a mind refuses a request.

use crate::error::excerpt;
use crate::msgpack::variant_name;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Refusal {
    Document(DocumentFault),
    ForeignInstance {
        declared: String,
        mind: String,
    },
    MissingIdentity,
    BatchSize {
        actual: u64,
    },
    IdentityCollision {
        kind: String,
        #[serde(deserialize_with = "id")]
        id: String,
    },
    MissingReference {
        kind: String,
        #[serde(deserialize_with = "id")]
        id: String,
    },
    InvalidOptions {
        #[serde(deserialize_with = "id")]
        question: String,
    },
    DuplicateLabel {
        field: String,
        label: String,
    },
    InvalidChoice {
        #[serde(deserialize_with = "id")]
        ruling: String,
        choice: String,
    },
    QuoteWithoutOperator {
        #[serde(deserialize_with = "id")]
        ruling: String,
    },
    AlreadyResolved {
        #[serde(deserialize_with = "id")]
        subject: String,
        #[serde(default, deserialize_with = "optional_id", skip_serializing_if = "Option::is_none")]
        closed_by: Option<String>,
    },
    ResolutionOutOfSequence {
        #[serde(deserialize_with = "id")]
        subject: String,
        expected: u32,
        actual: u32,
    },
    IncompatibleResolution {
        subject_kind: String,
        outcome: String,
    },
    EmptySupersession,
    UnknownSupersessor {
        #[serde(deserialize_with = "id")]
        id: String,
    },
    CitesResolvedDocument {
        kind: String,
        #[serde(deserialize_with = "id")]
        id: String,
    },
    SelectionInvalid {
        field: String,
        value: Option<String>,
        message: String,
    },
    CursorInvalid {
        message: String,
    },
    ResponseTooLarge {
        bytes: u64,
        limit: u64,
    },
    Unavailable {
        detail: String,
    },
    CampaignMoved {
        #[serde(deserialize_with = "id")]
        campaign: String,
        to: String,
    },
    /// An unknown refusal, or a known one in an unknown shape, as it arrived.
    #[serde(untagged)]
    Other(Value),
}

/// How a document breaks a format or a bound. `field` is a path such as `ruling.title`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum DocumentFault {
    FieldBound {
        field: String,
        limit: u64,
        actual: u64,
    },
    InvalidFormat {
        field: String,
        value: String,
    },
    InvalidIdentity {
        kind: String,
        key: String,
        expected: String,
    },
    ForeignStore {
        r#type: String,
    },
    #[serde(untagged)]
    Other(Value),
}

/// No real refusal has been seen, so a document may be named by its id or by a `Ref`.
fn optional_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let value = Value::deserialize(from)?;
    Ok(value.get("id").unwrap_or(&value).as_str().map(String::from))
}

fn id<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    optional_id(from)?.ok_or_else(|| serde::de::Error::custom("expected an id or a reference"))
}

impl Refusal {
    /// Huginn's name for it, known here or not.
    pub fn name(&self) -> String {
        excerpt(variant_name(&serde_json::to_value(self).unwrap_or_default()))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = match self {
            Self::Document(fault) => fault.to_string(),
            Self::ForeignInstance { declared, mind } => format!("this mind is {mind}, not {declared}"),
            Self::MissingIdentity => "its store has not been initialised".into(),
            Self::BatchSize { actual } => format!("a batch holds 1 to 64 documents, not {actual}"),
            Self::IdentityCollision { id, .. } => format!("the id {id} is already used"),
            Self::MissingReference { id, .. } => format!("{id} does not exist"),
            Self::InvalidOptions { question } => {
                format!("{question} needs two or more options, and must recommend one of them")
            }
            Self::DuplicateLabel { field, label } => format!("{field} repeats the label {label}"),
            Self::InvalidChoice { ruling, choice } if choice.is_empty() => format!("{ruling} chooses no option"),
            Self::InvalidChoice { ruling, choice } => format!("{ruling} chooses {choice}, which is not an option"),
            Self::QuoteWithoutOperator { ruling } => {
                format!("{ruling} quotes the operator without `Operator` authority")
            }
            Self::AlreadyResolved { subject, closed_by: None } => format!("{subject} was already resolved"),
            Self::AlreadyResolved { subject, closed_by: Some(by) } => format!("{subject} was already resolved by {by}"),
            Self::ResolutionOutOfSequence { subject, expected, actual } => {
                format!("the next resolution of {subject} is number {expected}, not {actual}")
            }
            Self::IncompatibleResolution { subject_kind, outcome } => {
                format!("this {subject_kind} cannot be resolved as {outcome}")
            }
            Self::EmptySupersession => "a supersession must name what supersedes".into(),
            Self::UnknownSupersessor { id } => format!("the superseding document {id} does not exist"),
            Self::CitesResolvedDocument { id, .. } => format!("{id} is no longer in force"),
            Self::SelectionInvalid { field, message, .. } => format!("the query's {field} is invalid: {message}"),
            Self::CursorInvalid { message } => format!("the cursor is no longer valid: {message}"),
            Self::ResponseTooLarge { bytes, limit } => {
                format!("the answer is {bytes} bytes, over the limit of {limit}")
            }
            Self::Unavailable { detail } => format!("its store or index is unavailable: {detail}"),
            Self::CampaignMoved { campaign, to } => format!("the campaign {campaign} has moved to the mind {to}"),
            Self::Other(value) => variant_name(value).into(),
        };
        f.write_str(&excerpt(&words))
    }
}

impl fmt::Display for DocumentFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::FieldBound { field, limit, actual } => {
                write!(f, "{field} has length {actual}, and the limit is {limit}")
            }
            Self::InvalidFormat { field, value } => write!(f, "{field} cannot be {value:?}"),
            Self::InvalidIdentity { key, expected, .. } => write!(f, "the id {key} should be {expected}"),
            Self::ForeignStore { r#type } => write!(f, "the store holds a foreign type, {type}"),
            Self::Other(value) => write!(f, "a document is invalid: {}", variant_name(value)),
        }
    }
}
