//! The names that nearly every declaration needs.

pub(crate) use crate::{Access, Nothing, Tool};
pub(crate) use schemars::JsonSchema;
pub(crate) use serde::{Deserialize, Serialize};
pub(crate) use strum::VariantArray;
