//! The names that nearly every rule needs.

pub(crate) use crate::refusal::invalid;
pub(crate) use crate::{Code, Refusal, Timestamp, digest, input, limits};
pub(crate) use schemars::JsonSchema;
pub(crate) use serde::{Deserialize, Serialize};
